"""Runs the rules about motion in their order of rank, so that one cause gives one fault."""

from collections.abc import Sequence

from ..motion.tracks import Motion
from ..settings.checking import Thresholds
from .fast_spin import fast_spins
from .fault import Fault
from .gimbal_lock import gimbal_locks
from .playback_drift import playback_drifts


def motion_faults(
    motion: Motion, thresholds: Thresholds, flips: Sequence[Fault] = (), jumps: Sequence[Fault] = ()
) -> list[Fault]:
    """All faults of a motion, given the flips and the jumps that were found in it."""
    explained = [*flips, *jumps]
    faults = [
        *explained,
        *fast_spins(motion, thresholds.spin_angle, explained),
        *gimbal_locks(motion, thresholds.lock_angle, explained),
    ]
    return [*faults, *playback_drifts(motion, thresholds.drift_angle, faults)]
