"""Puts a still root above a lone top node that moves.

Unity makes a lone top node the model's root, whose curves would overrule where each copy of the model is placed.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..asset import TRANSFORM_CHANNELS, Asset, Clip, Node, node_id
from ..asset.posing import local_values
from ..convert.file_nodes import ROOT_NAME, FileNodes, NodeLabel
from ..convert.importer import top_node_is_root
from ..settings import Settings
from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.quaternions import IDENTITY

_ROOT_ID = node_id(None, ROOT_NAME)
# In the file's unit or as a scale, and in degrees. Blender's rounding stays below both.
_LEAST_CHANGE, _LEAST_TURN = 1e-4, 0.01


def needs_root(model: FileNodes, settings: Settings, top_moves: Callable[[], bool]) -> bool:
    """Whether the file gets a root. Over an old file it has one just if that did, since all paths depend on it."""
    names = {label.file_name for label in model.labels}
    if settings.route != "clean" or settings.stock is not None or ROOT_NAME in names:
        return False
    old = settings.old_files.objects if settings.old_files else {}
    # The old files of a split are listed together, and a new part is like any new file.
    if known := old.keys() if settings.split == "none" else old.keys() & names:
        return any(old[name].parent == ROOT_NAME for name in known)
    if not top_node_is_root(model, settings):
        return False
    # A top node that holds a skew would lose that too, to the rotation of a placed copy.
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
        nodes=(Node(_ROOT_ID, ROOT_NAME, "empty", bind_matrix=np.eye(4) if has_skins else None), *asset.nodes),
        parents=np.append(-1, asset.parents + 1),
        positions=_prepended(np.zeros(3), asset.positions),
        rotations=_prepended(np.array(IDENTITY), asset.rotations),
        scales=_prepended(np.ones(3), asset.scales),
        meshes=tuple(meshes),
        clips=tuple(map(_with_later_targets, asset.clips)),
    )


def model_with_root(model: FileNodes) -> FileNodes:
    """The same for the nodes alone, in one pose."""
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
    """The target of a shape's curve is a mesh, and those keep their indices."""
    curves = (curve if curve.channel == "shape" else curve._replace(target=curve.target + 1) for curve in clip.curves)
    return clip._replace(curves=tuple(curves))
