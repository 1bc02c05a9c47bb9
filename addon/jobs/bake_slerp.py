"""Bake Slerp: between the two keys around the playhead, over a range of frames, or over a whole action."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..blender.animation.keys.tracks import NodeRef
from ..blender.data.context import SceneContext
from ..blender.edit.keys import Bake, BakePlanner, write_slerp
from ..blender.state.restore import unkeyed_poses_restored
from ..errors import EditError
from ..findings import names_text, subject
from ..motion.in_betweens import Span
from ..motion.slerp_keys import Reason
from ..report.wording import counted, frames_text, number

WHOLE_ACTION: Span = (float("-inf"), float("inf"))
_WHY_LEFT: dict[Reason, str] = {
    "long turn": "it turns more than 180° there, and a slerp would cut that short. Key it in parts of less than 180° "
    "to bake it",
    "stepped": "its keys are stepped there",
    "gimbal lock": "keys on whole frames cannot hold the slerp so near gimbal lock. Convert it to quaternion first",
}


class Baked(NamedTuple):
    summary: str
    warnings: list[str]
    """Messages on what was left as it is, and on what now takes the short way."""


def bake_slerp(
    scene_context: SceneContext, node_refs: Sequence[NodeRef], frames: Span | None, tolerance: float, flip_angle: float
) -> Baked:
    """Bake from key to key within `frames`, or else between the two keys around the playhead."""
    planner = BakePlanner(scene_context, tolerance, flip_angle)
    warnings: list[str] = []
    if frames is None:
        bakes = [_around_playhead(planner, node_ref) for node_ref in node_refs]
    else:
        bakes, warnings = _within(planner, node_refs, frames)
    # Objects that share an action have the same curves, which must change once.
    bakes = list({bake.keyed.fcurves: bake for bake in bakes}.values())
    warnings += [warning for bake in bakes for warning in _warnings(bake)]
    if not (bakes := [bake for bake in bakes if bake.plan.baked.any()]):
        return Baked("Nothing was baked", warnings)
    with unkeyed_poses_restored(scene_context):
        for bake in bakes:
            write_slerp(bake)
    added, error = sum(bake.plan.added for bake in bakes), max(bake.plan.error for bake in bakes)
    ends = [end for bake in bakes for end in bake.frames]
    return Baked(
        f"Added {counted(added, 'key')} in {frames_text((min(ends), max(ends)))}. "
        f"What was baked plays within {number(error, 2)}° of the slerp",
        warnings,
    )


def _around_playhead(planner: BakePlanner, node_ref: NodeRef) -> Bake:
    if (keyed := planner.keyed(node_ref)) is None:
        raise EditError(f"{subject(node_ref[0].name, node_ref[1])} needs two rotation keys in its active action")
    return planner.around_playhead(keyed)


def _within(planner: BakePlanner, node_refs: Sequence[NodeRef], frames: Span) -> tuple[list[Bake], list[str]]:
    """The planned bakes, and why others were refused. A rig brings its bones, and what has no keys is skipped."""
    bones = [(obj, bone.name) for obj, name in node_refs if name is None and obj.pose for bone in obj.pose.bones]
    bakes, refusals = [], []
    for keyed in filter(None, map(planner.keyed, [*node_refs, *bones])):
        try:
            if not keyed.track.is_still:
                bakes.append(planner.within(keyed, frames))
        except EditError as error:
            refusals.append(str(error))
    if not any(bake.plan.baked.any() or bake.plan.left for bake in bakes):
        where = "in its active action" if frames == WHOLE_ACTION else f"within {frames_text(frames)}"
        raise EditError(refusals[0] if refusals else f"The selection needs two rotation keys that differ {where}")
    return bakes, refusals


def _warnings(bake: Bake) -> Iterator[str]:
    def frames(spans: list[Span]) -> str:
        return names_text([frames_text(bake.keyed.track.frames_of(*span)) for span in spans], 3)

    for reason, why in _WHY_LEFT.items():
        if spans := [span for cause, span in bake.plan.left if cause == reason]:
            yield f"{bake.name} was left as it is in {frames(spans)}: {why}"
    if bake.plan.shortened:
        yield f"{bake.name} went the long way round in {frames(bake.plan.shortened)}, and now takes the short way"
