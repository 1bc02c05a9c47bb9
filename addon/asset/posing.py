"""Where an asset's nodes and vertices are at the times of a clip."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from ..unity.batch.blocks import row_blocks
from ..unity.batch.euler import signed_euler
from .curves import values_at
from .meshes import Mesh
from .model import TRANSFORM_CHANNELS, Asset, Clip

T = TypeVar("T")

# Where each channel starts among the nine numbers of a node.
_START_OF_CHANNEL = {channel: 3 * place for place, channel in enumerate(TRANSFORM_CHANNELS)}


def with_ancestors(parents: Sequence[int], nodes: Iterable[int]) -> Indices:
    """The indices of these nodes and of all their ancestors, sorted."""
    found = {-1}
    for node in nodes:
        while node not in found:
            found.add(node)
            node = parents[node]
    return np.array(sorted(found)[1:], dtype=np.intp)


def with_descendants(children: Mapping[T, Sequence[T]], nodes: Iterable[T]) -> set[T]:
    found = set(nodes)
    pending = list(found)
    while pending:
        new = [child for child in children.get(pending.pop(), ()) if child not in found]
        found.update(new)
        pending += new
    return found


def parents_among(parents: Indices, nodes: Indices) -> Indices:
    """For sorted `nodes` that include their ancestors, each one's parent as an index into them, or −1."""
    return np.where(parents[nodes] < 0, -1, np.searchsorted(nodes, parents[nodes]))


def local_values(asset: Asset, clip: Clip | None, seconds: Floats, nodes: Indices) -> tuple[Floats, Floats, Floats]:
    """Positions, rotations and scales, with a first axis for the times and a second for `nodes`."""
    static = np.hstack([asset.positions[nodes], signed_euler(asset.rotations[nodes], "XYZ"), asset.scales[nodes]])
    values = np.repeat(static.reshape(1, -1), len(seconds), axis=0)
    start_of = {node: 9 * column for column, node in enumerate(nodes.tolist())}
    curves = [c for c in (clip.curves if clip else ()) if c.channel in _START_OF_CHANNEL and c.target in start_of]
    columns = [start_of[curve.target] + _START_OF_CHANNEL[curve.channel] + curve.component for curve in curves]
    values[:, columns] = values_at(curves, seconds).T
    positions, angles, scales = np.split(values.reshape(len(seconds), len(nodes), 9), 3, axis=2)
    return positions, batch.euler_to_quaternion(angles, "XYZ"), scales


def world_matrices(asset: Asset, clip: Clip | None, seconds: Floats, nodes: Indices) -> Floats:
    """The 4×4 world matrices by time and node, for sorted `nodes` that include their ancestors."""
    worlds = batch.trs(*local_values(asset, clip, seconds, nodes))
    parents = parents_among(asset.parents, nodes)
    for level in levels_of(parents)[1:]:
        worlds[:, level] = worlds.take(parents[level], axis=1) @ worlds.take(level, axis=1)
    return worlds


def levels_of(parents: Indices) -> list[Indices]:
    """The nodes of each depth, for parents that come before their children."""
    depths = {-1: -1}
    levels: dict[int, list[int]] = {}
    for node, parent in enumerate(parents.tolist()):
        depths[node] = depths[parent] + 1
        levels.setdefault(depths[node], []).append(node)
    return [np.array(level) for level in levels.values()]


def shape_weights(asset: Asset, clip: Clip | None, seconds: Floats, mesh: int) -> Floats:
    """The weights of a mesh's blend shapes, by time and shape."""
    weights = np.tile([shape.weight for shape in asset.meshes[mesh].shapes], (len(seconds), 1))
    for curve in clip.curves if clip else ():
        if curve.channel == "shape" and curve.target == mesh:
            weights[:, curve.component] = curve.at(seconds)
    return weights


def shaped_positions(mesh: Mesh, weights: Floats) -> Floats:
    points = mesh.positions.astype(np.float64)
    for shape, weight in zip(mesh.shapes, weights.tolist(), strict=True):
        if weight:
            points[shape.vertices] += weight * shape.offsets
    return points


class Skinning:
    """A mesh's skin, arranged for posing it many times."""

    def __init__(self, mesh: Mesh) -> None:
        clusters = [cluster for cluster in mesh.skin if len(cluster.vertices)]
        self.nodes = np.array([cluster.node for cluster in clusters], dtype=np.intp)
        self._mesh_to_bones = np.reshape([cluster.mesh_to_bone for cluster in clusters], (-1, 4, 4))
        counts = np.zeros(len(mesh.positions), dtype=np.intp)
        slots = []
        for cluster in clusters:
            slots.append(counts[cluster.vertices])
            counts[cluster.vertices] += 1
        # For each vertex, its first, second and further clusters and weights.
        self.clusters = np.zeros((counts.max(initial=1), len(counts)), dtype=np.intp)
        self.weights = np.zeros(self.clusters.shape)
        for index, (cluster, slot) in enumerate(zip(clusters, slots, strict=True)):
            self.clusters[slot, cluster.vertices], self.weights[slot, cluster.vertices] = index, cluster.weights

    def posed(self, points: Floats, bone_worlds: Floats) -> Floats:
        """The skinned `points` in world space, given the world matrix of each of `nodes`."""
        moves = (bone_worlds @ self._mesh_to_bones)[:, :3].reshape(-1, 12)
        skinned = np.zeros((len(points), 3))
        for block in row_blocks(len(points)) if len(moves) else ():
            blended = np.zeros((block.stop - block.start, 12))
            for clusters, weights in zip(self.clusters[:, block], self.weights[:, block], strict=True):
                blended += np.einsum("vk,v->vk", moves.take(clusters, axis=0), weights)
            blended = blended.reshape(-1, 3, 4)
            skinned[block] = np.einsum("vij,vj->vi", blended[..., :3], points[block]) + blended[..., 3]
        return skinned


def moved_points(matrix: Floats, points: Floats) -> Floats:
    moved = points @ matrix[:3, :3].T
    moved += matrix[:3, 3]
    return moved
