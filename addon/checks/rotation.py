"""Runs the rules about motion in their order of rank, so that one cause gives one fault."""

from collections.abc import Sequence

import numpy as np

from ..findings import Plot
from ..motion.rotations import AXIS_ANGLE, QUATERNION, is_euler
from ..motion.tracks import Motion
from ..settings.checking import Thresholds
from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.euler import signed_euler
from .fast_spin import fast_spins
from .fault import Fault
from .gimbal_lock import gimbal_locks
from .playback_drift import playback_drifts

_PLOTTED = 240


def motion_faults(motion: Motion, thresholds: Thresholds, flips: Sequence[Fault] = ()) -> list[Fault]:
    faults = [
        *flips,
        *fast_spins(motion, thresholds.spin_angle, flips),
        *gimbal_locks(motion, thresholds.lock_angle, flips),
    ]
    return [*faults, *playback_drifts(motion, thresholds.drift_angle, faults)]


def plot_of(motion: Motion, fault: Fault, in_unity: Floats | None = None) -> Plot:
    """The frames around a fault. Nearness is to the Euler order's lock, or to Unity's given its rotations."""
    first, last = fault.frames or (motion.frames[0], motion.frames[-1])
    margin = max((last - first) / 2, 5)
    start, end = np.searchsorted(motion.frames, (first - margin, last + margin + 0.1))
    rows = np.unique(np.linspace(start, end - 1, _PLOTTED).astype(np.intp))
    rotations, angles = motion.poses.take(rows)
    distance = np.empty(0)
    if is_euler(motion.mode) and fault.code != "unity-gimbal-lock":
        distance = batch.lock_distance(angles, motion.mode)
    elif in_unity is not None:
        distance = batch.lock_distance(signed_euler(in_unity[rows]))
    channels = {QUATERNION: motion.channels[rows], AXIS_ANGLE: np.roll(rotations, 1, axis=1)}.get(motion.mode, angles)
    curves = dict(zip("WXYZ"[-channels.shape[1] :], map(tuple, channels.T.round(3).tolist()), strict=True))
    return Plot(tuple(motion.frames[rows].tolist()), curves, tuple(distance.round(1).tolist()))
