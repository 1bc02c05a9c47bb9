"""Figures made of (N, 2, 3) lines."""

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.vectors import perpendicular, unit

_CIRCLE = np.linspace(0, 2 * np.pi, 65)[:, None]


def polyline(points: Floats) -> Floats:
    return np.stack([points[:-1], points[1:]], axis=1)


def circle(centre: Floats, axis: Floats, radius: float) -> Floats:
    return polyline(centre + radius * _around(axis, _CIRCLE))


def arrow(start: Floats, end: Floats) -> Floats:
    along = end - start
    barbs = end - 0.12 * along + 0.04 * batch.magnitude(along) * _around(along, _CIRCLE[:-1:16])
    return _spokes(end, np.vstack([start, barbs]))


def star(centre: Floats, radius: float) -> Floats:
    return np.stack([centre - radius * np.eye(3), centre + radius * np.eye(3)], axis=1)


def _around(axis: Floats, radians: Floats) -> Floats:
    across = perpendicular(axis)
    return np.cos(radians) * across + np.sin(radians) * batch.cross(unit(axis), across)


def _spokes(hub: Floats, ends: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(hub, ends), axis=1)
