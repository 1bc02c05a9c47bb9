"""Quaternion kernels. Quaternions are (..., 4) as x, y, z, w; angles are degrees."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, column, in_blocks, ratio, shaped, sin_cos_doubled
from .vectors import EPSILON, cross, dot, magnitude, perpendicular, unit, unit_in_32_bits, vector_angle, vector_lerp

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
IDENTITY.flags.writeable = False

# Unity takes two quaternions for equal above this dot product, about 0.16° apart.
EQUAL_DOT = 1.0 - 1e-6

# From this dot product on, about 36° apart, Unity's Slerp is a Lerp.
_LERP_DOT = 0.95
_SHORTEST_AXIS = 1e-6

_FORWARD = (0.0, 0.0, 1.0)
_UP = (0.0, 1.0, 0.0)
_ALMOST_ONE = np.nextafter(1.0, 0.0)
# _CROSSING[a] @ v is the cross product of axis a with v.
_CROSSING = np.swapaxes(cross(np.eye(3)[:, None], np.eye(3)), 1, 2)


def _product_table() -> Floats:
    """Row 4a + b is the product of the units a and b of i, j, k, 1."""
    table = np.zeros((4, 4, 4))
    table[3], table[:, 3] = np.eye(4), np.eye(4)
    table[:3, :3, :3] = np.swapaxes(_CROSSING, 1, 2)
    table[:3, :3, 3] = -np.eye(3)
    return table.reshape(16, 4)


def _matrix_table() -> Floats:
    """Row 4a + b is what q[a]·q[b] adds to the identity matrix, from v + 2w(u × v) + 2u × (u × v)."""
    table = np.zeros((4, 4, 3, 3))
    table[3, :3] = 2.0 * _CROSSING
    table[:3, :3] = 2.0 * _CROSSING[:, None] @ _CROSSING
    return table.reshape(16, 9)


_PRODUCT, _MATRIX = _product_table(), _matrix_table()
_NO_TURN = np.eye(3).ravel()


def _pairs(a: ArrayLike, b: ArrayLike) -> Floats:
    products = np.einsum("...i,...j->...ij", shaped(a, 4), shaped(b, 4), order="C")
    return products.reshape(*products.shape[:-2], 16)


def multiply(a: ArrayLike, b: ArrayLike) -> Floats:
    """a * b, which applies `b` first. Not normalised."""
    return _pairs(a, b) @ _PRODUCT


def conjugate(quaternions: ArrayLike) -> Floats:
    """Unity's Quaternion.Inverse, which does not divide by the norm."""
    return shaped(quaternions, 4) * (-1.0, -1.0, -1.0, 1.0)


def normalize_quaternion(quaternions: ArrayLike) -> Floats:
    """Each quaternion at length 1. Zero becomes the identity."""
    length = column(magnitude(shaped(quaternions, 4)))
    scaled = ratio(quaternions, length)
    return scaled if length.all() else np.where(length == 0, IDENTITY, scaled)


def quaternion_to_matrix(quaternions: ArrayLike) -> Floats:
    """(..., 4) to (..., 3, 3) rotation matrices. Like Unity, it does not normalise."""
    entries = _pairs(quaternions, quaternions) @ _MATRIX
    entries += _NO_TURN
    return entries.reshape(*entries.shape[:-1], 3, 3)


def matrix_entries(components: Floats) -> Floats:
    """`quaternion_to_matrix` for a kernel of `in_blocks`: (4, rows) to (3, 3, rows)."""
    q = np.ascontiguousarray(components)
    entries = _MATRIX.T @ (q[:, None] * q).reshape(16, -1)
    entries += _NO_TURN[:, None]
    return entries.reshape(3, 3, -1)


def rotate(quaternions: ArrayLike, vectors: ArrayLike) -> Floats:
    """q * v. Like Unity, it does not normalise."""
    return (quaternion_to_matrix(quaternions) @ shaped(vectors, 3)[..., None])[..., 0]


def _candidate_table() -> Floats:
    """Takes a rotation matrix to 4·q·qᵀ − I, whose every row is a multiple of q once I is added back."""
    outer = np.einsum("ai,bj->abij", np.eye(3), np.eye(3))
    table = np.zeros((4, 4, 3, 3))
    table[:3, :3] = outer + np.swapaxes(outer, 0, 1) - np.eye(3)[:, :, None, None] * np.eye(3)
    table[3, :3], table[:3, 3], table[3, 3] = _CROSSING, _CROSSING, np.eye(3)
    return table.reshape(16, 9).T


_CANDIDATES = _candidate_table()


def matrix_to_quaternion(matrices: ArrayLike) -> Floats:
    """(..., 3, 3) rotation matrices to unit quaternions with w ≥ 0. Exact at 180°.

    It solves for a component of at least 1/2, chosen by the same tests as in Blender, so that a skewed
    matrix gets the rotation that Blender's exporters would write for it.
    """
    m = shaped(matrices, 3, 3)
    flat = m.reshape(-1, 9)
    xx, yy, zz = flat[:, 0], flat[:, 4], flat[:, 8]
    large = np.where(zz < 0, np.where(xx > yy, 0, 1), np.where(xx < -yy, 2, 3))
    q = ((flat @ _CANDIDATES).reshape(-1, 4, 4) + np.eye(4))[np.arange(len(flat)), large]
    q /= column(np.where(q[:, 3] < 0, -1.0, 1.0) * magnitude(q))
    return q.reshape(*m.shape[:-2], 4)


def angle_axis_to_quaternion(degrees: ArrayLike, axes: ArrayLike) -> Floats:
    """Unity's Quaternion.AngleAxis. The axis is normalised; one shorter than 1e-6 gives the identity."""
    half, axis = np.broadcast_arrays(np.radians(column(degrees)) / 2, unit(shaped(axes, 3)))
    q = np.concatenate([axis * np.sin(half), np.cos(half[..., :1])], axis=-1)
    return np.where(column(magnitude(axes)) < _SHORTEST_AXIS, IDENTITY, q)


def quaternion_to_angle_axis(quaternions: ArrayLike) -> tuple[Floats, Floats]:
    """Unity's ToAngleAxis: an angle in 0…360 and a unit axis, which is +X where there is no turn."""
    q = shaped(quaternions, 4)
    sine = magnitude(q[..., :3])
    axis = np.where(column(sine) == 0, (1.0, 0.0, 0.0), unit(q[..., :3]))
    return np.degrees(2.0 * np.arctan2(sine, q[..., 3])), axis


def angle_between(a: ArrayLike, b: ArrayLike) -> Floats:
    """The turn from one rotation to another, 0 to 180, precise however small it is."""
    turn = multiply(conjugate(a), b)
    return np.degrees(2.0 * np.arctan2(magnitude(turn[..., :3]), np.abs(turn[..., 3])))


def quaternion_angle(a: ArrayLike, b: ArrayLike) -> Floats:
    """Unity's Quaternion.Angle, which assumes unit length and is 0 below about 0.16°."""
    closeness = np.minimum(np.abs(dot(shaped(a, 4), shaped(b, 4))), 1.0)
    return np.where(closeness > EQUAL_DOT, 0.0, np.degrees(2.0 * np.arccos(closeness)))


def lerp_unclamped(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Floats:
    """Blend the components, the short way, then normalise."""
    near = np.where(column(dot(a, b)) < 0, -1.0, 1.0) * shaped(b, 4)
    return normalize_quaternion(vector_lerp(a, near, t))


def lerp(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Floats:
    """Unity's Quaternion.Lerp: `lerp_unclamped` with `t` held to 0…1."""
    return lerp_unclamped(a, b, np.clip(np.asarray(t), 0.0, 1.0))


def _slerp_kernel(out: Floats, start: Floats, end: Floats, t: Floats, lerp_from: float = np.inf) -> None:
    a, b = np.ascontiguousarray(start), np.ascontiguousarray(end)
    a_length, b_length = np.sqrt(np.einsum("in,in->n", a, a)), np.sqrt(np.einsum("in,in->n", b, b))
    if not (a_length.all() and b_length.all()):
        _slerp_kernel(out, normalize_quaternion(a.T).T, normalize_quaternion(b.T).T, t, lerp_from)
        return
    signed = np.einsum("in,in->n", a, b) / (a_length * b_length)
    # Just short of 1 the weights below tend to a lerp's, so nearly equal rotations need no branch.
    cosine = np.minimum(np.abs(signed), _ALMOST_ONE)
    sine_so_far, cosine_so_far = sin_cos_doubled(np.arccos(cosine) * t[0] * 0.5)
    b_weight = sine_so_far / np.sqrt((1.0 - cosine) * (1.0 + cosine))
    a_weight = cosine_so_far - cosine * b_weight
    near = np.flatnonzero(cosine >= lerp_from)
    if near.size:
        share = t[0, near]
        length = np.sqrt(1.0 - 2.0 * share * (1.0 - share) * (1.0 - cosine[near]))
        a_weight[near], b_weight[near] = (1.0 - share) / length, share / length
    a_weight /= a_length
    b_weight /= np.copysign(b_length, signed + 0.0)
    blend = a * a_weight
    blend += b * b_weight
    out[...] = blend


def even_slerp(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Floats:
    """Turn at an exactly even speed, the short way. The ends are normalised first. `t` is a number or (...,)."""
    return in_blocks(_slerp_kernel, 4, shaped(a, 4), shaped(b, 4), column(t))


def slerp_unclamped(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Floats:
    """Unity's Quaternion.SlerpUnclamped: `even_slerp`, but a normalised lerp for ends within about 36°."""
    return in_blocks(partial(_slerp_kernel, lerp_from=_LERP_DOT), 4, shaped(a, 4), shaped(b, 4), column(t))


def slerp(a: ArrayLike, b: ArrayLike, t: ArrayLike) -> Floats:
    """Unity's Quaternion.Slerp: `slerp_unclamped` with `t` held to 0…1."""
    return slerp_unclamped(a, b, np.clip(np.asarray(t), 0.0, 1.0))


def rotate_towards(a: ArrayLike, b: ArrayLike, max_degrees: ArrayLike) -> Floats:
    """Step from `a` toward `b` without overshooting. A negative step moves away."""
    gap = quaternion_angle(a, b)
    stepped = slerp_unclamped(a, b, np.minimum(1.0, ratio(max_degrees, gap)))
    return np.where(column(gap) == 0, b, stepped)


def from_to_rotation(a: ArrayLike, b: ArrayLike) -> Floats:
    """The smallest turn that takes direction `a` to `b`.

    The identity for a vector shorter than 1e-5 or a turn below 0.08°. Within 0.08° of opposite, a half turn
    about `perpendicular(a)`.
    """
    cosine = column((unit_in_32_bits(a) * unit_in_32_bits(b)).sum(axis=-1))
    turn = angle_axis_to_quaternion(vector_angle(unit(a), unit(b)), unit(cross(unit(a), unit(b))))
    turn = np.where(cosine < -EQUAL_DOT, angle_axis_to_quaternion(180.0, perpendicular(a)), turn)
    too_short = column(np.minimum(magnitude(a), magnitude(b))) < EPSILON
    return np.where(too_short | (cosine > EQUAL_DOT), IDENTITY, turn)


def look_rotation(forward: ArrayLike, up: ArrayLike = _UP) -> Floats:
    """Point +Z along `forward` with +Y nearest to `up`.

    The identity for a `forward` shorter than 1e-5; `from_to_rotation(+Z, forward)` where `up` gives no direction.
    """
    ahead = unit(shaped(forward, 3))
    side = cross(up, ahead)
    # Where the two are collinear, Unity takes what rounding leaves of their product for a side, if it can be one.
    collinear = column(magnitude(side) < _SHORTEST_AXIS * magnitude(up))
    side = np.where(collinear, np.cross(shaped(up, 3).astype(np.float32), unit_in_32_bits(forward)), side)
    right = unit(side)
    axes = np.stack(np.broadcast_arrays(right, cross(ahead, right), ahead), axis=-1)
    aimless = (magnitude(side) < EPSILON) | (dot(right, ahead) ** 2 > 1.0 - EQUAL_DOT) | (magnitude(forward) < EPSILON)
    return np.where(column(aimless), from_to_rotation(_FORWARD, forward), matrix_to_quaternion(axes))
