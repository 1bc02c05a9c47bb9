"""Measures how far in time a fix reaches. Blender works automatic handles out anew, which bends nearby motion."""

from collections.abc import Sequence

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from .flips import Flip
from .rotations import poses_of
from .tracks import Track, distinct

_PROBES = np.linspace(0.1, 0.9, 5)
# Degrees.
_UNCHANGED = 0.005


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
