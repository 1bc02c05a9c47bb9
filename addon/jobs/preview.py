"""Works out the slerp preview of one object or bone: between two keys, two poses or two typed rotations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..blender.animation.curve_playback import CurvePlayback
from ..blender.animation.key_frames import keys_around
from ..blender.data.context import SceneContext, find_object
from ..convert.snapshot import Source
from ..preview import paths
from ..preview.paths import Paths, Timing
from ..preview.poses import Pose, Trajectory
from ..report.wording import number
from ..settings import Settings
from ..unity import batch
from ..unity.batch.arrays import Floats
from .view import View

POSE_NAMES = ("Start", "End")
# The frames of this many stretches on each side of the playhead are played ahead, so that scrubbing finds them ready.
_STRETCHES_BESIDE = 12


@dataclass(frozen=True, eq=False)
class Preview:
    paths: Paths
    ends: tuple[str, str]
    """The captions of its start and its end."""
    is_keyed: bool = False


class Outcome(NamedTuple):
    """A preview, or none, with what the artist should know about it."""

    preview: Preview | None
    remark: str = ""
    timing: Timing | None = None
    """The two keys, if the preview is between keys."""
    wants_sampling: bool = False
    """Whether the preview will change once its frames have been played."""


def with_every_bone(settings: Settings) -> Settings:
    """Settings that keep every bone. An artist previews a rig's controls too, which the export may leave out."""
    return replace(settings, deform_only=False, armature_node=True)


def timings_near_playhead(scene_context: SceneContext, key_frames: Floats) -> list[Timing]:
    """The stretch between the keys around the playhead, and then the ones beside it, the nearest first."""
    if (keys := keys_around(key_frames, scene_context.frame)) is None:
        return []
    shown = int(key_frames.searchsorted(keys[0]))
    clip = scene_context.scene.frame_start, scene_context.scene.frame_end
    near = range(max(shown - _STRETCHES_BESIDE, 0), min(shown + _STRETCHES_BESIDE + 1, len(key_frames) - 1))
    return [
        Timing((float(key_frames[key]), float(key_frames[key + 1])), clip)
        for key in sorted(near, key=lambda key: abs(key - shown - 0.1))
    ]


def of_keys(
    scene_context: SceneContext, view: View, source: Source, timing: Timing, sampled: Callable[[], Trajectory | None]
) -> Outcome:
    """The preview between two keys. Where curves do not tell the motion it must be `sampled`, which takes a while."""
    playback = CurvePlayback(scene_context, (find_object(source), source.bone))
    is_playable = not playback.curves_tell_world_motion and not playback.is_simulated
    trajectory = sampled() if is_playable else None
    wants_sampling = is_playable and trajectory is None
    if trajectory is None and not playback.curves_tell_local_motion:
        remark = "Playing its frames…" if is_playable else "A rigid body moves it, which the preview cannot play."
        return Outcome(None, remark, timing, wants_sampling)
    trajectory = trajectory or playback.trajectory(timing.frames)
    pose = view.pose(source)
    ways = paths.between_keys(pose, view.rotation_mapping(source, pose), timing, trajectory)
    first, last = (number(frame, 2) for frame in timing.keys)
    return Outcome(Preview(ways, (first, last), is_keyed=True), "", timing, wants_sampling)


def of_captures(view: View, source: Source, captures: Mapping[str, Pose]) -> Outcome:
    """The preview between poses A and B. The present pose stands in for one that is not set yet."""
    if not captures:
        return Outcome(None, "Pose it, then press Set Start.")
    pose = view.pose(source)
    # The captured poses are local, so they follow the parent.
    start, end = (replace(captures.get(slot, pose), above=pose.above) for slot in "AB")
    ways = paths.between_poses(start, end, view.rotation_mapping(source, pose))
    remark = f"Rotate it: the {'end' if 'A' in captures else 'start'} follows." if len(captures) == 1 else ""
    return Outcome(Preview(ways, POSE_NAMES), remark)


def of_angles(view: View, source: Source, typed: Floats) -> Outcome:
    """The preview between two rotations that are typed as in Unity."""
    pose = view.pose(source)
    mapping = view.rotation_mapping(source, pose)
    first, last = mapping.to_blender(batch.euler_to_quaternion(typed))
    start = pose.turned(first)
    return Outcome(Preview(paths.between_poses(start, start.turned(last), mapping, typed), POSE_NAMES))
