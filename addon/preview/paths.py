"""The ways in which Blender and Unity get from one rotation to another."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from ..convert.turning import Turning
from ..motion.playback import unity_playback
from ..motion.rotations import is_euler
from ..unity import batch
from ..unity.batch.arrays import Floats
from .poses import Course, Pose, keyed_course

Method = Literal["blender", "slerp", "lerp", "euler", "playback"]
METHODS: tuple[Method, ...] = get_args(Method)
TICKS, SAMPLES_IN_A_TICK = 12, 10
PHASES = np.linspace(0.0, 1.0, TICKS * SAMPLES_IN_A_TICK + 1)


class Path(NamedTuple):
    """At each of PHASES."""

    world: Floats
    turn: float
    off_slerp: float
    """Degrees: all that it turns, and the farthest that it is from slerp at the same moment."""
    lock_distance: Floats | None
    """For a path that is made of Euler angles."""

    def at(self, phase: float) -> Floats:
        """The world matrix."""
        place = min(max(phase, 0.0), 1.0) * (len(PHASES) - 1)
        before = min(int(place), len(PHASES) - 2)
        return self.world[before] + (place - before) * (self.world[before + 1] - self.world[before])


Paths = dict[Method, Path]


class Timing(NamedTuple):
    """Two keys, and the first and last frame of the clip that holds them."""

    keys: tuple[float, float]
    clip: tuple[float, float]

    @property
    def moments(self) -> Floats:
        return self.keys[0] + PHASES * (self.keys[1] - self.keys[0])

    @property
    def whole_frames(self) -> Floats:
        """Those that Unity's playback needs at `moments`."""
        first = math.floor(min(self.clip[0], self.keys[0]))
        last = math.ceil(max(self.clip[1], self.keys[1]))
        return np.unique(np.clip(np.floor(self.moments)[:, None] + np.arange(-1, 3), first, last))

    @property
    def frames(self) -> Floats:
        """Where `between_keys` wants its course."""
        return np.concatenate([self.moments, self.whole_frames])


def between_keys(pose: Pose, turning: Turning, timing: Timing, course: Course) -> Paths:
    """Unity's paths change only the node's own rotation: it moves and scales as in Blender."""
    positions, rotations, scales = pose.split(course.local)
    count, moments = len(PHASES), timing.moments
    times = np.searchsorted(timing.whole_frames, np.floor(moments)) + moments % 1
    turns = _unity_turns(rotations[0], rotations[count - 1], turning)
    turns["playback"] = unity_playback(rotations[count:], times), None
    played = course.take(slice(count))
    return _paths(played.above, positions[:count], scales[:count], turns, played, pose)


def between_poses(a: Pose, b: Pose, turning: Turning, typed: Floats | None = None) -> Paths:
    """Below the parent of `a`. `typed` has the two sets of Unity's angles, where the artist gave them."""
    positions, scales = (batch.vector_lerp(a.parts[part], b.parts[part], PHASES) for part in (0, 2))
    turns = _unity_turns(a.parts[1], b.parts[1], turning, typed)
    return _paths(a.above, positions, scales, turns, keyed_course(a, b, PHASES), a)


def between_angles(pose: Pose, turning: Turning, typed: Floats) -> Paths:
    """Between two local rotations, given as Unity's Euler angles."""
    start, end = turning.to_blender(batch.euler_to_quaternion(typed))
    a = pose.turned(start)
    return between_poses(a, a.turned(end), turning, typed)


def between_captures(now: Pose, captures: Iterable[Pose], turning: Turning) -> Paths:
    """Captured poses are local, so they follow the parent."""
    a, b = (replace(pose, above=now.above) for pose in captures)
    return between_poses(a, b, turning)


_Turns = dict[Method, tuple[Floats, Floats | None]]


def _unity_turns(a: Floats, b: Floats, turning: Turning, typed: Floats | None = None) -> _Turns:
    """Slerp and Lerp are the same in any axes. Euler angles are not."""
    ends = batch.quaternion_to_euler(turning.to_unity([a, b])) if typed is None else typed
    angles = batch.vector_lerp(ends[0], ends[1], PHASES)
    return {
        "slerp": (batch.slerp(a, b, PHASES), None),
        "lerp": (batch.lerp(a, b, PHASES), None),
        "euler": (turning.to_blender(batch.euler_to_quaternion(angles)), batch.lock_distance(angles)),
    }


def _paths(above: Floats, positions: Floats, scales: Floats, turns: _Turns, played: Course | None, pose: Pose) -> Paths:
    def path(local: Floats, rotations: Floats, lock_distance: Floats | None) -> Path:
        turn = batch.angle_between(rotations[:-1], rotations[1:]).sum()
        off_slerp = batch.angle_between(rotations, turns["slerp"][0]).max()
        return Path(above @ local, float(turn), float(off_slerp), lock_distance)

    paths: Paths = {}
    if played is not None:
        locks = batch.lock_distance(np.degrees(played.channels), pose.mode) if is_euler(pose.mode) else None
        paths["blender"] = path(played.local, pose.split(played.local)[1], locks)
    for method, (rotations, locks) in turns.items():
        paths[method] = path(batch.trs(positions, rotations, scales), rotations, locks)
    return paths
