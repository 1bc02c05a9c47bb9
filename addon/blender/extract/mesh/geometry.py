"""Reads the faces and layers of one of Blender's meshes."""

from collections.abc import Iterator
from typing import Any

import bmesh
import numpy as np
from numpy.typing import NDArray

from ....asset import Layer, Mesh
from ....settings import Settings
from ....unity.batch.arrays import Flags, Floats, Indices
from ....unity.batch.blocks import MESH_INDEX, ROWS_IN_BLOCK, first_occurrences, rows_at
from ...data.arrays import numbers, positions
from ...data.uv_attributes import uv_attributes

_CORNER_SOURCE = "trueup_corner"


def attribute(mesh: Any, name: str, dtype: type) -> NDArray[Any] | None:
    """The values of one of a mesh's attributes of single numbers, if it has it."""
    found = mesh.attributes.get(name)
    return None if found is None else numbers(found.data, "value", dtype)


def set_positions(mesh: Any, points: Floats) -> None:
    if len(points):
        mesh.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
        mesh.update()


def changes_mesh(settings: Settings) -> bool:
    """Whether `read_geometry` needs a copy to work on."""
    return settings.use_triangles or settings.use_tspace


def read_geometry(mesh: Any, name: str, settings: Settings) -> Mesh:
    """Read a mesh in its object's local space. Its `face_materials` are indices of Blender's material slots."""
    corner_vertices, face_ends = _faces(mesh)
    colour = "color" if settings.linear_colors else "color_srgb"
    read = Mesh(
        name,
        positions(mesh),
        corner_vertices,
        face_ends,
        _normals(mesh, corner_vertices),
        uvs=tuple(_uvs(mesh, corner_vertices)),
        colours=tuple(
            Layer(layer.name, rows_at(values, corner_vertices) if layer.domain == "POINT" else values)
            for layer in mesh.color_attributes.values()
            for values in [numbers(layer.data, colour, np.float32, 4)]
        ),
    )
    if len(read.uvs) > 1 or len(read.colours) > 1:
        read = read.with_layers_first(*_first_layers(mesh, settings))
    if settings.use_triangles and len(face_ends):
        read = _with_corners(read, _triangulate(mesh, fewest_corners=4), *_faces(mesh))
    edge_corners, smooth_edges = _edges(mesh, read.face_ends)
    materials = attribute(mesh, "material_index", np.int32)
    read = read._replace(edge_corners=edge_corners, smooth_edges=smooth_edges, face_materials=materials)
    return _with_tangents(read, mesh) if settings.use_tspace and read.uvs and len(face_ends) else read


def _normals(mesh: Any, corner_vertices: Indices) -> Floats:
    """The normal of each corner. Blender keeps a copy of `corner_normals`, which a large smooth mesh can do without."""
    if len(corner_vertices) > ROWS_IN_BLOCK and mesh.normals_domain == "POINT" and not mesh.has_custom_normals:
        return rows_at(numbers(mesh.vertex_normals, "vector", np.float32, 3), corner_vertices)
    return numbers(mesh.corner_normals, "vector", np.float32, 3)


def _uvs(mesh: Any, corner_vertices: Indices) -> Iterator[Layer]:
    """The UV maps, and after them the attributes that hold UVs."""
    for layer in mesh.uv_layers.values():
        yield Layer(layer.name, numbers(layer.uv, "vector", np.float32, 2))
    for stored in uv_attributes(mesh):
        values = numbers(stored.data, "vector", np.float32, 2 if stored.data_type == "FLOAT2" else 3)[:, :2]
        yield Layer(stored.name, rows_at(values, corner_vertices) if stored.domain == "POINT" else values.copy())


def _first_layers(mesh: Any, settings: Settings) -> tuple[list[str], list[str]]:
    """The UV map and the colours that are set for rendering or, with `active_first`, selected for editing."""
    uv_maps, colours = mesh.uv_layers, mesh.color_attributes
    if settings.active_first:
        return [layer.name for layer in uv_maps if layer.active], [colours.active_color_name]
    return [layer.name for layer in uv_maps if layer.active_render], [colours.default_color_name]


def _faces(mesh: Any) -> tuple[Indices, Indices]:
    """The vertex of each corner, and the end of each face."""
    vertices, starts = attribute(mesh, ".corner_vert", np.int32), numbers(mesh.polygons, "loop_start", np.int32)
    if vertices is None or not len(starts):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    starts[:-1], starts[-1] = starts[1:], len(vertices)
    return vertices, starts


def _edges(mesh: Any, face_ends: Indices) -> tuple[Indices | None, Flags | None]:
    """A corner for each edge that faces use, and whether shading is smooth across that edge."""
    corner_edges = attribute(mesh, ".corner_edge", np.int32)
    if corner_edges is None or not len(face_ends):
        return None, None
    edge_count = len(mesh.edges)
    corners: Indices = first_occurrences(corner_edges, edge_count).nonzero()[0].astype(MESH_INDEX)
    flat_faces = attribute(mesh, "sharp_face", np.bool_)
    if flat_faces is not None and np.count_nonzero(flat_faces) == len(flat_faces):
        return corners, np.zeros(len(corners), np.bool_)
    smooth = np.bincount(corner_edges, minlength=edge_count) <= 2
    if (sharp_edges := attribute(mesh, "sharp_edge", np.bool_)) is not None:
        smooth &= ~sharp_edges
    if flat_faces is not None:
        sizes = face_ends.copy()
        sizes[1:] -= face_ends[:-1]
        smooth[corner_edges[flat_faces.repeat(sizes)]] = False
    return corners, rows_at(smooth, rows_at(corner_edges, corners))


def _triangulate(mesh: Any, fewest_corners: int) -> Indices:
    """Triangulate faces of `fewest_corners` or more, as Blender's exporter does. Returns each corner's old index."""
    source = mesh.attributes.get(_CORNER_SOURCE) or mesh.attributes.new(_CORNER_SOURCE, "INT", "CORNER")
    source.data.foreach_set("value", np.arange(len(mesh.loops), dtype=np.int32))
    editable = bmesh.new()
    try:
        editable.from_mesh(mesh)
        bmesh.ops.triangulate(editable, faces=[face for face in editable.faces if len(face.loops) >= fewest_corners])
        editable.to_mesh(mesh)
    finally:
        editable.free()
    return numbers(mesh.attributes[_CORNER_SOURCE].data, "value", np.int32)


def _with_corners(mesh: Mesh, sources: Indices, corner_vertices: Indices, face_ends: Indices) -> Mesh:
    """Each new corner takes its old one's values, so that triangulating does not change the shading."""
    return mesh._replace(
        corner_vertices=corner_vertices,
        face_ends=face_ends,
        normals=mesh.normals[sources],
        uvs=tuple(Layer(name, values[sources]) for name, values in mesh.uvs),
        colours=tuple(Layer(name, values[sources]) for name, values in mesh.colours),
    )


def _with_tangents(read: Mesh, mesh: Any) -> Mesh:
    """Blender computes tangents on triangles and quads only, so those of an n-gon come from its triangles."""
    has_ngons = np.diff(read.face_ends, prepend=0).max() > 4
    sources = _triangulate(mesh, fewest_corners=5) if has_ngons else np.arange(len(read.normals))

    for name, uvs in (layer for layer in read.uvs if layer.name not in mesh.uv_layers):
        # Blender computes tangents only from a real UV map.
        mesh.attributes.remove(mesh.attributes[name])
        mesh.attributes.new(name, "FLOAT2", "CORNER").data.foreach_set("vector", uvs[sources].ravel())

    def layers(name: str) -> Iterator[Layer]:
        mesh.calc_tangents(uvmap=name)
        for vector in ("tangent", "bitangent"):
            values = np.zeros(read.normals.shape)
            values[sources] = numbers(mesh.loops, vector, np.float32, 3)
            yield Layer(name, values)

    tangents, binormals = zip(*(layers(layer.name) for layer in read.uvs), strict=True)
    return read._replace(tangents=tangents, binormals=binormals)
