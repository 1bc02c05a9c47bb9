"""Finds flips, tells them from wide swings that are meant, and plans the short way through them.

A flip is a long turn between two keys whose poses are near, because an angle wrapped or a quaternion changed sign.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from ..unity.batch.euler import euler_axes, other_euler, wrap_near
from ..unity.batch.quaternions import IDENTITY
from ..unity.batch.vectors import unit
from .curves import CONSTANT, SAME_FRAME
from .rotations import AXIS_ANGLE, QUATERNION, other_way, poses_of
from .tracks import Track

# Angles that differ by fewer degrees than this differ only by rounding.
_SAME = 0.01
# Degrees. No joint swings further than this from one key to the next.
_WIDEST_SWING = 260.0
# A pose is evidence for one way round if it lies this many degrees inside that arc, and no further than this beside it.
_INSIDE, _BESIDE = 30.0, 75.0
# A swing counts as meant only if this many times as many poses lie on the long way as on the short way.
_MAJORITY = 10
# A neighbouring turn of at least this many degrees can be part of the same spin.
_SPIN_STEP = 60.0
# A spin's speed changes by less than this share from one pair of keys to the next.
_STEADY = 0.25


class KeyJump(NamedTuple):
    """How the values of a track jump from the key with the index `key` to the next."""

    key: int
    other: bool
    """Whether the next key writes its pose the other way: as −q, or with the second set of Euler angles."""
    axes: Flags
    """For each angle, whether it goes the long way round."""


class Flip(NamedTuple):
    """A flip from the time `first` to the time `last`."""

    first: float
    last: float
    written: float
    apart: float
    """`written` is the degrees that the keys turn through, and `apart` the degrees between their poses."""
    jumps: tuple[KeyJump, ...]
    doubt: Literal["may be meant", "keyed between"] | None = None
    """Why Fix All leaves it: it may be a wheel or a wide swing, or the short way would change another key's pose."""


def find_flips(track: Track, flip_angle: float) -> list[Flip]:
    """The flips within the played span. One wrong key between two right ones is one flip."""
    if len(track.times) < 2:
        return []
    single = _sign_flips(track, flip_angle) if track.mode == QUATERNION else _angle_flips(track, flip_angle)
    flips: list[Flip] = []
    for flip in single:
        if flip.last <= track.span[0] + SAME_FRAME or flip.first >= track.span[1] - SAME_FRAME:
            continue
        before = flips[-1] if flips else None
        adjoins = before is not None and (before.last, before.doubt) == (flip.first, flip.doubt)
        # Two turns that may be meant are two decisions.
        if before and adjoins and not flip.doubt and len(before.jumps) == 1:
            flips[-1] = before._replace(last=flip.last, jumps=before.jumps + flip.jumps)
        else:
            flips.append(flip)
    return flips


def short_way(track: Track, flips: Iterable[Flip]) -> tuple[Floats, Floats]:
    """A factor and an offset for each channel at each key, which make these flips take the short way.

    Every key keeps its pose, and all other turns keep their size.
    """
    values = track.values
    factors, offsets = np.ones_like(values), np.zeros_like(values)
    factor, offset, done = factors[0].copy(), offsets[0].copy(), 0
    other_factor, other_offset = other_way(track.mode)
    for key, other, axes in sorted((jump for flip in flips for jump in flip.jumps), key=lambda jump: jump.key):
        factors[done : key + 1], offsets[done : key + 1], done = factor, offset, key + 1
        if other:
            factor, offset = factor * other_factor, offset * other_factor + other_offset
        angles = slice(len(axes))
        gap = (factors[key] * values[key] + offsets[key] - factor * values[done] - offset)[angles]
        offset[angles] += np.where(axes, 2 * np.pi * np.rint(gap / (2 * np.pi)), 0.0)
    factors[done:], offsets[done:] = factor, offset
    return factors, offsets


def baked_stretches(track: Track) -> Flags:
    """For each stretch between keys, whether it and those beside it last a frame or less."""
    brief = np.concatenate([[True], _brief(np.diff(track.times)), [True]])
    return brief[:-2] & brief[1:-1] & brief[2:]


def _sign_flips(track: Track, flip_angle: float) -> Iterator[Flip]:
    keys = batch.normalize_quaternion(track.values)
    closeness = batch.dot(keys[:-1], keys[1:])
    if not (is_opposite := closeness < -1e-6).any():
        return
    long_way = is_opposite & track.has_blends & track.values[1:].any(axis=1)
    written = np.degrees(2 * np.arccos(np.clip(closeness, -1.0, 1.0)))
    near, baked = 360 - written < flip_angle, baked_stretches(track)
    # The vector part of the rotation from each key to the next, which points along the axis of the written turn.
    steps = keys[:-1, :1] * keys[1:, 1:] - keys[1:, :1] * keys[:-1, 1:] - batch.cross(keys[:-1, 1:], keys[1:, 1:])
    axes, speeds = unit(steps), written / np.diff(track.times)
    for key in np.flatnonzero(long_way).tolist():
        beside = [other for other in (key - 1, key + 1) if 0 <= other < len(written)]
        carried_on = [
            written[other] >= 90 and not near[other] and speeds[other] >= 0.7 * speeds[key]
            for other in beside
            if axes[other] @ axes[key] > 0.7
        ]
        if baked[key] and written[key] < 270 and beside and sum(carried_on) == len(beside):
            continue  # A baked spin of more than half a turn a frame.
        is_certain = baked[key] or (near[key] and not any(carried_on))
        if not is_certain and is_wide_swing(track, key):
            continue
        jump, turn = KeyJump(key, True, np.zeros(0, np.bool_)), float(written[key])
        doubt: Literal["may be meant"] | None = None if is_certain else "may be meant"
        yield Flip(track.times[key], track.times[key + 1], turn, 360 - turn, (jump,), doubt)


def _angle_flips(track: Track, flip_angle: float) -> Iterator[Flip]:
    if track.mode != AXIS_ANGLE and np.ptp(np.degrees(track.values), axis=0).max() < 90:
        return
    rotations, angles = track.key_poses
    turns, spans = np.diff(angles, axis=0), np.diff(track.times)[:, None]
    blends = track.interpolations != CONSTANT
    apart = batch.angle_between(rotations[:-1], rotations[1:])
    whole = np.abs(turns) > 360 - _SAME
    # Baked angles that rest at half a turn waver between 180 and −180.
    at_seam = np.abs(np.abs(angles) - 180) < _SAME
    whole &= ~(at_seam[:-1] & at_seam[1:] & _brief(spans))
    long_way = (np.abs(turns) > 180 + _SAME) & ~whole & blends[:, : angles.shape[1]]
    if long_way.any():
        long_way &= ~_carried_on(turns, spans) & ~_wheel_turns(angles, spans)
    other = _are_the_other_way(track, angles, blends) & ~whole.any(axis=1)
    wrapped = baked_stretches(track) & (long_way & _short_way_carries_on(turns)).any(axis=1)
    for key in np.flatnonzero(wrapped | ((apart < flip_angle) & (other | long_way.any(axis=1)))).tolist():
        jump = KeyJump(key, bool(other[key]), long_way[key] | other[key])
        is_certain = other[key] or wrapped[key] or not _may_be_meant(angles, key, long_way[key], spans[key, 0])
        doubt: Literal["may be meant"] | None = None if is_certain else "may be meant"
        yield Flip(track.times[key], track.times[key + 1], np.abs(turns[key]).max(), apart[key], (jump,), doubt)
    yield from _flips_across_keys(track, angles.shape[1], flip_angle)


def _brief(spans: Floats) -> Flags:
    return spans <= 1 + SAME_FRAME


def _short_way_carries_on(turns: Floats) -> Flags:
    """Where the short way would go on much as the turn before or after it does."""
    still = np.zeros((1, turns.shape[1]))
    short, around = wrap_near(turns), np.concatenate([still, turns, still])
    return 3 * np.maximum(around[:-2] * short, around[2:] * short) > short * short


def _are_the_other_way(track: Track, angles: Floats, blends: Flags) -> Flags:
    """For each stretch, whether its second key would be nearer with the opposite axis or the other Euler angles."""
    if track.mode == AXIS_ANGLE:
        axes = track.values[:, 1:]
        return (batch.dot(axes[:-1], axes[1:]) < 0) & blends[:, 1:].any(axis=1)
    given, other = (
        np.abs(wrap_near(way[1:] - angles[:-1])).sum(axis=1) for way in (angles, other_euler(angles, track.mode))
    )
    return (other < given - 1) & np.delete(blends, euler_axes(track.mode)[1], axis=1).all(axis=1)


def _carried_on(turns: Floats, spans: Floats) -> Flags:
    """Where the turn before or after is large too, and goes the same way."""
    carried = np.zeros(turns.shape, dtype=np.bool_)
    for current, beside in ((slice(1, None), slice(-1)), (slice(-1), slice(1, None))):
        along = turns[beside] * np.sign(turns[current])
        as_fast = 2 * along / spans[beside] >= np.abs(turns[current]) / spans[current]
        carried[current] |= (along > 180) | ((along >= 90) & as_fast)
    return carried


def _wheel_turns(angles: Floats, spans: Floats) -> Flags:
    """Where a single axis rolls one way only, from or to a whole turn. It may jump back within one frame."""
    turns = np.diff(angles, axis=0)
    moves = np.abs(turns) > _SAME
    rolling = moves if moves.sum() == 1 else moves & ~_brief(spans)
    at_whole = np.abs(wrap_near(angles)) < _SAME
    anchored = (rolling & (np.abs(turns) > 180) & (at_whole[:-1] | at_whole[1:])).any()
    return rolling & (anchored and moves.any(axis=0).sum() == 1 and np.ptp(np.sign(turns[rolling])) == 0)


def _may_be_meant(angles: Floats, key: int, long_way: Flags, span: float) -> bool:
    """Whether a long turn between near poses may be a wheel or a somersault, and not an angle that wrapped."""
    turns = np.diff(angles, axis=0)
    for axis in np.flatnonzero(long_way).tolist():
        ends, along = angles[key : key + 2, axis], turns[:, axis] * np.sign(turns[key, axis])
        # Blender itself wraps angles into −180…180, and Unity into 0…360.
        if np.abs(ends).max() <= 180 + _SAME:
            continue
        moving = np.flatnonzero(np.abs(along) > _SAME)
        beside = along[np.append(moving[moving < key][-1:], moving[moving > key][:1])]
        if (beside < 0).any() or (beside.size and span <= 1 + SAME_FRAME):
            continue
        if beside.size or ends.min() < _SAME or ends.max() > 360 - _SAME:
            return True
    return False


def _flips_across_keys(track: Track, count: int, flip_angle: float) -> Iterator[Flip]:
    """Flips of one channel while another has a key in between, whose pose the short way would change."""
    for axis, curve in enumerate(track.curves[:count]):
        if curve is None or not 1 < len(curve.keys) < len(track.times):
            continue
        alone = replace(track, curves=tuple(curve if index == axis else None for index in range(len(track.held))))
        for flip in _angle_flips(alone, flip_angle):
            between = (track.times > flip.first + SAME_FRAME) & (track.times < flip.last - SAME_FRAME)
            apart = float(batch.angle_between(*poses_of(track.at(np.array(flip[:2])), track.mode).rotations))
            if between.any() and apart < flip_angle:
                yield flip._replace(apart=apart, jumps=(), doubt="keyed between")


def is_wide_swing(track: Track, key: int) -> bool:
    """Whether a bone takes the long way from a key to the next because its usual poses lie on that way.

    The usual poses are its rest pose and its keys, in this action and in its others.
    """
    if track.joint is None:
        return False
    rotations = track.key_poses.rotations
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
