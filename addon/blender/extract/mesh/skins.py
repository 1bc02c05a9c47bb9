"""Reads vertex weights, and makes skins of them."""

from array import array
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from ....unity.batch.arrays import Floats, Indices
from ....unity.batch.blocks import MESH_INDEX

# Blender leaves a vertex alone whose weights add up to no more than this.
_UNWEIGHTED = 1e-4
_VERTICES_AT_ONCE = 256


class VertexWeights(NamedTuple):
    """One row for each vertex in each of its groups."""

    vertices: Indices
    groups: Indices
    weights: Floats

    def of_group(self, group: int, vertex_count: int) -> Floats:
        chosen = self.groups == group
        return np.bincount(self.vertices[chosen], self.weights[chosen], vertex_count).astype(np.float64)


def vertex_weights(mesh: Any) -> VertexWeights:
    """Read all weights of a mesh. Blender has no way to read them in bulk."""
    counts, groups, weights, vertices = array("i"), array("i"), array("d"), iter(mesh.vertices)
    # `values` is twice as quick as iterating over a vertex's groups.
    while by_vertex := [vertex.groups.values() for vertex in islice(vertices, _VERTICES_AT_ONCE)]:
        members = list(chain.from_iterable(by_vertex))
        counts.extend(map(len, by_vertex))
        groups.fromlist([member.group for member in members])
        weights.fromlist([member.weight for member in members])
    return VertexWeights(
        np.arange(len(counts), dtype=MESH_INDEX).repeat(counts), np.asarray(groups), np.asarray(weights)
    )


def bone_weights(obj: Any, mesh: Any, rig: Any) -> dict[str | None, tuple[Indices, Floats]]:
    """The vertices of each deforming bone, with their shares. Under None are those that no bone moves."""
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    bone_of_group = {group.index: group.name for group in obj.vertex_groups if group.name in deforming}
    weights, vertex_count = vertex_weights(mesh), len(mesh.vertices)
    counted = np.isin(weights.groups, list(bone_of_group)) & (weights.weights > 0)
    totals = np.bincount(weights.vertices[counted], weights.weights[counted], vertex_count)
    counted &= totals[weights.vertices] > _UNWEIGHTED
    # numpy sorts numbers of up to 16 bits in linear time.
    groups = weights.groups[counted].astype(np.min_scalar_type(len(obj.vertex_groups)))
    order = np.flatnonzero(counted)[np.argsort(groups, kind="stable")]
    by_bone: dict[str | None, tuple[Indices, Floats]] = {}
    for group, rows in enumerate(np.split(order, np.bincount(groups).cumsum())):
        if len(rows):
            vertices = weights.vertices[rows]
            by_bone[bone_of_group[group]] = vertices, weights.weights[rows] / totals[vertices]
    if (loose := np.flatnonzero(totals <= _UNWEIGHTED)).size:
        by_bone[None] = loose, np.ones(len(loose))
    return by_bone
