"""Brings Euler keys close to the direct way without adding keys, by changing the length of their handles.

Angles that change in step take a curved way. A handle's length decides when its channel makes its move. Its direction,
which stays, decides the speed at the key.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats, ratio
from .curves import BEZIER, SAME_FRAME, Curve
from .direct_way import HALF_TURN
from .ease import progress
from .in_betweens import Span
from .keyframes import ALIGNED, FREE, GENERATED, VECTOR, Keyframes, Points
from .rotations import degrees_off_arc, poses_of

# Degrees from the direct way. A smaller detour is not worth the automatic handles, nor is a gain of less than a third.
_VISIBLE_DETOUR, _WORTHWHILE = 4.0, 2 / 3
# As shares of the stretch. Shorter handles jerk, and longer ones stall.
_SHORTEST, _LONGEST = 0.08, 0.9
_PHASES = np.linspace(0, 1, 21)[1:-1]
_ROUNDS, _PROBE, _DAMPING = 5, 1e-3, 1e-3


def straightened(planned: Sequence[Keyframes], order: str) -> list[Keyframes]:
    """Straighten three Euler channels whose keys are at the same times. Stretches beside Generated keys are left."""
    points = np.column_stack([keys.points for keys in planned])
    values, firsts = points["co"][..., 1], points[:, 0]
    is_the_artists = firsts["type"] != GENERATED
    may_bend = (firsts["interpolation"][:-1] == BEZIER) & is_the_artists[:-1] & is_the_artists[1:]
    may_bend &= (np.diff(planned[0].frames) > 1 + SAME_FRAME) & (np.abs(np.diff(values, axis=0)) <= np.pi).all(axis=1)
    keys = poses_of(values, order).rotations
    halfway = poses_of((values[:-1] + values[1:]) / 2, order).rotations
    for key in np.flatnonzero(may_bend & (degrees_off_arc(halfway, keys[:-1], keys[1:]) > _VISIBLE_DETOUR)).tolist():
        _straighten(points[key : key + 2], order)
    return [replace(keys, points=column) for keys, column in zip(planned, points.T, strict=True)]


def widest_detour(planned: Sequence[Keyframes], order: str) -> tuple[float, Span]:
    """The most degrees that planned Euler keys stray from the direct way, and the two keys between which they do."""
    points = np.column_stack([keys.points for keys in planned])
    frames, values = planned[0].frames, points["co"][..., 1]
    times = frames[:-1] + np.linspace(0, 1, 13)[:, None] * np.diff(frames)
    channels = np.column_stack([keys.curve.at(times.ravel()) for keys in planned])
    ends, played = poses_of(values, order).rotations, poses_of(channels, order).rotations.reshape(*times.shape, 4)
    is_generated = points["type"][:, 0] == GENERATED
    is_long = (np.abs(np.diff(values, axis=0)) > np.radians(HALF_TURN)).any(axis=1)
    is_long |= is_generated[:-1] | is_generated[1:]
    detours = np.append(degrees_off_arc(played, ends[:-1], ends[1:]).max(axis=0) * ~is_long, 0.0)
    key = int(detours.argmax())
    return float(detours[key]), (frames[key], frames[min(key + 1, len(frames) - 1)])


def _straighten(points: Points, order: str) -> None:
    """Change the inner handles of (2, 3) keys by damped Gauss-Newton steps, toward the slerp with their ease."""
    ends = points["co"]
    span = ends[1, 0, 0] - ends[0, 0, 0]
    offsets = np.stack([points["handle_right"][0], points["handle_left"][1]]) - ends
    lengths = np.abs(offsets[..., 0]) / span
    directions = ratio(offsets, lengths[..., None])

    def channels(lengths: Floats) -> Floats:
        handles = ends + directions * lengths[..., None]
        curves = (Curve(ends[:, axis], handles[:, axis], handles[:, axis], np.full(2, BEZIER)) for axis in range(3))
        return np.column_stack([curve.at(ends[0, 0, 0] + _PHASES * span) for curve in curves])

    start, end = poses_of(ends[..., 1], order).rotations
    wanted = batch.even_slerp(start, end, progress(channels(lengths), *ends[..., 1]))

    def misses(lengths: Floats) -> Floats:
        apart = batch.multiply(batch.conjugate(wanted), poses_of(channels(lengths), order).rotations)
        return apart[:, :3] * np.sign(apart[:, 3:])

    best, probes = lengths, _PROBE * np.eye(6).reshape(6, 2, 3)
    for _ in range(_ROUNDS):
        missed = misses(best)
        slopes = np.column_stack([(misses(best + probe) - missed).ravel() / _PROBE for probe in probes])
        step = np.linalg.solve(slopes.T @ slopes + _DAMPING * np.eye(6), -slopes.T @ missed.ravel())
        best = np.clip(best + step.reshape(2, 3), np.minimum(lengths, _SHORTEST), np.maximum(lengths, _LONGEST))
        if np.abs(step).max() < 0.01:
            break
    if batch.magnitude(misses(best)).max() < _WORTHWHILE * batch.magnitude(misses(lengths)).max():
        points["handle_right"][0], points["handle_left"][1] = ends + directions * best[..., None]
        has_a_corner = np.isin([points["handle_left_type"], points["handle_right_type"]], (FREE, VECTOR)).any(axis=0)
        points["handle_left_type"] = points["handle_right_type"] = np.where(has_a_corner, FREE, ALIGNED)
