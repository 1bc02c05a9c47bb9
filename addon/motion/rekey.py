"""Plans the keys for another rotation mode: the same poses on the same frames, with the same ease, joined directly."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, ratio
from ..unity.batch.euler import EULER_ORDERS, signed_euler
from ..unity.batch.vectors import unit
from .curves import BEZIER, CONSTANT, LINEAR, SAME_FRAME
from .direct_way import Travel, direct_channels, long_turns, straightened
from .ease import STILL, Ease
from .flips import Flip
from .in_betweens import Fit, Span, fit_keys, whole_frames_in
from .keyframes import ALIGNED, FREE, Keyframes, Points, automatic_where_the_same, with_automatic_handles
from .rotations import QUATERNION, channels_near, channels_of, is_euler, nearest_to_lock, poses_of, rewriting
from .tracks import Track, runs

# Degrees that a long turn may stray from the way it had.
_TOLERANCE = 2.0
# Degrees. Keys on whole frames cannot hold a faster turn, so only such a frame gets keys within it.
_FASTEST_FRAME = 178.0
# Degrees. Blender blends quaternions that are further apart at a speed that visibly swells.
_EVEN_BLEND = 45.0
# Automatic handles stay unless they change the speed at their key by more than the first share of the speed beside
# it, or double it. In a spin they may only change it by the second.
_SPEED_CHANGE, _UNSEEN_SPEED_CHANGE = 0.35, 0.01


def ranked_orders(tracks: Sequence[Track]) -> list[tuple[str, float]]:
    """Each Euler order with the least degrees from gimbal lock that these tracks would have in it, the safest first."""
    distances = dict.fromkeys(EULER_ORDERS, 90.0)
    for track in tracks:
        keys = poses_of(track.values, track.mode).rotations
        spans = [(track.times[key], track.times[key + 1]) for key in np.flatnonzero(long_turns(track, ()))]
        turns = [poses_of(Travel.of(track, span).channels, track.mode).rotations for span in spans]
        for order in EULER_ORDERS:
            angles = np.degrees(track.values if order == track.mode else direct_channels(keys, order))
            passed = batch.lock_distance(signed_euler(np.concatenate([keys, *turns]), order), order)
            distances[order] = float(min(passed.min(), nearest_to_lock(angles, order).min(initial=distances[order])))
    return sorted(distances.items(), key=lambda pair: -round(pair[1], 1))


def rekeyed(
    track: Track, keyframes: Sequence[Keyframes | None], mode: str, flips: Sequence[Flip] = ()
) -> list[Keyframes]:
    """The keys of each channel in another rotation mode. The `flips` that are in no doubt take the short way.

    Keys are added only for a turn that is meant to be long, and for motion that one ease for all channels cannot hold.
    """
    ease = Ease(track, keyframes)
    like = next(filter(None, keyframes))
    like = replace(like, extrapolates=False, is_cyclic=any(keys.is_cyclic for keys in keyframes if keys))
    if len(ease.times) == 1:
        channels = channels_of(track.rotations_at(ease.times), mode)
        lone_keys = np.repeat(ease.keys[None], channels.size, axis=0)
        for name in ("co", "handle_left", "handle_right"):
            lone_keys[name][..., 1] = channels.T
        return [replace(like, points=points) for points in lone_keys]
    stretch_of = np.searchsorted(track.times, ease.times[:-1] + SAME_FRAME) - 1
    is_flip = np.isin(stretch_of, [jump.key for flip in flips if not flip.doubt for jump in flip.jumps])
    blends = ease.keys["interpolation"][:-1] != CONSTANT
    values, fits = _values(ease, mode, long_turns(track, flips)[stretch_of] & blends, is_flip)
    is_spin = _spins(ease, values) if mode == QUATERNION else np.zeros_like(blends)
    points = _keys(ease, values, is_spin, list(fits))
    _place_handles(points, ease, values, mode, fits)
    is_automatic = _stay_automatic(points, like, ease, mode, is_spin, is_flip, list(fits))
    planned = []
    for channel, column in enumerate(points.T):
        for name in ("handle_left_type", "handle_right_type"):
            column[name][is_automatic] = ease.keys[name][is_automatic]
        added = np.concatenate([column[:0], *(fit.points(channel)[1:-1] for fit in fits.values())])
        had = replace(like, points=np.where(ease.is_automatic, ease.keys, column)).with_added(added)
        planned.append(automatic_where_the_same(replace(like, points=column).with_added(added), had.points))
    return straightened(planned, mode) if is_euler(mode) else planned


def _values(ease: Ease, mode: str, is_long: Flags, is_flip: Flags) -> tuple[Floats, dict[int, Fit]]:
    """The values of the keys, and the in-betweens of each stretch that needs some."""
    track, rotations = ease.track, poses_of(ease.values, ease.track.mode).rotations
    values, fits = direct_channels(rotations, mode), {}
    is_half_turn = np.abs(batch.dot(rotations[:-1], rotations[1:])) < 1e-4
    is_mixed = ease.has_mixed_easings & ~is_flip
    for key in np.flatnonzero(is_long | is_mixed | (is_half_turn & (mode != QUATERNION))).tolist():
        span = ease.times[key], ease.times[key + 1]
        travel = Travel.of(track, span)
        path = channels_of(poses_of(travel.channels, track.mode).rotations, mode, values[key])
        if not is_mixed[key] and mode != QUATERNION and _is_straight(path):
            factor, offset = rewriting(values[key + 1], path[-1], mode)
        elif is_long[key] or is_mixed[key]:
            fits[key] = fit_keys(track.rotations_at, _allowed(travel, span), values[key : key + 2], mode, _TOLERANCE)
            factor, offset = fits[key].rewriting
        else:
            continue
        values[key + 1 :] = values[key + 1 :] * factor + offset
    return values, fits


def _is_straight(path: Floats) -> bool:
    """Whether angles change in step with each other, as for a turn about one of their own axes. Two keys hold that."""
    offsets, direction = path - path[0], unit(path[-1] - path[0])
    return bool(np.degrees(batch.magnitude(offsets - np.outer(offsets @ direction, direction))).max() < _TOLERANCE)


def _allowed(travel: Travel, span: Span) -> Floats:
    """The times at which a long turn may gain keys."""
    frames = whole_frames_in(span)
    degrees = np.interp(frames, travel.times, travel.degrees)
    counts = np.ceil(np.diff(degrees) / _FASTEST_FRAME).astype(np.intp)
    within = []
    for frame in np.flatnonzero(counts > 1):
        marks = np.linspace(degrees[frame], degrees[frame + 1], counts[frame] + 1)[1:-1]
        within.append(np.interp(marks, travel.degrees, travel.times))
    return np.sort(np.concatenate([frames, *within]))


def _spins(ease: Ease, quaternions: Floats) -> Flags:
    """For each stretch, whether it is a large step of a spin: one angle that turns on for more than half a turn."""
    rotations = poses_of(quaternions, QUATERNION).rotations
    axes = unit(batch.multiply(batch.conjugate(rotations[:-1]), rotations[1:])[:, :3])
    turns = batch.angle_between(rotations[:-1], rotations[1:])
    is_spin = np.zeros(len(turns), np.bool_)
    is_one_angle = (ease.changes != 0).sum(axis=1) == 1
    for start, end in runs((batch.dot(axes[:-1], axes[1:]) > 0.99) & is_one_angle[:-1] & is_one_angle[1:]):
        is_spin[start : end + 1] |= turns[start : end + 1].sum() > 181
    return is_spin & (turns > _EVEN_BLEND) & (np.diff(ease.times) > 1 + SAME_FRAME)


def _keys(ease: Ease, values: Floats, is_spin: Flags, fitted: list[int]) -> Points:
    """(K, channels) keys, as yet without their handles."""
    points = np.repeat(ease.keys[:, None], values.shape[1], axis=1)
    points["co"][..., 1] = values
    kinds = points["interpolation"][:-1]
    # Between linear quaternion keys a wheel would speed up and slow down. Handles keep it even.
    kinds[is_spin[:, None] & (kinds == LINEAR)] = BEZIER
    kinds[fitted] = BEZIER
    # Elastic swings by an amount, and not by a share of the way.
    scale = ratio(np.abs(np.diff(values, axis=0)), np.abs(ease.changes).max(axis=1, keepdims=True), 1.0)
    points["amplitude"][:-1] *= np.where(kinds > BEZIER, scale, 1.0)
    return points


def _place_handles(points: Points, ease: Ease, values: Floats, mode: str, fits: dict[int, Fit]) -> None:
    """Give every key the aligned or free handles that keep its ease."""
    offsets = _offsets(ease, values, mode)
    for key, fit in fits.items():
        thirds = np.diff(fit.times)[[0, -1], None] / 3
        offsets[:, key, :, 0], offsets[:, key, :, 1] = thirds, thirds * fit.slopes[[0, -1]]
    # From here on, arrays have the left side of every key and then the right side.
    sides = np.stack([np.concatenate([offsets[0, :1], offsets[1]]), np.concatenate([offsets[0], offsets[1, -1:]])])
    is_bezier = np.pad(points["interpolation"][:-1, 0] == BEZIER, 1)
    is_fitted = np.isin(np.arange(-1, len(points)), list(fits))
    old_slopes, slopes = ease.slopes.copy(), ratio(sides[..., 1], sides[..., 0])
    is_cyclic = any(keys.is_cyclic for keys in ease.keyframes if keys)
    if is_cyclic and batch.angle_between(*poses_of(values[[0, -1]], mode).rotations) < 0.01:
        factor = rewriting(values[-1], values[0], mode)[0]
        slopes[0, 0], slopes[1, -1] = slopes[0, -1] * factor, slopes[1, 0] * factor
        old_slopes[0, 0], old_slopes[1, -1] = old_slopes[0, -1], old_slopes[1, 0]
        is_bezier[[0, -1]], is_fitted[[0, -1]] = is_bezier[[-2, 1]], is_fitted[[-2, 1]]

    # A key that the motion ran through without a kink gets one slope. A fitted side, or the only Bézier, decides it.
    kink, speed = batch.magnitude(old_slopes[0] - old_slopes[1]), batch.magnitude(old_slopes).max(axis=0)
    weights = np.stack([is_bezier[:-1] * (1 + 1e6 * is_fitted[:-1]), is_bezier[1:] * (1 + 1e6 * is_fitted[1:])])
    is_smooth = ((kink <= 0.02 * speed + STILL) | ~weights.all(axis=0)) & (sides[..., 0] > 0).all(axis=(0, 2))
    shared = ratio((weights[..., None] * slopes).sum(axis=0), weights.sum(axis=0)[:, None])
    sides[..., 1] = np.where(is_smooth[:, None], sides[..., 0] * shared, sides[..., 1])
    points["handle_left"], points["handle_right"] = points["co"] - sides[0], points["co"] + sides[1]
    was_free = (ease.keys["handle_left_type"] == FREE) | (ease.keys["handle_right_type"] == FREE)
    points["handle_left_type"] = points["handle_right_type"] = np.where(is_smooth & ~was_free, ALIGNED, FREE)[:, None]


def _offsets(ease: Ease, values: Floats, mode: str) -> Floats:
    """(2, S, channels, 2): the handles at the start and the end of each stretch, on the direct way between its keys."""
    offsets = np.empty((2, len(values) - 1, values.shape[1], 2))
    offsets[..., 0] = (ease.shares[..., 0] * np.diff(ease.times))[..., None]
    for side, (rows, way) in enumerate(((slice(-1), 1.0), (slice(1, None), -1.0))):
        starts, ends, shares = values[rows], values[1:] if side == 0 else values[:-1], ease.shares[side, :, 1:]
        tips = starts + shares * (ends - starts)
        if mode == QUATERNION:
            # Along the arc and not its chord, so that the turn leaves the key at the speed that it had. The arc's
            # tangent does that best, but a long handle on it would fall short of its share of the way.
            arcs = np.arccos(np.clip(batch.dot(starts, ends), -1.0, 1.0))[:, None] * shares
            tangents = unit(ends - batch.dot(starts, ends)[:, None] * starts)
            tips = np.where(shares < 0.6, starts + tangents * arcs, starts * np.cos(arcs) + tangents * np.sin(arcs))
        swollen = poses_of(ease.values[rows] + way * ease.swells[side], ease.track.mode).rotations
        swells = (channels_near(swollen, mode, starts) - starts) * ease.swells[side].any(axis=1, keepdims=True)
        offsets[side, ..., 1] = way * (tips - starts + swells)
    return offsets


def _stay_automatic(
    points: Points, like: Keyframes, ease: Ease, mode: str, is_spin: Flags, is_flip: Flags, fitted: list[int]
) -> Flags:
    """The keys whose automatic handles keep the ease as well as the handles of `points` do.

    Blender works automatic handles out for each channel by itself, so new channels may run through a key at which the
    old ones stopped. Beside a flip the old speed means nothing, and between baked frames nobody sees it.
    """

    def beside(stretches: Flags | Floats) -> Floats:
        """(2, K): the value of the stretch before each key, and of the one after it."""
        return np.stack([np.append(0.0, stretches), np.append(stretches, 0.0)])

    spans, rotations = np.diff(ease.times), poses_of(points["co"][..., 1], mode).rotations
    usual_speed = beside(batch.angle_between(rotations[:-1], rotations[1:]) / spans).max(axis=0)
    is_seen = beside((points["interpolation"][:-1, 0] == BEZIER) & (spans > 1 + SAME_FRAME)) > 0
    is_seen &= ~beside(is_flip).any(axis=0)
    wanted = _speeds(points, mode)
    leeway = np.minimum(_SPEED_CHANGE * usual_speed, wanted) * ~beside(is_spin).any(axis=0)
    allowed = leeway + _UNSEEN_SPEED_CHANGE * usual_speed + 1e-3
    is_automatic = ease.is_automatic & ~beside(np.isin(np.arange(len(spans)), fitted)).any(axis=0)
    while True:
        tried = points.copy()
        for name in ("handle_left_type", "handle_right_type"):
            tried[name][is_automatic] = ease.keys[name][is_automatic, None]
        tried = np.column_stack([with_automatic_handles(replace(like, points=column)).points for column in tried.T])
        is_off = is_automatic & (is_seen & (np.abs(_speeds(tried, mode) - wanted) > allowed)).any(axis=0)
        if not is_off.any():
            return is_automatic
        is_automatic = is_automatic & ~is_off


def _speeds(points: Points, mode: str) -> Floats:
    """(2, K): the degrees a frame that the left and the right handles of (K, channels) keys give the rotation."""
    moment, values = 1e-3, points["co"][..., 1]
    offsets = (points[name] - points["co"] for name in ("handle_left", "handle_right"))
    later = (poses_of(values + moment * ratio(offset[..., 1], offset[..., 0]), mode) for offset in offsets)
    now = poses_of(values, mode).rotations
    return np.stack([batch.angle_between(poses.rotations, now) for poses in later]) / moment
