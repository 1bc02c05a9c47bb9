"""Vector kernels. Vectors are (..., 3), or (..., 4) where the formula allows; angles are degrees."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats, column, ratio, shaped

# Unity's Vector3.kEpsilon.
EPSILON = 1e-5

_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def dot(a: ArrayLike, b: ArrayLike) -> Floats:
    """The dot product along the last axis."""
    return np.einsum("...i,...i->...", np.asarray(a, dtype=np.float64), np.asarray(b, dtype=np.float64))


def cross(a: ArrayLike, b: ArrayLike) -> Floats:
    """The cross product: right × up = forward, and right × forward = down."""
    left, right = shaped(a, 3), shaped(b, 3)
    return left[..., _NEXT] * right[..., _PREVIOUS] - left[..., _PREVIOUS] * right[..., _NEXT]


def magnitude(vectors: ArrayLike) -> Floats:
    """The length of each vector."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: ArrayLike) -> Floats:
    """Each vector at length 1, however short it was. Zero stays zero."""
    return ratio(vectors, column(magnitude(vectors)))


def normalize(vectors: ArrayLike) -> Floats:
    """Unity's `normalized`: length 1, or zero where the length was 1e-5 or less."""
    return np.where(column(magnitude(vectors)) <= EPSILON, 0.0, unit(vectors))


def vector_angle(a: ArrayLike, b: ArrayLike) -> Floats:
    """The angle between two vectors, 0 to 180. It is 0 where either is zero."""
    return np.degrees(np.arctan2(magnitude(cross(a, b)), dot(a, b) + 0.0))


def signed_angle(a: ArrayLike, b: ArrayLike, axis: ArrayLike) -> Floats:
    """`vector_angle`, negative where a × b points against `axis`. The vectors are not flattened first."""
    return np.where(dot(axis, cross(a, b)) < 0, -1.0, 1.0) * vector_angle(a, b)


def project(vectors: ArrayLike, normals: ArrayLike) -> Floats:
    """The part of each vector along its normal, which may have any length. Zero for a zero normal."""
    return column(ratio(dot(vectors, normals), dot(normals, normals))) * np.asarray(normals)


def project_on_plane(vectors: ArrayLike, normals: ArrayLike) -> Floats:
    """The part of each vector at right angles to its normal."""
    return np.asarray(vectors) - project(vectors, normals)


def perpendicular(vectors: ArrayLike) -> Floats:
    """A unit vector at right angles to each: the nearest to +X, or to +Y within 0.057° of the X axis."""
    direction = unit(shaped(vectors, 3))
    along_x = column(dot(direction[..., 1:], direction[..., 1:])) < 1e-6
    return unit(project_on_plane(np.where(along_x, (0.0, 1.0, 0.0), (1.0, 0.0, 0.0)), direction))


def unit_in_32_bits(vectors: ArrayLike) -> NDArray[np.float32]:
    """`unit` as Unity rounds it, for the tests whose outcome hangs on the last bit."""
    rounded = shaped(vectors, 3).astype(np.float32)
    length = np.sqrt((rounded * rounded).sum(axis=-1, keepdims=True))
    return np.divide(rounded, length, out=np.zeros_like(rounded), where=length != 0)


def vector_lerp(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Floats:
    """The point `t` of the way from `a` to `b`. `t` is not clamped."""
    return (1.0 - column(t)) * np.asarray(a) + column(t) * np.asarray(b)


def vector_slerp(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Floats:
    """Turn the direction evenly and blend the length. `t` is not clamped. A lerp where either is zero.

    Opposite vectors turn about an axis in the XY plane, or in the YZ plane if `a` is within 45° of the Z axis.
    """
    start, start_length, end_length = unit(a), column(magnitude(a)), column(magnitude(b))
    opposite = column(dot(start, unit(b))) < EPSILON - 1.0
    normal = np.where(np.abs(start[..., 2:]) > 0.5**0.5, (1.0, 0.0, 0.0), (0.0, 0.0, 1.0))
    axis = unit(np.where(opposite, cross(normal, start), cross(start, unit(b))))
    turn = np.where(opposite, np.pi, np.radians(column(vector_angle(a, b)))) * column(t)
    turned = (start * np.cos(turn) + cross(axis, start) * np.sin(turn)) * vector_lerp(start_length, end_length, t)
    return np.where(np.minimum(start_length, end_length) <= EPSILON, vector_lerp(a, b, t), turned)


def to_cylindrical(points: ArrayLike) -> Floats:
    """(radius, azimuth, height) about +Y. Azimuth is a yaw: 0 at +Z, 90 at +X, in −180…180."""
    x, y, z = np.moveaxis(shaped(points, 3) + 0.0, -1, 0)
    return np.stack([np.hypot(x, z), np.degrees(np.arctan2(x, z)), y], axis=-1)


def from_cylindrical(coordinates: ArrayLike) -> Floats:
    """The inverse of `to_cylindrical`."""
    radius, azimuth, height = np.moveaxis(shaped(coordinates, 3), -1, 0)
    yaw = np.radians(azimuth)
    return np.stack([radius * np.sin(yaw), height, radius * np.cos(yaw)], axis=-1)


def to_spherical(points: ArrayLike) -> Floats:
    """(radius, azimuth, elevation). Azimuth is as in `to_cylindrical`; elevation is 90 at +Y."""
    reach, azimuth, height = np.moveaxis(to_cylindrical(points), -1, 0)
    return np.stack([np.hypot(reach, height), azimuth, np.degrees(np.arctan2(height, reach))], axis=-1)


def from_spherical(coordinates: ArrayLike) -> Floats:
    """The inverse of `to_spherical`."""
    radius, azimuth, elevation = np.moveaxis(shaped(coordinates, 3), -1, 0)
    pitch = np.radians(elevation)
    return from_cylindrical(np.stack([radius * np.cos(pitch), azimuth, radius * np.sin(pitch)], axis=-1))
