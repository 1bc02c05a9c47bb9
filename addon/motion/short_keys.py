"""Plans the keys that take the short way through flips. Every key keeps its frame, its pose and its ease."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats, ratio
from .curves import BEZIER, SAME_FRAME
from .ease import played
from .flips import Flip, short_way
from .keyframes import ALIGNED, AUTO_CLAMPED, FREE, Keyframes, generated_keys, with_automatic_handles
from .rotations import poses_of
from .tracks import Track, distinct

# A value that changes by less than this is kept. In radians or in a unit quaternion, it is well under 0.01°.
_KEPT = 2e-5
_PROBES = np.linspace(0.1, 0.9, 5)
# Motion that a fix changes by fewer degrees than this is not reported as changed.
_UNCHANGED = 0.005


def shortened(track: Track, keyframes: Sequence[Keyframes | None], flips: Sequence[Flip]) -> list[Keyframes | None]:
    """The new keys of each channel, or None for a channel that stays as it is.

    A channel that has no key where another has one gains it, if its value there would otherwise change.
    """
    factors, offsets = short_way(track, flips)
    wanted = track.values * factors + offsets
    moved = [
        keys and rewritten(keys, track.times, factors[:, channel], offsets[:, channel])
        for channel, keys in enumerate(keyframes)
    ]
    for key in (jump.key for flip in flips for jump in flip.jumps):
        _keep_the_ease(keyframes, moved, track.times[key : key + 2])
    changes = ((factors != 1) | (offsets != 0)).any(axis=0)
    return [
        _with_keys_needed(keys, track, wanted[:, channel]) if keys and changes[channel] else None
        for channel, keys in enumerate(moved)
    ]


def rewritten(keys: Keyframes, times: Floats, factors: Floats, offsets: Floats) -> Keyframes:
    """Multiply each key's value by the factor for its time and add the offset. Its handles move with it."""
    points, rows = keys.points.copy(), np.searchsorted(times, keys.frames + SAME_FRAME, side="right") - 1
    for name in ("co", "handle_left", "handle_right"):
        points[name][:, 1] = points[name][:, 1] * factors[rows] + offsets[rows]
    return replace(keys, points=points)


def _keep_the_ease(old: Sequence[Keyframes | None], new: Sequence[Keyframes | None], times: Floats) -> None:
    """Shrink the handles that the artist drew for the long way between two keys, so that the short way has their ease.

    Handles that are small enough for the short way were drawn for it, before the key was wrapped or negated.
    """
    pairs = [
        (before.points[row : row + 2], after.points[row : row + 2])
        for before, after in zip(old, new, strict=True)
        if before and after and before.curve.has_keys_at(times).all()
        for row in before.rows_at(times[:1]).tolist()
    ]
    changes = [(np.diff(before["co"][:, 1])[0], np.diff(after["co"][:, 1])[0]) for before, after in pairs]
    short = max((abs(change) for _, change in changes), default=0.0)
    for (before, after), (was, now) in zip(pairs, changes, strict=True):
        after["amplitude"][0] *= abs(ratio(now, was, 1.0)) if before["interpolation"][0] > BEZIER else 1.0
    for end, name in enumerate(("handle_right", "handle_left")):
        rises = [
            before[name][end, 1] - before["co"][end, 1] if before[f"{name}_type"][end] in (FREE, ALIGNED) else 0.0
            for before, _ in pairs
        ]
        if 3 * max(map(abs, rises), default=0.0) <= short:
            continue
        for (_, after), rise, (was, now) in zip(pairs, rises, changes, strict=True):
            if rise and abs(now - was) > _KEPT and after["interpolation"][0] == BEZIER:
                after[name][end, 1] = after["co"][end, 1] + rise * ratio(now, was)
                # An aligned handle would turn the one across its key, and change the stretch on that side.
                for types in (after["handle_left_type"], after["handle_right_type"]):
                    types[end] = FREE if types[end] == ALIGNED else types[end]


def _with_keys_needed(keys: Keyframes, track: Track, wanted: Floats) -> Keyframes:
    """Add keys to a channel where it would otherwise miss `wanted`, its value at each of the track's times."""
    keys = with_automatic_handles(keys)
    lacking = ~keys.curve.has_keys_at(track.times)
    if not lacking.any() or np.abs(played(keys, track, track.times) - wanted).max() <= _KEPT:
        return keys
    added = generated_keys(track.times[lacking], wanted[lacking])
    added["handle_left_type"] = added["handle_right_type"] = AUTO_CLAMPED
    added["interpolation"] = keys.points["interpolation"][keys.rows_at(track.times[lacking])]
    return with_automatic_handles(keys.with_added(added))


def probe_times(track: Track) -> Floats:
    """Several times within each stretch between keys, and beyond the outer keys as far as the track plays."""
    bounds = _bounds(track)
    return (bounds[:-1, None] + np.diff(bounds)[:, None] * _PROBES).ravel()


def changed_spans(track: Track, flips: Sequence[Flip], before: Floats, after: Floats) -> list[tuple[float, float]]:
    """For each flip, the first and the last time that its fix changed, given the channels at `probe_times`."""
    bounds = _bounds(track)
    apart = batch.angle_between(poses_of(before, track.mode).rotations, poses_of(after, track.mode).rotations)
    changed = np.flatnonzero(apart.reshape(-1, len(_PROBES)).max(axis=1) > _UNCHANGED)
    spans = [(flip.first, flip.last) for flip in flips]
    firsts, lasts = np.array(spans).T
    for start, end in zip(bounds[changed], bounds[changed + 1], strict=True):
        nearest = int(np.maximum(firsts - end, start - lasts).argmin())
        spans[nearest] = min(spans[nearest][0], start), max(spans[nearest][1], end)
    return spans


def _bounds(track: Track) -> Floats:
    return distinct(np.append(track.times, track.span))
