"""Blender's animation curves, evaluated for many frames at once."""

from collections.abc import Callable, Iterable, Iterator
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
        if self.modified or not len(self.keys) or (self.values != self.values[0]).any():
            return False
        bent = self.interpolation[:-1] == BEZIER
        return bool((np.append(self.right[:-1, 1][bent], self.left[1:, 1][bent]) == self.values[0]).all())

    @property
    def steps(self) -> Floats:
        """The frames at which a stepped key gives way to another value."""
        return self.frames[1:][(self.interpolation[:-1] == CONSTANT) & (np.diff(self.values) != 0)]

    @property
    def sudden_changes(self) -> Floats:
        """The middles of stretches of up to two frames in which it changes far faster than just before and after."""
        spans = np.diff(self.frames)
        speeds = ratio(np.abs(np.diff(self.values)), spans)
        around = np.pad(speeds, 1)
        sudden = (spans <= 2 + SAME_FRAME) & (speeds > 3 * np.maximum(around[:-2], around[2:]) + 0.01)
        return (self.frames[:-1] + spans / 2)[sudden]

    def at(self, frames: ArrayLike) -> Floats:
        """The values at (N,) frames, as `FCurve.evaluate` gives them."""
        return next(values_at([self], np.asarray(frames, dtype=np.float64)))

    def has_keys_at(self, times: Floats) -> Flags:
        before = np.searchsorted(self.frames, times - SAME_FRAME)
        return np.searchsorted(self.frames, times + SAME_FRAME, side="right") > before

    def _progress(self, at: Floats) -> tuple[Indices, Floats]:
        """The key before each frame, and the parameter of the cubic that follows that key."""
        span, timing, _ = self._cubics
        stretch = np.maximum(np.searchsorted(self.frames, at + SAME_FRAME, side="right") - 1, 0)
        t = np.clip((at - self.frames[stretch]) / span[stretch], 0.0, 1.0)
        return stretch, t if timing is None else _solved(timing.take(stretch, axis=1), t)

    def _values(self, at: Floats, progress: dict[bytes, tuple[Indices, Floats]]) -> Floats:
        if self.by_blender is not None:
            return np.fromiter(map(self.by_blender, at.tolist()), np.float64, len(at))
        if np.array_equal(at, self.frames) and np.diff(at).min(initial=1.0) > SAME_FRAME:
            return self.values.copy()
        # Curves whose keys and handles have the same timing share the result of `_progress`.
        pace = np.stack([self.frames, self.left[:, 0], self.right[:, 0], self.interpolation]).tobytes()
        if pace not in progress:
            progress[pace] = self._progress(at)
        stretch, t = progress[pace]
        values = self.values[stretch] + _cubic(self._cubics[2].take(stretch, axis=1), t)
        if self.extrapolates:
            values += self._end_slope(0, self.left) * np.minimum(at - self.frames[0], 0.0)
            values += self._end_slope(-1, self.right) * np.maximum(at - self.frames[-1], 0.0)
        return values

    @cached_property
    def _cubics(self) -> tuple[Floats, Floats | None, Floats]:
        """For each stretch: its length, its cubic for time (None if time is even in all), and its cubic for value."""
        step = self.keys[1:] - self.keys[:-1]
        span = np.maximum(step[:, :1], SAME_FRAME)
        kind = self.interpolation[:-1, None]

        def handle(offset: Floats) -> Floats:
            # Blender shortens a handle that reaches past the neighbouring key.
            return np.where(kind == BEZIER, offset * span / np.maximum(np.abs(offset[:, :1]), span), step / 3)

        out, into = handle(self.right[:-1] - self.keys[:-1]), handle(self.keys[1:] - self.left[1:])
        powers = np.zeros((3, len(self.keys), 2))
        powers[:, :-1] = 3 * out, 3 * (step - into - 2 * out), 3 * (out + into) - 2 * step
        shape = powers[..., 1] * (self.interpolation != CONSTANT)
        spans = np.append(span, 1.0)
        timing = powers[..., 0] / spans
        timing[0, -1] = 1.0
        return spans, timing if np.abs(timing[1:]).max() > 1e-6 else None, shape

    def _end_slope(self, end: int, handles: Floats) -> float:
        kind = self.interpolation[end]
        if kind == CONSTANT or (kind == LINEAR and len(self.keys) == 1):
            return 0.0
        toward = self.keys[-2 if end else 1] if kind == LINEAR else handles[end]
        run, rise = toward - self.keys[end]
        return float(ratio(rise, run))


def values_at(curves: Iterable[Curve], frames: Floats) -> Iterator[Floats]:
    """The values of several curves at the same frames. Curves that were keyed together are solved only once."""
    progress: dict[bytes, tuple[Indices, Floats]] = {}
    return (curve._values(frames, progress) for curve in curves)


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
