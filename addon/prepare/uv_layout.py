"""Tells whether faces have UVs to bake on, and lays out new ones. The same faces always get the same layout."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..asset import Mesh
from ..unity.batch.arrays import Flags, Floats, Indices

# Overlaps are looked for on a grid of this many points each way, which lie off any line that UVs snap to.
_GRID, _GRID_OFFSET = 256, np.array([0.4142, 0.6180])
_POINTS_AT_ONCE = 500_000
_MOST_SPLITS = 6


class Faces(NamedTuple):
    """Some faces of a mesh. Each array has a row for each of their corners."""

    corners: Indices
    """Indices into the mesh's corners."""
    vertices: Indices
    positions: Floats
    face: Indices
    """The corner's face, counted from 0 among these."""

    @classmethod
    def of(cls, mesh: Mesh, chosen: Flags) -> "Faces":
        sizes = np.diff(mesh.face_ends, prepend=0)
        corners = np.flatnonzero(chosen.repeat(sizes))
        vertices = mesh.corner_vertices[corners]
        face = np.arange(np.count_nonzero(chosen)).repeat(sizes[chosen])
        return cls(corners, vertices, np.nan_to_num(mesh.positions[vertices].astype(np.float64)), face)

    def triangles(self) -> Indices:
        """(N, 3) corners: a fan over each face. Where a face is concave, some turn the other way and cancel out."""
        middles = np.flatnonzero(self.face[2:] == self.face[:-2]) + 1
        return np.column_stack([np.searchsorted(self.face, self.face[middles]), middles, middles + 1])

    def area_vectors(self, points: Floats) -> Floats:
        """For each face, its normal times its area, when its corners are at these points in 2D or 3D."""
        triangles = self.triangles()
        a, b, c = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))[triangles.T]
        halves = np.cross(b - a, c - a).T / 2
        return np.column_stack([np.bincount(self.face[triangles[:, 0]], half) for half in halves])

    def areas(self, points: Floats) -> Floats:
        return np.linalg.norm(self.area_vectors(points), axis=1)


def can_bake_on(faces: Faces, uvs: Floats) -> bool:
    """Whether the faces have a place each, within one UV square."""
    if not np.isfinite(uvs).all():
        return False
    uvs = uvs - np.floor(uvs.min(axis=0) + 1e-3)
    areas, uv_areas = faces.areas(faces.positions), faces.areas(uvs)
    # Faces with less than a hundredth of their share of the image have next to no pixels.
    is_starved = uv_areas * areas.sum() < 0.01 * areas * uv_areas.sum()
    if uvs.max() > 1.001 or not 0.01 < uv_areas.sum() < 1.003 or areas[is_starved].sum() > 0.005 * areas.sum():
        return False
    return not _overlapping_faces(faces, uvs).any()


def run_the_same_way(faces: Faces, uvs: Floats, others: Floats) -> bool:
    """Whether two UV maps give the faces the same tangents, wherever the first has an area."""
    a, b, c = faces.triangles().T
    sides = faces.positions[b] - faces.positions[a], faces.positions[c] - faces.positions[a]

    def tangents_and_handedness(points: Floats) -> tuple[Floats, Floats]:
        (u1, v1), (u2, v2) = ((points[corner] - points[a]).T for corner in (b, c))
        handedness = np.sign(u1 * v2 - u2 * v1)
        along_u = (sides[0] * v2[:, None] - sides[1] * v1[:, None]) * handedness[:, None]
        return along_u / np.linalg.norm(along_u, axis=1, keepdims=True).clip(1e-20), handedness

    (tangents, handedness), (other_tangents, other_handedness) = map(tangents_and_handedness, (uvs, others))
    is_turned = ((tangents * other_tangents).sum(axis=1) < np.cos(np.radians(0.5))) | (handedness != other_handedness)
    areas = np.linalg.norm(np.cross(*sides), axis=1) * np.abs(handedness)
    return bool(areas[is_turned].sum() <= 0.001 * areas.sum())


def unwrap(faces: Faces, margin: float) -> Floats:
    """New UVs in the unit square, with `margin` around each island.

    An island is a patch of faces that look the same way along an axis, seen along that axis.
    """
    normals = faces.area_vectors(faces.positions)
    axes = np.abs(normals).argmax(axis=1)
    is_backward = np.take_along_axis(normals, axes[:, None], axis=1)[:, 0] < 0
    turned = np.take_along_axis(faces.positions, (axes[faces.face, None] + (1, 2, 0)) % 3, axis=1)
    flat, depths = turned[:, :2], np.bincount(faces.face, turned[:, 2]) / np.bincount(faces.face)
    flat[is_backward[faces.face], 0] *= -1
    islands = _connected(faces, 2 * axes + is_backward)
    uvs = _packed(flat, islands[faces.face], margin)
    # An island that winds over itself, as a screw does, is cut at half its depth, and at last into its faces.
    for splits in range(1, _MOST_SPLITS + 1):
        is_tangled = np.isin(islands, islands[_overlapping_faces(faces, uvs)])
        if not is_tangled.any():
            break
        if splits < _MOST_SPLITS:
            is_deep = depths > (np.bincount(islands, depths) / np.bincount(islands))[islands]
            islands = _connected(faces, 2 * islands + (is_tangled & is_deep))
        else:
            islands = _connected(faces, np.where(is_tangled, len(islands) + np.arange(len(islands)), islands))
        uvs = _packed(flat, islands[faces.face], margin)
    return uvs.astype(np.float32)


def tangents_for(faces: Faces, uvs: Floats, normals: Floats) -> tuple[Floats, Floats]:
    """The tangent and the binormal at each corner, for UVs that are not mirrored."""
    a, b, c = faces.triangles().T
    rise = uvs[:, 1:]
    along_u = (faces.positions[b] - faces.positions[a]) * (rise[c] - rise[a])
    along_u -= (faces.positions[c] - faces.positions[a]) * (rise[b] - rise[a])
    tangents = np.column_stack([np.bincount(faces.face[a], part) for part in along_u.T])[faces.face]
    tangents -= normals * (tangents * normals).sum(axis=1, keepdims=True)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True).clip(1e-20)
    return tangents, np.cross(normals, tangents)


def _connected(faces: Faces, groups: Indices) -> Indices:
    """For each face, the number of its island: the faces of its group that it reaches over shared vertices."""
    keys = groups[faces.face].astype(np.int64) * (int(faces.vertices.max()) + 1) + faces.vertices
    order = keys.argsort(kind="stable")
    is_shared = keys[order[1:]] == keys[order[:-1]]
    first, second = faces.face[order[:-1][is_shared]], faces.face[order[1:][is_shared]]
    roots = np.arange(len(groups))
    while (roots[first] != roots[second]).any():
        np.minimum.at(roots, np.maximum(roots[first], roots[second]), np.minimum(roots[first], roots[second]))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return np.unique(roots, return_inverse=True)[1]


def _packed(points: Floats, island: Indices, margin: float) -> Floats:
    """The islands in rows, tallest first, as large as they fit. `island` has a row for each point."""
    count = int(island.max()) + 1
    low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    np.minimum.at(low, island, points)
    np.maximum.at(high, island, points)
    points, sizes = points - low[island], high - low
    is_upright = sizes[:, 1] > sizes[:, 0]
    on_its_side = np.column_stack([points[:, 1], sizes[island, 0] - points[:, 0]])
    points, sizes = np.where(is_upright[island, None], on_its_side, points), np.sort(sizes)[:, ::-1]
    order = (-sizes[:, 1]).argsort(kind="stable")
    # Margins may take about half of the square, however many islands there are.
    margin = min(margin, 0.15 / count**0.5)
    fits, too_large = 0.0, (1 - 2 * margin) / max(sizes.max(), 1e-12)
    for _ in range(16):
        scale = (fits + too_large) / 2
        if _in_rows(sizes[order] * scale + 2 * margin)[1] <= 1:
            fits = scale
        else:
            too_large = scale
    starts = _in_rows(sizes[order] * fits + 2 * margin)[0][order.argsort()]
    return points * fits + starts[island] + margin


def _in_rows(sizes: Floats) -> tuple[Floats, float]:
    """Where each box starts in rows that are 1 wide, and how tall the rows are together."""
    edges = np.concatenate([[0], sizes[:, 0].cumsum()])
    starts, first, height = np.empty_like(sizes), 0, 0.0
    while first < len(sizes):
        end = max(int(np.searchsorted(edges, edges[first] + 1, "right")) - 1, first + 1)
        starts[first:end, 0], starts[first:end, 1] = edges[first:end] - edges[first], height
        first, height = end, height + sizes[first, 1]
    return starts, height


def _overlapping_faces(faces: Faces, uvs: Floats) -> Flags:
    """For each face, whether it shares a point of the grid with another."""
    triangles = faces.triangles()
    face, facing = faces.face[triangles[:, 0]], np.sign(faces.area_vectors(uvs)[:, 2])
    hits = list(_covered_points(uvs[triangles].astype(np.float64) * _GRID - _GRID_OFFSET))
    triangle, point, turn = (np.concatenate(column) for column in zip(*hits, strict=True))
    layers = np.bincount(point, turn * facing[face[triangle]])
    return np.bincount(face[triangle[layers[point] > 1]], minlength=len(facing)) > 0


def _covered_points(triangles: Floats) -> Iterator[tuple[Indices, Indices, Floats]]:
    """In batches, each point of the grid in each triangle: the triangle, the point, and the way the triangle turns."""
    low = np.ceil(triangles.min(axis=1)).clip(0, _GRID).astype(np.intp)
    sizes = (np.floor(triangles.max(axis=1)).clip(-1, _GRID - 1).astype(np.intp) + 1 - low).clip(0)
    counts = sizes.prod(axis=1)
    batches = np.flatnonzero(np.diff(counts.cumsum() // _POINTS_AT_ONCE)) + 1
    for batch in np.split(np.arange(len(triangles)), batches):
        triangle = batch.repeat(counts[batch])
        number = np.arange(len(triangle)) - (counts[batch].cumsum() - counts[batch]).repeat(counts[batch])
        points = low[triangle] + np.column_stack(np.divmod(number, sizes[triangle, 1]))
        x, y = (triangles[triangle] - points[:, None]).T
        turns = np.sign(x * np.roll(y, -1, axis=0) - y * np.roll(x, -1, axis=0)).sum(axis=0)
        is_inside = np.abs(turns) == 3
        yield triangle[is_inside], points[is_inside] @ (_GRID, 1), turns[is_inside] / 3
