"""`gimbal-lock`: the middle axis is near ±90° while at least two axes move."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..motion.rotations import is_euler, nearest_to_lock
from ..motion.tracks import Motion, runs
from .fault import Fault, Span, during, joined, whole_frames

# Degrees. An axis that moves less from key to key only carries the noise of a bake.
_MOVES = 0.25
_SAME_PASS = 10.0


def gimbal_locks(motion: Motion, lock_angle: float, flips: Sequence[Fault]) -> Iterator[Fault]:
    if not is_euler(motion.mode):
        return
    first, middle, last = list(motion.mode)
    for frames, closeness in joined(_stretches(motion, lock_angle, flips), _SAME_PASS):
        nearness = "passes through" if closeness > -0.5 else f"comes within {-closeness:.0f}° of"
        predicate = (
            f"{nearness} gimbal lock {during(frames)}: with {middle} near ±90°, {first} and {last} turn about the same "
            "line, so the motion can wobble"
        )
        advice = "Change the Euler order, or convert to quaternion."
        yield Fault("gimbal-lock", "warning", frames, predicate, advice, "mode", degrees=90 + closeness)


def _stretches(motion: Motion, lock_angle: float, flips: Sequence[Fault]) -> Iterator[tuple[Span, float]]:
    angles, frames = motion.poses.angles, motion.frames
    distance = nearest_to_lock(angles, motion.mode)
    if not (near := distance <= lock_angle + 1e-4).any():
        return
    changes = np.diff(angles, axis=0) * ~motion.near_a_step()[:, None]
    travel = np.vstack([np.zeros(3), np.cumsum(changes, axis=0)])
    bounds = np.unique(np.concatenate([[0, len(frames) - 1], np.searchsorted(frames, motion.keys - 1e-3)]))
    for start, end in runs(near):
        if any(flip.overlaps((frames[start], frames[end])) for flip in flips):
            continue
        from_key, to_key = (
            bounds[np.searchsorted(bounds, start, side="right") - 1],
            bounds[np.searchsorted(bounds, end)],
        )
        moving = np.ptp(travel[from_key : to_key + 1], axis=0) > _MOVES
        locked = start + np.flatnonzero(((np.abs(changes[start:end]) > 1e-6) & moving).sum(axis=1) >= 2)
        if locked.size:
            yield whole_frames(frames[locked[0]], frames[locked[-1] + 1]), -float(distance[locked].min())
