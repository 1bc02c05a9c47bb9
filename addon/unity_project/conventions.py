"""Works out how an existing file was exported, so that a new one can drop in for it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from ..asset import Asset
from ..asset.posing import moved_points
from ..settings.options import Forward
from ..unity import batch
from ..unity.batch.arrays import Floats
from .model_meta import ModelMeta

_HALF_TURN = np.array([-1.0, 1.0, -1.0])


class Conventions(NamedTuple):
    route: Literal["clean", "fbx", "blend"]
    """`fbx` and `blend` stand for Blender's exporter with its default scaling and with FBX All."""
    forward: Forward
    apply_transform: bool
    """Whether Blender's exporter turned meshes into the file's axes, as its Apply Transform does."""
    axes: Floats
    """Rows: the file's signed Coord, Up and Front axes."""
    metres_per_unit: float
    scale: float
    """The exporter's own Scale: how much larger the file is than the scene. 1 where that cannot be told."""
    leaf_bones: bool
    armature_node: bool
    takes: Mapping[str, str]
    """The take's name for each action's."""


def conventions_of(old: Asset, meta: ModelMeta, clean: Asset | None = None) -> Conventions:
    """`clean` is the scene on route clean with forward −Y.

    Without it, the file's objects are taken to stand upright in Blender, and its forward and its scale are unknown.
    """
    pairs = _namesakes(old, clean) if clean else []
    old_world = _world_in_metres(old)
    if clean and pairs:
        own, others = (list(column) for column in zip(*pairs, strict=True))
        clean_world = _world_in_metres(clean)[others]
        frames = np.linalg.pinv(clean_world[:, :3, :3]) @ old_world[own, :3, :3]
        sizes = _size_ratios(old, clean, pairs, old_world[own], clean_world)
        is_turned = _faces_back(old, clean, pairs, old_world[own], clean_world)
    else:
        own = [node for node, parent in enumerate(old.parents) if parent < 0 and _shows_axes(old, node)]
        frames, sizes, is_turned = old_world[own, :3, :3], [], False

    # Blender's exporter leaves an object's own Z as its up, and never applies the transform of an armature.
    z_is_up = np.abs(frames[:, 1, 2]) > np.abs(frames[:, 1, 1])
    is_rig = np.array([old.nodes[node].kind == "armature" for node in own], dtype=np.bool_)
    votes = z_is_up[~is_rig] if (~is_rig).any() else z_is_up
    keeps_z_up = bool(votes.size and votes.mean() >= 0.5)
    leaf_bones = _has_leaf_bones(old, clean)
    is_stock = keeps_z_up or leaf_bones or z_is_up[is_rig].any()
    is_clean = not is_stock and old.metres_per_unit == 1 and (old.axes == np.eye(3)).all()
    scale = float(f"{np.median(sizes):.3g}") if sizes else 1.0
    in_centimetres = np.isclose(old.metres_per_unit, 0.01)
    return Conventions(
        "clean" if is_clean else "fbx" if in_centimetres else "blend",
        "+Y" if is_turned and is_clean else "-Y",
        not is_clean and not keeps_z_up,
        old.axes,
        old.metres_per_unit,
        # A model that was merely reshaped must not be shrunk back.
        scale if not is_clean and not 0.25 < scale < 4 else 1.0,
        leaf_bones,
        _has_armature_node(old),
        _takes(old, meta),
    )


def action_of(take: str) -> str:
    """Blender's exporter names a take `Armature|Walk`."""
    return take.rpartition("|")[2]


def _shows_axes(asset: Asset, node: int) -> bool:
    return asset.nodes[node].kind in ("mesh", "empty", "armature")


def _namesakes(old: Asset, clean: Asset) -> list[tuple[int, int]]:
    index_of = {node.name: index for index, node in enumerate(clean.nodes) if _shows_axes(clean, index)}
    return [
        (index, index_of[node.name])
        for index, node in enumerate(old.nodes)
        if _shows_axes(old, index) and node.name in index_of
    ]


def _world_in_metres(asset: Asset) -> Floats:
    """World matrices with Y up."""
    world = batch.local_to_world(asset.parents, asset.positions, asset.rotations, asset.scales)[0]
    world[:, :3] = asset.metres_per_unit * asset.axes @ world[:, :3]
    return world


def _world_points(asset: Asset, node: int, world: Floats) -> Floats:
    mesh = asset.nodes[node].mesh
    points = np.zeros((1, 3)) if mesh is None or not len(asset.meshes[mesh].positions) else asset.meshes[mesh].positions
    return moved_points(world, points)


def _size_ratios(old: Asset, clean: Asset, pairs: list[tuple[int, int]], *worlds: Floats) -> list[float]:
    sizes = [
        [
            np.linalg.norm(np.ptp(_world_points(*side), axis=0))
            for side in zip((old, clean), pair, matrices, strict=True)
        ]
        for pair, *matrices in zip(pairs, *worlds, strict=True)
    ]
    return [float(before / after) for before, after in sizes if before and after]


def _faces_back(old: Asset, clean: Asset, pairs: list[tuple[int, int]], *worlds: Floats) -> bool:
    """Whether the old file is nearer to the scene after a half turn."""
    as_it_is = turned = 0.0
    for pair, *matrices in zip(pairs, *worlds, strict=True):
        before, after = (_world_points(*side) for side in zip((old, clean), pair, matrices, strict=True))
        if len(before) != len(after):
            before, after = (np.array([p.mean(axis=0), (p.min(axis=0) + p.max(axis=0)) / 2]) for p in (before, after))
        # The file may have been moved to the origin, so each side counts from its own pivot.
        before, after = before - matrices[0][:3, 3], after - matrices[1][:3, 3]
        as_it_is += float(np.abs(before - after).mean())
        turned += float(np.abs(before * _HALF_TURN - after).mean())
    return turned < 0.9 * as_it_is


def _has_leaf_bones(old: Asset, clean: Asset | None) -> bool:
    """A rig that was imported with leaf bones has them as its own."""
    own = {node.name for node in clean.nodes} if clean else set()
    children = old.children()
    leaves = [index for index, node in enumerate(old.nodes) if node.kind == "bone" and index not in children]
    added = [
        index
        for index in leaves
        if old.nodes[index].name == f"{old.nodes[old.parents[index]].name}_end" and old.nodes[index].name not in own
    ]
    return 2 * len(added) > len(leaves)


def _has_armature_node(old: Asset) -> bool:
    return not any(node.kind == "bone" and parent < 0 for node, parent in zip(old.nodes, old.parents, strict=True))


def _takes(old: Asset, meta: ModelMeta) -> dict[str, str]:
    """Where several objects have a take of one action, that in the `.meta`'s list wins, and then a rig's."""
    listed = {clip.take for clip in meta.clips}
    rigs = {node.name for node in old.nodes if node.kind == "armature"}
    names = [clip.name for clip in reversed(old.clips)]
    names.sort(key=lambda take: (take in listed, take.partition("|")[0] in rigs))
    return {action_of(take): take for take in names} | {take.split("|", 1)[-1]: take for take in names}
