"""Plans the keys on which Blender plays a slerp."""

from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from .curves import LINEAR, SAME_FRAME
from .flips import other_way
from .rekey import Keys
from .rotations import channels_of, poses_of


class SlerpKeys(NamedTuple):
    keys: Keys
    factor: Floats
    offset: Floats
    """They take the last key's old values to its new ones. Later keys must follow."""
    error: float
    """Degrees, at the worst."""


def slerp_keys(ends: Floats, span: tuple[float, float], mode: str, tolerance: float) -> SlerpKeys:
    """Linear keys between two keys' channel values, as few as stay within `tolerance` degrees."""
    whole_frames = np.arange(np.floor(span[0] + SAME_FRAME) + 1, span[1] - SAME_FRAME)
    corners = np.concatenate([span[:1], whole_frames, span[1:]])
    # Whole frames are tried first. Finer places are there for a path that grazes the lock.
    parts = max(16, 256 // len(corners)) if len(corners) < 1000 else 1
    times = np.interp(np.arange((len(corners) - 1) * parts + 1) / parts, np.arange(len(corners)), corners)
    a, b = poses_of(ends, mode).rotations
    values = channels_of(batch.slerp(a, b, (times - span[0]) / (span[1] - span[0])), mode, ends[0])
    factor, offset = _rewriting(ends[1], values[-1], mode)
    values[0], values[-1] = ends[0], ends[1] * factor + offset

    def error_between(start: int, end: int) -> float:
        shares = np.linspace(0, 1, 2 * min(end - start, 200) + 1)
        played = poses_of(batch.vector_lerp(values[start], values[end], shares), mode).rotations
        phases = (times[start] + shares * (times[end] - times[start]) - span[0]) / (span[1] - span[0])
        return float(batch.angle_between(played, batch.slerp(a, b, phases)).max())

    errors, pending = {len(times) - 1: 0.0}, [(0, len(times) - 1)]
    while pending:
        start, end = pending.pop()
        errors[start] = error_between(start, end)
        if end - start > 1 and errors[start] > 0.9 * tolerance:
            middle = (start + end) // 2 if end - start <= parts else (start + end) // (2 * parts) * parts
            pending += [(start, middle), (middle, end)]
    rows = sorted(errors)
    return SlerpKeys(Keys(times[rows], values[rows], np.full(len(rows), LINEAR)), factor, offset, max(errors.values()))


def _rewriting(values: Floats, near: Floats, mode: str) -> tuple[Floats, Floats]:
    """Of all the ways to write the pose of `values`, the one closest to `near`."""
    is_angle = np.arange(len(values)) < poses_of(values[None], mode).angles.shape[1]
    ways = [
        (factor, offset + is_angle * 2 * np.pi * np.rint((near - values * factor - offset) / (2 * np.pi)))
        for factor, offset in ((np.ones_like(values), np.zeros_like(values)), other_way(mode))
    ]
    return min(ways, key=lambda way: float(np.abs(values * way[0] + way[1] - near).sum()))
