"""Triangle meshes for ghosts and markers, and the few solids that stand in for what has no surface."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.vectors import perpendicular, unit

Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Mesh:
    """A triangle mesh in the number types that the GPU takes. Meshes compare by identity, so each is uploaded once."""

    positions: Singles
    normals: Singles
    opacities: Singles
    """The opacity at each point. A limb fades out where its weights end."""
    triangles: NDArray[np.int32]

    @classmethod
    def of(cls, positions: ArrayLike, normals: ArrayLike, triangles: ArrayLike, opacities: ArrayLike = 1.0) -> "Mesh":
        points = np.ascontiguousarray(positions, np.float32).reshape(-1, 3)
        return cls(
            points,
            np.ascontiguousarray(normals, np.float32).reshape(-1, 3),
            np.full(len(points), opacities, np.float32),
            np.ascontiguousarray(triangles, np.int32).reshape(-1, 3),
        )

    @cached_property
    def centre(self) -> Floats:
        return self.positions.mean(axis=0, dtype=np.float64)

    @cached_property
    def radius(self) -> float:
        """The distance from `centre` to the furthest point."""
        return float(batch.magnitude(self.positions - self.centre).max())


def joined(parts: Iterable[tuple[Mesh, Floats]]) -> Mesh:
    """One mesh of several, each placed by its 4×4 matrix."""
    positions, normals = [np.empty((0, 3), np.float32)], [np.empty((0, 3), np.float32)]
    opacities: list[Singles] = [np.empty(0, np.float32)]
    triangles, count = [np.empty((0, 3), np.int32)], 0
    for mesh, matrix in parts:
        axes = matrix[:3, :3].T.astype(np.float32)
        positions.append(mesh.positions @ axes + matrix[:3, 3].astype(np.float32))
        # The cofactors turn normals as the inverse transpose does, and exist for a flattened part too.
        normals.append(mesh.normals @ np.cross(axes[[1, 2, 0]], axes[[2, 0, 1]]))
        opacities.append(mesh.opacities)
        triangles.append(mesh.triangles + count)
        count += len(mesh.positions)
    return Mesh.of(*(np.concatenate(arrays) for arrays in (positions, normals, triangles, opacities)))


def faded_at_the_pivot(mesh: Mesh) -> Mesh:
    """The mesh, fainter near its origin. All ghosts pile up there, and would hide the real object."""
    distances = np.sqrt(np.einsum("ij,ij->i", mesh.positions, mesh.positions))
    shares = np.interp(distances / (distances.max() or 1.0), (0.2, 0.5), (0.35, 1.0))
    return replace(mesh, opacities=mesh.opacities * shares.astype(np.float32))


def bone_solid(tail: Floats) -> Mesh:
    """Blender's octahedral bone, from the origin to `tail`."""
    waist = 0.1 * tail + 0.14 * batch.magnitude(tail) * _ring(tail, 4)
    return _faceted([*_fan(0 * tail, waist), *_fan(tail, waist)])


def box_solid(low: Floats, high: Floats) -> Mesh:
    corners = np.where(np.array(list(product((False, True), repeat=3))), high, low)
    quads = np.array([(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)])
    return _faceted(corners[quads[:, [0, 1, 2, 0, 2, 3]]])


def cone(base: Floats, apex: Floats, radius: float) -> Mesh:
    rim = base + radius * _ring(apex - base, 16)
    return _faceted([*_fan(apex, rim), *_fan(base, rim)])


def spheres(centres: Floats, radius: float) -> Mesh:
    rows, columns = 7, 12
    latitudes = np.linspace(0, np.pi, rows)[:, None, None]
    pole = np.array([0.0, 0.0, 1.0])
    normals = (np.sin(latitudes) * _ring(pole, columns) + np.cos(latitudes) * pole).reshape(-1, 3)
    grid = np.arange(rows * columns).reshape(rows, columns)
    beside = np.roll(grid, 1, axis=1)
    triangles = np.stack([grid[:-1], grid[1:], beside[1:], grid[:-1], beside[1:], beside[:-1]], axis=-1).ravel()
    of_all = triangles + grid.size * np.arange(len(centres))[:, None]
    return Mesh.of(centres[:, None] + radius * normals, np.tile(normals, (len(centres), 1)), of_all)


def around(axis: Floats, radians: Floats) -> Floats:
    """The unit vectors at right angles to `axis`, at these (N, 1) angles about it."""
    across = perpendicular(axis)
    return np.cos(radians) * across + np.sin(radians) * batch.cross(unit(axis), across)


def _ring(axis: Floats, count: int) -> Floats:
    return around(axis, (np.arange(count)[:, None] + 0.5) * 2 * np.pi / count)


def _fan(hub: Floats, rim: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(hub, rim, np.roll(rim, 1, axis=0)), axis=1)


def _faceted(corners: ArrayLike) -> Mesh:
    """Flat triangles. Ghosts are lit from both sides, so their winding does not matter."""
    points = np.asarray(corners, dtype=np.float64).reshape(-1, 3, 3)
    normals = unit(batch.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]))
    return Mesh.of(points, np.repeat(normals, 3, axis=0), np.arange(3 * len(points)))
