"""The direct way between a track's poses: the shortest that a rotation mode has, and the turns meant to be longer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, ratio
from ..unity.batch.euler import euler_axes, nearest_euler, other_euler, signed_euler, wrap_near
from .curves import BEZIER, SAME_FRAME, Curve
from .ease import progress
from .flips import Flip, is_wide_swing
from .in_betweens import Span, subdivided, whole_frames_in
from .keyframes import ALIGNED, FREE, GENERATED, VECTOR, Keyframes, Points
from .rotations import QUATERNION, channels_of, continuous_euler, degrees_off_arc, is_euler, poses_of
from .tracks import Track

# Degrees, with room for rounding.
HALF_TURN, _WHOLE_TURN = 180.01, 359.99
# Degrees from gimbal lock, within which a small turn can make large changes in the angles.
NEAR_LOCK = 30.0
# Near the lock, a wheel's other angles change by less than this share of its turn. An angle beyond ±180° is more
# likely typed than wrapped, so it is allowed more.
_STEERING, _STEERING_IF_TYPED = 1 / 8, 1 / 3
# Every pose has two sets of Euler angles. The second is taken if it shortens the way by this many degrees.
_SHORTER = 1.0
# Degrees. Between poses this near, any angles but the nearest would be reported as a flip.
_NEAR_POSES = 45.0
# Degrees from the lock, within which the two outer angles can be traded for each other.
_AT_LOCK = 1e-3
_MOST_SAMPLES = 100_000
# Degrees from the direct way. A smaller detour is not worth the automatic handles, nor is a gain of less than a third.
_VISIBLE_DETOUR, _WORTHWHILE = 4.0, 2 / 3
# As shares of the stretch. Shorter handles jerk, and longer ones stall.
_SHORTEST, _LONGEST = 0.08, 0.9
_PHASES = np.linspace(0, 1, 21)[1:-1]
_ROUNDS, _PROBE, _DAMPING = 5, 1e-3, 1e-3


class Travel(NamedTuple):
    """A track's motion from one key to the next, in steps small enough to follow every turn."""

    times: Floats
    channels: Floats
    degrees: Floats
    """How many degrees the rotation has turned through by each of the times."""

    @classmethod
    def of(cls, track: Track, span: Span) -> "Travel":
        frames = whole_frames_in(span)
        sweep = np.abs(np.diff(poses_of(track.at(np.array(span)), track.mode).angles, axis=0)).sum()
        # Quaternion keys of opposite sign do most of their turn in a moment, halfway between them.
        count = min(max(sweep / 5, 512 if track.mode == QUATERNION else 32), _MOST_SAMPLES)
        times = subdivided(frames, int(np.ceil(count / (len(frames) - 1))))
        channels = track.at(times)
        rotations = poses_of(channels, track.mode).rotations
        return cls(times, channels, np.append(0.0, np.cumsum(batch.angle_between(rotations[:-1], rotations[1:]))))


def long_turns(track: Track, flips: Sequence[Flip]) -> Flags:
    """For each stretch between keys, whether it is meant to turn further than the direct way, as a wheel is.

    A flip counts only if it is in doubt. The detour that Euler angles make near gimbal lock does not count.
    """
    angles = poses_of(track.values, track.mode).angles
    goes_round, is_keyed_long = go_the_long_way(track), have_long_angles(track)
    is_stepped = track.has_steps & ~track.has_blends
    is_long = (goes_round | is_keyed_long) & ~is_stepped
    is_long[[jump.key for flip in flips if not flip.doubt for jump in flip.jumps]] = False
    may_be_meant = {jump.key for flip in flips for jump in flip.jumps}
    for key in np.flatnonzero(is_long).tolist():
        travel = Travel.of(track, (track.times[key], track.times[key + 1]))
        if travel.degrees[-1] < (HALF_TURN if goes_round[key] else _WHOLE_TURN):
            is_long[key] = False
        elif is_euler(track.mode) and batch.lock_distance(np.degrees(travel.channels), track.mode).min() < NEAR_LOCK:
            is_long[key] = key in may_be_meant or _is_a_wheel(angles[key : key + 2], track.mode)
        elif track.mode != QUATERNION:
            is_long[key] = is_keyed_long[key] or is_wide_swing(track, key)
    return is_long


def go_the_long_way(track: Track) -> Flags:
    """For each stretch, whether it turns more than 180°. The sign of the quaternions from its channels tells that."""
    rotations = poses_of(track.values, track.mode).rotations
    return batch.dot(rotations[:-1], rotations[1:]) < np.cos(np.radians(HALF_TURN / 2))


def have_long_angles(track: Track) -> Flags:
    """For each stretch, whether any one angle changes by more than 180°."""
    return (np.abs(np.diff(poses_of(track.values, track.mode).angles, axis=0)) > HALF_TURN).any(axis=1)


def direct_channels(rotations: Floats, mode: str) -> Floats:
    """(K, 4) rotations as the values of keys that take the shortest way that this mode has from each to the next."""
    if mode == QUATERNION:
        # Exactly half a turn keeps the direction that the signs of `rotations` give it.
        turns_back = batch.dot(rotations[:-1], rotations[1:]) < -1e-6
        signs = np.cumprod(np.where(np.append(rotations[0, 3] < 0, turns_back), -1.0, 1.0))
        return np.roll(rotations, 1, axis=1) * signs[:, None]
    if not is_euler(mode):
        return channels_of(rotations, mode)
    angles = signed_euler(rotations, mode)
    is_locked = batch.lock_distance(angles, mode) < _AT_LOCK
    for key in np.flatnonzero(is_locked).tolist():
        # Of all the angles for a locked pose, take those that suit the key before, or else the first that is free.
        angles[key] = continuous_euler(rotations[[key]], mode, angles[key - 1 if key else is_locked.argmin()])[0]
    is_near = batch.angle_between(rotations[:-1], rotations[1:]) < _NEAR_POSES
    given, other = (
        np.where(is_near, np.abs(wrap_near(ends - angles[:-1])).sum(axis=1), _travel(angles[:-1], ends, mode))
        for ends in (angles[1:], other_euler(angles[1:], mode))
    )
    starts_other = not np.allclose(nearest_euler(angles[0], 0.0, mode), wrap_near(angles[0]))
    is_other = np.cumsum(np.append(starts_other, other < given - _SHORTER)) % 2 == 1
    angles[is_other] = other_euler(angles[is_other], mode)
    return np.radians(np.cumsum(wrap_near(np.diff(angles, axis=0, prepend=0.0)), axis=0))


def _is_a_wheel(ends: Floats, order: str) -> bool:
    """Whether a stretch near the lock is one long turn about an axis, and not several angles that tumble together."""
    turns = np.abs(ends[1] - ends[0])
    axis = int(turns.argmax())
    if turns[axis] > _WHOLE_TURN or turns[euler_axes(order)[1]] > HALF_TURN:
        return True
    steering = _STEERING_IF_TYPED if np.abs(ends[:, axis]).max() > HALF_TURN else _STEERING
    return bool(turns[axis] > HALF_TURN and np.sort(turns)[1] < steering * turns[axis])


def _travel(starts: Floats, ends: Floats, order: str) -> Floats:
    """The degrees that N rotations turn through while their angles go the short way from `starts` to `ends`.

    A little is added for the change in the angles themselves: near the lock they can spin and hardly turn anything.
    """
    changes = wrap_near(ends - starts)
    path = batch.euler_to_quaternion(starts + np.linspace(0, 1, 9)[:, None, None] * changes, order)
    return batch.angle_between(path[:-1], path[1:]).sum(axis=0) + 0.02 * np.abs(changes).sum(axis=1)


def straightened(planned: Sequence[Keyframes], order: str) -> list[Keyframes]:
    """Bring three Euler channels close to the direct way without adding keys, by the length of their handles.

    Angles that change in step take a curved way. A handle's length decides when its channel makes its move. Its
    direction, which stays, decides the speed at the key. Stretches beside Generated keys are left as they are.
    """
    points = np.column_stack([keys.points for keys in planned])
    values, firsts = points["co"][..., 1], points[:, 0]
    is_the_artists = firsts["type"] != GENERATED
    may_bend = (firsts["interpolation"][:-1] == BEZIER) & is_the_artists[:-1] & is_the_artists[1:]
    may_bend &= (np.diff(planned[0].frames) > 1 + SAME_FRAME) & (np.abs(np.diff(values, axis=0)) <= np.pi).all(axis=1)
    keys = poses_of(values, order).rotations
    halfway = poses_of((values[:-1] + values[1:]) / 2, order).rotations
    for key in np.flatnonzero(may_bend & (degrees_off_arc(halfway, keys[:-1], keys[1:]) > _VISIBLE_DETOUR)).tolist():
        _straighten(points[key : key + 2], order)
    return [replace(keys, points=column) for keys, column in zip(planned, points.T, strict=True)]


def widest_detour(planned: Sequence[Keyframes], order: str) -> tuple[float, Span]:
    """The most degrees that planned Euler keys stray from the direct way, and the two keys between which they do."""
    points = np.column_stack([keys.points for keys in planned])
    frames, values = planned[0].frames, points["co"][..., 1]
    times = frames[:-1] + np.linspace(0, 1, 13)[:, None] * np.diff(frames)
    channels = np.column_stack([keys.curve.at(times.ravel()) for keys in planned])
    ends, played = poses_of(values, order).rotations, poses_of(channels, order).rotations.reshape(*times.shape, 4)
    is_generated = points["type"][:, 0] == GENERATED
    is_long = (np.abs(np.diff(values, axis=0)) > np.radians(HALF_TURN)).any(axis=1)
    is_long |= is_generated[:-1] | is_generated[1:]
    detours = np.append(degrees_off_arc(played, ends[:-1], ends[1:]).max(axis=0) * ~is_long, 0.0)
    key = int(detours.argmax())
    return float(detours[key]), (frames[key], frames[min(key + 1, len(frames) - 1)])


def _straighten(points: Points, order: str) -> None:
    """Change the inner handles of (2, 3) keys by damped Gauss-Newton steps, toward the slerp with their ease."""
    ends = points["co"]
    span = ends[1, 0, 0] - ends[0, 0, 0]
    offsets = np.stack([points["handle_right"][0], points["handle_left"][1]]) - ends
    lengths = np.abs(offsets[..., 0]) / span
    directions = ratio(offsets, lengths[..., None])

    def channels(lengths: Floats) -> Floats:
        handles = ends + directions * lengths[..., None]
        curves = (Curve(ends[:, axis], handles[:, axis], handles[:, axis], np.full(2, BEZIER)) for axis in range(3))
        return np.column_stack([curve.at(ends[0, 0, 0] + _PHASES * span) for curve in curves])

    start, end = poses_of(ends[..., 1], order).rotations
    wanted = batch.even_slerp(start, end, progress(channels(lengths), *ends[..., 1]))

    def misses(lengths: Floats) -> Floats:
        apart = batch.multiply(batch.conjugate(wanted), poses_of(channels(lengths), order).rotations)
        return apart[:, :3] * np.sign(apart[:, 3:])

    best, probes = lengths, _PROBE * np.eye(6).reshape(6, 2, 3)
    for _ in range(_ROUNDS):
        missed = misses(best)
        slopes = np.column_stack([(misses(best + probe) - missed).ravel() / _PROBE for probe in probes])
        step = np.linalg.solve(slopes.T @ slopes + _DAMPING * np.eye(6), -slopes.T @ missed.ravel())
        best = np.clip(best + step.reshape(2, 3), np.minimum(lengths, _SHORTEST), np.maximum(lengths, _LONGEST))
        if np.abs(step).max() < 0.01:
            break
    if batch.magnitude(misses(best)).max() < _WORTHWHILE * batch.magnitude(misses(lengths)).max():
        points["handle_right"][0], points["handle_left"][1] = ends + directions * best[..., None]
        has_a_corner = np.isin([points["handle_left_type"], points["handle_right_type"]], (FREE, VECTOR)).any(axis=0)
        points["handle_left_type"] = points["handle_right_type"] = np.where(has_a_corner, FREE, ALIGNED)
