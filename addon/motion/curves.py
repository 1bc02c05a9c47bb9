"""Blender's animation curves, evaluated for many frames at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..unity.batch.arrays import Flags, Floats, Indices, ratio

CONSTANT, LINEAR, BEZIER = 0, 1, 2

# Blender treats a frame that is this near to a key as the key's frame.
SAME_FRAME = 1e-4

_MAX_REFINEMENTS = 40


@dataclass(frozen=True, eq=False)
class Curve:
    """One F-Curve as arrays. `keys` and the `left` and `right` handles are (K, 2) rows of frame and value.

    A stretch is the part of the curve from one key to the next.
    """

    keys: Floats
    left: Floats
    right: Floats
    interpolation: Indices
    """The interpolation of the stretch that follows each key, as Blender numbers it."""
    extrapolates: bool = False
    modified: bool = False
    """Whether a curve modifier changes it."""
    by_blender: Callable[[float], float] | None = None
    """Blender's `FCurve.evaluate`, which is needed for modifiers, easings and baked samples."""

    @property
    def frames(self) -> Floats:
        return self.keys[:, 0]

    @property
    def values(self) -> Floats:
        return self.keys[:, 1]

    @cached_property
    def is_flat(self) -> bool:
        """Whether it has one value at all times."""
        if self.modified or not len(self.keys) or (self.values != (value := self.values[0])).any():
            return False
        is_bent = (self.right[:-1, 1] != value) | (self.left[1:, 1] != value)
        return not (is_bent.any() and (self.interpolation[:-1][is_bent] == BEZIER).any())

    @property
    def steps(self) -> Floats:
        """The frames at which a stepped key gives way to another value."""
        return self.frames[1:][(self.interpolation[:-1] == CONSTANT) & (self.values[1:] != self.values[:-1])]

    @property
    def sudden_changes(self) -> Floats:
        """The middles of stretches of up to two frames in which it changes far faster than just before and after."""
        spans = self.frames[1:] - self.frames[:-1]
        if not (is_brief := spans <= 2 + SAME_FRAME).any():
            return spans[:0]
        speeds = ratio(np.abs(np.diff(self.values)), spans)
        around = np.concatenate([[0.0], speeds, [0.0]])
        sudden = is_brief & (speeds > 3 * np.maximum(around[:-2], around[2:]) + 0.01)
        return (self.frames[:-1] + spans / 2)[sudden]

    def at(self, frames: ArrayLike) -> Floats:
        """The values at (N,) frames, as `FCurve.evaluate` gives them."""
        return self._alone.at(np.asarray(frames, dtype=np.float64))[:, 0]

    def has_keys_at(self, times: Floats) -> Flags:
        before = np.searchsorted(self.frames, times - SAME_FRAME)
        return np.searchsorted(self.frames, times + SAME_FRAME, side="right") > before

    def end_slope(self, end: int) -> float:
        """The slope with which linear extrapolation leaves the first key (0) or the last (−1)."""
        kind = self.interpolation[end]
        if kind == CONSTANT or (kind == LINEAR and len(self.keys) == 1):
            return 0.0
        toward = self.keys[-2 if end else 1] if kind == LINEAR else (self.right if end else self.left)[end]
        run, rise = toward - self.keys[end]
        return float(ratio(rise, run))

    @cached_property
    def _alone(self) -> "CurveSet":
        return CurveSet([self])


class CurveSet:
    """Several curves, to be evaluated at the same frames. Those that were keyed together are solved only once."""

    def __init__(self, curves: Sequence[Curve]) -> None:
        self._curves = curves
        by_pace: dict[bytes, list[int]] = {}
        for column, curve in enumerate(curves):
            if curve.by_blender is None:
                timing = curve.frames, curve.left[:, 0], curve.right[:, 0], curve.interpolation
                by_pace.setdefault(b"".join(each.tobytes() for each in timing), []).append(column)
        self._groups = [(columns, _KeyedTogether([curves[each] for each in columns])) for columns in by_pace.values()]

    def at(self, frames: Floats) -> Floats:
        """A column for each curve, with its values at (N,) frames."""
        values = np.empty((len(frames), len(self._curves)))
        for columns, group in self._groups:
            values[:, columns] = group.at(frames)
        for column, curve in enumerate(self._curves):
            if curve.by_blender is not None:
                values[:, column] = np.fromiter(map(curve.by_blender, frames.tolist()), np.float64, len(frames))
        return values


class _KeyedTogether:
    """Curves whose keys and handles have the same timing and the same interpolation."""

    def __init__(self, curves: Sequence[Curve]) -> None:
        self._curves, self._frames = curves, curves[0].frames
        self._keys = _side_by_side([curve.keys for curve in curves])

    def at(self, frames: Floats) -> Floats:
        if np.array_equal(frames, self._frames) and (frames[1:] - frames[:-1] > SAME_FRAME).all():
            return self._keys[:, 1:]
        span, timing, shape = self._cubics
        stretch = np.maximum(np.searchsorted(self._frames, frames + SAME_FRAME, side="right") - 1, 0)
        t = np.clip((frames - self._frames[stretch]) / span[stretch], 0.0, 1.0)
        if timing is not None:
            t = _solved(timing.take(stretch, axis=1), t)
        values = self._keys[stretch, 1:] + _cubic(shape.take(stretch, axis=1), t[:, None])
        for column, curve in enumerate(self._curves):
            if curve.extrapolates:
                values[:, column] += curve.end_slope(0) * np.minimum(frames - self._frames[0], 0.0)
                values[:, column] += curve.end_slope(-1) * np.maximum(frames - self._frames[-1], 0.0)
        return values

    @cached_property
    def _cubics(self) -> tuple[Floats, Floats | None, Floats]:
        """For each stretch: its length, its cubic for time (None if time is even in all), and its cubics for values."""
        keys, interpolation = self._keys, self._curves[0].interpolation[:, None]
        left = _side_by_side([curve.left for curve in self._curves])
        right = _side_by_side([curve.right for curve in self._curves])
        step = keys[1:] - keys[:-1]
        span, is_bezier = np.maximum(step[:, :1], SAME_FRAME), interpolation[:-1] == BEZIER

        def handle(offset: Floats) -> Floats:
            # Blender shortens a handle that reaches past the neighbouring key.
            return np.where(is_bezier, offset * span / np.maximum(np.abs(offset[:, :1]), span), step / 3)

        out, into = handle(right[:-1] - keys[:-1]), handle(keys[1:] - left[1:])
        powers = np.zeros((3, *keys.shape))
        powers[:, :-1] = 3 * out, 3 * (step - into - 2 * out), 3 * (out + into) - 2 * step
        spans = np.append(span, 1.0)
        timing = powers[..., 0] / spans
        timing[0, -1] = 1.0
        shape = powers[..., 1:] * (interpolation != CONSTANT)
        return spans, timing if np.abs(timing[1:]).max() > 1e-6 else None, shape


def _side_by_side(points: Sequence[Floats]) -> Floats:
    """The (K, 2) points of curves with the same timing, as a column of frames and a column of values for each."""
    return np.concatenate([points[0], *(each[:, 1:] for each in points[1:])], axis=1)


def slopes_beside(values: Callable[[Floats], Floats], times: Floats) -> tuple[Floats, Floats]:
    """How fast (N, C) `values` change just before each of N rising times, and just after it."""
    step = min(0.02, np.diff(times).min(initial=1.0) / 4)
    at = values(times)
    before, after = ((4 * values(times + way) - values(times + 2 * way) - 3 * at) / (2 * way) for way in (-step, step))
    return before, after


def _cubic(powers: Floats, t: Floats) -> Floats:
    return t * (powers[0] + t * (powers[1] + t * powers[2]))


def _solved(timing: Floats, share: Floats) -> Floats:
    """The parameter at which each rising cubic reaches `share`, by Newton's method within a shrinking bracket."""
    t, low, high = share, np.zeros_like(share), np.ones_like(share)
    for _ in range(_MAX_REFINEMENTS):
        miss = _cubic(timing, t) - share
        if not np.abs(miss).max(initial=0.0) > 1e-8:
            break
        low, high = np.where(miss < 0, t, low), np.where(miss > 0, t, high)
        guess = t - miss / np.maximum(timing[0] + t * (2 * timing[1] + 3 * t * timing[2]), 1e-12)
        t = np.where((low <= guess) & (guess <= high), guess, (low + high) / 2)
    return t
