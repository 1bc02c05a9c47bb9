"""Finds closed surfaces whose faces point inward, so that Unity does not draw their outside."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import rules
from ..unity.batch.arrays import Flags, Floats, Indices
from .fault import Fault

# A shell with less volume than this share of the cube on its longest side is a two-sided sheet, and has no inside.
_THINNEST = 1e-4
# A box still holds another that sticks out by this share of its size, as a mesh does of its outline.
_SLACK = 1e-3


class Surface(NamedTuple):
    """The faces of a mesh, as Blender stores them."""

    positions: Floats
    corner_vertices: Indices
    corner_edges: Indices
    face_starts: Indices
    edge_count: int


class Shells(NamedTuple):
    """The connected pieces of several surfaces."""

    surfaces: Indices
    """The index of the surface that each is part of."""
    first_faces: Indices
    """The index of one of its faces in that surface."""
    boxes: Floats
    """(N, 2, 3): the lowest and the highest corner of each."""
    is_inverted: Flags
    """Whether it is closed and all its faces point inward."""


def shells_of(surfaces: Sequence[Surface]) -> Shells:
    """Split surfaces, each with at least one face, into shells. A scene has many small ones, so all go at once."""
    joined, face_offsets = _joined(surfaces)
    starts, vertices = joined.face_starts, joined.corner_vertices
    ends = np.append(starts[1:], len(vertices))
    following = np.arange(1, len(vertices) + 1)
    following[ends - 1] = starts
    next_vertices = vertices[following]

    roots = _connected(len(joined.positions), vertices, next_vertices)
    shell_roots, first_faces, shell_of_face = np.unique(roots[vertices[starts]], return_index=True, return_inverse=True)
    shell_of_corner = np.repeat(shell_of_face, ends - starts)

    # On a closed surface whose faces agree, each edge is walked as often in one direction as in the other.
    balance = np.bincount(joined.corner_edges, np.sign(next_vertices - vertices), joined.edge_count)
    is_open = np.bincount(shell_of_corner, balance[joined.corner_edges] != 0) > 0

    # Measuring each shell from one of its vertices keeps the precision of a small shell far from the origin.
    points = joined.positions - joined.positions[roots]
    doubled_areas = np.add.reduceat(np.cross(points[vertices], points[next_vertices]), starts)
    middles = np.add.reduceat(points[vertices], starts) / (ends - starts)[:, None]
    volumes = np.bincount(shell_of_face, np.einsum("ij,ij->i", doubled_areas, middles)) / 6

    order = np.argsort(roots, kind="stable")
    all_roots, bounds = np.unique(roots[order], return_index=True)
    corners = [extreme.reduceat(joined.positions[order], bounds) for extreme in (np.minimum, np.maximum)]
    boxes = np.stack(corners, axis=1)[np.searchsorted(all_roots, shell_roots)]

    is_inverted = ~is_open & (volumes < -_THINNEST * (boxes[:, 1] - boxes[:, 0]).max(axis=1) ** 3)
    owners = np.searchsorted(face_offsets, first_faces, side="right") - 1
    return Shells(owners, first_faces - face_offsets[owners], boxes, is_inverted)


def is_nested(box: Floats, others: Floats) -> bool:
    """Whether a (2, 3) box is a cavity in one of the (N, 2, 3) others, or the walls or the outline around one."""
    return bool(holds(others, box).any() or holds(box, others).any())


def holds(outer: Floats, inner: Floats) -> Flags:
    """Whether each outer box is around its inner box, and larger."""
    size = outer[..., 1, :] - outer[..., 0, :]
    room = np.concatenate([inner[..., 0, :] - outer[..., 0, :], outer[..., 1, :] - inner[..., 1, :]], axis=-1)
    slack = _SLACK * size.max(axis=-1)
    return np.asarray((room.min(axis=-1) >= -slack) & (room.max(axis=-1) > slack))


def inside_out(parts: int, is_whole: bool) -> Fault:
    """The fault of a mesh with this many inverted shells. `is_whole` says that it has no others."""
    if is_whole:
        what = "is"
    elif parts == 1:
        what = "has a closed part that is"
    else:
        what = f"has {parts:,} closed parts that are"
    predicate = f"{what} inside out: the faces point inward, so Unity draws the far side in place of the near one"
    return Fault(rules.INSIDE_OUT, predicate)


def _joined(surfaces: Sequence[Surface]) -> tuple[Surface, Indices]:
    """The surfaces as one, and the index in it of each one's first face."""
    sizes = [(len(each.positions), each.edge_count, len(each.corner_edges), len(each.face_starts)) for each in surfaces]
    vertex_offsets, edge_offsets, corner_offsets, face_offsets = (np.cumsum(sizes, axis=0) - sizes).T
    *_, corner_counts, face_counts = np.transpose(sizes)
    joined = Surface(
        np.concatenate([each.positions for each in surfaces], dtype=np.float64),
        np.concatenate([each.corner_vertices for each in surfaces]) + np.repeat(vertex_offsets, corner_counts),
        np.concatenate([each.corner_edges for each in surfaces]) + np.repeat(edge_offsets, corner_counts),
        np.concatenate([each.face_starts for each in surfaces]) + np.repeat(corner_offsets, face_counts),
        sum(each.edge_count for each in surfaces),
    )
    return joined, face_offsets


def _connected(count: int, ones: Indices, others: Indices) -> Indices:
    """For each of `count` vertices, the lowest vertex that the edges from `ones` to `others` connect it with."""
    roots = np.arange(count)
    while len(ones):
        roots[np.maximum(ones, others)] = np.minimum(ones, others)
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        ones, others = roots[ones], roots[others]
        apart = ones != others
        ones, others = ones[apart], others[apart]
    return roots
