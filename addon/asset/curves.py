"""Works on many curves of a clip at once. A character has thousands in each clip, most with the same key times."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..unity.batch.arrays import Floats
from .model import ClipCurve

# Small enough that a block's temporaries stay in the processor's cache.
_KEYS_IN_BLOCK = 50_000
# Stacking the keys pays only for several curves, and only for short ones.
_FEWEST_STACKED, _MOST_KEYS_STACKED = 8, 256


def blocks_of_same_times(curves: Sequence[ClipCurve]) -> Iterator[list[int]]:
    """The indices of the curves, in blocks of which each has its keys at the same times."""
    # By the array first, so that times which many curves share are looked at once.
    by_array: dict[int, list[int]] = {}
    for index, curve in enumerate(curves):
        by_array.setdefault(id(curve.seconds), []).append(index)
    by_times: dict[bytes, list[int]] = {}
    for indices in by_array.values():
        by_times.setdefault(curves[indices[0]].seconds.tobytes(), []).extend(indices)
    for indices in by_times.values():
        size = 1 + _KEYS_IN_BLOCK // max(len(curves[indices[0]].seconds), 1)
        yield from (indices[start : start + size] for start in range(0, len(indices), size))


def values_at(curves: Sequence[ClipCurve], seconds: Floats) -> Floats:
    """What `ClipCurve.at` gives, with a row for each curve."""
    values = np.empty((len(curves), len(seconds)))
    for block in blocks_of_same_times(curves):
        times, singly = curves[block[0]].seconds, block
        if len(block) >= _FEWEST_STACKED and 1 < len(times) <= _MOST_KEYS_STACKED:
            values[block] = _interpolated(times, np.array([curves[index].values for index in block]), seconds)
            singly = [index for index in block if curves[index].holds is not None]
        for index in singly:
            values[index] = curves[index].at(seconds)
    return values


@np.errstate(all="ignore")
def _interpolated(times: Floats, keys: Floats, seconds: Floats) -> Floats:
    """`np.interp` for each row of `keys`."""
    before = np.maximum(np.searchsorted(times, seconds, side="right") - 1, 0)
    values: Floats = keys.take(before, axis=1).astype(np.float64, copy=False)
    between = np.flatnonzero((times[before] < seconds) & (seconds < times[-1]))
    start = before[between]
    slopes = (np.diff(keys, axis=1) / np.diff(times)).take(start, axis=1)
    values[:, between] += slopes * (seconds[between] - times[start])
    return values


def extremes(curves: Sequence[ClipCurve]) -> tuple[Floats, Floats]:
    """The least and the greatest value of each curve."""
    if not curves:
        return np.empty(0), np.empty(0)
    rows = [curve.values for curve in curves]
    values, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows[:-1])])
    return np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)


def changing(curves: Sequence[ClipCurve], more_than: float) -> list[ClipCurve]:
    """The curves whose values differ by more than this."""
    least, greatest = extremes(curves)
    return [curves[index] for index in np.flatnonzero(greatest - least > more_than).tolist()]
