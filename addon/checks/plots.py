"""Cuts out the motion around a fault, for the HTML report and the timeline to draw."""

from functools import partial

import numpy as np

from .. import rules
from ..findings import Plot
from ..motion.playback import unity_playback
from ..motion.rotations import AXIS_ANGLE, QUATERNION, is_euler, nearest_to_lock
from ..motion.tracks import Motion
from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from ..unity.batch.euler import signed_euler
from .fault import Fault, Span

# A long motion is thinned to this many stretches, each with the lowest and the highest point of every curve.
_STRETCHES = 200


def plot_of(motion: Motion, fault: Fault) -> Plot:
    """The curves around a fault, with their distance from gimbal lock if they are Euler angles."""
    return _plot_around(motion, fault.code, fault.frames or (motion.frames[0], motion.frames[-1]))


def _plot_around(motion: Motion, code: str, span: Span) -> Plot:
    first, last = span
    margin = max((last - first) / 2, 5)
    shown = slice(*np.searchsorted(motion.frames, (first - margin, last + margin + 0.1)))
    frames = motion.frames[shown]
    rotations, angles = motion.poses.rotations[shown], motion.poses.angles[shown]
    order = motion.mode if is_euler(motion.mode) else None
    curves = {QUATERNION: motion.channels[shown], AXIS_ANGLE: rotations[:, [3, 0, 1, 2]]}.get(motion.mode, angles)
    distance = _lock_distance(angles, order) if order else np.empty(0)
    playback, drift = curves[:0], np.empty(0)
    if code == rules.PLAYBACK_DRIFT.code:
        on_frames = motion.frames == np.floor(motion.frames)
        played = unity_playback(motion.poses.rotations[on_frames], frames - motion.frames[0])
        playback, drift = _as_curves(played, curves, motion.mode), batch.angle_between(played, rotations)
    rows = _peak_rows(np.column_stack([part for part in (curves, playback, distance, drift) if len(part)]))
    return Plot(
        tuple(frames[rows].tolist()),
        _by_channel(curves, rows),
        tuple(distance[rows].round(1).tolist()) if distance.size else (),
        lock_axis=order[1] if order and code == rules.GIMBAL_LOCK.code else None,
        playback=_by_channel(playback, rows),
        drift=tuple(drift[rows].round(1).tolist()) if drift.size else (),
        cut_around=partial(_plot_around, motion, code),
    )


def _lock_distance(angles: Floats, order: str) -> Floats:
    """The degrees from gimbal lock. The sample before a crossing gets zero, or it would look like a near miss."""
    crosses = np.append(nearest_to_lock(angles, order) == 0, False)
    return np.where(crosses, 0.0, batch.lock_distance(angles, order))


def _as_curves(rotations: Floats, near: Floats, mode: str) -> Floats:
    """Rotations in the channels of the curves `near`, and as close to them as they can be written."""
    if is_euler(mode):
        return batch.nearest_euler(signed_euler(rotations, mode), near, mode)
    channels = np.roll(rotations, 1, axis=1)
    return channels * np.copysign(np.linalg.norm(near, axis=1), (channels * near).sum(axis=1))[:, None]


def _peak_rows(series: Floats) -> Indices:
    """The rows to keep of (N, K) values, so that no curve loses a peak."""
    if (count := len(series)) <= _STRETCHES:
        return np.arange(count)
    length = -(-count // _STRETCHES)
    stretches = np.pad(series, ((0, -count % length), (0, 0)), "edge").reshape(-1, length, series.shape[1])
    starts = length * np.arange(len(stretches))[:, None]
    peaks = np.concatenate([starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)])
    return np.union1d(np.minimum(peaks, count - 1), [0, count - 1])


def _by_channel(curves: Floats, rows: Indices) -> dict[str, tuple[float, ...]]:
    if not len(curves):
        return {}
    return dict(zip("WXYZ"[-curves.shape[1] :], map(tuple, curves[rows].T.round(3).tolist()), strict=True))
