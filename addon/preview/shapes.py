"""Wireframes as (N, 2, 3) lines."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.vectors import perpendicular, unit

_CIRCLE = np.linspace(0, 2 * np.pi, 65)[:, None]


class Figure(NamedTuple):
    """What stands for an object or a bone, in its own space."""

    lines: Floats
    tip: Floats
    """The point whose path is drawn."""


def polyline(points: Floats) -> Floats:
    return np.stack([points[:-1], points[1:]], axis=1)


def box(low: ArrayLike, high: ArrayLike) -> Floats:
    corners = np.array(list(product((0, 1), repeat=3)))
    edges = [(a, b) for a, b in combinations(corners, 2) if np.abs(a - b).sum() == 1]
    return np.where(edges, high, low).astype(np.float64)


def octahedron(tip: Floats) -> Floats:
    """A bone's shape, from the origin to `tip`."""
    waist = 0.1 * tip + _around(tip, _CIRCLE[8::16]) * 0.14 * batch.magnitude(tip)
    return np.concatenate([polyline(waist[[0, 1, 2, 3, 0]]), _spokes(0 * tip, waist), _spokes(tip, waist)])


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
