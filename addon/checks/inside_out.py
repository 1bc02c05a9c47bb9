"""Finds closed surfaces whose faces point inward, so that Unity does not draw their outside."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import rules
from ..unity.batch.arrays import Flags, Floats, Indices
from ..unity.batch.blocks import ROWS_IN_BLOCK, row_blocks, rows_at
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


def shells_if_inverted(surfaces: Sequence[Surface]) -> Shells | None:
    """Split surfaces, each with at least one face, into shells. Returns None if none of those is inverted."""
    joined, face_offsets = _joined(surfaces)
    starts, vertices, vertex_count = joined.face_starts, joined.corner_vertices, len(joined.positions)
    sizes = np.diff(starts, append=np.int32(len(vertices)))
    next_vertices = np.roll(vertices, -1)
    next_vertices[starts + sizes - 1] = first_vertices = rows_at(vertices, starts)

    # A shell is known by its root, which is its lowest vertex.
    roots = _connected(vertex_count, vertices, next_vertices)
    root_of_face = rows_at(roots, first_vertices)
    is_open = np.zeros(vertex_count, np.bool_)
    is_open[roots[vertices[_is_at_opening(joined, next_vertices)]]] = True
    closed_faces = np.flatnonzero(~is_open[root_of_face])
    if not len(closed_faces):
        return None
    root_of_closed = root_of_face[closed_faces]
    by_face = _volumes(joined, starts[closed_faces], sizes[closed_faces], root_of_closed)
    volumes = np.bincount(root_of_closed, by_face, vertex_count)
    if not (volumes < 0).any():
        return None

    shell_roots, first_faces = np.unique(root_of_face, return_index=True)
    order = np.argsort(roots, kind="stable")
    all_roots, bounds = np.unique(roots[order], return_index=True)
    corners = [extreme.reduceat(joined.positions[order], bounds) for extreme in (np.minimum, np.maximum)]
    boxes = np.stack(corners, axis=1)[np.searchsorted(all_roots, shell_roots)].astype(np.float64)
    is_inverted = volumes[shell_roots] < -_THINNEST * (boxes[:, 1] - boxes[:, 0]).max(axis=1) ** 3
    owners = np.searchsorted(face_offsets, first_faces, side="right") - 1
    return Shells(owners, first_faces - face_offsets[owners], boxes, is_inverted) if is_inverted.any() else None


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
    if len(surfaces) == 1:
        return surfaces[0], np.zeros(1, np.intp)
    sizes = [(len(each.positions), each.edge_count, len(each.corner_edges), len(each.face_starts)) for each in surfaces]
    vertex_offsets, edge_offsets, corner_offsets, face_offsets = (np.cumsum(sizes, axis=0) - sizes).T.astype(np.int32)
    *_, corner_counts, face_counts = np.transpose(sizes)
    joined = Surface(
        np.concatenate([each.positions for each in surfaces]),
        np.concatenate([each.corner_vertices for each in surfaces]) + np.repeat(vertex_offsets, corner_counts),
        np.concatenate([each.corner_edges for each in surfaces]) + np.repeat(edge_offsets, corner_counts),
        np.concatenate([each.face_starts for each in surfaces]) + np.repeat(corner_offsets, face_counts),
        sum(each.edge_count for each in surfaces),
    )
    return joined, face_offsets


def _connected(count: int, ones: Indices, others: Indices) -> Indices:
    """For each of `count` vertices, the lowest vertex that the edges from `ones` to `others` connect it with."""
    roots = np.arange(count)
    edges = [(ones[block], others[block]) for block in row_blocks(len(ones))]
    while edges:
        for ones, others in edges:
            roots[np.maximum(ones, others).astype(np.intp, copy=False)] = np.minimum(ones, others)
        # Each vertex points to a lower one, so those of the earlier blocks have their roots already.
        for block in row_blocks(count):
            while not np.array_equal(lower := roots.take(roots[block]), roots[block]):
                roots[block] = lower
        ends = ((roots.take(ones), roots.take(others)) for ones, others in edges)
        edges = [(ones[apart], others[apart]) for ones, others in ends if (apart := ones != others).any()]
    return roots


def _is_at_opening(surface: Surface, next_vertices: Indices) -> Flags:
    """Which corners start an edge that faces walk more often in one direction than in the other.

    A closed surface whose faces agree has no such edge.
    """
    directions = next_vertices - surface.corner_vertices
    balance = np.bincount(surface.corner_edges, np.sign(directions, out=directions), surface.edge_count)
    return rows_at(balance != 0, surface.corner_edges)


def _volumes(surface: Surface, starts: Indices, sizes: Indices, apexes: Indices) -> Floats:
    """The signed volume of the pyramid between each of these faces and its vertex in `apexes`.

    Measuring a shell from one of its vertices keeps the precision of a small shell far from the origin.
    """
    axes, volumes = surface.positions.T.astype(np.float64, order="C"), np.empty(len(starts))
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        of_size = np.flatnonzero(sizes == size)
        for faces in np.array_split(of_size, -(-size * len(of_size) // ROWS_IN_BLOCK)):
            # By axis, corner and face.
            points = axes.take(surface.corner_vertices.take(starts[faces] + np.arange(size)[:, None]), axis=1)
            middle = points.mean(axis=1) - axes.take(apexes[faces], axis=1)
            x, y, z = points[:, 1:] - points[:, :1]
            doubled_area = [(a[:-1] * b[1:] - b[:-1] * a[1:]).sum(axis=0) for a, b in ((y, z), (z, x), (x, y))]
            volumes[faces] = (middle * doubled_area).sum(axis=0) / 6
    return volumes
