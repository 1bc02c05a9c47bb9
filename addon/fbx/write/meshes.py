"""Writes meshes: their faces and layers, their blend shapes, and their skins with the bind pose."""

from functools import lru_cache

import numpy as np

from ...asset import Asset, Mesh
from ...unity.batch.arrays import Floats
from .arrays import Packed, packed_array
from .encoder import NUMBER, Encoder, write_custom_properties
from .shared_values import SharedValues

# Below this many corners, sharing equal values saves less than it costs.
_FEWEST_SHARED = 256
# Unity takes a shape whose normals all lie below a millionth for one without normals, and computes its own.
_LEAST_NORMAL_OFFSET = 1.1e-6


def write_mesh(out: Encoder, mesh: Mesh) -> int:
    """Write a mesh as a Geometry object, and return the object's ID."""
    number = out.object("Geometry", mesh.name, "Geometry", "Mesh")
    with out:
        with out.group("Properties70"):
            write_custom_properties(out, mesh.properties)
            for shape in mesh.shapes:
                out.property(shape.name, NUMBER, 100 * shape.weight, flags="A")
        out.constant("GeometryVersion", "I", 124)
        out.array("Vertices", "d", mesh.positions)
        corners = mesh.corner_vertices.astype(np.int32)
        corners[mesh.face_ends - 1] ^= -1
        out.array("PolygonVertexIndex", "i", corners)
        if mesh.edge_corners is not None:
            out.array("Edges", "i", mesh.edge_corners)
        counts = _write_layer_elements(out, mesh)
        out.recurring(_write_layers, *counts.items())
    return number


@lru_cache(maxsize=8)
def _indices_in_order(count: int) -> Packed:
    return packed_array(np.arange(count, dtype=np.int32), "i")


def _write_layers(out: Encoder, *counts: tuple[str, int]) -> None:
    for layer in range(max(count for _, count in counts)):
        with out.group("Layer", "I", layer):
            out.record("Version", "I", 100)
            for kind in (kind for kind, count in counts if layer < count):
                with out.group("LayerElement"):
                    out.record("Type", "S", kind)
                    out.record("TypedIndex", "I", layer)


def _write_element_form(out: Encoder, version: int, name: str, mapping: str, reference: str) -> None:
    out.record("Version", "I", version)
    out.record("Name", "S", name)
    out.record("MappingInformationType", "S", mapping)
    out.record("ReferenceInformationType", "S", reference)


def _write_layer_elements(out: Encoder, mesh: Mesh) -> dict[str, int]:
    """Write the normals, tangents, smoothing, colours, UVs and materials. Returns how many layers each kind has."""
    counts: dict[str, int] = {}
    shared = SharedValues(mesh) if len(mesh.corner_vertices) >= _FEWEST_SHARED else None

    def element(kind: str, name: str, mapping: str, reference: str, version: int = 101) -> Encoder:
        counts[kind] = counts.get(kind, 0) + 1
        out.group(kind, "I", counts[kind] - 1)
        out.recurring(_write_element_form, version, name, mapping, reference)
        return out

    def indexed(kind: str, name: str, arrays: tuple[str, str], values: Floats, share: bool = True) -> None:
        with element(kind, name, "ByPolygonVertex", "IndexToDirect"):
            values, indices = shared.of_layer(values) if share and shared else (values, _indices_in_order(len(values)))
            out.array(arrays[0], "d", values)
            out.packed(arrays[1], "i", indices)

    # Unity misreads normals that are indexed by vertex, and shared ones on a mesh with shapes.
    indexed("LayerElementNormal", "", ("Normals", "NormalsIndex"), mesh.normals, share=not mesh.shapes)
    for kind, layers in (("Binormal", mesh.binormals), ("Tangent", mesh.tangents)):
        for layer in layers:
            with element(f"LayerElement{kind}", layer.name, "ByPolygonVertex", "Direct"):
                out.array(f"{kind}s", "d", layer.values)
    if mesh.smooth_edges is not None:
        with element("LayerElementSmoothing", "", "ByEdge", "Direct", version=102):
            out.array("Smoothing", "i", mesh.smooth_edges)
    for layer in mesh.colours:
        indexed("LayerElementColor", layer.name, ("Colors", "ColorIndex"), layer.values)
    for layer in mesh.uvs:
        indexed("LayerElementUV", layer.name, ("UV", "UVIndex"), layer.values)
    if (materials := mesh.face_materials) is not None:
        varies = bool(materials.any())
        with element("LayerElementMaterial", "", "ByPolygon" if varies else "AllSame", "IndexToDirect"):
            out.array("Materials", "i", materials if varies else [0])
    return counts


def write_shapes(out: Encoder, mesh: Mesh, geometry: int) -> list[int]:
    """Write a mesh's blend shapes, and return the ID of each shape's channel."""
    if not mesh.shapes:
        return []
    deformer = out.object("Deformer", mesh.name, "Deformer", "BlendShape")
    with out:
        out.constant("Version", "I", 100)
    out.connect(deformer, geometry)
    channels = []
    for shape in mesh.shapes:
        vertices, offsets, normal_offsets = shape.vertices, shape.offsets, shape.normal_offsets.copy()
        # Importers drop a shape that has no vertex.
        if not len(vertices):
            vertices, offsets, normal_offsets = np.zeros(1, np.intp), np.zeros((1, 3)), np.zeros((1, 3))
        if np.abs(normal_offsets).max() < _LEAST_NORMAL_OFFSET:
            normal_offsets[0, 0] = _LEAST_NORMAL_OFFSET
        target = out.object("Geometry", shape.name, "Geometry", "Shape")
        with out:
            out.constant("Version", "I", 100)
            out.array("Indexes", "i", vertices)
            out.array("Vertices", "d", offsets)
            out.array("Normals", "d", normal_offsets)
        channels.append(out.object("Deformer", shape.name, "SubDeformer", "BlendShapeChannel"))
        with out:
            out.constant("Version", "I", 100)
            out.record("DeformPercent", "D", 100 * shape.weight)
            out.array("FullWeights", "d", [100.0])
        out.connect(channels[-1], deformer)
        out.connect(target, channels[-1])
    return channels


def write_skin(out: Encoder, asset: Asset, mesh: Mesh, geometry: int) -> None:
    if not mesh.skin:
        return
    skin = out.object("Deformer", mesh.name, "Deformer", "Skin")
    with out:
        out.constant("Version", "I", 101)
        out.constant("Link_DeformAcuracy", "D", 50.0)
    out.connect(skin, geometry)
    for cluster in mesh.skin:
        bone = asset.nodes[cluster.node]
        number = out.object("Deformer", bone.name, "SubDeformer", "Cluster")
        with out:
            out.constant("Version", "I", 100)
            out.constant("UserData", "SS", "", "")
            if len(cluster.vertices):
                out.array("Indexes", "i", cluster.vertices)
                out.array("Weights", "d", cluster.weights)
            out.array("Transform", "d", cluster.mesh_to_bone.T)
            out.array("TransformLink", "d", cluster.bone_to_world.T)
        out.connect(number, skin)
        out.connect(bone.id, number)


def write_bind_pose(out: Encoder, asset: Asset) -> None:
    bound = [(node.id, node.bind_matrix) for node in asset.nodes if node.bind_matrix is not None]
    if not bound:
        return
    out.object("Pose", "Bind", "Pose", "BindPose")
    with out:
        out.record("Type", "S", "BindPose")
        out.record("Version", "I", 100)
        out.record("NbPoseNodes", "I", len(bound))
        for number, matrix in bound:
            with out.group("PoseNode"):
                out.record("Node", "L", number)
                out.array("Matrix", "d", matrix.T)
