"""Scatters points over the faces that have a material."""

import numpy as np
from mathutils.geometry import tessellate_polygon

from ....unity.batch.arrays import Floats, Indices
from ....unity.batch.blocks import row_blocks
from ....verify.proof.materials.samples import MaterialUse, SurfacePoints

# The steps of a sequence that fills a cube evenly and never falls into the rhythm of a tiled image.
_STEPS = 1.2207440846057596 ** -np.arange(1.0, 4.0)


def scatter_points(use: MaterialUse, count: int) -> SurfacePoints:
    """Choose `count` points, the same ones each time. A face gets them in proportion to its area."""
    mesh, with_material = use.mesh, use.faces
    ends = mesh.face_ends[with_material]
    sizes = np.diff(mesh.face_ends, prepend=0)[with_material]
    by_block = (_fan_areas(use, ends[block], sizes[block]) for block in row_blocks(len(ends)))
    areas = np.cumsum(np.concatenate(list(by_block)), dtype=np.float64)

    along_area, outward, sideways = ((0.5 + np.arange(1, count + 1)[:, None] * _STEPS) % 1).T
    chosen, fan_ends = np.searchsorted(areas, along_area * areas[-1]), np.cumsum(sizes - 2)
    faces = np.searchsorted(fan_ends, chosen, side="right")
    place_in_fan = chosen - fan_ends[faces] + sizes[faces] - 2
    corners = _fan_corners(ends[faces] - sizes[faces], place_in_fan).T
    # A fan would reach outside an n-gon that is concave.
    for face in np.unique(faces[sizes[faces] > 4]).tolist():
        outline = np.arange(int(ends[face] - sizes[face]), int(ends[face]))
        positions = use.expected.mesh.positions[mesh.corner_vertices[outline]]
        if triangles := tessellate_polygon([positions.tolist()]):
            inside = outline[np.sort(triangles, axis=1)]
            corners[faces == face] = inside.take(place_in_fan[faces == face], axis=0, mode="wrap")
    reach = np.sqrt(outward)
    return SurfacePoints(use, corners, np.column_stack([1 - reach, reach * (1 - sideways), reach * sideways]))


def _fan_corners(first_corners: Indices, places: Indices) -> Indices:
    """(3, N): the corners of triangles, each at some place in the fan around the first corner of its face."""
    return np.stack([first_corners, first_corners + places + 1, first_corners + places + 2])


def _fan_areas(use: MaterialUse, ends: Indices, sizes: Indices) -> Floats:
    """Twice the area of each triangle in the fans of these faces."""
    counts = sizes - 2
    places = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    vertices = use.mesh.corner_vertices.take(_fan_corners((ends - sizes).repeat(counts), places))
    a, b, c = use.expected.mesh.positions.take(vertices, axis=0)
    x, y, z = np.cross(b - a, c - a).T
    return np.nan_to_num(np.sqrt(x * x + y * y + z * z), posinf=0.0)
