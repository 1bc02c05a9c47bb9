"""Rotations over time as plain arrays, made without Blender."""

import numpy as np

from trueup.motion.curves import LINEAR, Curve
from trueup.motion.tracks import Track


def linear_track(keys, mode="XYZ"):
    """A track with linear keys. `keys` has Euler angles in degrees, or a quaternion as W, X, Y and Z, by frame."""
    frames = np.array(list(keys), dtype=float)
    values = np.array(list(keys.values()), dtype=float)
    if mode != "QUATERNION":
        values = np.radians(values)
    points = (np.column_stack([frames, channel]) for channel in values.T)
    curves = tuple(Curve(each, each, each, np.full(len(frames), LINEAR)) for each in points)
    return Track(mode, curves, values[0], (frames[0], frames[-1]))


def baked_about_z(degrees):
    """A track with a key on every frame from 1 on."""
    return linear_track({frame: (0, 0, angle) for frame, angle in enumerate(degrees, 1)})
