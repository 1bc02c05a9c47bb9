"""Euler angle kernels. Angles are (..., 3) degrees about X, Y and Z, whatever the order.

An order names the axes as they are applied, about fixed axes. Unity's is "ZXY". Blender's rotation modes
read the same way, and the formulas hold in both handednesses.
"""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, in_blocks, shaped, sin_cos_doubled

UNITY_ORDER = "ZXY"
EULER_ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")

# Unity stops telling the outer angles apart where |sin X| > 1 − this, 0.115° from the pole.
_UNITY_POLE = 2e-6
POLE_DEGREES = float(np.degrees(np.arccos(1.0 - _UNITY_POLE)))
# Closer than this, only rounding tells them apart.
_EXACT_POLE = 1e-16
# `eulerAngles` leaves a negative angle smaller than 1e-4 radians as it is.
_KEPT_NEGATIVE = float(np.degrees(1e-4))


def euler_axes(order: str) -> tuple[int, int, int]:
    """The indices of the first, middle and last axis of `order`."""
    if order not in EULER_ORDERS:
        raise ValueError(f"the Euler order must be one of {', '.join(EULER_ORDERS)}, not {order!r}")
    first, middle, last = map("XYZ".index, order)
    return first, middle, last


def _parity(order: str) -> float:
    return 1.0 if order in "XYZXY" else -1.0


def euler_to_quaternion(degrees: ArrayLike, order: str = UNITY_ORDER) -> Floats:
    """Unity's Quaternion.Euler: turn about Z, then X, then Y. (..., 3) to (..., 4); w may be negative."""
    first, middle, last = euler_axes(order)
    parity = _parity(order)

    def kernel(out: Floats, angles: Floats) -> None:
        sin, cos = sin_cos_doubled(np.multiply(angles, np.pi / 720, order="C"))
        sin[middle] *= parity
        cc, ss = cos[last] * cos[middle], sin[last] * sin[middle]
        cs, sc = cos[last] * sin[middle], sin[last] * cos[middle]
        np.subtract(cc * sin[first], ss * cos[first], out=out[first])
        np.multiply(cs * cos[first] + sc * sin[first], parity, out=out[middle])
        np.subtract(sc * cos[first], cs * sin[first], out=out[last])
        np.add(cc * cos[first], ss * sin[first], out=out[3])

    return in_blocks(kernel, 4, shaped(degrees, 3))


def _solve(out: Floats, q: Floats, order: str, pole: float, twist_to_first: bool) -> None:
    """Signed angles with the middle one in −90…90, for quaternions of any length.

    The half sum and the half difference of the outer angles are the arguments of two complex numbers that
    are linear in q. One of the two shrinks to nothing at each pole, and no precision is lost on the way.
    """
    first, middle, last = euler_axes(order)
    parity = _parity(order)
    pitch = q[middle] * parity
    difference_cos, difference_sin = q[3] + pitch, q[last] - q[first]
    sum_cos, sum_sin = q[3] - pitch, q[last] + q[first]
    above = difference_cos * difference_cos + difference_sin * difference_sin
    below = sum_cos * sum_cos + sum_sin * sum_sin
    np.multiply(np.arctan2(above - below, 2.0 * np.sqrt(above * below)), parity * 180 / np.pi, out=out[middle])

    locked = np.minimum(above, below) < (above + below) * (pole / 2)
    if any_locked := locked.any():
        mirror = -1.0 if twist_to_first else 1.0
        # Unity adds to the twist the distance from the pole times the sine of the angle that it drops.
        dropped_sine = sum_sin * difference_cos - mirror * sum_cos * difference_sin
        drift = np.degrees(np.arctan(2.0 * dropped_sine[locked] / (above - below)[locked]))
        top, bottom = locked & (above > below), locked & (above <= below)
        sum_cos[top], sum_sin[top] = difference_cos[top], mirror * difference_sin[top]
        difference_cos[bottom], difference_sin[bottom] = sum_cos[bottom], mirror * sum_sin[bottom]

    cc, ss = sum_cos * difference_cos, sum_sin * difference_sin
    sc, cs = sum_sin * difference_cos, sum_cos * difference_sin
    np.multiply(np.arctan2(sc + cs, cc - ss), 180 / np.pi, out=out[last])
    np.multiply(np.arctan2(sc - cs, cc + ss), 180 / np.pi, out=out[first])
    if any_locked:
        out[first if twist_to_first else last, locked] += drift


def quaternion_to_euler(quaternions: ArrayLike) -> Floats:
    """Unity's `eulerAngles`: (..., 4) to (..., 3), each in −0.00573…359.99427.

    X is in 0…90 or 270…360. Within 0.115° of the pole Z is 0 and Y takes the twist.
    """

    def kernel(out: Floats, q: Floats) -> None:
        _solve(out, q, UNITY_ORDER, _UNITY_POLE, twist_to_first=False)
        out += (out < -_KEPT_NEGATIVE) * 360.0

    return in_blocks(kernel, 3, shaped(quaternions, 4))


def signed_euler(quaternions: ArrayLike, order: str = UNITY_ORDER, pole: float = _EXACT_POLE) -> Floats:
    """Angles in −180…180 with the middle one in −90…90. At the pole the first axis takes the twist."""
    return in_blocks(lambda out, q: _solve(out, q, order, pole, True), 3, shaped(quaternions, 4))


def other_euler(degrees: ArrayLike, order: str = UNITY_ORDER) -> Floats:
    """The second set of angles for the same rotation: the middle one mirrored, half a turn on the others."""
    return 180.0 + shaped(degrees, 3) * np.where(np.arange(3) == euler_axes(order)[1], -1.0, 1.0)


def wrap_near(degrees: ArrayLike, reference: ArrayLike = 0.0) -> Floats:
    """Add whole turns to come within 180° of `reference`. Half a turn away, rounding aside, is +180."""
    angles: Floats = np.asarray(degrees)
    return angles + 360.0 * np.floor((np.asarray(reference) - angles + 180.001) / 360.0)


def nearest_euler(degrees: ArrayLike, reference: ArrayLike, order: str = UNITY_ORDER) -> Floats:
    """The same rotation in the angles closest to `reference`. A tie keeps the solution that was given."""
    reference = np.asarray(reference, dtype=np.float64)
    given, other = wrap_near(degrees, reference), wrap_near(other_euler(degrees, order), reference)
    saving = (np.square(given - reference) - np.square(other - reference)).sum(axis=-1, keepdims=True)
    return np.where(saving > 0.5, other, given)


def inspector_angles(quaternions: ArrayLike, previous: ArrayLike = 0.0, order: str = UNITY_ORDER) -> Floats:
    """What Unity's Inspector shows: signed angles closest to `previous`. At the pole Z takes the twist."""
    return nearest_euler(signed_euler(quaternions, order, _UNITY_POLE), previous, order)


def lock_distance(degrees: ArrayLike, order: str = UNITY_ORDER) -> Floats:
    """How far the middle axis is from gimbal lock at ±90°: 0 to 90."""
    return np.abs(np.mod(shaped(degrees, 3)[..., euler_axes(order)[1]], 180.0) - 90.0)
