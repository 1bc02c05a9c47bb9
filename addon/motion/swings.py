"""Tells a bone's wide swing, such as a thigh's in a run, from a flip between the same two poses."""

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.quaternions import IDENTITY
from ..unity.batch.vectors import unit
from .rotations import poses_of
from .tracks import Track

# Degrees. No joint swings further than this from one key to the next.
_WIDEST_SWING = 260.0
# A pose speaks for one way round if it lies this far inside that arc, and no further than this to its side.
_INSIDE, _BESIDE = 30.0, 75.0
# A bone that passes the far side in one pose of ten takes both ways normally.
_MAJORITY = 10
# A neighbouring turn of at least this many degrees can be part of the same spin.
_SPIN_STEP = 60.0
# A spin's speed changes by less than this share from one pair of keys to the next.
_STEADY = 0.25


def is_wide_swing(track: Track, key: int) -> bool:
    """Whether a bone takes the long way from a key to the next because its usual poses lie on that way.

    The usual poses are its rest pose and its keys, in this action and in its others.
    """
    if track.joint is None:
        return False
    rotations = poses_of(track.values, track.mode).rotations
    start, end = rotations[key : key + 2]
    turn = 2 * np.degrees(np.arccos(np.clip(start @ end, -1.0, 1.0)))
    if not 180 < turn <= _WIDEST_SWING or _is_part_of_a_spin(track, rotations, key, track.joint.has_parent):
        return False
    usual = np.vstack([IDENTITY, rotations, track.joint.other_poses()])
    along, across = usual @ start, usual @ unit(end - (start @ end) * start)
    is_near = np.hypot(along, across) > np.cos(np.radians(_BESIDE / 2))
    # Degrees from the first key, in the direction of the long way.
    places = 2 * np.degrees(np.arctan2(across, along))[is_near] % 360
    on_long_way = (places > _INSIDE) & (places < turn - _INSIDE)
    on_short_way = (places > turn + _INSIDE) & (places < 360 - _INSIDE)
    return bool(on_long_way.sum() > _MAJORITY * on_short_way.sum())


def _is_part_of_a_spin(track: Track, rotations: Floats, key: int, has_parent: bool) -> bool:
    """Whether the short way would carry on the turns beside it, as in a full turn that is keyed in thirds.

    A limb that swings back and forth through its rest pose looks much the same, so a limb must also keep its speed.
    """
    steps = batch.multiply(batch.conjugate(rotations[:-1]), rotations[1:])
    turns, axes = 2 * np.degrees(np.arccos(np.clip(steps[:, 3], -1.0, 1.0))), unit(steps[:, :3])
    beside = [other for other in (key - 1, key + 1) if 0 <= other < len(turns)]
    if not beside or not all(_SPIN_STEP <= turns[other] <= 180 and axes[other] @ axes[key] < -0.7 for other in beside):
        return False
    # A bone points along its own Y axis, so a turn about that is a twist.
    if not has_parent or abs(axes[key, 1]) > 0.7:
        return True
    spans = np.diff(track.times)
    short_speed = (360 - turns[key]) / spans[key]
    return bool(abs(short_speed / np.mean(turns[beside] / spans[beside]) - 1) < _STEADY)
