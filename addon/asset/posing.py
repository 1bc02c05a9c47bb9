"""Where an asset's nodes and vertices are at the times of a clip."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from ..unity.batch.euler import signed_euler
from .meshes import Mesh
from .model import TRANSFORM_CHANNELS, Asset, Clip

T = TypeVar("T")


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
    static = asset.positions[nodes], signed_euler(asset.rotations[nodes], "XYZ"), asset.scales[nodes]
    values = dict(zip(TRANSFORM_CHANNELS, (np.repeat(rest[None], len(seconds), 0) for rest in static), strict=True))
    column_of = {node: column for column, node in enumerate(nodes.tolist())}
    for curve in clip.curves if clip else ():
        if curve.channel in values and curve.target in column_of:
            values[curve.channel][:, column_of[curve.target], curve.component] = curve.at(seconds)
    return values["position"], batch.euler_to_quaternion(values["rotation"], "XYZ"), values["scale"]


def world_matrices(asset: Asset, clip: Clip | None, seconds: Floats, nodes: Indices) -> Floats:
    """The 4×4 world matrices by time and node, for sorted `nodes` that include their ancestors."""
    worlds = batch.trs(*local_values(asset, clip, seconds, nodes))
    above = parents_among(asset.parents, nodes)
    # Each pass doubles the number of ancestors that are multiplied into a node's matrix.
    while (below := np.flatnonzero(above >= 0)).size:
        worlds[:, below] = worlds[:, above[below]] @ worlds[:, below]
        above[below] = above[above[below]]
    return worlds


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
        blended = np.zeros((len(points), 12))
        for clusters, weights in zip(self.clusters, self.weights, strict=True) if len(moves) else ():
            blended += moves.take(clusters, axis=0) * weights[:, None]
        by_vertex = blended.reshape(-1, 3, 4)
        return np.einsum("vij,vj->vi", by_vertex[..., :3], points) + by_vertex[..., 3]


def moved_points(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]
