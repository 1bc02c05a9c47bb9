"""Fits Bézier keys to a motion: as few as hold it, on whole frames, with the same speed on both sides of each."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from .curves import SAME_FRAME, slopes_beside
from .keyframes import Points, generated_keys
from .rotations import QUATERNION, channels_near, channels_of, is_euler, poses_of, rewriting

Span = tuple[float, float]
Rotations = Callable[[Floats], Floats]
"""A motion, as a function from N times to (N, 4) rotations."""

# The error is measured this many times from each frame to the next.
_SAMPLES = 4
# Degrees. Two keys that are further apart than half a turn would read as a flip.
_LONGEST_TURN = 179.0
# Degrees from one frame to the next, up to which the nearest Euler angles are surely the ones that follow.
_SMALL_TURN = 60.0


class Fit(NamedTuple):
    """The keys from one of the artist's keys to the next, those two included."""

    times: Floats
    values: Floats
    slopes: Floats
    """How much each channel changes in a frame, at each key."""
    error: float
    """The most degrees by which the keys miss the motion."""
    rewriting: tuple[Floats, Floats]
    """The factor and the offset that write the last key in the way that the motion arrives at it."""

    def points(self, channel: int) -> Points:
        """One channel's keys. The outer handles of the first and the last mirror the inner ones."""
        points = generated_keys(self.times, self.values[:, channel])
        thirds = np.pad(np.diff(self.times) / 3, 1, mode="edge")[:, None]
        directions = np.column_stack([np.ones(len(points)), self.slopes[:, channel]])
        points["handle_left"] = points["co"] - thirds[:-1] * directions
        points["handle_right"] = points["co"] + thirds[1:] * directions
        return points


def whole_frames_in(span: Span) -> Floats:
    """The two ends, and the whole frames between them."""
    return np.concatenate([span[:1], np.arange(np.floor(span[0] + SAME_FRAME) + 1, span[1] - SAME_FRAME), span[1:]])


def subdivided(times: Floats, parts: int) -> Floats:
    return np.interp(np.arange((len(times) - 1) * parts + 1) / parts, np.arange(len(times)), times)


def fit_keys(wanted: Rotations, allowed: Floats, ends: Floats, mode: str, tolerance: float) -> Fit:
    """Choose among the `allowed` times until the keys play `wanted` within `tolerance` degrees.

    `ends` has the channel values of the two keys, at the first and the last of those times. Where even a key at each
    allowed time is not enough, the error is larger.
    """
    samples = subdivided(allowed, _SAMPLES)
    rotations = wanted(samples)
    turns = batch.angle_between(rotations[:-1], rotations[1:]).reshape(-1, _SAMPLES).sum(axis=1)
    step = _SAMPLES if turns.max() < _SMALL_TURN else 1
    values = channels_of(rotations[::step], mode, ends[0])[:: _SAMPLES // step]
    factor, offset = rewriting(ends[1], values[-1], mode)
    slopes = _slopes(wanted, allowed, values, mode)
    if not is_euler(mode):
        # Blender normalises a quaternion or an axis, so keys may have any length, and the in-betweens must suit it.
        columns = slice(0 if mode == QUATERNION else 1, None)
        lengths = np.interp(allowed, allowed[[0, -1]], batch.magnitude(ends[:, columns]))[:, None]
        values[:, columns] *= lengths
        slopes[:, columns] *= lengths
    values[0], values[-1] = ends[0], ends[1] * factor + offset
    travelled, angles = np.append(0.0, np.cumsum(turns)), poses_of(values, mode).angles

    def error_between(start: int, end: int) -> float:
        rows, keys = slice(start * _SAMPLES, end * _SAMPLES + 1), [start, end]
        played = poses_of(_hermite(allowed[keys], values[keys], slopes[keys], samples[rows]), mode).rotations
        return float(batch.angle_between(played, rotations[rows]).max())

    def holds(start: int, end: int) -> bool:
        if mode == QUATERNION:
            turn = travelled[end] - travelled[start]
        else:
            # Two Euler angles that add up to half a turn can read as a flip too.
            turn = np.sort(np.abs(angles[end] - angles[start]))[-2:].sum()
        is_whole = end - start == len(allowed) - 1 and mode != QUATERNION
        return (is_whole or turn < _LONGEST_TURN) and error_between(start, end) <= tolerance

    chosen = [0]
    while chosen[-1] < len(allowed) - 1:
        chosen.append(_furthest(chosen[-1], len(allowed) - 1, holds))
    # That leaves a short last step. As many keys at equal turns are easier to edit, if they do as well.
    marks = np.linspace(0, travelled[-1], len(chosen))[1:-1]
    even = [0, *np.rint(np.interp(marks, travelled, np.arange(len(allowed)))).astype(np.intp).tolist(), chosen[-1]]
    if all(start < end and holds(start, end) for start, end in pairwise(even)):
        chosen = even
    error = max(map(error_between, chosen, chosen[1:]))
    return Fit(allowed[chosen], values[chosen], slopes[chosen], error, (factor, offset))


def _slopes(wanted: Rotations, times: Floats, values: Floats, mode: str) -> Floats:
    """How fast each channel changes at each time. At gimbal lock that has no bound, so it is kept from overshooting."""

    def channels(at: Floats) -> Floats:
        return channels_near(wanted(np.clip(at, times[0], times[-1])), mode, values)

    before, after = slopes_beside(channels, times)
    slopes = np.vstack([after[0], (before + after)[1:-1] / 2, before[-1]])
    rates = np.pad(np.abs(np.diff(values, axis=0)) / np.diff(times)[:, None], ((1, 1), (0, 0)))
    steepest = 3 * np.maximum(rates[:-1], rates[1:]).max(axis=1, keepdims=True)
    return slopes * steepest / np.maximum(np.abs(slopes).max(axis=1, keepdims=True), steepest + 1e-12)


def _hermite(times: Floats, values: Floats, slopes: Floats, at: Floats) -> Floats:
    """What Blender plays between two keys whose handles reach a third of the way."""
    span = times[1] - times[0]
    share, step = ((at - times[0]) / span)[:, None], values[1] - values[0]
    out, into = slopes * span
    square, cube = 3 * step - 2 * out - into, out + into - 2 * step
    return values[0] + share * out + share**2 * square + share**3 * cube


def _furthest(start: int, last: int, holds: Callable[[int, int], bool]) -> int:
    """The last index up to which two keys hold the motion, by bisection. The next index is taken in any case."""
    if holds(start, last):
        return last
    good, bad = start + 1, last
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if holds(start, middle) else (good, middle)
    return good
