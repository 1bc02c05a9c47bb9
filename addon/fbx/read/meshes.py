"""Reads a mesh with its layers, shapes and skin."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...asset import Cluster, Layer, Mesh, Shape
from ...unity import batch
from ...unity.batch.arrays import Floats, Indices
from ...unity.batch.blocks import rows_at
from .document import Document, Element, properties
from .records import Record

# For each kind of layer: the arrays of its values and of their indices, and the numbers in a value.
_LAYERS = {
    b"LayerElementNormal": (b"Normals", b"NormalsIndex", 3),
    b"LayerElementTangent": (b"Tangents", b"TangentsIndex", 3),
    b"LayerElementBinormal": (b"Binormals", b"BinormalsIndex", 3),
    b"LayerElementUV": (b"UV", b"UVIndex", 2),
    b"LayerElementColor": (b"Colors", b"ColorIndex", 4),
}
# Fewer numbers than this take too little memory to be worth narrowing.
_FEWEST_NARROWED = 512
_NO_ROWS = np.empty((0, 3))
_DEFAULTS = {
    b"GeometricTranslation": (0.0, 0.0, 0.0),
    b"GeometricRotation": (0.0, 0.0, 0.0),
    b"GeometricScaling": (1.0, 1.0, 1.0),
}


def read_mesh(
    document: Document, geometry: Element, node_indices: Mapping[int, int], with_shading: bool = True
) -> Mesh:
    """Read a Geometry object, without its edges. `node_indices` has each node's index by its ID in the file.

    Without shading, which is most of a large mesh, its layers have their names but no rows, and it has no normals.
    """
    record = geometry.record
    elements, corners = record.children_named(_LAYERS), record.array(b"PolygonVertexIndex")
    # The last corner of each face has its bits inverted.
    corner_vertices, face_ends = ~corners, (corners < 0).nonzero()[0] + 1
    np.maximum(corner_vertices, corners, out=corner_vertices)
    layers: dict[bytes, list[Layer]] = {kind: [] for kind in _LAYERS}
    for element in elements:
        values = _by_corner(element, corner_vertices, face_ends) if with_shading else _NO_ROWS
        layers[element.name].append(Layer(element.text(b"Name"), values))
    normals = layers[b"LayerElementNormal"]
    mesh = Mesh(
        geometry.name,
        record.array(b"Vertices").reshape(-1, 3),
        corner_vertices,
        face_ends,
        normals[0].values if normals else np.zeros((len(corners) if with_shading else 0, 3)),
        face_materials=_face_materials(record.find(b"LayerElementMaterial"), len(face_ends)),
        uvs=tuple(layers[b"LayerElementUV"]),
        colours=tuple(layers[b"LayerElementColor"]),
        tangents=tuple(layers[b"LayerElementTangent"]),
        binormals=tuple(layers[b"LayerElementBinormal"]),
    )
    if not document.linked(geometry.id):
        return mesh
    shapes = tuple(_shape(document, channel) for channel in shape_channels(document, geometry))
    return mesh._replace(shapes=shapes, skin=tuple(_clusters(document, geometry, node_indices)))


def shape_channels(document: Document, geometry: Element) -> list[Element]:
    deformers = document.below(geometry.id, b"Deformer", b"BlendShape")
    channels = (channel for deformer in deformers for channel in document.below(deformer.id, b"Deformer"))
    return [channel for channel in channels if document.below(channel.id, b"Geometry")]


def _by_corner(element: Record, corner_vertices: Indices, face_ends: Indices) -> Floats:
    values_name, indices_name, width = _LAYERS[element.name]
    values = _narrowed(element.array(values_name)).reshape(-1, width)
    if not len(values):
        return np.zeros((len(corner_vertices), width))
    if element.text(b"ReferenceInformationType") != "Direct" and (indices := element.value(indices_name)):
        values = rows_at(values, indices.unpack())
    match element.text(b"MappingInformationType"):
        case "ByVertice" | "ByVertex":
            return rows_at(values, corner_vertices)
        case "ByPolygon":
            return np.repeat(values[: len(face_ends)], np.diff(face_ends, prepend=0), axis=0)
        case "AllSame":
            return np.repeat(values[:1], len(corner_vertices), axis=0)
    return values


def _narrowed(values: Floats) -> Floats:
    """Many values as 32-bit floats if that changes none of them, as it does not where they come from Blender."""
    if len(values) < _FEWEST_NARROWED:
        return values
    with np.errstate(over="ignore"):
        narrow: Any = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values) else values


def _face_materials(element: Record | None, faces: int) -> Indices | None:
    if element is None or not (indices := element.array(b"Materials")).size:
        return None
    return np.full(faces, indices[0]) if element.text(b"MappingInformationType") == "AllSame" else indices


def _shape(document: Document, channel: Element) -> Shape:
    """Read a blend shape. If its channel has in-between shapes, only the last, full one is read."""
    record = document.below(channel.id, b"Geometry")[-1].record
    offsets, normals = (record.array(name).reshape(-1, 3) for name in (b"Vertices", b"Normals"))
    percent = channel.record.find(b"DeformPercent")
    return Shape(
        channel.name,
        record.array(b"Indexes"),
        offsets,
        normals if len(normals) else np.zeros(offsets.shape),
        percent.values[0] / 100 if percent else 0.0,
    )


def _clusters(document: Document, geometry: Element, node_indices: Mapping[int, int]) -> Iterator[Cluster]:
    for skin in document.below(geometry.id, b"Deformer", b"Skin"):
        for cluster in document.below(skin.id, b"Deformer"):
            record = cluster.record
            for bone in (bone for bone in document.below(cluster.id, b"Model") if bone.id in node_indices):
                matrices = (record.array(name).reshape(4, 4).T for name in (b"Transform", b"TransformLink"))
                yield Cluster(node_indices[bone.id], record.array(b"Indexes"), record.array(b"Weights"), *matrices)


def mesh_placement(model: Element, origin: Floats) -> tuple[float, ...] | None:
    """The flattened 4×4 matrix by which Unity moves a node's mesh, or None if it does not move it.

    That is the node's geometric transform, less the `origin` that its pivots give.
    """
    stated = properties(model.record, _DEFAULTS)
    if not stated and not origin.any():
        return None
    translation, angles, scale = (
        np.array(stated.get(name, default), dtype=float) for name, default in _DEFAULTS.items()
    )
    matrix = batch.trs(translation - origin, batch.euler_to_quaternion(angles, "XYZ"), scale)
    return None if (matrix == np.eye(4)).all() else tuple(matrix.ravel().tolist())


@np.errstate(all="ignore")
def placed(mesh: Mesh, placement: tuple[float, ...] | None) -> Mesh:
    """The mesh after the move that `mesh_placement` returned."""
    if placement is None:
        return mesh
    matrix = np.reshape(placement, (4, 4))
    for_vectors = matrix[:3, :3].T
    for_normals = batch.inverse(matrix)[:3, :3]

    def turned(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
        return tuple(Layer(name, batch.normalize(values @ for_vectors)) for name, values in layers)

    return mesh._replace(
        positions=mesh.positions @ for_vectors + matrix[:3, 3],
        normals=batch.normalize(mesh.normals @ for_normals),
        tangents=turned(mesh.tangents),
        binormals=turned(mesh.binormals),
        shapes=tuple(
            shape._replace(offsets=shape.offsets @ for_vectors, normal_offsets=shape.normal_offsets @ for_normals)
            for shape in mesh.shapes
        ),
    )
