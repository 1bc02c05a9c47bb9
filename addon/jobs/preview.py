"""The slerp preview of one object or bone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..blender.animation.keys.curve_playback import CurvePlayback, keys_around
from ..blender.state.context import SceneContext, find_object
from ..convert.snapshot import Source
from ..preview import paths
from ..preview.paths import Paths, Timing
from ..preview.poses import Pose, Trajectory
from ..report.wording import number
from ..settings import Settings
from ..unity.batch.arrays import Floats
from .view import View

POSE_NAMES = ("Start", "End")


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
    """Only for a preview between keys."""
    wants_sampling: bool = False


def with_every_bone(settings: Settings) -> Settings:
    """An artist previews a rig's controls too, which the export may leave out."""
    return replace(settings, deform_only=False, armature_node=True)


def timing_at_playhead(scene_context: SceneContext, key_frames: Floats) -> Timing | None:
    keys = keys_around(key_frames, scene_context.frame)
    return keys and Timing(keys, (scene_context.scene.frame_start, scene_context.scene.frame_end))


def of_keys(
    scene_context: SceneContext, view: View, source: Source, timing: Timing, sampled: Trajectory | None
) -> Outcome:
    """The preview between two keys, from the curves unless the frames have been `sampled`."""
    trajectory, remark, wants_sampling = sampled, "", False
    if trajectory is None:
        playback = CurvePlayback(scene_context, (find_object(source), source.bone))
        trajectory = playback.trajectory(timing.frames)
        wants_sampling = not playback.knows_its_parents
        if not playback.knows_its_own:
            remark = "This shows its keys alone, but more than its keys moves it."
    pose = view.pose(source)
    ways = paths.between_keys(pose, view.rotation_mapping(source, pose), timing, trajectory)
    first, last = (number(frame, 2) for frame in timing.keys)
    return Outcome(Preview(ways, (first, last), is_keyed=True), remark, timing, wants_sampling)


def of_captures(view: View, source: Source, captures: Mapping[str, Pose]) -> Outcome:
    """The preview between poses A and B. The present pose stands in for one that is not set yet."""
    if not captures:
        return Outcome(None, "Pose it, then press Set Start.")
    pose = view.pose(source)
    ends = captures.get("A", pose), captures.get("B", pose)
    ways = paths.between_captures(pose, ends, view.rotation_mapping(source, pose))
    remark = f"Rotate it: the {'end' if 'A' in captures else 'start'} follows." if len(captures) == 1 else ""
    return Outcome(Preview(ways, POSE_NAMES), remark)


def of_angles(view: View, source: Source, typed: Floats) -> Outcome:
    """The preview between two rotations that are typed as in Unity."""
    pose = view.pose(source)
    return Outcome(Preview(paths.between_angles(pose, view.rotation_mapping(source, pose), typed), POSE_NAMES))
