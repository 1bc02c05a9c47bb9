"""Writes planned keys into rotation curves, for a fix or a baked slerp."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...errors import EditError
from ...findings import subject
from ...motion.ease import STILL
from ...motion.in_betweens import Span
from ...motion.keyframes import Keyframes
from ...motion.slerp_keys import SlerpPlan, free_ends, plan_slerp, slerp_keyframes
from ..animation.key_frames import keys_around
from ..animation.keys.curves import write_keyframes
from ..animation.keys.tracks import ActionLayer, KeyedRotation, NodeRef, layers_of, target_of
from ..data.context import SceneContext
from ..data.transforms import rotation_property
from .fix_blockers import FixBlockers


def write_keys(keyed: KeyedRotation, planned: Sequence[Keyframes | None]) -> int:
    """Write the keys of each channel that has new ones. Returns how many were added."""
    added = 0
    for fcurve, keyframes in zip(keyed.fcurves, planned, strict=True):
        if keyframes is not None:
            added += len(keyframes.points) - len(fcurve.keyframe_points)
            write_keyframes(fcurve, keyframes)
    return added


class Bake(NamedTuple):
    keyed: KeyedRotation
    plan: SlerpPlan

    @property
    def name(self) -> str:
        return subject(self.keyed.obj.name, self.keyed.bone)

    @property
    def frames(self) -> Span:
        """The scene frames from the start of the first baked stretch to the end of the last."""
        track, baked = self.keyed.track, np.flatnonzero(self.plan.baked)
        return track.frames_of(track.times[baked[0]], track.times[baked[-1] + 1])


class BakePlanner:
    """Plans Bake Slerp for active actions. It changes nothing."""

    def __init__(self, scene_context: SceneContext, tolerance: float, flip_angle: float) -> None:
        self._scene_context, self._tolerance, self._flip_angle = scene_context, tolerance, flip_angle
        self._blockers = FixBlockers()
        self._layers: dict[bpy.types.Object, list[ActionLayer]] = {}

    def keyed(self, node_ref: NodeRef) -> KeyedRotation | None:
        """The keyed rotation of an object or a bone in its active action, if it has at least two keys."""
        obj, bone = node_ref
        if obj not in self._layers:
            self._layers[obj] = [layer for layer in layers_of(obj, self._scene_context.scene) if not layer.is_strip]
        name = rotation_property(target_of(obj, bone))
        rotations = (keyed for layer in self._layers[obj] for keyed in layer.keyed(bone) if keyed.name == name)
        return next((keyed for keyed in rotations if len(keyed.track.times) > 1), None)

    def around_playhead(self, keyed: KeyedRotation) -> Bake:
        """Plan a bake between the two keys around the playhead. Raises EditError if something is in the way."""
        self._refuse(keyed, self._curves_blocker(keyed))
        track = keyed.track
        span = keys_around(track.times, self._scene_context.frame / track.stretch)
        assert span is not None
        if not free_ends(track)[np.isin(track.times, span)].all():
            self._refuse(keyed, "key all of its rotation channels at frames {:g} and {:g} first".format(*span))
        bake = self._planned(keyed, span, is_picked=True)
        if any(reason == "gimbal lock" for reason, _ in bake.plan.left):
            self._refuse(
                keyed, "keys on whole frames cannot hold the slerp so near gimbal lock; convert it to quaternion first"
            )
        return bake

    def within(self, keyed: KeyedRotation, frames: Span) -> Bake:
        """Plan a bake of all keys between two scene frames. Raises EditError if something is in the way."""
        self._refuse(keyed, self._curves_blocker(keyed))
        return self._planned(keyed, (frames[0] / keyed.track.stretch, frames[1] / keyed.track.stretch), False)

    def _planned(self, keyed: KeyedRotation, span: Span, is_picked: bool) -> Bake:
        bake = Bake(
            keyed, plan_slerp(keyed.track, keyed.keyframes(), span, self._tolerance, self._flip_angle, is_picked)
        )
        if bake.plan.fits:
            self._refuse(keyed, _plan_blocker(bake))
        return bake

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

    def _refuse(self, keyed: KeyedRotation, reason: str | None) -> None:
        if reason:
            raise EditError(f"{subject(keyed.obj.name, keyed.bone)} cannot be baked: {reason}")


def _plan_blocker(bake: Bake) -> str | None:
    """Why the plan would change more than the stretches that it bakes, if it would."""
    track, plan = bake.keyed.track, bake.plan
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


def write_slerp(bake: Bake) -> None:
    """Write the plan. No key is removed, and what plays outside the baked stretches stays as it is."""
    if bake.plan.fits:
        write_keys(bake.keyed, slerp_keyframes(bake.keyed.track, bake.keyed.keyframes(), bake.plan))
