"""Works out with which axes, scale and options an existing FBX was exported, so that a new one can replace it."""

from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from ..asset import Asset
from ..asset.posing import moved_points
from ..convert.axes import Z_UP_TO_Y_UP
from ..settings.options import Forward
from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.blocks import extent

_HALF_TURN = np.array([-1.0, 1.0, -1.0])
_LEAST_EVIDENCE = 1e-3


class Conventions(NamedTuple):
    route: Literal["clean", "fbx", "blend"]
    """`fbx` and `blend` stand for Blender's exporter with its default scaling and with FBX All."""
    forward: Forward
    apply_transform: bool
    """Whether Blender's exporter turned meshes into the file's axes, as its Apply Transform does."""
    mesh_scale: float | None
    """How much larger the file's meshes are in their local space than on route `clean`. None if no mesh tells."""
    axes: Floats
    """Rows: the file's signed Coord, Up and Front axes."""
    metres_per_unit: float
    scale: float
    """The exporter's option Scale: how much larger the file is than the scene. It is 1 if that cannot be told."""
    leaf_bones: bool
    armature_node: bool


def conventions_of(old: Asset, clean: Asset, is_true_ups: bool = False) -> Conventions:
    """Compare the `old` file with `clean`, which is the present scene on route `clean` with forward −Y.

    `is_true_ups` says that True Up wrote the old file.
    """
    old_world = _world_in_metres(old)
    if pairs := _namesakes(old, clean):
        old_nodes, clean_nodes = (list(column) for column in zip(*pairs, strict=True))
        clean_world = _world_in_metres(clean)[clean_nodes]
        frames = np.linalg.pinv(clean_world[:, :3, :3]) @ old_world[old_nodes, :3, :3]
        sizes = _size_ratios(old, clean, pairs, old_world[old_nodes], clean_world)
    else:
        # With nothing to compare them with, the file's objects are taken to stand upright in Blender.
        old_nodes = [node for node, parent in enumerate(old.parents) if parent < 0 and _shows_axes(old, node)]
        frames, sizes = old_world[old_nodes, :3, :3], []

    # Blender's exporter keeps an object's local Z pointing up, and never applies the transform of an armature.
    z_is_up = np.abs(frames[:, 1, 2]) > np.abs(frames[:, 1, 1])
    is_rig = np.array([old.nodes[node].kind == "armature" for node in old_nodes], dtype=np.bool_)
    is_like_clean = old.metres_per_unit == 1 and bool((old.axes == np.eye(3)).all())
    # The vertices of a mesh are better evidence, since they stay the same when the artist rotates its object.
    mesh_axes = Counter(filter(None, (_mesh_axes(old, clean, pair) for pair in pairs)))
    if mesh_axes:
        keeps_z_up = mesh_axes["z-up"] >= mesh_axes.total() / 2
    elif is_true_ups and not (is_like_clean and has_turned_top_nodes(old)):
        keeps_z_up = not is_like_clean
    else:
        votes = z_is_up[~is_rig] if (~is_rig).any() else z_is_up
        keeps_z_up = not votes.size or bool(votes.mean() >= 0.5)
    is_clean = is_true_ups and is_like_clean and not keeps_z_up
    unmoved = np.broadcast_to(np.eye(4), (len(pairs), 4, 4))
    local_sizes = _size_ratios(old, clean, pairs, unmoved, unmoved)
    scale = float(f"{np.median(sizes):.3g}") if sizes else 1.0
    stock_route: Literal["fbx", "blend"] = "fbx" if np.isclose(old.metres_per_unit, 0.01) else "blend"
    return Conventions(
        "clean" if is_clean else stock_route,
        "+Y" if not keeps_z_up and _faces_back(old, clean, pairs) else "-Y",
        not is_clean and not keeps_z_up,
        float(np.median(local_sizes)) if local_sizes else None,
        old.axes,
        old.metres_per_unit,
        # A factor near 1 means that the artist reshaped the model, and it must not be scaled back.
        scale if not is_clean and not 0.25 < scale < 4 else 1.0,
        _has_leaf_bones(old, clean),
        _has_armature_node(old),
    )


def action_of(take: str) -> str:
    """The action's name in the name of a take. Blender's exporter calls the take of Walk `Armature|Walk`."""
    return take.rpartition("|")[2]


def _shows_axes(asset: Asset, node: int) -> bool:
    return asset.nodes[node].kind in ("mesh", "empty", "armature")


def _namesakes(old: Asset, clean: Asset) -> list[tuple[int, int]]:
    """Pairs of an old and a new node that have the same name."""
    index_of = {node.name: index for index, node in enumerate(clean.nodes) if _shows_axes(clean, index)}
    return [
        (index, index_of[node.name])
        for index, node in enumerate(old.nodes)
        if _shows_axes(old, index) and node.name in index_of
    ]


def _world_in_metres(asset: Asset) -> Floats:
    """The nodes' world matrices, in metres and with Y up."""
    world = batch.local_to_world(asset.parents, asset.positions, asset.rotations, asset.scales)[0]
    world[:, :3] = asset.metres_per_unit * asset.axes @ world[:, :3]
    return world


def _world_points(asset: Asset, node: int, world: Floats) -> Floats:
    mesh = asset.nodes[node].mesh
    points = np.zeros((1, 3)) if mesh is None or not len(asset.meshes[mesh].positions) else asset.meshes[mesh].positions
    return moved_points(world, points)


def _size_ratios(old: Asset, clean: Asset, pairs: list[tuple[int, int]], *worlds: Floats) -> list[float]:
    sizes = [
        [np.linalg.norm(extent(_world_points(*side))) for side in zip((old, clean), pair, matrices, strict=True)]
        for pair, *matrices in zip(pairs, *worlds, strict=True)
    ]
    return [float(before / after) for before, after in sizes if before and after]


def has_turned_top_nodes(old: Asset) -> bool:
    """Whether all top nodes lie on their backs, as upright objects do in the style of Blender's exporter."""
    tops = _world_in_metres(old)[old.parents < 0]
    return bool((np.abs(tops[:, 1, 2]) > np.abs(tops[:, 1, 1])).all())


def _local_points(old: Asset, clean: Asset, pair: tuple[int, int]) -> tuple[Floats, Floats] | None:
    """The local vertices of an old and a new mesh, each centred and scaled to the same size."""
    points = []
    for asset, node in zip((old, clean), pair, strict=True):
        if (mesh := asset.nodes[node].mesh) is None or not len(positions := asset.meshes[mesh].positions):
            return None
        centred = positions - positions.mean(axis=0)
        if not 0 < (size := float(np.linalg.norm(centred, axis=1).mean())) < np.inf:
            return None
        points.append(centred / size)
    return points[0], points[1]


def _mesh_axes(old: Asset, clean: Asset, pair: tuple[int, int]) -> Literal["z-up", "y-up"] | None:
    """Which way is up in an old mesh. None where the mesh has changed too much to tell."""
    if (points := _local_points(old, clean, pair)) is None or len(points[0]) != len(points[1]):
        return None
    before, after = points
    z_up = np.abs(before - after @ Z_UP_TO_Y_UP).mean()
    y_up = min(np.abs(before - turned @ old.axes).mean() for turned in (after, after * _HALF_TURN))
    if z_up < y_up / 2:
        return "z-up"
    return "y-up" if y_up < z_up / 2 else None


def _faces_back(old: Asset, clean: Asset, pairs: list[tuple[int, int]]) -> bool:
    """Whether the old file fits the scene better after a half turn. Meshes decide, or else the nodes' positions."""
    compared = []
    for before, after in filter(None, (_local_points(old, clean, pair) for pair in pairs)):
        if len(before) != len(after):
            before, after = (np.array([side.min(axis=0), side.max(axis=0)]).mean(axis=0) for side in (before, after))
        compared.append((before @ old.axes.T, after))
    places = ((old.positions[before] @ old.axes.T, clean.positions[after]) for before, after in pairs)
    compared = compared or [(before * old.metres_per_unit, after) for before, after in places]
    as_it_is = sum(float(np.abs(before - after).mean()) for before, after in compared)
    turned = sum(float(np.abs(before * _HALF_TURN - after).mean()) for before, after in compared)
    return turned + _LEAST_EVIDENCE < as_it_is / 2


def _has_leaf_bones(old: Asset, clean: Asset) -> bool:
    """Whether the exporter added `_end` bones. Those that the rig has in Blender, from an import, do not count."""
    present = {node.name for node in clean.nodes}
    children = old.children()
    leaves = [index for index, node in enumerate(old.nodes) if node.kind == "bone" and index not in children]
    added = [
        index
        for index in leaves
        if old.nodes[index].name == f"{old.nodes[old.parents[index]].name}_end" and old.nodes[index].name not in present
    ]
    return 2 * len(added) > len(leaves)


def _has_armature_node(old: Asset) -> bool:
    return not any(node.kind == "bone" and parent < 0 for node, parent in zip(old.nodes, old.parents, strict=True))
