"""Clips and their curves."""

from typing import Literal, NamedTuple

import numpy as np

from ..unity.batch.arrays import Flags, Floats

Channel = Literal["position", "rotation", "scale", "shape", "focal_length"]
TRANSFORM_CHANNELS: tuple[Channel, ...] = ("position", "rotation", "scale")

# Times within this many seconds count as the same, since FBX rounds them to its ticks.
_SAME_TIME = 1e-7


class ClipCurve(NamedTuple):
    """One number over time. Rotations are XYZ Euler angles in degrees, and shape weights run from 0 to 1."""

    channel: Channel
    target: int
    """An index into the asset's nodes or, for a shape, into its meshes."""
    component: int
    """The axis, or the index of the shape."""
    seconds: Floats
    values: Floats
    holds: Flags | None = None
    """Which keys are constant until the next one. The others are linear."""

    def at(self, seconds: Floats) -> Floats:
        values = np.interp(seconds, self.seconds, self.values)
        if self.holds is None:
            return values
        before = np.maximum(np.searchsorted(self.seconds, seconds + _SAME_TIME) - 1, 0)
        return np.where(self.holds[before], self.values[before], values)


class Clip(NamedTuple):
    """An animation clip, which FBX calls a take. Its times are in seconds."""

    name: str
    start: float
    stop: float
    curves: tuple[ClipCurve, ...]
    loop: bool = False
    root_motion: bool = False
    is_bind_pose: bool = False
    """This, `loop` and `root_motion` are for Unity's importer settings. An FBX does not hold them."""
    chosen_loop: bool | None = None
    """What the artist said in Blender about looping. None if they said nothing, so that `loop` is a guess."""
