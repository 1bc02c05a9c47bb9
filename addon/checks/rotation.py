"""The faults of one rotation over time: flips between its keys, fast spins, gimbal lock and playback drift."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .. import rules
from ..motion.curves import SAME_FRAME, Curve
from ..motion.flips import Flip, baked_stretches
from ..motion.playback import unity_playback
from ..motion.rotations import QUATERNION, is_euler, nearest_to_lock
from ..motion.tracks import Motion, Track, runs
from ..settings.options import Thresholds
from ..unity import batch
from ..unity.batch.arrays import Floats
from .fault import Fault, Span, during, episodes, whole_frames

# An axis that moves by fewer degrees from key to key only carries the noise of a bake.
_MOVES = 0.25
# Locks that lie within this many frames of each other are one pass through the lock.
_SAME_PASS = 10.0
# The tangents of Unity's curves carry a fault this many frames to either side.
REACH = 1.25
# Nobody sees a drift of fewer degrees, which lies only between frames, in a fast move such as a run.
_PLAIN_TO_SEE = 30.0


def flip_fault(track: Track, flip: Flip, blocker: str | None) -> Fault:
    """Describe a flip: a long swing between close poses. `blocker` says why its keys must not be rewritten, if so."""
    frames = track.frames_of(flip.first, flip.last)
    rule = rules.QUATERNION_FLIP if track.mode == QUATERNION else rules.EULER_FLIP
    goal = "the same pose again" if flip.apart < 0.5 else f"a pose {flip.apart:.0f}° away"
    predicate = f"turns {flip.written:.0f}° {during(frames)} to reach {goal}"
    cure = rule.advice.removesuffix(".")
    if flip.doubt == "may be meant":
        predicate += ". That may be meant"
        cure = "Take the short way"
    elif track.mode == QUATERNION:
        predicate = f"has a negated quaternion key {during(frames)}, so it swings {flip.written:.0f}° to reach {goal}"
    elif flip.jumps and flip.jumps[0].other:
        predicate = f"swings wide {during(frames)} to reach {goal}, which is written with the other set of angles"
    if flip.doubt == "keyed between":
        blocker = "another channel has a key in between, whose pose would change"
    if blocker:
        rule = rule.advising(f"{cure} by hand. It is not safe to do for you: {blocker}.")
    elif flip.doubt:
        advice = f"{cure}, or dismiss this to keep the turn. Fix All leaves it, as it may be meant."
        rule = rule.advising(advice, "short-way")
    return Fault(rule, predicate, frames)


def fast_spins(motion: Motion, spin_angle: float, explained: Sequence[Fault]) -> Iterator[Fault]:
    """Turns of more than `spin_angle` within one frame, outside the frames of the `explained` faults."""
    start, turns = motion.frames[0], _turns(motion)
    if turns.sum() <= spin_angle:
        return
    turns *= ~motion.near_a_step()
    for stretch in (stretch for fault in explained for stretch in fault.times):
        turns[slice(*np.searchsorted(motion.frames, np.array(stretch) - 1e-3))] = 0.0
    by_frame = np.bincount((motion.frames[:-1] - start).astype(np.intp), turns)
    stretches = (
        ((start + first, start + end), by_frame[first:end].max()) for first, end in runs(by_frame > spin_angle + 0.01)
    )
    for spin in episodes(stretches, gap=2):
        predicate = f"turns up to {spin.size:,.0f}° within a frame {during(*spin.stretches)}"
        yield spin.fault(rules.FAST_SPIN, f"{predicate}, so Unity plays it backward or still")


def _turns(motion: Motion) -> Floats:
    """The degrees that it turns from each sample to the next.

    Two poses show half a turn at most. Euler angles can show more, unless they have only wrapped around.
    """
    written = np.diff(motion.poses.angles, axis=0)
    if not (np.abs(written) > 180).any():
        return motion.turns.copy()
    around = np.pad(written, ((1, 1), (0, 0)))
    sustained = 3 * np.maximum(around[:-2] * written, around[2:] * written) > written * written
    return np.maximum(motion.turns, np.where(sustained & (np.abs(written) > 180), np.abs(written), 0.0).max(axis=1))


def gimbal_locks(motion: Motion, lock_angle: float, flips: Sequence[Fault]) -> Iterator[Fault]:
    """Stretches in which the middle Euler axis is within `lock_angle` of ±90° while at least two axes move."""
    if not is_euler(motion.mode):
        return
    first, middle, last = list(motion.mode)
    for lock in episodes(_locked_stretches(motion, lock_angle, flips), _SAME_PASS):
        if (distance := 90 - lock.size) < 0.5:
            nearness = "passes through or near" if lock.recurs else "passes through"
        else:
            nearness = f"comes as near as {distance:.0f}° to" if lock.recurs else f"comes within {distance:.0f}° of"
        predicate = (
            f"{nearness} gimbal lock {during(*lock.stretches)}: with {middle} near ±90°, {first} and {last} turn about "
            "the same line, so the motion can wobble"
        )
        yield lock.fault(rules.GIMBAL_LOCK, predicate)


def _locked_stretches(motion: Motion, lock_angle: float, flips: Sequence[Fault]) -> Iterator[tuple[Span, float]]:
    """The frames of each lock, with 90° less its least distance from ±90°, so that the nearest is the largest."""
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
        from_key = bounds[np.searchsorted(bounds, start, side="right") - 1]
        to_key = bounds[np.searchsorted(bounds, end)]
        moving = np.ptp(travel[from_key : to_key + 1], axis=0) > _MOVES
        locked = start + np.flatnonzero(((np.abs(changes[start:end]) > 1e-6) & moving).sum(axis=1) >= 2)
        if locked.size:
            yield whole_frames(frames[locked[0]], frames[locked[-1] + 1]), 90 - float(distance[locked].min())


def playback_drifts(motion: Motion, drift_angle: float, explained: Sequence[Fault]) -> Iterator[Fault]:
    """Stretches in which Unity, which keeps one pose a frame, plays more than `drift_angle` off Blender's motion."""
    frames, rotations = motion.frames, motion.poses.rotations
    on_the_grid = len(frames) == 2 * (frames[-1] - frames[0]) + 1
    if on_the_grid and 2 * motion.turns.max(initial=0.0) < drift_angle:
        return
    played = unity_playback(rotations[frames == np.floor(frames)], frames - frames[0])
    off = batch.angle_between(played, rotations)[:-1] * ~motion.near_a_step(REACH)
    stretches = (
        (whole_frames(frames[start], frames[end - 1]), off[start:end].max()) for start, end in runs(off > drift_angle)
    )
    unexplained = (found for found in stretches if not any(fault.overlaps(found[0], REACH) for fault in explained))
    for drift in episodes(unexplained, gap=4):
        predicate = (
            f"plays {'up to' if drift.recurs else 'about'} {drift.size:.0f}° off in Unity {during(*drift.stretches)}, "
            "as Unity keeps only one pose for each frame"
        )
        # A team that has set a limit wants a warning wherever it is passed.
        is_plain = drift.size >= _PLAIN_TO_SEE or drift_angle != Thresholds.drift_angle
        rule = rules.PLAYBACK_DRIFT if is_plain else rules.PLAYBACK_DRIFT.graded("note")
        yield drift.fault(rule, predicate)


def is_calm(track: Track, thresholds: Thresholds) -> bool:
    """Whether its keys show that its motion has no fault but for flips, so that it need not be sampled.

    A Bézier stays between its keys and handles, and no two poses are more than half a turn apart.
    """
    curves = [curve for curve in track.curves if curve]
    if thresholds.drift_angle <= 180 or any(curve.by_blender or curve.extrapolates for curve in curves):
        return False
    halves = 2 * (track.offset + track.stretch * track.times)
    if np.abs(halves - np.rint(halves)).max() > 2 * SAME_FRAME or baked_stretches(track).any():
        return False
    if not is_euler(track.mode):
        return track.mode == QUATERNION and thresholds.spin_angle >= 360
    ranges = [_degrees_spanned(curve, held) for curve, held in zip(track.curves, track.held, strict=True)]
    lowest, highest = ranges["XYZ".index(track.mode[1])]
    nearest_half_turn = 180 * np.rint(lowest / 180)
    is_clear_of_lock = max(highest - nearest_half_turn, nearest_half_turn - lowest) < 89.9 - thresholds.lock_angle
    return bool(is_clear_of_lock) and 2 * max(180, *(high - low for low, high in ranges)) <= thresholds.spin_angle


def _degrees_spanned(curve: Curve | None, held: float) -> tuple[float, float]:
    values = np.concatenate([curve.values, curve.left[:, 1], curve.right[:, 1]]) if curve else np.array([held])
    return math.degrees(values.min()), math.degrees(values.max())


def motion_faults(
    motion: Motion, thresholds: Thresholds, flips: Sequence[Fault] = (), jumps: Sequence[Fault] = ()
) -> list[Fault]:
    """All the faults of a motion, including the `flips` and the `jumps` that were found in it beforehand.

    Each rule passes over the frames that an earlier one explains, so that one cause gives one fault.
    """
    explained = [*flips, *jumps]
    faults = [*explained, *fast_spins(motion, thresholds.spin_angle, explained)]
    faults += gimbal_locks(motion, thresholds.lock_angle, explained)
    return [*faults, *playback_drifts(motion, thresholds.drift_angle, faults)]
