"""Plans the keys on which Blender plays a slerp from each key to the next, with the ease that those keys have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from .curves import BEZIER, LINEAR, SAME_FRAME, Curve
from .direct_way import NEAR_LOCK, go_the_long_way, have_long_angles, long_turns
from .ease import STILL, progress
from .flips import find_flips
from .in_betweens import Fit, Span, fit_keys, whole_frames_in
from .keyframes import FREE, GENERATED, Keyframes, automatic_where_the_same, generated_keys
from .rotations import QUATERNION, degrees_off_arc, is_euler, nearest_to_lock, poses_of
from .short_keys import rewritten
from .tracks import Track

Reason = Literal["long turn", "stepped", "gimbal lock"]

# Errors are measured at a few places only, so they must stay this far within the tolerance.
_MARGIN = 0.9
# Degrees. Near gimbal lock even a key on every frame strays between the frames, and more than this is no slerp.
_MOST_BETWEEN_FRAMES = 5.0


@dataclass
class SlerpPlan:
    """The keys for the baked stretches of a track. Every key that it has keeps its time and its pose."""

    baked: Flags
    """For each stretch between two of the track's keys, whether it will play the slerp."""
    factors: Floats
    offsets: Floats
    """With `factors`, for each key and channel: they rewrite its pose in the values that the slerp arrives at."""
    fits: dict[int, Fit] = field(default_factory=dict)
    """The new keys of each stretch that did not play the slerp already."""
    error: float = 0.0
    """The most degrees by which the baked keys miss the slerp."""
    shortened: list[Span] = field(default_factory=list)
    """The stretches that went the long way round, and now take the short way."""
    left: list[tuple[Reason, Span]] = field(default_factory=list)
    """What is not baked, and why."""

    @property
    def added(self) -> int:
        return sum(len(fit.times) - 2 for fit in self.fits.values())


def free_ends(track: Track) -> Flags:
    """For each key, whether a bake may start or end there, because no channel is in the middle of a move."""
    return np.all([_is_keyed_or_still(curve, track.times) for curve in track.curves if curve], axis=0)


def plan_slerp(
    track: Track,
    keyframes: Sequence[Keyframes | None],
    span: Span,
    tolerance: float,
    flip_angle: float,
    is_picked: bool,
) -> SlerpPlan:
    """Plan the bake of all stretches that lie wholly within `span`.

    A turn keyed as more than 180° is left as it is, unless it is surely a flip. So are stepped keys, and Euler angles
    that only add up to the long way round, unless the artist has picked this very stretch (`is_picked`). Near gimbal
    lock only a wheel is left, since there a long way is mostly a detour.
    """
    times, values = track.times, track.values
    plan = SlerpPlan(np.zeros(len(times) - 1, np.bool_), np.ones_like(values), np.zeros_like(values))
    is_flip = np.zeros_like(plan.baked)
    flips = find_flips(track, flip_angle)
    is_flip[[jump.key for flip in flips if not flip.doubt for jump in flip.jumps]] = True
    is_stepped = track.has_steps & (not is_picked)
    is_long_way = go_the_long_way(track)
    is_keyed_long = is_long_way if track.mode == QUATERNION else have_long_angles(track)
    is_long = (is_keyed_long if is_picked else is_keyed_long | is_long_way) & ~is_flip
    if is_euler(track.mode):
        is_long &= long_turns(track, flips) | (nearest_to_lock(np.degrees(values), track.mode) >= NEAR_LOCK)
    errors = np.where(is_flip | is_long_way, np.inf, _present_errors(track, keyframes))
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


def slerp_keyframes(track: Track, keyframes: Sequence[Keyframes | None], plan: SlerpPlan) -> list[Keyframes | None]:
    """The keys of each channel that has a curve, with the plan's fits in them."""
    return [keys and _with_fits(keys, channel, track, plan) for channel, keys in enumerate(keyframes)]


def _with_fits(keys: Keyframes, channel: int, track: Track, plan: SlerpPlan) -> Keyframes:
    fitted = np.array(list(plan.fits))
    bounds = np.union1d(fitted, fitted + 1)
    times, values = track.times[bounds], (track.values * plan.factors + plan.offsets)[bounds, channel]
    keys = rewritten(keys, track.times, plan.factors[:, channel], plan.offsets[:, channel])
    lacking = ~keys.curve.has_keys_at(times)
    # A channel lacks a key at the edge of what is baked only where it stands still, and it must go on doing so.
    still = generated_keys(times[lacking], values[lacking])
    still["interpolation"] = LINEAR
    if times[-1] > keys.frames[-1] + SAME_FRAME:
        keys.points["interpolation"][-1] = LINEAR
    in_betweens = [fit.points(channel)[1:-1] for fit in plan.fits.values()]
    merged = keys.with_added(np.concatenate([still, *in_betweens]))
    points = merged.points.copy()
    # Automatic handles would bend toward the new keys, and so change what plays beside the baked stretches.
    frozen = merged.rows_at(np.append(times, keys.frames[[0, -1]]))
    points["handle_left_type"][frozen] = points["handle_right_type"][frozen] = FREE
    for fit in plan.fits.values():
        (start, end), ends = merged.rows_at(fit.times[[0, -1]]), fit.points(channel)[[0, -1]]
        points["handle_right"][start], points["handle_left"][end] = ends["handle_right"][0], ends["handle_left"][1]
        points["interpolation"][start] = BEZIER
    return automatic_where_the_same(replace(merged, points=points), merged.points)


def _bake(plan: SlerpPlan, track: Track, keys: range, errors: Floats, tolerance: float) -> bool:
    """Add the stretches after `keys` to the plan, or none of them if keys on whole frames cannot hold one."""
    if (error := float(errors[keys].max())) > tolerance:
        factors, offsets, fits = plan.factors.copy(), plan.offsets.copy(), {}
        for key in keys:
            fits[key] = _fit(track, key, track.values[key : key + 2] * factors[key] + offsets[key], tolerance)
            factor, offset = fits[key].rewriting
            factors[key + 1 :], offsets[key + 1 :] = factors[key] * factor, offsets[key] * factor + offset
        if (error := max(fit.error for fit in fits.values())) > max(tolerance, _MOST_BETWEEN_FRAMES):
            return False
        plan.factors, plan.offsets, plan.fits = factors, offsets, plan.fits | fits
    plan.baked[keys], plan.error = True, max(plan.error, error)
    return True


def _fit(track: Track, key: int, ends: Floats, tolerance: float) -> Fit:
    """The keys for the slerp from a key to the next, which have the channel values `ends`."""
    span, (start, end) = (track.times[key], track.times[key + 1]), track.values[key : key + 2]
    slerp, has_steps = _slerp(start[None], end[None], track.mode), track.has_steps[key]

    def wanted(times: Floats) -> Floats:
        # A step has no ease to keep.
        phases = np.interp(times, span, (0, 1)) if has_steps else progress(track.at(times), start, end)
        return slerp(phases[:, None])[:, 0]

    return fit_keys(wanted, whole_frames_in(span), ends, track.mode, _MARGIN * tolerance)


def _present_errors(track: Track, keyframes: Sequence[Keyframes | None]) -> Floats:
    """For each stretch, the most degrees by which it is off the slerp that baking would give it."""
    starts, ends, spans = track.values[:-1], track.values[1:], np.diff(track.times)
    times = track.times[:-1] + np.linspace(0, 1, 15)[1:-1, None] * spans
    channels = track.at(times.ravel()).reshape(*times.shape, -1)
    rotations = poses_of(channels.reshape(times.size, -1), track.mode).rotations.reshape(*times.shape, 4)
    errors = batch.angle_between(rotations, _slerp(starts, ends, track.mode)(progress(channels, starts, ends)))
    generated = np.concatenate([keys.frames[keys.points["type"] == GENERATED] for keys in keyframes if keys])
    is_generated = np.isin(track.times, generated)
    # In-betweens have their timing from the keys around them, so only their way is judged.
    off_the_arc = degrees_off_arc(rotations, *(poses_of(values, track.mode).rotations for values in (starts, ends)))
    errors = np.where(is_generated[:-1] | is_generated[1:], off_the_arc, errors).max(axis=0)
    # A hold has no slerp, and between baked frames there is no room for a key.
    stays = (np.abs(ends - starts) <= STILL).all(axis=1) | (spans <= 1 + SAME_FRAME)
    return np.where(stays, 0.0, np.where(track.has_steps, np.inf, errors))


def _is_keyed_or_still(curve: Curve, times: Floats) -> Flags:
    outside = (times < curve.frames[0]) | (times > curve.frames[-1])
    return curve.has_keys_at(times) | curve.is_flat | (outside & (not curve.extrapolates and not curve.modified))


def _slerp(starts: Floats, ends: Floats, mode: str) -> Callable[[Floats], Floats]:
    """The slerps between N pairs of channel values, from (P, N) phases to (P, N, 4) rotations.

    Exactly half a turn goes the way that its keys do.
    """
    a, b, middle = (poses_of(values, mode).rotations for values in (starts, ends, (starts + ends) / 2))
    closeness = batch.dot(a, b)
    side = np.where(np.abs(closeness) > 1e-4, closeness, batch.dot(a, middle) * batch.dot(b, middle))
    turn = batch.multiply(batch.conjugate(a), b * np.where(side < 0, -1.0, 1.0)[:, None])
    half_angle = np.arctan2(batch.magnitude(turn[:, :3]), turn[:, 3])[:, None]
    across = batch.multiply(a, np.pad(turn[:, :3] / np.maximum(np.sin(half_angle), 1e-12), ((0, 0), (0, 1))))

    def at(phases: Floats) -> Floats:
        angles = phases[..., None] * half_angle
        return a * np.cos(angles) + across * np.sin(angles)

    return at
