"""Adapts the hierarchy to Unity: a still root, the two nodes of a skewed object, and parents that must show.

Unity makes a lone top node the model's root, whose curves would overrule where each copy of the model is placed. So
one that moves gets a still root above it.

A skewed object's matrix is split into an outer and an inner node, which can be done in many ways. Each frame is split
by itself, so the outer node may jump by a quarter turn and the inner one back. That would show between frames, so those
jumps are taken out.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..asset import TRANSFORM_CHANNELS, Asset, AssetNode, Channel, Clip, ClipCurve, node_id
from ..asset.model import skew_node_id
from ..asset.posing import local_values, with_ancestors
from ..convert.file_nodes import ROOT_NAME, FileNodes, NodeLabel
from ..convert.importer import top_node_is_root
from ..convert.routes.skew import split_skew
from ..motion.rotations import continuous_euler
from ..settings import Settings
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from ..unity.batch.quaternions import IDENTITY

_ROOT_ID = node_id(None, ROOT_NAME)
# The least change of a position or a scale, and the least turn in degrees, that is more than Blender's rounding.
_LEAST_CHANGE, _LEAST_TURN = 1e-4, 0.01
# A stretch whose axes turn by less from key to key has not jumped.
_LEAST_JUMP_DEGREES = 40


def needs_root(model: FileNodes, settings: Settings, top_moves: Callable[[], bool]) -> bool:
    """Whether the export adds a root. Over an old file, only if that had one, since all paths depend on it."""
    names = {label.file_name for label in model.labels}
    if not settings.has_true_up_style or ROOT_NAME in names:
        return False
    old = settings.old_objects
    # The old files of a split are listed together, and a new part is like any new file.
    if known := old.keys() if settings.split == "none" else old.keys() & names:
        return any(old[name].parent == ROOT_NAME for name in known)
    if not top_node_is_root(model, settings):
        return False
    # An added top node holds a skew, which a placed copy's rotation would overwrite just as it does motion.
    return model.labels[0].source is None or top_moves()


def top_node_moves(asset: Asset) -> bool:
    """Whether any clip takes the first node away from its own position, rotation or scale."""
    for clip in asset.clips:
        if times := [
            curve.seconds for curve in clip.curves if curve.target == 0 and curve.channel in TRANSFORM_CHANNELS
        ]:
            positions, rotations, scales = local_values(asset, clip, np.unique(np.concatenate(times)), np.array([0]))
            change = max(np.abs(positions - asset.positions[0]).max(), np.abs(scales - asset.scales[0]).max())
            if change > _LEAST_CHANGE or batch.angle_between(rotations, asset.rotations[0]).max() > _LEAST_TURN:
                return True
    return False


def has_added_root(asset: Asset) -> bool:
    return bool(asset.nodes) and asset.nodes[0].id == _ROOT_ID


def travelling_rig(asset: Asset) -> str | None:
    """The name of the lone armature below an added root, if a clip moves it from place to place."""
    if not has_added_root(asset) or len(tops := asset.children()[0]) != 1 or asset.nodes[tops[0]].kind != "armature":
        return None
    curves = (curve for clip in asset.clips for curve in clip.curves if curve[:2] == ("position", tops[0]))
    return asset.nodes[tops[0]].name if any(np.ptp(curve.values) > _LEAST_CHANGE for curve in curves) else None


def asset_with_root(asset: Asset) -> Asset:
    """The asset below a root at the origin, which comes first among its nodes."""
    has_skins = any(mesh.skin for mesh in asset.meshes)
    meshes = (
        mesh._replace(skin=tuple(cluster._replace(node=cluster.node + 1) for cluster in mesh.skin))
        for mesh in asset.meshes
    )
    return replace(
        asset,
        nodes=(AssetNode(_ROOT_ID, ROOT_NAME, "empty", bind_matrix=np.eye(4) if has_skins else None), *asset.nodes),
        parents=np.append(-1, asset.parents + 1),
        positions=_prepended(np.zeros(3), asset.positions),
        rotations=_prepended(np.array(IDENTITY), asset.rotations),
        scales=_prepended(np.ones(3), asset.scales),
        meshes=tuple(meshes),
        clips=tuple(map(_with_later_targets, asset.clips)),
    )


def model_with_root(model: FileNodes) -> FileNodes:
    """As `asset_with_root`, for the nodes alone in one pose."""
    assert model.node_frames is not None
    return replace(
        model,
        labels=[NodeLabel(ROOT_NAME, ROOT_NAME, "empty"), *model.labels],
        parents=np.append(-1, model.parents + 1),
        positions=_prepended(np.zeros(3), model.positions),
        rotations=_prepended(np.array(IDENTITY), model.rotations),
        scales=_prepended(np.ones(3), model.scales),
        remarks={remark: np.append(False, flags) for remark, flags in model.remarks.items()},
        node_frames=_prepended(np.eye(3), model.node_frames),
    )


def _prepended(first: Floats, others: Floats) -> Floats:
    return np.concatenate([first[None], others])


def _with_later_targets(clip: Clip) -> Clip:
    """Shift the curves' targets past the new root. A shape's curve targets a mesh, and meshes keep their indices."""
    curves = (curve if curve.channel == "shape" else curve._replace(target=curve.target + 1) for curve in clip.curves)
    return clip._replace(curves=tuple(curves))


def with_steady_skews(asset: Asset) -> Asset:
    """Split each key of a skewed object into its two nodes as nearly as possible like the key before it."""
    clips = list(asset.clips)
    for index, clip in enumerate(clips):
        for node in dict.fromkeys(curve.target for curve in clip.curves if curve.channel == "rotation"):
            if _holds_skew(asset, node):
                clips[index] = _steadied(asset, clips[index], node)
    return replace(asset, clips=tuple(clips))


def _holds_skew(asset: Asset, node: int) -> bool:
    """Whether the export added this node above a skewed object or stretch leaf, which then comes right after it."""
    outer, *child = asset.nodes[node : node + 2]
    return outer.kind in ("empty", "bone") and bool(child) and outer.id == skew_node_id(child[0].id)


def _steadied(asset: Asset, clip: Clip, outer: int) -> Clip:
    def is_replaced(curve: ClipCurve) -> bool:
        return curve.channel in ("rotation", "scale") and curve.target in (outer, outer + 1)

    old = list(filter(is_replaced, clip.curves))
    seconds = np.unique(np.concatenate([curve.seconds for curve in old]))
    _, rotations, scales = local_values(asset, clip, seconds, np.array([outer, outer + 1]))
    if not (batch.angle_between(rotations[1:, 0], rotations[:-1, 0]) > _LEAST_JUMP_DEGREES).any():
        return clip
    matrices = batch.trs(np.zeros(3), rotations, scales)
    for key in range(1, len(seconds)):
        near = batch.quaternion_to_matrix(rotations[key - 1, 0])
        pair = np.array(split_skew(matrices[key, 0] @ matrices[key, 1], scales[key, 1], near))
        # The position of an inner node is zero wherever the stretch can turn, so it stays.
        _, rotations[key], scales[key] = batch.decompose(pair, np.where(scales[key] < 0, -1.0, 1.0))
    holds = _holds(old, seconds)
    by_channel: dict[Channel, Floats] = {"rotation": continuous_euler(rotations, "XYZ"), "scale": scales}
    new = [
        ClipCurve(channel, outer + node, axis, seconds, values[:, node, axis], holds)
        for channel, values in by_channel.items()
        for node in range(2)
        for axis in range(3)
    ]
    return clip._replace(curves=(*(curve for curve in clip.curves if not is_replaced(curve)), *new))


def _holds(curves: list[ClipCurve], seconds: Floats) -> Flags | None:
    """Which keys hold their value until the next: those that do so in any of the curves that are being replaced."""
    held = [curve.seconds[curve.holds] for curve in curves if curve.holds is not None]
    return np.isin(seconds, np.concatenate(held)) if held else None


def with_parents_shown(asset: Asset) -> Asset:
    """Show each empty or armature that has something visible below it. In Unity, a hidden one hides its children."""
    shown = [index for index, node in enumerate(asset.nodes) if node.visible]
    nodes = list(asset.nodes)
    for index in with_ancestors(asset.parents.tolist(), shown).tolist():
        if not nodes[index].visible and nodes[index].kind in ("empty", "armature"):
            nodes[index] = nodes[index]._replace(visible=True)
    return replace(asset, nodes=tuple(nodes))
