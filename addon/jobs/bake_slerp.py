"""Bake Slerp: between the two keys around the playhead, over a range of frames, or over a whole action."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..blender.animation.key_frames import keys_around
from ..blender.animation.keys.tracks import ActionLayer, KeyedRotation, NodeRef, layers_of, target_of
from ..blender.data.context import SceneContext
from ..blender.data.transforms import rotation_property
from ..blender.edit.fix_blockers import FixBlockers
from ..blender.state.restore import unkeyed_poses_restored
from ..errors import EditError
from ..findings import names_text, subject
from ..motion.ease import STILL
from ..motion.in_betweens import Span
from ..motion.slerp_keys import Reason, SlerpPlan, free_ends, plan_slerp, slerp_keyframes
from ..motion.tracks import Track
from ..report.wording import counted, frames_text, number

WHOLE_ACTION: Span = (float("-inf"), float("inf"))
_TOO_NEAR_LOCK = "keys on whole frames cannot hold the slerp so near gimbal lock"
_WHY_LEFT: dict[Reason, str] = {
    "long turn": "it turns more than 180° there, and a slerp would cut that short. Key it in parts of less than 180° "
    "to bake it",
    "stepped": "its keys are stepped there",
    "gimbal lock": f"{_TOO_NEAR_LOCK}. Convert it to quaternion first",
}


class Baked(NamedTuple):
    summary: str
    warnings: list[str]
    """Messages on what was left as it is, and on what now takes the short way."""


class Bake(NamedTuple):
    keyed: KeyedRotation
    plan: SlerpPlan

    @property
    def frames(self) -> Span:
        """The scene frames from the start of the first baked stretch to the end of the last."""
        track, baked = self.keyed.track, np.flatnonzero(self.plan.baked)
        return track.frames_of(track.times[baked[0]], track.times[baked[-1] + 1])


def bake_slerp(
    scene_context: SceneContext, node_refs: Sequence[NodeRef], frames: Span | None, tolerance: float, flip_angle: float
) -> Baked:
    """Bake from key to key within `frames`, or else between the two keys around the playhead."""
    planner = _Planner(scene_context, tolerance, flip_angle)
    warnings: list[str] = []
    if frames is None:
        bakes = [planner.around_playhead(node_ref) for node_ref in node_refs]
    else:
        bakes, warnings = planner.within(node_refs, frames)
    # Objects that share an action have the same curves, which must change once.
    bakes = list({bake.keyed.fcurves: bake for bake in bakes}.values())
    warnings += [warning for bake in bakes for warning in _warnings(bake)]
    if not (bakes := [bake for bake in bakes if bake.plan.baked.any()]):
        return Baked("Nothing was baked", warnings)
    with unkeyed_poses_restored(scene_context):
        # No key is removed, and what plays outside the baked stretches stays as it is.
        for keyed, plan in bakes:
            if plan.fits:
                keyed.write_keys(slerp_keyframes(keyed.track, keyed.keyframes(), plan))
    added, error = sum(bake.plan.added for bake in bakes), max(bake.plan.error for bake in bakes)
    ends = [end for bake in bakes for end in bake.frames]
    return Baked(
        f"Added {counted(added, 'key')} in {frames_text((min(ends), max(ends)))}. "
        f"What was baked plays within {number(error, 2)}° of the slerp",
        warnings,
    )


class _Planner:
    """Plans the bakes for active actions. It changes nothing."""

    def __init__(self, scene_context: SceneContext, tolerance: float, flip_angle: float) -> None:
        self._scene_context, self._tolerance, self._flip_angle = scene_context, tolerance, flip_angle
        self._blockers = FixBlockers()
        self._layers: dict[Any, list[ActionLayer]] = {}

    def around_playhead(self, node_ref: NodeRef) -> Bake:
        """Plan a bake between the two keys around the playhead. Raises EditError if something is in the way."""
        if (keyed := self._keyed(node_ref)) is None:
            raise EditError(f"{subject(node_ref[0].name, node_ref[1])} needs two rotation keys in its active action")
        _refuse(keyed, self._curves_blocker(keyed))
        track = keyed.track
        span = keys_around(track.times, self._scene_context.frame / track.stretch)
        assert span is not None
        if not free_ends(track)[np.isin(track.times, span)].all():
            _refuse(keyed, "key all of its rotation channels at frames {:g} and {:g} first".format(*span))
        bake = self._planned(keyed, span, is_picked=True)
        if any(reason == "gimbal lock" for reason, _ in bake.plan.left):
            _refuse(keyed, f"{_TOO_NEAR_LOCK}; convert it to quaternion first")
        return bake

    def within(self, node_refs: Sequence[NodeRef], frames: Span) -> tuple[list[Bake], list[str]]:
        """The planned bakes, and why others were refused. A rig brings its bones, and what has no keys is skipped."""
        bones = [(obj, bone.name) for obj, name in node_refs if name is None and obj.pose for bone in obj.pose.bones]
        bakes, refusals = [], []
        for keyed in filter(None, map(self._keyed, [*node_refs, *bones])):
            try:
                if not keyed.track.is_still:
                    _refuse(keyed, self._curves_blocker(keyed))
                    span = frames[0] / keyed.track.stretch, frames[1] / keyed.track.stretch
                    bakes.append(self._planned(keyed, span, is_picked=False))
            except EditError as error:
                refusals.append(str(error))
        if not any(bake.plan.baked.any() or bake.plan.left for bake in bakes):
            where = "in its active action" if frames == WHOLE_ACTION else f"within {frames_text(frames)}"
            raise EditError(refusals[0] if refusals else f"The selection needs two rotation keys that differ {where}")
        return bakes, refusals

    def _keyed(self, node_ref: NodeRef) -> KeyedRotation | None:
        """The keyed rotation of an object or a bone in its active action, if it has at least two keys."""
        obj, bone = node_ref
        if obj not in self._layers:
            self._layers[obj] = [layer for layer in layers_of(obj, self._scene_context.scene) if not layer.is_strip]
        name = rotation_property(target_of(obj, bone))
        rotations = (keyed for layer in self._layers[obj] for keyed in layer.keyed(bone) if keyed.name == name)
        return next((keyed for keyed in rotations if len(keyed.track.times) > 1), None)

    def _planned(self, keyed: KeyedRotation, span: Span, is_picked: bool) -> Bake:
        plan = plan_slerp(keyed.track, keyed.keyframes(), span, self._tolerance, self._flip_angle, is_picked)
        if plan.fits:
            _refuse(keyed, _plan_blocker(keyed.track, plan))
        return Bake(keyed, plan)

    def _curves_blocker(self, keyed: KeyedRotation) -> str | None:
        if reason := self._blockers.to_new_values(keyed):
            return reason
        modifiers = (modifier for fcurve in keyed.fcurves if fcurve for modifier in fcurve.modifiers)
        if any(not modifier.mute and modifier.type != "CYCLES" for modifier in modifiers):
            return "its curves have modifiers"
        users = self._blockers.users_of(keyed)
        if any(target_of(user, keyed.bone).rotation_mode != keyed.track.mode for user in users):
            return "an object with another rotation mode shares its action"
        if not np.isfinite(keyed.track.values).all():
            return "one of its keys is NaN or infinite"
        return None


def _refuse(keyed: KeyedRotation, reason: str | None) -> None:
    if reason:
        raise EditError(f"{subject(keyed.obj.name, keyed.bone)} cannot be baked: {reason}")


def _plan_blocker(track: Track, plan: SlerpPlan) -> str | None:
    """Why the plan would change more than the stretches that it bakes, if it would."""
    times = np.concatenate([fit.times for fit in plan.fits.values()])
    values = np.vstack([fit.values for fit in plan.fits.values()])
    is_rewritten = (plan.factors != 1) | (plan.offsets != 0)
    for index, curve in enumerate(track.curves):
        if curve is None:
            held = track.held[index]
            planned = np.append(values[:, index], held * plan.factors[:, index] + plan.offsets[:, index])
            if np.abs(planned - held).max() > STILL:
                return f"key all of its rotation channels at frames {times.min():g} and {times.max():g} first"
        elif curve.modified:
            if is_rewritten[-1, index]:
                return "its curves repeat, and the slerp would change where they end"
        elif curve.extrapolates and not curve.is_flat and not plan.fits.keys().isdisjoint((0, len(plan.baked) - 1)):
            return "its curves go on past their keys, at a speed that baking would change"
    return None


def _warnings(bake: Bake) -> Iterator[str]:
    def frames(spans: list[Span]) -> str:
        return names_text([frames_text(bake.keyed.track.frames_of(*span)) for span in spans], 3)

    name = subject(bake.keyed.obj.name, bake.keyed.bone)
    for reason, why in _WHY_LEFT.items():
        if spans := [span for cause, span in bake.plan.left if cause == reason]:
            yield f"{name} was left as it is in {frames(spans)}: {why}"
    if bake.plan.shortened:
        yield f"{name} went the long way round in {frames(bake.plan.shortened)}, and now takes the short way"
