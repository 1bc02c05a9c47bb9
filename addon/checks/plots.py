"""Cuts out the motion around a fault, for the HTML report and the timeline to draw."""

import numpy as np

from .. import rules
from ..findings import Plot
from ..motion.playback import unity_playback
from ..motion.rotations import AXIS_ANGLE, QUATERNION, is_euler, nearest_to_lock
from ..motion.tracks import Motion, runs
from ..settings.options import Thresholds
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices
from ..unity.batch.euler import signed_euler
from .fault import Fault, Span

# A long motion is thinned to this many stretches, each with the lowest and the highest point of every curve.
_STRETCHES = 200


def plot_of(motion: Motion, fault: Fault, thresholds: Thresholds) -> Plot:
    """The curves around a fault, with their distance from gimbal lock if they are Euler angles."""
    first, last = fault.frames or (motion.frames[0], motion.frames[-1])
    margin = max((last - first) / 2, 5)
    shown = slice(*np.searchsorted(motion.frames, (first - margin, last + margin + 0.1)))
    frames = motion.frames[shown]
    rotations, angles = motion.poses.rotations[shown], motion.poses.angles[shown]
    order = motion.mode if is_euler(motion.mode) else None
    curves = {QUATERNION: motion.channels[shown], AXIS_ANGLE: np.roll(rotations, 1, axis=1)}.get(motion.mode, angles)
    distance = _lock_distance(angles, order) if order else np.empty(0)
    playback, drift = curves[:0], np.empty(0)
    is_lock = fault.code == rules.GIMBAL_LOCK.code and order is not None
    is_faulty = np.ones(len(frames), dtype=bool)
    if is_lock:
        is_faulty = distance <= thresholds.lock_angle + 1e-4
    elif fault.code == rules.PLAYBACK_DRIFT.code:
        on_frames = motion.frames == np.floor(motion.frames)
        played = unity_playback(motion.poses.rotations[on_frames], frames - motion.frames[0])
        playback, drift = _as_curves(played, curves, motion.mode), batch.angle_between(played, rotations)
        is_faulty = drift > thresholds.drift_angle
    elif fault.code == rules.FAST_SPIN.code:
        is_faulty = _among_the_fastest(motion, shown, thresholds.spin_angle)
    elif fault.code == rules.ROTATION_JUMP.code:
        is_faulty = _among_the_fastest(motion, shown, None)
    rows = _peak_rows(np.column_stack([part for part in (curves, playback, distance, drift) if len(part)]))
    return Plot(
        tuple(frames[rows].tolist()),
        _by_channel(curves, rows),
        tuple(distance[rows].round(1).tolist()) if distance.size else (),
        faulty=_faulty_spans(frames, is_faulty, (first, last)),
        lock_axis=order[1] if order and is_lock else None,
        playback=_by_channel(playback, rows),
        drift=tuple(drift[rows].round(1).tolist()) if drift.size else (),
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


def _among_the_fastest(motion: Motion, shown: slice, limit: float | None) -> Flags:
    """The samples in frames that turn by more than `limit`, or else by a third of the most that any does."""
    turns = motion.turns[shown.start : shown.stop - 1]
    if limit is not None:
        turns = np.maximum(turns, np.abs(np.diff(motion.poses.angles[shown], axis=0)).max(axis=1, initial=0.0))
    frame_of = (np.floor(motion.frames[shown]) - np.floor(motion.frames[shown.start])).astype(np.intp)
    by_frame = np.bincount(frame_of[:-1], turns, minlength=frame_of[-1] + 1)
    return by_frame[frame_of] > (by_frame.max() / 3 if limit is None else limit)


def _faulty_spans(frames: Floats, is_faulty: Flags, within: Span) -> tuple[Span, ...]:
    """The runs of faulty samples, in whole frames. Those that lie closer than a plot can show become one."""
    spans: list[Span] = []
    for start, end in runs(is_faulty & (within[0] <= frames) & (frames <= within[1])):
        first = max(float(np.floor(frames[start])), within[0])
        last = min(float(np.floor(frames[end - 1])) + 1, within[1])
        if spans and first - spans[-1][1] <= (frames[-1] - frames[0]) / (5 * _STRETCHES):
            first = spans.pop()[0]
        spans.append((float(first), float(last)))
    return tuple(spans)


def _peak_rows(series: Floats) -> Indices:
    """The rows to keep of (N, K) values, so that no curve loses a peak."""
    count = len(series)
    length = -(-count // _STRETCHES)
    stretches = np.pad(series, ((0, -count % length), (0, 0)), "edge").reshape(-1, length, series.shape[1])
    starts = length * np.arange(len(stretches))[:, None]
    peaks = np.concatenate([starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)])
    return np.union1d(np.minimum(peaks, count - 1), [0, count - 1])


def _by_channel(curves: Floats, rows: Indices) -> dict[str, tuple[float, ...]]:
    if not len(curves):
        return {}
    return dict(zip("WXYZ"[-curves.shape[1] :], map(tuple, curves[rows].T.round(3).tolist()), strict=True))
