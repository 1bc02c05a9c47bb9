"""Meshes, with their shapes and skins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..unity.batch.arrays import Flags, Floats, Indices
from .materials import Properties


class Layer(NamedTuple):
    """A named set of values, one row for each corner of each face."""

    name: str
    values: Floats


class Shape(NamedTuple):
    """A blend shape: what it adds to some vertices at a weight of 1."""

    name: str
    vertices: Indices
    offsets: Floats
    normal_offsets: Floats
    weight: float = 0.0


class Cluster(NamedTuple):
    """The vertices that one node of a skin moves."""

    node: int
    """An index into the asset's nodes."""
    vertices: Indices
    weights: Floats
    mesh_to_bone: Floats
    """The 4×4 matrix from the mesh's space to the node's, in the bind pose."""
    bone_to_world: Floats
    """The node's 4×4 world matrix in the bind pose."""


class Mesh(NamedTuple):
    """Geometry in its node's local space. A mesh with a skin belongs to one node, while others may be shared."""

    name: str
    positions: Floats
    corner_vertices: Indices
    face_ends: Indices
    """For each face, the index after that of its last corner."""
    normals: Floats
    """One for each corner."""
    edge_corners: Indices | None = None
    """For each edge, a corner at which it starts."""
    smooth_edges: Flags | None = None
    face_materials: Indices | None = None
    """For each face, an index into its node's materials. None where there are none."""
    uvs: tuple[Layer, ...] = ()
    colours: tuple[Layer, ...] = ()
    tangents: tuple[Layer, ...] = ()
    binormals: tuple[Layer, ...] = ()
    shapes: tuple[Shape, ...] = ()
    skin: tuple[Cluster, ...] = ()
    properties: Properties = ()

    def with_layers_first(self, uv_maps: Sequence[str], colours: Sequence[str]) -> "Mesh":
        """The mesh with the layers of these names in front, in this order. Tangents follow their UV maps."""
        return self._replace(
            uvs=_named_first(self.uvs, uv_maps),
            tangents=_named_first(self.tangents, uv_maps),
            binormals=_named_first(self.binormals, uv_maps),
            colours=_named_first(self.colours, colours),
        )


def _named_first(layers: Sequence[Layer], names: Sequence[str]) -> tuple[Layer, ...]:
    return tuple(sorted(layers, key=lambda layer: names.index(layer.name) if layer.name in names else len(names)))


EMPTY_MESH = Mesh("", np.empty((0, 3)), np.empty(0, np.intp), np.empty(0, np.intp), np.empty((0, 3)))
