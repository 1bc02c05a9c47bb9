"""Writes a mesh's faces and layers."""

import numpy as np

from ...asset import Mesh
from ...unity.batch.arrays import Floats, Indices
from .encoder import NUMBER, Encoder, write_custom_properties

# Below this many corners, sharing equal values saves less than it costs.
_FEWEST_SHARED = 256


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

    def element(kind: str, name: str, mapping: str, reference: str, version: int = 101) -> Encoder:
        counts[kind] = counts.get(kind, 0) + 1
        out.group(kind, "I", counts[kind] - 1)
        out.recurring(_write_element_form, version, name, mapping, reference)
        return out

    def indexed(kind: str, name: str, arrays: tuple[str, str], values: Floats, share: bool = True) -> None:
        with element(kind, name, "ByPolygonVertex", "IndexToDirect"):
            values, indices = _shared(values, mesh) if share else (values, np.arange(len(values)))
            out.array(arrays[0], "d", values)
            out.array(arrays[1], "i", indices)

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


def _shared(values: Floats, mesh: Mesh) -> tuple[Floats, Indices]:
    """The values to write and each corner's index into them.

    A corner reuses the value of its vertex's first corner if the two are equal, which makes the file smaller.
    """
    corners = np.arange(len(values))
    if len(values) < _FEWEST_SHARED:
        return values, corners
    first_corners = np.empty(len(mesh.positions), dtype=np.intp)
    first_corners[mesh.corner_vertices[::-1]] = corners[::-1]
    first = first_corners[mesh.corner_vertices]
    source = np.where((values == values[first]).all(axis=1), first, corners)
    kept = source == corners
    return values[kept], (np.cumsum(kept) - 1)[source]
