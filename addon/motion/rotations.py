"""What the rotation channels of each of Blender's rotation modes mean."""

from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices
from ..unity.batch.euler import euler_axes, signed_euler, wrap_near
from ..unity.batch.quaternions import IDENTITY
from .playback import continuous

QUATERNION, AXIS_ANGLE = "QUATERNION", "AXIS_ANGLE"

# As 1 − |sin|: just above the rounding of a 32-bit right angle.
_AT_POLE = 1e-12


class Poses(NamedTuple):
    """N rotations in Blender's axes."""

    rotations: Floats
    """(N, 4) unit quaternions as x, y, z, w."""
    angles: Floats
    """Degrees that count whole turns: (N, 3) for Euler modes, (N, 1) for axis-angle, and else (N, 0)."""

    def take(self, rows: slice | Indices | Flags) -> "Poses":
        return Poses(self.rotations[rows], self.angles[rows])


def is_euler(mode: str) -> bool:
    return mode not in (QUATERNION, AXIS_ANGLE)


def mode_text(mode: str) -> str:
    return {QUATERNION: "a quaternion", AXIS_ANGLE: "an axis and an angle"}.get(mode, f"{mode} Euler angles")


def continuous_euler(rotations: Floats, order: str, start: Floats | float = 0.0) -> Floats:
    """(F, ..., 4) rotations as degrees that take the smallest step from each to the next, and from `start`."""
    first, middle, last = euler_axes(order)
    given = signed_euler(rotations, order, _AT_POLE)
    at_pole = batch.lock_distance(given, order) < 2 * np.degrees(np.sqrt(2 * _AT_POLE))
    # At a pole the outer axes turn about the same line, so the last one can stay where it was.
    same_way = np.sign(given[..., middle]) * (1.0 if order in "XYZXY" else -1.0)
    previous = np.broadcast_to(start, given.shape[1:])
    for angles, locked, way in zip(given, at_pole, same_way, strict=True):
        if locked.any():
            kept = np.where(locked, previous[..., last] - angles[..., last], 0.0)
            angles[..., last] += kept
            angles[..., first] += kept * way
        angles[...] = previous = batch.nearest_euler(angles, previous, order)
    return given


def channels_of(rotations: Floats, mode: str, near: Floats | None = None) -> Floats:
    """(F, 4) rotations as channel values that go the short way from each to the next, starting close to `near`."""
    if is_euler(mode):
        return np.radians(continuous_euler(rotations, mode, 0.0 if near is None else np.degrees(near)))
    if mode == QUATERNION:
        start = IDENTITY if near is None else np.roll(near, -1)
        return np.roll(continuous(np.vstack([start, rotations]))[1:], 1, axis=1)
    channels = np.empty_like(rotations)
    previous = np.array([0.0, 0.0, 1.0, 0.0]) if near is None else near
    for row, (degrees, axis) in enumerate(zip(*batch.quaternion_to_angle_axis(rotations), strict=True)):
        axis = previous[1:] if abs(wrap_near(degrees)) < 1e-6 else axis
        way = -1.0 if axis @ previous[1:] < 0 else 1.0
        channels[row] = previous = np.append(np.radians(wrap_near(way * degrees, np.degrees(previous[0]))), way * axis)
    return channels


def poses_of(channels: Floats, mode: str) -> Poses:
    """(N, 3) or (N, 4) channel values, as Blender stores them, in a rotation mode."""
    if mode == QUATERNION:
        rotations = batch.normalize_quaternion(np.roll(channels, -1, axis=-1))
        # Blender reads a quaternion of zeros as half a turn about X.
        rotations[~channels.any(axis=-1)] = 1.0, 0.0, 0.0, 0.0
        return Poses(rotations, channels[:, :0])
    if mode == AXIS_ANGLE:
        angles = np.degrees(channels[:, :1])
        return Poses(batch.angle_axis_to_quaternion(angles[:, 0], channels[:, 1:]), angles)
    angles = np.degrees(channels)
    return Poses(batch.euler_to_quaternion(angles, mode), angles)
