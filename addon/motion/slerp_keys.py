"""Plans the keys on which Blender plays a slerp from each key to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from .curves import CONSTANT, SAME_FRAME, Curve
from .flips import find_flips, other_way
from .rotations import QUATERNION, channels_of, poses_of
from .tracks import Track

Span = tuple[float, float]
Reason = Literal["long turn", "stepped", "gimbal lock"]

# Degrees, with room for rounding.
_HALF_TURN = 180.01
# Errors are measured at a few places only, so they must stay this far within the tolerance.
_MARGIN = 0.9


@dataclass
class SlerpPlan:
    """Linear keys for the baked stretches of a track. Every key that it has keeps its time and its pose."""

    baked: Flags
    """For each stretch between two of the track's keys."""
    factors: Floats
    offsets: Floats
    """For each of the track's keys and channels: they write its pose in the way that the slerp arrives at."""
    added: list[tuple[float, Floats]] = field(default_factory=list)
    """The time and the values of each in-between."""
    error: float = 0.0
    """Degrees from the slerp, at the worst."""
    shortened: list[Span] = field(default_factory=list)
    """The stretches that went the long way round, and now take the short way."""
    left: list[tuple[Reason, Span]] = field(default_factory=list)
    """What is not baked, and why."""


class _Stretch(NamedTuple):
    """The plan from one key to the next."""

    added: list[tuple[float, Floats]]
    factor: Floats
    offset: Floats
    error: float


def free_ends(track: Track) -> Flags:
    """For each key, whether a bake may start or end there: no channel is in the middle of a move of its own."""
    return np.all([_is_keyed_or_still(curve, track.times) for curve in track.curves if curve], axis=0)


def plan_slerp(track: Track, span: Span, tolerance: float, flip_angle: float, is_picked: bool) -> SlerpPlan:
    """Plan all that lies wholly within `span`. A turn keyed as more than 180° stays, unless it is surely a flip.

    So do stepped keys, and Euler angles that only add up to the long way round, unless the artist has picked
    this very stretch.
    """
    times, values = track.times, track.values
    plan = SlerpPlan(np.zeros(len(times) - 1, np.bool_), np.ones_like(values), np.zeros_like(values))
    is_flip = np.zeros_like(plan.baked)
    is_flip[[jump.key for flip in find_flips(track, flip_angle) if not flip.doubt for jump in flip.jumps]] = True
    is_stepped = ((track.interpolations == CONSTANT) & (np.diff(values, axis=0) != 0)).any(axis=1) & (not is_picked)
    is_long_way = _go_the_long_way(track)
    is_long = (_are_keyed_long(track) if is_picked else _are_keyed_long(track) | is_long_way) & ~is_flip
    errors = np.where(is_flip, np.inf, _linear_errors(values[:-1], values[1:], track.mode))
    inside = (times > span[0] - SAME_FRAME) & (times < span[1] + SAME_FRAME)
    for start, end in pairwise(np.flatnonzero(free_ends(track) & inside).tolist()):
        if is_stepped[start:end].any() or is_long[start:end].any():
            plan.left.append(("stepped" if is_stepped[start:end].any() else "long turn", (times[start], times[end])))
        elif _bake(plan, track, range(start, end), errors, tolerance):
            keys = start + np.flatnonzero(is_flip[start:end] | is_long_way[start:end])
            plan.shortened += [(times[key], times[key + 1]) for key in keys]
        else:
            plan.left.append(("gimbal lock", (times[start], times[end])))
    return plan


def _bake(plan: SlerpPlan, track: Track, keys: range, linear_errors: Floats, tolerance: float) -> bool:
    """Add the stretches after `keys` to the plan, or none of them if one cannot be held within the tolerance."""
    factor, offset = plan.factors[keys.start], plan.offsets[keys.start]
    stretches = []
    for key in keys:
        stretch = _Stretch([], factor, offset, float(linear_errors[key]))
        if stretch.error > _MARGIN * tolerance:
            ends = track.values[key : key + 2] * factor + offset
            stretch = _slerp_between(ends, (track.times[key], track.times[key + 1]), track.mode, tolerance)
            factor, offset = factor * stretch.factor, offset * stretch.factor + stretch.offset
        if stretch.error > tolerance:
            return False
        stretches.append(stretch._replace(factor=factor, offset=offset))
    for key, stretch in zip(keys, stretches, strict=True):
        plan.baked[key], plan.error = True, max(plan.error, stretch.error)
        plan.added += stretch.added
        if linear_errors[key] > _MARGIN * tolerance:
            plan.factors[key + 1 :], plan.offsets[key + 1 :] = stretch.factor, stretch.offset
    return True


def _is_keyed_or_still(curve: Curve, times: Floats) -> Flags:
    outside = (times < curve.frames[0]) | (times > curve.frames[-1])
    return curve.has_keys_at(times) | curve.is_flat | (outside & (not curve.extrapolates and not curve.modified))


def _go_the_long_way(track: Track) -> Flags:
    """Channels turn into quaternions without a jump, so the sign tells which way round they go."""
    rotations = poses_of(track.values, track.mode).rotations
    return batch.dot(rotations[:-1], rotations[1:]) < np.cos(np.radians(_HALF_TURN / 2))


def _are_keyed_long(track: Track) -> Flags:
    if track.mode == QUATERNION:
        return _go_the_long_way(track)
    return (np.abs(np.diff(poses_of(track.values, track.mode).angles, axis=0)) > _HALF_TURN).any(axis=1)


def _slerp(starts: Floats, ends: Floats, mode: str) -> Callable[[Floats], Floats]:
    """The slerps between N pairs of channel values, from P phases to (P, N, 4) rotations.

    Exactly half a turn goes the way that its keys do.
    """
    a, b, middle = (poses_of(values, mode).rotations for values in (starts, ends, (starts + ends) / 2))
    closeness = batch.dot(a, b)
    side = np.where(np.abs(closeness) > 1e-4, closeness, batch.dot(a, middle) * batch.dot(b, middle))
    turn = batch.multiply(batch.conjugate(a), b * np.where(side < 0, -1.0, 1.0)[:, None])
    half_angle = np.arctan2(batch.magnitude(turn[:, :3]), turn[:, 3])[:, None]
    across = batch.multiply(a, np.pad(turn[:, :3] / np.maximum(np.sin(half_angle), 1e-12), ((0, 0), (0, 1))))

    def at(phases: Floats) -> Floats:
        angles = phases[:, None, None] * half_angle
        return a * np.cos(angles) + across * np.sin(angles)

    return at


def _linear_errors(starts: Floats, ends: Floats, mode: str) -> Floats:
    """For N pairs of channel values, the most degrees by which linear keys leave the slerp."""
    phases = np.linspace(0, 1, 15)[1:-1]
    lerped = starts + phases[:, None, None] * (ends - starts)
    played = poses_of(lerped.reshape(-1, starts.shape[1]), mode).rotations.reshape(len(phases), -1, 4)
    return batch.angle_between(played, _slerp(starts, ends, mode)(phases)).max(axis=0)


def _slerp_between(ends: Floats, span: Span, mode: str, tolerance: float) -> _Stretch:
    """Linear keys between two keys' channel values, as few as stay within `tolerance` degrees."""
    whole_frames = np.arange(np.floor(span[0] + SAME_FRAME) + 1, span[1] - SAME_FRAME)
    corners = np.concatenate([span[:1], whole_frames, span[1:]])
    stretch = _slerp_on_grid(ends, corners, 1, mode, tolerance)
    if stretch.error <= _MARGIN * tolerance or len(corners) > 1000:
        return stretch
    # A fast turn, or one that grazes the lock, needs keys between the frames.
    return _slerp_on_grid(ends, corners, max(16, 256 // len(corners)), mode, tolerance)


def _slerp_on_grid(ends: Floats, corners: Floats, parts: int, mode: str, tolerance: float) -> _Stretch:
    """Keys on `corners` where that is enough, and else on the points that divide each gap into `parts`."""
    span, slerp = corners[[0, -1]], _slerp(ends[:1], ends[1:], mode)
    times = np.interp(np.arange((len(corners) - 1) * parts + 1) / parts, np.arange(len(corners)), corners)

    def wanted(at: Floats) -> Floats:
        return slerp((at - span[0]) / (span[1] - span[0]))[:, 0]

    values = channels_of(wanted(times), mode, ends[0])
    factor, offset = _rewriting(ends[1], values[-1], mode)
    values[0], values[-1] = ends[0], ends[1] * factor + offset

    def error_between(start: int, end: int) -> float:
        shares = np.linspace(0, 1, 2 * min(max(end - start, 8), 200) + 1)
        played = poses_of(batch.vector_lerp(values[start], values[end], shares), mode).rotations
        return float(batch.angle_between(played, wanted(times[start] + shares * (times[end] - times[start]))).max())

    errors, pending = {}, [(0, len(times) - 1)]
    while pending:
        start, end = pending.pop()
        errors[start] = error_between(start, end)
        if end - start > 1 and errors[start] > _MARGIN * tolerance:
            middle = (start + end) // 2 if end - start <= parts else (start + end) // (2 * parts) * parts
            pending += [(start, middle), (middle, end)]
    return _Stretch([(times[row], values[row]) for row in sorted(errors)[1:]], factor, offset, max(errors.values()))


def _rewriting(values: Floats, near: Floats, mode: str) -> tuple[Floats, Floats]:
    """The factor and the offset that write the pose of `values` as close as can be to `near`."""
    is_angle = np.arange(len(values)) < poses_of(values[None], mode).angles.shape[1]
    ways = [
        (factor, offset + is_angle * 2 * np.pi * np.rint((near - values * factor - offset) / (2 * np.pi)))
        for factor, offset in ((np.ones_like(values), np.zeros_like(values)), other_way(mode))
    ]
    return min(ways, key=lambda way: float(np.abs(values * way[0] + way[1] - near).sum()))
