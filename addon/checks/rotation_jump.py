"""`rotation-jump`: a snap of tens of degrees among small steps, which nobody keyed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..motion.curves import CONSTANT
from ..motion.flips import baked_stretches
from ..motion.rotations import poses_of
from ..motion.tracks import Motion, Track, runs
from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from .fault import Fault, Span, during, joined, whole_frames

# Degrees.
_SMALLEST_JUMP = 25.0
_STILL = 0.01
# A solver that already turns this far in a frame is following something fast.
_FAST = 10.0
_TIMES_THE_STEPS_AROUND = 8
_STEPS_AROUND = 4
_MOST_LARGE_STEPS = 4
# No joint turns this far in a frame unless its IK flips, however fast the limb moves.
_IK_FLIP = 120.0


class JumpCause(NamedTuple):
    """What most likely makes it jump, and what to do about that."""

    text: str
    fix: str
    is_ik: bool = False


IK_WITHOUT_POLE = JumpCause(
    "Its IK has no pole target, so it probably flips as the target crosses the chain's rest line",
    "Give the chain a slight bend in Edit Mode, and the IK a pole target.",
    is_ik=True,
)
IK_WITH_POLE = JumpCause(
    "Its IK probably flips as the chain points at its pole, or straightens",
    "Keep the pole target well in front of the joint, and the target within reach.",
    is_ik=True,
)
AIM = JumpCause(
    "The constraint that aims it probably flips as the target passes its up axis, or behind it",
    "Keep the target clear of that line.",
)
OTHER_CONSTRAINT = JumpCause(
    "A constraint probably switches there, or reads an angle that wraps around",
    "Mute its constraints one by one to find which, and ease that one's influence.",
)
_BAD_BAKE = JumpCause(
    "The keys were probably baked or captured with a glitch",
    "Delete the keys around it, so that Blender blends across the gap. For a cut, give the key Constant interpolation.",
)


class _Snap(NamedTuple):
    start: int
    end: int
    degrees: float
    around: float
    """The largest of the small steps around it."""
    large_steps: int


def baked_jumps(track: Track, motion: Motion) -> list[Fault]:
    """Jumps among keys on every frame. A fast move between keys that were set by hand is the animator's."""
    if len(track.times) < 5 or 3 * motion.turns.max(initial=0.0) < _SMALLEST_JUMP:
        return []
    baked = baked_stretches(track)
    baked &= ((track.interpolations != CONSTANT) & (np.diff(track.values, axis=0) != 0)).any(axis=1)
    if not baked.any():
        return []
    times, key_before = _filled_times(track)
    rotations = poses_of(track.at(times), track.mode).rotations
    snaps = [snap for snap in _snaps(rotations) if baked[key_before[[snap.start, snap.end - 1]]].all()]
    # Stepped blocking that was baked snaps from hold to hold.
    is_blocking = sum(snap.large_steps for snap in snaps if snap.around < _STILL) > 2
    stretches = []
    for start, end, degrees, around, _ in snaps:
        is_a_cut = around < _STILL and (is_blocking or degrees <= 90)
        is_a_fast_move = end - start == 2 and batch.angle_between(rotations[start], rotations[end]) > degrees / 2
        first, last = times[[start, end]]
        if not is_a_cut and not is_a_fast_move and first < track.span[1] and last > track.span[0]:
            stretches.append((whole_frames(*track.frames_of(first, last)), degrees))
    return _faults(sorted(stretches), _BAD_BAKE)


def _filled_times(track: Track) -> tuple[Floats, Indices]:
    """The times of its keys and of the frames in the gaps that key reduction leaves, each with the key before it."""
    counts = np.maximum(np.rint(np.diff(track.times)), 1).astype(np.intp)
    key_before = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(key_before)) - (np.cumsum(counts) - counts)[key_before]) / counts[key_before]
    return np.append(track.times[key_before] + shares * np.diff(track.times)[key_before], track.times[-1]), key_before


def has_snaps(motion: Motion) -> bool:
    """A quick test, which spares looking for a cause where there is no jump."""
    return any(_snaps(motion.poses.rotations[motion.frames == np.floor(motion.frames)]))


def solved_jumps(motion: Motion, cause: JumpCause, sudden_keys: Floats) -> list[Fault]:
    """Jumps in what constraints make of smooth keys. `sudden_keys` are the frames at which the keys move abruptly."""
    on_frames = motion.frames == np.floor(motion.frames)
    frames, rotations = motion.frames[on_frames], motion.poses.rotations[on_frames]
    found = [(snap.start, snap.end, snap.degrees) for snap in _snaps(rotations) if snap.around < _FAST]
    if cause.is_ik:
        steps = batch.angle_between(rotations[:-1], rotations[1:])
        found += [
            (start, end, float(steps[start:end].max())) for start, end in runs(steps >= _IK_FLIP) if end - start <= 2
        ]
    excused = np.concatenate([motion.steps, sudden_keys])
    stretches = [
        ((frames[start], frames[end]), degrees)
        for start, end, degrees in sorted(found)
        if not ((frames[start] <= excused) & (excused <= frames[end])).any()
    ]
    return _faults(stretches, cause)


def _snaps(rotations: Floats) -> Iterator[_Snap]:
    """A few large steps between poses, close together, with only far smaller ones among and around them."""
    steps = batch.angle_between(rotations[:-1], rotations[1:])
    large = np.flatnonzero(steps >= _SMALLEST_JUMP)
    for cluster in np.split(large, np.flatnonzero(np.diff(large) > _STEPS_AROUND) + 1) if large.size else ():
        start, end = int(cluster[0]), int(cluster[-1]) + 1
        nearby = steps[max(start - _STEPS_AROUND, 0) : end + _STEPS_AROUND]
        around, largest = nearby[nearby < _SMALLEST_JUMP], float(steps[cluster].max())
        is_sustained = (cluster[2:] - cluster[:-2] == 2).any() or len(cluster) > _MOST_LARGE_STEPS
        if not is_sustained and len(around) >= 3 and largest >= _TIMES_THE_STEPS_AROUND * around.max():
            yield _Snap(start, end, largest, float(around.max()), len(cluster))


def _faults(stretches: list[tuple[Span, float]], cause: JumpCause) -> list[Fault]:
    return [
        Fault(
            "rotation-jump",
            "warning",
            frames,
            f"jumps {degrees:.0f}° in one frame {during(frames)}. {cause.text}",
            cause.fix,
            degrees=degrees,
        )
        for frames, degrees in joined(stretches, gap=0)
    ]
