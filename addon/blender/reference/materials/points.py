"""Scatters points over the faces that have a material."""

import numpy as np
from mathutils.geometry import tessellate_polygon

from ....verify.proof.materials.samples import MaterialUse, SurfacePoints

# The steps of a sequence that fills a cube evenly and never falls into the rhythm of a tiled image.
_STEPS = 1.2207440846057596 ** -np.arange(1.0, 4.0)


def scatter_points(use: MaterialUse, count: int) -> SurfacePoints:
    """Choose `count` points, the same ones each time. A face gets them in proportion to its area."""
    mesh, with_material = use.mesh, use.faces
    ends = mesh.face_ends[with_material]
    sizes = np.diff(mesh.face_ends, prepend=0)[with_material]
    # Each face is taken as a fan of triangles around its first corner.
    face_of_triangle = np.repeat(np.arange(len(sizes)), sizes - 2)
    place_in_fan = np.arange(len(face_of_triangle)) - (np.cumsum(sizes - 2) - (sizes - 2))[face_of_triangle]
    firsts = (ends - sizes)[face_of_triangle]
    fans = np.column_stack([firsts, firsts + place_in_fan + 1, firsts + place_in_fan + 2])
    a, b, c = use.expected.mesh.positions[mesh.corner_vertices[fans.T]]
    areas = np.cumsum(np.nan_to_num(np.linalg.norm(np.cross(b - a, c - a), axis=1), posinf=0.0), dtype=np.float64)

    along_area, outward, sideways = ((0.5 + np.arange(1, count + 1)[:, None] * _STEPS) % 1).T
    chosen = np.searchsorted(areas, along_area * areas[-1])
    corners, faces = fans[chosen], face_of_triangle[chosen]
    # A fan would reach outside an n-gon that is concave.
    for face in np.unique(faces[sizes[faces] > 4]).tolist():
        outline = np.arange(int(ends[face] - sizes[face]), int(ends[face]))
        positions = use.expected.mesh.positions[mesh.corner_vertices[outline]]
        if triangles := tessellate_polygon([positions.tolist()]):
            inside = outline[np.sort(triangles, axis=1)]
            corners[faces == face] = inside.take(place_in_fan[chosen[faces == face]], axis=0, mode="wrap")
    reach = np.sqrt(outward)
    return SurfacePoints(use, corners, np.column_stack([1 - reach, reach * (1 - sideways), reach * sideways]))
