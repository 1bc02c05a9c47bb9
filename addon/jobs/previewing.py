"""The interpolation preview of one object or bone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ..convert.snapshot import Source
from ..preview import paths
from ..preview.paths import Timing
from ..preview.poses import Course, Pose
from ..preview.shapes import Figure
from ..preview.trails import Preview
from ..report.wording import number
from ..scene.figures import figure_of
from ..scene.replay import Replay, keys_around
from ..scene.stage import Stage, find_object
from ..settings import Settings
from ..unity.batch.arrays import Floats
from .viewing import View


class Outcome(NamedTuple):
    preview: Preview | None
    remark: str = ""
    timing: Timing | None = None
    wants_sampling: bool = False


def with_every_bone(settings: Settings) -> Settings:
    """An artist previews a rig's controls too, which the export may leave out."""
    return replace(settings, deform_only=False, armature_node=True)


def figure_in(stage: Stage, view: View, source: Source) -> Figure:
    return figure_of(stage, find_object(source), source.bone, view.forward(source))


def timing_at_playhead(stage: Stage, key_frames: Floats) -> Timing | None:
    keys = keys_around(key_frames, stage.frame)
    return keys and Timing(keys, (stage.scene.frame_start, stage.scene.frame_end))


def of_keys(stage: Stage, view: View, source: Source, timing: Timing | None, sampled: Course | None) -> Outcome:
    if timing is None:
        return Outcome(None, f"{source} needs two rotation keys.")
    course, remark = sampled, ""
    if course is None:
        replay = Replay(stage, (find_object(source), source.bone))
        if not replay.knows_its_own:
            return Outcome(
                None, f"More than its keys moves {source}. Sample its frames to see the paths.", timing, True
            )
        course = replay.course(timing.frames)
        remark = "" if replay.knows_its_parents else "A parent is held still here. Sample to include its motion."
    pose = view.pose(source)
    found = paths.between_keys(pose, view.turning(source, pose), timing, course)
    first, last = (number(frame, 2) for frame in timing.keys)
    return Outcome(Preview(figure_in(stage, view, source), found, (first, last)), remark, timing, bool(remark))


def of_captures(stage: Stage, view: View, source: Source, captures: Mapping[str, Pose]) -> Outcome:
    if missing := [slot for slot in "AB" if slot not in captures]:
        return Outcome(None, f"Pose {source}, then capture pose {missing[0]}.")
    pose = view.pose(source)
    found = paths.between_captures(pose, (captures["A"], captures["B"]), view.turning(source, pose))
    return Outcome(Preview(figure_in(stage, view, source), found, ("A", "B")))


def of_angles(stage: Stage, view: View, source: Source, typed: Floats) -> Outcome:
    pose = view.pose(source)
    found = paths.between_angles(pose, view.turning(source, pose), typed)
    return Outcome(Preview(figure_in(stage, view, source), found, ("A", "B")))
