"""Drops the keys of curves that a straight line between other keys replaces."""

from collections.abc import Sequence

import numpy as np

from ..asset import ClipCurve
from ..asset.curves import blocks_of_same_times
from ..unity.batch.arrays import Flags, Floats

_MOST_REFINEMENTS = 12


@np.errstate(all="ignore")
def thinned(curves: Sequence[ClipCurve], tolerances: Floats) -> tuple[ClipCurve, ...]:
    """Each curve with only the keys that it needs to stay within its tolerance. Keys must be evenly spaced."""
    result = list(curves)
    for block in blocks_of_same_times(curves):
        seconds = curves[block[0]].seconds
        if len(seconds) < 3:
            continue
        indices, values = np.array(block), np.array([curves[index].values for index in block])
        is_still = np.ptp(values, axis=1) <= tolerances[indices]
        ends = seconds[:: len(seconds) - 1]
        for index, pair in zip(indices[is_still].tolist(), values[is_still, :1].repeat(2, axis=1), strict=True):
            curve = curves[index]
            result[index] = ClipCurve(curve.channel, curve.target, curve.component, ends, pair)
        moving = indices[~is_still].tolist()
        kept = _needed_keys([curves[index] for index in moving], seconds, values[~is_still], tolerances[moving, None])
        for row in np.flatnonzero(~kept.all(axis=1)).tolist():
            result[moving[row]] = _with_keys(curves[moving[row]], kept[row], tolerances[moving[row]])
    return tuple(result)


def _needed_keys(curves: Sequence[ClipCurve], seconds: Floats, values: Floats, tolerances: Floats) -> Flags:
    """Which keys stay. `values` and `tolerances` have a row for each curve."""
    kept = np.ones(values.shape, dtype=np.bool_)
    kept[:, 1:-1] = ~(np.abs(values[:, :-2] + values[:, 2:] - 2 * values[:, 1:-1]) <= 2 * tolerances)
    # Importers join rotation keys in ways of their own, so a turn keeps all its keys, however even it is.
    turns = [row for row, curve in enumerate(curves) if curve.channel == "rotation"]
    kept[turns, 1:-1] |= np.abs(values[turns, 2:] - values[turns, :-2]) > tolerances[turns]
    for row, curve in enumerate(curves):
        if curve.holds is not None:
            kept[row] |= curve.holds | np.roll(curve.holds, 1)
    rows = np.flatnonzero(~kept.all(axis=1))
    for _ in range(_MOST_REFINEMENTS):
        if not len(rows):
            break
        misses = _misses(seconds, values[rows], kept[rows])
        inner = misses[:, 1:-1]
        is_off = inner > tolerances[rows]
        kept[rows, 1:-1] |= is_off & (inner >= misses[:, :-2]) & (inner >= misses[:, 2:])
        rows = rows[is_off.any(axis=1)]
    kept[rows] = True
    return kept


def _misses(seconds: Floats, values: Floats, kept: Flags) -> Floats:
    """How far each key lies from the line between the kept keys around it. The first and last of a row are kept."""
    misses = np.zeros(values.size)
    kept_keys, dropped = np.flatnonzero(kept), np.flatnonzero(~kept)
    # A dropped key's place among all keys, less its place among the dropped ones, counts the kept keys before it.
    kept_before = dropped - np.arange(len(dropped))
    before, after = kept_keys[kept_before - 1], kept_keys[kept_before]
    times, flat = np.tile(seconds, len(values)), values.ravel()
    slopes = (flat[after] - flat[before]) / (times[after] - times[before])
    misses[dropped] = np.abs(slopes * (times[dropped] - times[before]) + flat[before] - flat[dropped])
    return misses.reshape(values.shape)


def _with_keys(curve: ClipCurve, kept: Flags, tolerance: float) -> ClipCurve:
    values, holds = curve.values[kept], None if curve.holds is None else curve.holds[kept]
    if holds is not None:
        # The still stretch before a step holds too. Its last key stays for Blender's importer, which knows no steps.
        holds[:-1] |= holds[1:] & (np.abs(np.diff(values)) <= tolerance)
    return ClipCurve(*curve[:3], curve.seconds[kept], values, holds)
