"""Finds rotation jumps, which are snaps of tens of degrees among small steps, and says what causes them.

The functions named `..._cause` judge how things lie just before and just after a jump. Their arrays hold those two
moments along the first axis, in world space, and `name` is what a message calls the constraint or the driver.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .. import rules
from ..motion.flips import baked_stretches
from ..motion.rotations import poses_of
from ..motion.tracks import Motion, Track
from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from ..unity.batch.vectors import unit
from .fault import Episode, Fault, Span, during, episodes, whole_frames

# The degrees in one frame from which a step can be a jump, and below which a pose is held.
_SMALLEST_JUMP = 25.0
_STILL = 0.01
# A solver that already turns this far in a frame is following something fast.
_FAST = 10.0
# A snap is this many times as large as each of the few steps around it, and has only a few large steps itself.
_TIMES_THE_STEPS_AROUND = 8
_STEPS_AROUND = 4
_MOST_LARGE_STEPS = 4
# A constraint that just misses the pose in which it would snap still turns this far within this many frames.
_FLIP, _FLIP_FRAMES = 120.0, 4
# A swing of the first many degrees can explain a jump. One of the second many, within a few frames, is a flip.
_EXPLAINING_SWING, _FLIPPING_SWING = 20.0, 100.0
# The share of its length over which a chain counts as straight.
_STRAIGHT = 0.995
_BEND_AND_POLE = "Give the chain a slight bend in Edit Mode, and the IK a pole target."


class JumpCause(NamedTuple):
    """A sentence on what makes an object or a bone jump, and the advice for that."""

    text: str
    fix: str
    is_flip: bool = False
    """Whether the constraint is known to flip there, so that the jump is a fault even beside fast or sudden keys."""


class Jump(NamedTuple):
    """A sudden turn in what constraints or drivers make."""

    frames: Span
    steepest: Span
    """The part of those frames over which it turns by `degrees`."""
    degrees: float
    is_snap: bool
    """Whether it stands out among small steps. If not, it is a fault only where its cause is known to flip."""

    @property
    def is_instant(self) -> bool:
        return self.steepest[1] - self.steepest[0] == 1

    def holds_any(self, frames: Floats) -> bool:
        return bool(((self.frames[0] <= frames) & (frames <= self.frames[1])).any())


_BAD_BAKE = JumpCause("The keys were probably baked or captured with a glitch", rules.ROTATION_JUMP.advice)


class _Snap(NamedTuple):
    """A few large steps among small ones, from the pose at the index `start` to that at `end`."""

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
    baked = baked_stretches(track) & track.has_blends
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
    return [_fault(episode, 1, _BAD_BAKE) for episode in episodes(sorted(stretches), gap=0)]


def _filled_times(track: Track) -> tuple[Floats, Indices]:
    """The times of its keys and of the frames in the gaps that key reduction leaves, each with the key before it."""
    counts = np.maximum(np.rint(np.diff(track.times)), 1).astype(np.intp)
    key_before = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(key_before)) - (np.cumsum(counts) - counts)[key_before]) / counts[key_before]
    return np.append(track.times[key_before] + shares * np.diff(track.times)[key_before], track.times[-1]), key_before


def solved_jumps(motion: Motion) -> list[Jump]:
    """The sudden turns of a motion that constraints or drivers make, in order of time."""
    if 3 * motion.turns.max(initial=0.0) < _SMALLEST_JUMP:
        return []
    on_frames = motion.frames == np.floor(motion.frames)
    frames, rotations = motion.frames[on_frames].tolist(), motion.poses.rotations[on_frames]
    steps = batch.angle_between(rotations[:-1], rotations[1:])
    found, is_taken = [], np.zeros(len(steps), dtype=np.bool_)
    for start, end, degrees, *_ in (snap for snap in _snaps(rotations) if snap.around < _FAST):
        steepest = start + int(steps[start:end].argmax())
        found.append(Jump((frames[start], frames[end]), (frames[steepest], frames[steepest + 1]), degrees, True))
        is_taken[start:end] = True
    for start, end, degrees in _fast_half_turns(rotations, steps):
        if not is_taken[start:end].any():
            found.append(Jump((frames[start], frames[end]), (frames[start], frames[end]), degrees, False))
            is_taken[start:end] = True
    return sorted(found)


def jump_faults(explained: Sequence[tuple[Jump, JumpCause]]) -> list[Fault]:
    """One fault for each run of jumps that touch or keep coming back. It describes the largest of them."""
    faults = []
    for episode in episodes(((jump.frames, jump.degrees) for jump, _ in explained), gap=0):
        first, last = episode.frames
        within = (pair for pair in explained if first <= pair[0].frames[0] <= last)
        jump, cause = max(within, key=lambda pair: pair[0].degrees)
        faults.append(_fault(episode, round(jump.steepest[1] - jump.steepest[0]), cause))
    return faults


def _fast_half_turns(rotations: Floats, steps: Floats) -> Iterator[tuple[int, int, float]]:
    """The start, the end and the degrees of each turn that may be a flip: the quickest first, and then the largest."""
    travel = np.concatenate([[0.0], np.cumsum(steps)])
    for length in range(1, min(_FLIP_FRAMES, len(steps)) + 1):
        ways, beyond = travel[length:] - travel[:-length], np.full(length, np.inf)
        # No turn is wider than the way that it takes.
        if ways.max() < _FLIP - _STILL:
            continue
        turns = batch.angle_between(rotations[:-length], rotations[length:])
        around = np.concatenate([beyond, ways, beyond])
        stands_out = turns >= np.maximum(_FLIP, 2 * np.minimum(around[: -2 * length], around[2 * length :]))
        for start in sorted(np.flatnonzero(stands_out).tolist(), key=lambda start: -turns[start]):
            yield start, start + length, float(turns[start])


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


def _fault(episode: Episode, frame_count: int, cause: JumpCause) -> Fault:
    degrees = f"{'up to ' * episode.recurs}{episode.size:.0f}°"
    how = f"jumps {degrees} in one frame" if frame_count == 1 else f"flips {degrees} in {frame_count} frames"
    return episode.fault(rules.ROTATION_JUMP.advising(cause.fix), f"{how} {during(*episode.stretches)}. {cause.text}")


class Point(NamedTuple):
    """An object or a bone, and where it is."""

    name: str
    positions: Floats


def ik_cause(name: str, root: Point, joints: Floats, target: Point, pole: Point | None) -> JumpCause:
    """The cause of a jump in an IK chain. `joints` is (2, N, 3): each bone's head from the root on, then the tail."""
    lines = target.positions - root.positions
    swing = _angle(lines)
    roll = _roll(lines, pole.positions - root.positions) if pole else 0.0
    if pole and roll >= max(_EXPLAINING_SWING, swing):
        return JumpCause(
            f"The pole target {pole.name} crosses the chain, so {name} swings the joint around to follow it",
            f"Keep {pole.name} in front of the joint, well clear of the line from {root.name} to {target.name}.",
            is_flip=roll >= _FLIPPING_SWING,
        )
    lengths = batch.magnitude(np.diff(joints, axis=1)).sum(axis=1)
    if joints.shape[1] > 2 and (batch.magnitude(joints[:, -1] - joints[:, 0]) >= _STRAIGHT * lengths).any():
        text = f"The chain goes straight, so {name} loses its bend"
        cure = "Give the chain a slight bend in Edit Mode."
        if not pole:
            text = f"The chain goes straight, so {name}, which has no pole target, loses its bend"
            cure = _BEND_AND_POLE
        return JumpCause(text, f"Keep {target.name} within reach. {cure}")
    if swing >= _FLIPPING_SWING or (pole and swing >= _EXPLAINING_SWING):
        return JumpCause(
            f"{target.name}, the target of {name}, passes close by the start of the chain",
            f"Keep {target.name} farther from {root.name}.",
        )
    if not pole:
        return JumpCause(f"With no pole target, {name} finds another way to bend the chain", _BEND_AND_POLE)
    return JumpCause(
        f"There {name} finds another way to reach {target.name}",
        "Loosen the IK limits of the chain's bones, or give the chain a clearer bend in Edit Mode.",
    )


def track_to_cause(name: str, owner: Point, target: Point, up: Floats) -> JumpCause:
    lines = target.positions - owner.positions
    if (roll := _roll(lines, up)) < max(_EXPLAINING_SWING, _angle(lines)):
        return aim_cause(name, owner, target)
    where = "overhead" if batch.dot(lines, up).sum() > 0 else "underneath"
    return JumpCause(
        f"{target.name} passes {where}, so {name} spins it around to keep it upright",
        f"Keep {target.name} clear of that line, or use a Damped Track, which has no up axis.",
        is_flip=roll >= _FLIPPING_SWING,
    )


def locked_track_cause(name: str, owner: Point, target: Point) -> JumpCause:
    return JumpCause(
        f"{target.name} crosses the locked axis of {name}",
        f"Keep {target.name} clear of that axis of {owner.name}, or lock another one.",
        is_flip=_angle(target.positions - owner.positions) < _FLIPPING_SWING / 2,
    )


def aim_cause(name: str, owner: Point, target: Point) -> JumpCause:
    """The cause of a jump in a constraint that takes the shortest turn toward its target."""
    if _angle(target.positions - owner.positions) >= _FLIPPING_SWING / 2:
        return JumpCause(
            f"{target.name}, the target of {name}, passes close by it", f"Keep {target.name} farther from {owner.name}."
        )
    return JumpCause(
        f"{target.name} passes directly behind it, where {name} changes the side that it turns to",
        f"Keep {target.name} in front, or turn {owner.name} toward it with keys.",
        is_flip=True,
    )


def wrap_cause(name: str, source: str, is_instant: bool) -> JumpCause:
    """The cause of a jump in a constraint or a driver that takes a share of a rotation, or some of its axes."""
    return JumpCause(
        f"The rotation of {source} wraps around at 180°, and {name} follows that number and not the turn",
        f"Keep {source} within half a turn, or give it an Euler mode and drive the rotation from that channel with a "
        "Single Property variable.",
        is_flip=is_instant,
    )


def limit_cause(name: str, is_instant: bool) -> JumpCause:
    return JumpCause(
        f"The rotation wraps around at 180°, so {name} snaps from one limit to the other",
        "Keep the rotation that it limits within half a turn, and nearer to the limits.",
        is_flip=is_instant,
    )


def switch_cause(name: str) -> JumpCause:
    return JumpCause(
        f"There the influence of {name} switches at once",
        "Ease the influence over several frames, or match the poses on both sides of the switch.",
    )


def unknown_cause(name: str) -> JumpCause:
    return JumpCause(f"The jump comes from {name}", "Look at its settings, and at what it follows, on those frames.")


def _angle(directions: Floats) -> float:
    before, after = unit(directions)
    return float(batch.vector_angle(before, after))


def _roll(lines: Floats, sides: Floats) -> float:
    """The degrees by which `sides` goes around `lines`, beyond what the swing of the lines carries it."""
    lines = unit(lines)
    before, after = unit(batch.project_on_plane(unit(sides), lines))
    return float(batch.vector_angle(batch.rotate(batch.from_to_rotation(*lines), before), after))
