"""The paths that Blender and Unity take from one rotation to another, and the frames to sample for them."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np

from ..convert.edit import RotationMapping
from ..motion.playback import unity_playback
from ..motion.rotations import degrees_off_arc, is_euler, poses_of
from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from ..unity.batch.matrices import handedness
from .poses import Pose, Trajectory, linear_trajectory

Method = Literal["blender", "slerp", "lerp", "euler", "playback"]
# The fewest samples from one key to the next, and how many a frame gets if that is more.
_FEWEST, _IN_A_FRAME = 24, 4

Sample = tuple[Floats, Floats, Floats]
"""One row of a Trajectory."""
METHODS: tuple[Method, ...] = get_args(Method)
TICKS, SAMPLES_IN_A_TICK = 12, 10
PHASES = np.linspace(0.0, 1.0, TICKS * SAMPLES_IN_A_TICK + 1)


class Path(NamedTuple):
    """One way from a pose to another, sampled at each of PHASES."""

    world: Floats
    turn: float
    """The degrees that the path turns through in all."""
    off_slerp: float
    """The most degrees from the slerp at the same moment. Keys may ease, so for them any moment counts."""
    lock_distance: Floats | None
    """Degrees from gimbal lock, for a path that is made of Euler angles."""

    @classmethod
    def of(cls, world: Floats, rotations: Floats, lock_distance: Floats | None = None) -> "Path":
        """Measure a path by its local `rotations`."""
        turn = batch.angle_between(rotations[:-1], rotations[1:]).sum()
        off_slerp = batch.angle_between(rotations, batch.even_slerp(rotations[0], rotations[-1], PHASES)).max()
        return cls(world, float(turn), float(off_slerp), lock_distance)

    def at(self, phase: float) -> Floats:
        """The world matrix at a phase from 0 to 1."""
        index = min(max(phase, 0.0), 1.0) * (len(PHASES) - 1)
        before = min(int(index), len(PHASES) - 2)
        return self.world[before] + (index - before) * (self.world[before + 1] - self.world[before])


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
        """The frames that Unity's playback needs at `moments`."""
        first = math.floor(min(self.clip[0], self.keys[0]))
        last = math.ceil(max(self.clip[1], self.keys[1]))
        return np.unique(np.clip(np.floor(self.moments)[:, None] + np.arange(-1, 3), first, last))

    @property
    def frames(self) -> Floats:
        """The frames at which `between_keys` needs the trajectory."""
        return np.concatenate([self.moments, self.whole_frames])


def between_keys(pose: Pose, rotation_mapping: RotationMapping, timing: Timing, trajectory: Trajectory) -> Paths:
    """The paths between two keys. Unity's paths change only the rotation, and move and scale as Blender's does."""
    positions, rotations, scales = pose.split(trajectory.local)
    count, moments = len(PHASES), timing.moments
    times = np.searchsorted(timing.whole_frames, np.floor(moments)) + moments % 1
    turns = _unity_turns(rotations[0], rotations[count - 1], rotation_mapping)
    turns["playback"] = unity_playback(rotations[count:], times), None
    played = Trajectory(*(values[:count] for values in trajectory))
    return _paths(played.above, positions[:count], scales[:count], turns, played, pose)


def between_poses(a: Pose, b: Pose, rotation_mapping: RotationMapping, typed: Floats | None = None) -> Paths:
    """The paths between two poses, below the parent of `a`. `typed` has Unity's angles, if the artist gave them."""
    positions, scales = (batch.vector_lerp(a.parts[part], b.parts[part], PHASES) for part in (0, 2))
    turns = _unity_turns(a.parts[1], b.parts[1], rotation_mapping, typed)
    return _paths(a.above, positions, scales, turns, linear_trajectory(a, b, PHASES), a)


_Turns = dict[Method, tuple[Floats, Floats | None]]


def _unity_turns(a: Floats, b: Floats, rotation_mapping: RotationMapping, typed: Floats | None = None) -> _Turns:
    """The rotations of Unity's methods. Slerp and Lerp are the same in any axes, but Euler angles are not."""
    ends = batch.quaternion_to_euler(rotation_mapping.to_unity([a, b])) if typed is None else typed
    angles = batch.vector_lerp(ends[0], ends[1], PHASES)
    return {
        "slerp": (batch.even_slerp(a, b, PHASES), None),
        "lerp": (batch.lerp(a, b, PHASES), None),
        "euler": (rotation_mapping.to_blender(batch.euler_to_quaternion(angles)), batch.lock_distance(angles)),
    }


def _paths(
    above: Floats, positions: Floats, scales: Floats, turns: _Turns, played: Trajectory | None, pose: Pose
) -> Paths:
    paths: Paths = {}
    if played is not None:
        played_rotations = pose.split(played.local)[1]
        path = _keyed_path(above @ played.local, played_rotations, played.channels, pose.mode)
        off_arc = degrees_off_arc(played_rotations, played_rotations[0], played_rotations[-1])
        paths["blender"] = path._replace(off_slerp=float(off_arc.max()))
    for method, (rotations, locks) in turns.items():
        paths[method] = Path.of(above @ batch.trs(positions, rotations, scales), rotations, locks)
    return paths


def turning_in_place(pose: Pose, channels: Floats, mode: str, is_delta: bool = False) -> Path:
    """The path of rotation channels at each of PHASES, while all else stays as in `pose`."""
    rotations = poses_of(channels, mode).rotations
    placed = batch.multiply(rotations, pose.channel_rotation) if is_delta else batch.multiply(pose.delta, rotations)
    local = pose.parent_offset @ batch.trs(pose.placement[:3, 3], placed, pose.scale)
    return _keyed_path(pose.above @ local, rotations, channels, mode)


def _keyed_path(world: Floats, rotations: Floats, channels: Floats, mode: str) -> Path:
    """A path that rotation channels play. They also count the turns of a wheel that is too fast for the samples."""
    angles = poses_of(channels, mode).angles
    path = Path.of(world, rotations, batch.lock_distance(angles, mode) if is_euler(mode) else None)
    largest_step = np.abs(np.diff(angles, axis=0)).max(initial=0.0)
    if not 180 <= largest_step < np.inf:
        return path
    shares = np.linspace(0, 1, min(int(largest_step / 30), 1000))[:, None, None]
    between = channels[:-1] + shares * np.diff(channels, axis=0)
    finer = poses_of(between.reshape(-1, channels.shape[1]), mode).rotations
    return path._replace(turn=float(batch.angle_between(finer[: 1 - len(PHASES)], finer[len(PHASES) - 1 :]).sum()))


def frames_to_sample(timing: Timing) -> list[float]:
    first, last = timing.keys
    count = int(np.clip(_IN_A_FRAME * (last - first), _FEWEST, len(PHASES) - 1))
    return np.union1d(np.linspace(first, last, count + 1).round(4), timing.whole_frames).tolist()


def trajectory_from(samples: dict[float, Sample], timing: Timing) -> Trajectory | None:
    """The motion at `timing.frames`, or None while some of the `frames_to_sample` are missing."""
    frames = frames_to_sample(timing)
    if not all(frame in samples for frame in frames):
        return None
    above, local, channels = map(np.array, zip(*(samples[frame] for frame in frames), strict=True))
    places = np.interp(timing.frames, frames, np.arange(len(frames)))
    before = np.minimum(places.astype(np.intp), len(frames) - 2)
    shares = places - before
    channels = channels[before] + shares[:, None] * np.diff(channels, axis=0)[before]
    return Trajectory(_between(above, before, shares), _between(local, before, shares), channels)


def _between(matrices: Floats, before: Indices, shares: Floats) -> Floats:
    """Matrices part of the way to the next. Their rotation is slerped, so that a flip does not shrink them."""
    signs = np.where(np.arange(3) == 0, handedness(matrices)[:, None], 1.0)
    positions, rotations, _ = batch.decompose(matrices, signs)
    rest = batch.inverse(batch.trs(positions, rotations, np.ones(3))) @ matrices
    moved = batch.vector_lerp(positions[before], positions[before + 1], shares)
    turned = batch.trs(moved, batch.even_slerp(rotations[before], rotations[before + 1], shares), np.ones(3))
    return turned @ (rest[before] + shares[:, None, None] * np.diff(rest, axis=0)[before])
