"""Reorders and removes the nodes of an asset, and hangs loose colliders below their piece."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..asset import TRANSFORM_CHANNELS, Asset, Clip
from ..asset.posing import with_ancestors, with_descendants
from ..settings.resolved import OldNode
from ..unity import batch
from ..unity.batch.arrays import Flags
from ..unity.batch.matrices import skew

_LEAST_SKEW, _LEAST_SCALE = 1e-6, 1e-6


def with_only_nodes(asset: Asset, kept: Sequence[int]) -> Asset:
    """The asset with these nodes in this order, and with the meshes that they use.

    Parents must stay before their children, and no curve or skin may depend on what goes.
    """
    rows = list(kept)
    new_node = {old: new for new, old in enumerate(rows)} | {-1: -1}
    used = dict.fromkeys(mesh for index in rows if (mesh := asset.nodes[index].mesh) is not None)
    new_mesh = {old: new for new, old in enumerate(used)}
    nodes = (asset.nodes[index] for index in rows)
    meshes = (asset.meshes[index] for index in used)

    def retargeted(clip: Clip) -> Clip:
        curves = (c._replace(target=(new_mesh if c.channel == "shape" else new_node)[c.target]) for c in clip.curves)
        return clip._replace(curves=tuple(curves))

    return replace(
        asset,
        nodes=tuple(node if node.mesh is None else node._replace(mesh=new_mesh[node.mesh]) for node in nodes),
        parents=np.array([new_node[parent] for parent in asset.parents[rows].tolist()], dtype=np.intp),
        positions=asset.positions[rows],
        rotations=asset.rotations[rows],
        scales=asset.scales[rows],
        meshes=tuple(
            mesh._replace(skin=tuple(bone._replace(node=new_node[bone.node]) for bone in mesh.skin)) for mesh in meshes
        ),
        clips=tuple(map(retargeted, asset.clips)),
    )


def keyed_nodes(asset: Asset) -> set[int]:
    """The nodes whose position, rotation or scale has a curve in any clip."""
    return {curve.target for clip in asset.clips for curve in clip.curves if curve.channel in TRANSFORM_CHANNELS}


def piece_tops(asset: Asset) -> Flags:
    """Which nodes are at the top level, not counting those that hold only colliders unless there is nothing else."""
    is_top, parents = asset.parents < 0, asset.parents.tolist()
    if not (colliders := [index for index, node in enumerate(asset.nodes) if node.is_collision_only]):
        return is_top
    others = (i for i, node in enumerate(asset.nodes) if node.kind != "empty" and not node.is_collision_only)
    is_piece = is_top.copy()
    is_piece[np.setdiff1d(with_ancestors(parents, colliders), with_ancestors(parents, others))] = False
    if not is_piece.any():
        is_piece = is_top & [not node.is_collision_only for node in asset.nodes]
    return is_piece if is_piece.any() else is_top


def with_colliders_below_piece(asset: Asset, old_nodes: Mapping[str, OldNode]) -> Asset:
    """Hang the colliders that stand beside a lone top node below it.

    That node then remains the model's root in Unity, so adding a collider changes no other node's path.
    """
    is_piece, is_top = piece_tops(asset), asset.parents < 0
    loose = np.flatnonzero(is_top & ~is_piece).tolist()
    if not loose or is_piece.sum() != 1:
        return asset
    piece, old = int(is_piece.argmax()), (old_nodes.get(asset.nodes[index].name) for index in loose)
    can_be_root = asset.nodes[piece].kind in ("mesh", "empty", "armature")
    if not can_be_root or not keyed_nodes(asset).isdisjoint([piece, *loose]):
        return asset
    if any(node and node.parent is None for node in old) or np.abs(asset.scales[piece]).min() < _LEAST_SCALE:
        return asset
    matrices = batch.trs(asset.positions, asset.rotations, asset.scales)
    below_piece = np.linalg.inv(matrices[piece]) @ matrices[loose]
    if skew(below_piece).max() > _LEAST_SKEW:
        return asset
    parents = asset.parents.copy()
    positions, rotations, scales = asset.positions.copy(), asset.rotations.copy(), asset.scales.copy()
    parents[loose] = piece
    positions[loose], rotations[loose], scales[loose] = batch.decompose(below_piece)
    last = with_descendants(asset.children(), loose)
    asset = replace(asset, parents=parents, positions=positions, rotations=rotations, scales=scales)
    return with_only_nodes(asset, sorted(range(len(parents)), key=last.__contains__))
