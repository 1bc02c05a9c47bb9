"""Reads vertex weights, and makes skins of them."""

from typing import Any, NamedTuple

import bmesh
import numpy as np

from ....unity.batch.arrays import Floats, Indices

# Blender leaves a vertex alone whose weights add up to no more than this.
_UNWEIGHTED = 1e-4


class VertexWeights(NamedTuple):
    """One row for each vertex in each of its groups."""

    vertices: Indices
    groups: Indices
    weights: Floats

    def of_group(self, group: int, vertex_count: int) -> Floats:
        chosen = self.groups == group
        return np.bincount(self.vertices[chosen], self.weights[chosen], vertex_count).astype(np.float64)


def vertex_weights(mesh: Any) -> VertexWeights:
    """Read all weights of a mesh. BMesh gives them about twice as fast as `mesh.vertices` does."""
    editable = bmesh.new()
    try:
        editable.from_mesh(mesh)
        layer: Any = editable.verts.layers.deform.active
        by_vertex = [vertex[layer].items() for vertex in editable.verts] if layer else []
    finally:
        editable.free()
    rows = np.array([number for pairs in by_vertex for pair in pairs for number in pair]).reshape(-1, 2)
    vertices = np.repeat(np.arange(len(by_vertex)), [len(pairs) for pairs in by_vertex] or 0)
    return VertexWeights(vertices, rows[:, 0].astype(np.intp), rows[:, 1])


def bone_weights(obj: Any, mesh: Any, rig: Any) -> dict[str | None, tuple[Indices, Floats]]:
    """The vertices of each deforming bone, with their shares. Under None are those that no bone moves."""
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    bone_of_group = {group.index: group.name for group in obj.vertex_groups if group.name in deforming}
    weights, vertex_count = vertex_weights(mesh), len(mesh.vertices)
    counted = np.isin(weights.groups, list(bone_of_group)) & (weights.weights > 0)
    totals = np.bincount(weights.vertices[counted], weights.weights[counted], vertex_count)
    counted &= totals[weights.vertices] > _UNWEIGHTED
    order = np.flatnonzero(counted)[np.argsort(weights.groups[counted], kind="stable")]
    groups, starts = np.unique(weights.groups[order], return_index=True)
    by_bone: dict[str | None, tuple[Indices, Floats]] = {}
    for group, rows in zip(groups.tolist(), np.split(order, starts[1:]), strict=False):
        vertices = weights.vertices[rows]
        by_bone[bone_of_group[group]] = vertices, weights.weights[rows] / totals[vertices]
    if (loose := np.flatnonzero(totals <= _UNWEIGHTED)).size:
        by_bone[None] = loose, np.ones(len(loose))
    return by_bone
