"""Plans the keys for another rotation mode: the same poses on the same frames, with the same ease, joined directly."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, ratio
from ..unity.batch.euler import EULER_ORDERS, signed_euler
from ..unity.batch.vectors import unit
from .curves import BEZIER, CONSTANT, LINEAR, SAME_FRAME
from .direct_way import Travel, direct_channels, long_turns
from .ease import Ease
from .eased_handles import place_handles, stay_automatic
from .flips import Flip
from .in_betweens import Fit, Span, fit_keys, whole_frames_in
from .keyframes import Keyframes, Points, automatic_where_the_same
from .rotations import QUATERNION, channels_of, is_euler, nearest_to_lock, poses_of, rewriting
from .straighten import straightened
from .tracks import Track, runs

# Degrees that a long turn may stray from the way it had.
_TOLERANCE = 2.0
# Degrees. Keys on whole frames cannot hold a faster turn, so only such a frame gets keys within it.
_FASTEST_FRAME = 178.0
# Degrees. Blender blends quaternions that are further apart at a speed that visibly swells.
_EVEN_BLEND = 45.0


def ranked_orders(tracks: Sequence[Track]) -> list[tuple[str, float]]:
    """Each Euler order with the nearest that these tracks will come to its lock, the safest first."""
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
    """The keys of each channel of another mode. Those of its `flips` that are in no doubt take the short way.

    Only a turn that is meant to be long gains keys, and motion that one ease for all channels cannot hold.
    """
    ease = Ease(track, keyframes)
    like = next(filter(None, keyframes))
    like = replace(like, extrapolates=False, is_cyclic=any(keys.is_cyclic for keys in keyframes if keys))
    if len(ease.times) == 1:
        return [
            replace(like, points=_lone_key(ease, value))
            for value in channels_of(track.rotations_at(ease.times), mode)[0]
        ]
    stretch_of = np.searchsorted(track.times, ease.times[:-1] + SAME_FRAME) - 1
    is_flip = np.isin(stretch_of, [jump.key for flip in flips if not flip.doubt for jump in flip.jumps])
    blends = ease.keys["interpolation"][:-1] != CONSTANT
    values, fits = _values(ease, mode, long_turns(track, flips)[stretch_of] & blends, is_flip)
    is_spin = _spins(ease, values) if mode == QUATERNION else np.zeros_like(blends)
    points = _keys(ease, values, is_spin, list(fits))
    place_handles(points, ease, values, mode, fits)
    is_automatic = stay_automatic(points, like, ease, mode, is_spin, is_flip, list(fits))
    planned = []
    for channel, column in enumerate(points.T):
        for name in ("handle_left_type", "handle_right_type"):
            column[name][is_automatic] = ease.keys[name][is_automatic]
        added = np.concatenate([column[:0], *(fit.points(channel)[1:-1] for fit in fits.values())])
        had = replace(like, points=np.where(ease.is_automatic, ease.keys, column)).with_added(added)
        planned.append(automatic_where_the_same(replace(like, points=column).with_added(added), had.points))
    return straightened(planned, mode) if is_euler(mode) else planned


def _lone_key(ease: Ease, value: float) -> Points:
    points = ease.keys.copy()
    for name in ("co", "handle_left", "handle_right"):
        points[name][:, 1] = value
    return points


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
    within = (
        np.interp(
            np.linspace(degrees[frame], degrees[frame + 1], counts[frame] + 1)[1:-1], travel.degrees, travel.times
        )
        for frame in np.flatnonzero(counts > 1)
    )
    return np.sort(np.concatenate([frames, *within]))


def _spins(ease: Ease, quaternions: Floats) -> Flags:
    """The large steps of a turn that one angle carries on for more than half a turn, as a wheel's does."""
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
