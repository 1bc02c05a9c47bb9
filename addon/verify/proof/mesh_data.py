"""Compares what a mesh holds, once: faces, normals, UVs, colours, materials, shapes and weights."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...asset import Layer, Mesh
from ...asset.posing import shaped_positions
from ...unity.batch.arrays import Floats, Indices
from ...unity.batch.blocks import ROWS_IN_BLOCK, row_blocks
from .expected import ExpectedMesh

# How far a unit normal may be off, and how far a UV, a colour or a weight may be.
_NORMAL, _VALUE = 2e-3, 1e-5


def farthest(one: Floats, other: Floats) -> float:
    """The greatest distance between a point of one array and the same point of the other."""
    apart = one - other
    return float(np.sqrt(np.einsum("ij,ij->i", apart, apart).max(initial=0.0)))


def farthest_moved(points: Floats, matrix: Floats, wanted: Floats) -> float:
    """`farthest(points @ matrix, wanted)`, a block of points at a time."""
    if len(points) <= ROWS_IN_BLOCK:
        return farthest(points @ matrix, wanted)
    return float(np.max([farthest(points[block] @ matrix, wanted[block]) for block in row_blocks(len(points))]))


def kinds_of_data(mesh: Mesh) -> Iterator[str]:
    present = {"UVs": mesh.uvs, "colours": mesh.colours, "shapes": mesh.shapes, "weights": mesh.skin}
    yield from ("faces", "normals", *(kind for kind, held in present.items() if held))


def surface_faults(
    mesh: Mesh, materials: Sequence[str], expected: ExpectedMesh, turn: Floats, triangulated: bool
) -> Iterator[str]:
    """What differs in a mesh that has the right vertices. `turn` takes rows from the node's axes to the object's.

    `materials` has, for each slot of the node, the name of the material in Blender that it was made from.
    """
    shown = expected.mesh
    reason = (_triangle_fault if triangulated else _face_fault)(mesh, shown)
    if reason and not triangulated:
        shown = _in_order_of(mesh, shown)
        reason = _face_fault(mesh, shown)
    if reason:
        yield reason
        return

    def agree(written: Floats, wanted: Floats, tolerance: float, turn: Floats | None = None) -> bool:
        if len(written) != len(mesh.corner_vertices):
            return False
        if triangulated:
            written = _range_by_vertex(mesh, written if turn is None else written @ turn)
            return _are_within(written, _range_by_vertex(shown, wanted), tolerance)
        return _are_within(written, wanted, tolerance, turn)

    def all_agree(written: Sequence[Layer], wanted: Sequence[Layer]) -> bool:
        values = dict(written)
        return all(name in values and agree(values[name], layer, _VALUE) for name, layer in wanted)

    if not agree(mesh.normals, shown.normals, _NORMAL, turn):
        yield "its normals differ"
    if not all_agree(mesh.uvs, shown.uvs):
        yield "its UVs differ"
    if not all_agree(mesh.colours, shown.colours):
        yield "its vertex colours differ"
    if any(expected.materials) or materials:
        # Materials are numbered by name. One that stands in for an empty slot has no such name.
        numbers = {material.name: index for index, material in enumerate(expected.materials) if material}
        written = [numbers.get(name, -1) for name in materials]
        wanted = [numbers[material.name] if material else -1 for material in expected.materials]
        # With one material, every face has it whatever its index.
        is_single = len(written) == 1 and written == wanted
        if is_single:
            return
        by_face = _material_by_face(mesh, written), _material_by_face(shown, wanted)
        if triangulated:
            is_same = agree(_by_corner(mesh, by_face[0]), _by_corner(shown, by_face[1]), 0.5)
        else:
            is_same = len(by_face[0]) == len(mesh.face_ends) and np.array_equal(*by_face)
        if not is_same:
            yield "its materials are missing, or on other faces"


def _are_within(written: Floats, wanted: Floats, tolerance: float, turn: Floats | None = None) -> bool:
    """Whether no number is further from the wanted one than `tolerance`, after any `turn` of the written rows."""
    if len(written) != len(wanted):
        return False
    if len(written) > ROWS_IN_BLOCK:
        return all(_are_within(written[block], wanted[block], tolerance, turn) for block in row_blocks(len(written)))
    apart = (written if turn is None else written @ turn) - wanted
    return not np.count_nonzero(np.abs(apart, out=apart) > tolerance)


def _in_order_of(mesh: Mesh, shown: Mesh) -> Mesh:
    """Blender's faces in the file's order, which may differ so that the materials keep theirs."""
    counts = [(len(each.face_ends), len(each.corner_vertices)) for each in (mesh, shown)]
    if counts[0] != counts[1] or shown.face_materials is None:
        return shown
    faces = np.empty(len(shown.face_ends), dtype=np.intp)
    faces[np.lexsort(_face_keys(mesh))] = np.lexsort(_face_keys(shown))
    sizes = np.diff(shown.face_ends, prepend=0)
    corners = np.argsort(faces.argsort().repeat(sizes), kind="stable")
    return shown._replace(
        corner_vertices=shown.corner_vertices[corners],
        face_ends=sizes[faces].cumsum(),
        normals=shown.normals[corners],
        face_materials=shown.face_materials[faces],
        uvs=tuple(layer._replace(values=layer.values[corners]) for layer in shown.uvs),
        colours=tuple(layer._replace(values=layer.values[corners]) for layer in shown.colours),
    )


def _face_keys(mesh: Mesh) -> list[Floats]:
    """Numbers that tell faces apart: their first three vertices, and the sum of all."""
    starts = mesh.face_ends - np.diff(mesh.face_ends, prepend=0)
    vertices = mesh.corner_vertices.astype(np.float64)
    return [np.add.reduceat(vertices, starts), *(vertices.take(starts + step, mode="clip") for step in range(3))]


def _face_fault(mesh: Mesh, shown: Mesh) -> str | None:
    if len(mesh.face_ends) != len(shown.face_ends):
        return f"the file has {len(mesh.face_ends):,} of its {len(shown.face_ends):,} faces"
    differs = (
        len(mesh.corner_vertices) != len(shown.corner_vertices)
        or np.count_nonzero(mesh.face_ends != shown.face_ends)
        or np.count_nonzero(mesh.corner_vertices != shown.corner_vertices)
    )
    return "its faces join other vertices" if differs else None


def _triangle_fault(mesh: Mesh, shown: Mesh) -> str | None:
    """However a face is split, its triangles keep its outline and its winding."""
    triangles = len(shown.corner_vertices) - 2 * len(shown.face_ends)
    if (len(mesh.face_ends), len(mesh.corner_vertices)) != (triangles, 3 * triangles):
        return f"the file has {len(mesh.face_ends):,} faces for its {triangles:,} triangles"
    return None if np.isin(_directed_edges(shown), _directed_edges(mesh)).all() else "its faces join other vertices"


def _directed_edges(mesh: Mesh) -> Indices:
    following = np.arange(1, len(mesh.corner_vertices) + 1)
    following[mesh.face_ends - 1] = mesh.face_ends - np.diff(mesh.face_ends, prepend=0)
    return mesh.corner_vertices.astype(np.int64) * len(mesh.positions) + mesh.corner_vertices[following]


def _range_by_vertex(mesh: Mesh, values: Floats) -> Floats:
    """The least and the greatest value at each vertex, which triangulating does not change."""
    if not len(values):
        return values
    order = np.argsort(mesh.corner_vertices, kind="stable")
    starts = np.flatnonzero(np.diff(mesh.corner_vertices[order], prepend=-1))
    return np.hstack([extreme.reduceat(values[order], starts) for extreme in (np.minimum, np.maximum)])


def _material_by_face(mesh: Mesh, numbers: list[int]) -> Indices:
    if mesh.face_materials is None or not numbers:
        return np.full(len(mesh.face_ends), numbers[0] if numbers else -1)
    return np.take(numbers, mesh.face_materials, mode="clip")


def _by_corner(mesh: Mesh, by_face: Indices) -> Floats:
    """A row for each corner, or none if there is not a value for each face."""
    if len(by_face) != len(mesh.face_ends):
        return np.empty((0, 1))
    return by_face.repeat(np.diff(mesh.face_ends, prepend=0))[:, None].astype(np.float64)


def shape_errors(mesh: Mesh, expected: ExpectedMesh, to_object: Floats) -> Iterator[tuple[str, float]]:
    """For each shape key, how far off it is at full weight, in the object's space. Infinite if it is missing."""
    index_of = {shape.name: index for index, shape in enumerate(mesh.shapes)}
    for name, wanted in expected.shapes.items():
        if name not in index_of and name not in expected.lost_shapes:
            yield name, np.inf
        elif name in index_of and wanted is not None:
            weights = (np.arange(len(mesh.shapes)) == index_of[name]).astype(np.float64)
            yield name, farthest_moved(shaped_positions(mesh, weights), to_object, wanted)


def weights_agree(written: Mapping[int | None, tuple[Indices, Floats]], expected: ExpectedMesh, most: int) -> bool:
    """Whether the file has Blender's weights.

    If `most` is not zero, it must hold that many of the largest weights of each vertex, scaled to add up to one.
    """
    count = len(expected.mesh.positions)
    kept, pairs = np.zeros(count), []
    for bone, (vertices, weights) in written.items():
        shown = np.zeros(count)
        if bone in expected.weights:
            shown[expected.weights[bone][0]] = expected.weights[bone][1]
        kept[vertices] += shown[vertices]
        pairs.append((vertices, weights, shown[vertices]))
    if not (kept >= _largest_sum(expected, most) - _VALUE).all():
        return False
    return all((np.abs(weights * kept[vertices] - shown) <= _VALUE).all() for vertices, weights, shown in pairs)


def _largest_sum(expected: ExpectedMesh, most: int) -> Floats | float:
    if not most or not expected.weights:
        return 1.0
    largest = np.zeros((len(expected.mesh.positions), most))
    for vertices, weights in expected.weights.values():
        largest[vertices] = np.sort(np.column_stack([largest[vertices], weights]), axis=1)[:, 1:]
    return largest.sum(axis=1)
