"""What the rotation channels of each of Blender's rotation modes mean."""

from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices

QUATERNION, AXIS_ANGLE = "QUATERNION", "AXIS_ANGLE"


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
