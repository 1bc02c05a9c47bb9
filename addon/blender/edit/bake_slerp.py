"""Writes the keys on which Blender plays a slerp."""

from typing import NamedTuple

import bpy
import numpy as np

from ...errors import EditError
from ...findings import subject
from ...motion.curves import LINEAR, SAME_FRAME, Curve
from ...motion.rekey import Keys
from ...motion.slerp_keys import SlerpPlan, Span, free_ends, plan_slerp
from ...unity.batch.arrays import Flags, Floats
from ..animation.keys.curve_playback import GENERATED, keys_around
from ..animation.keys.curves import key_numbers, read_curve, write_points
from ..animation.keys.tracks import ActionLayer, KeyedRotation, NodeRef, layers_of, target_of
from ..state.context import SceneContext
from ..state.transforms import rotation_property
from .fix_blockers import FixBlockers
from .keys import add_keys

# Radians, or a part of a unit quaternion: under 0.01°.
_STILL = 5e-5


class Bake(NamedTuple):
    keyed: KeyedRotation
    plan: SlerpPlan

    @property
    def name(self) -> str:
        return subject(self.keyed.obj.name, self.keyed.bone)

    @property
    def keys(self) -> tuple[Floats, Floats]:
        """The times and the values of all keys in the baked stretches, old and new."""
        track, plan = self.keyed.track, self.plan
        old = np.append(plan.baked, False) | np.append(False, plan.baked)
        times = np.append(track.times[old], [time for time, _ in plan.added])
        return times, np.vstack([(track.values * plan.factors + plan.offsets)[old], *(row for _, row in plan.added)])


class BakePlanner:
    """Plans bakes of active actions. It changes nothing."""

    def __init__(self, scene_context: SceneContext, tolerance: float, flip_angle: float) -> None:
        self._scene_context, self._tolerance, self._flip_angle = scene_context, tolerance, flip_angle
        self._blockers = FixBlockers()
        self._layers: dict[bpy.types.Object, list[ActionLayer]] = {}

    def keyed(self, node_ref: NodeRef) -> KeyedRotation | None:
        """Its rotation in the active action, if that has two keys."""
        obj, bone = node_ref
        if obj not in self._layers:
            self._layers[obj] = [layer for layer in layers_of(obj, self._scene_context.scene) if not layer.is_strip]
        own = rotation_property(target_of(obj, bone))
        rotations = (keyed for layer in self._layers[obj] for keyed in layer.keyed(bone) if keyed.name == own)
        return next((keyed for keyed in rotations if len(keyed.track.times) > 1), None)

    def around_playhead(self, keyed: KeyedRotation) -> Bake:
        """Plan the two keys around the playhead. Raises EditError with what is in the way."""
        self._refuse(keyed, self._curves_blocker(keyed))
        track = keyed.track
        span = keys_around(track.times, self._scene_context.frame / track.stretch)
        assert span is not None
        if not free_ends(track)[np.isin(track.times, span)].all():
            self._refuse(keyed, "key all of its rotation channels at frames {:g} and {:g} first".format(*span))
        bake = self._planned(keyed, span, is_picked=True)
        if any(reason == "gimbal lock" for reason, _ in bake.plan.left):
            self._refuse(keyed, "the path runs through gimbal lock; convert it to quaternion first")
        return bake

    def within(self, keyed: KeyedRotation, frames: Span) -> Bake:
        """Plan all keys between two scene frames. Raises EditError with what is in the way."""
        self._refuse(keyed, self._curves_blocker(keyed))
        return self._planned(keyed, (frames[0] / keyed.track.stretch, frames[1] / keyed.track.stretch), False)

    def _planned(self, keyed: KeyedRotation, span: Span, is_picked: bool) -> Bake:
        bake = Bake(keyed, plan_slerp(keyed.track, span, self._tolerance, self._flip_angle, is_picked))
        if bake.plan.baked.any():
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
    track, plan, (times, values) = bake.keyed.track, bake.plan, bake.keys
    is_rewritten = (plan.factors != 1) | (plan.offsets != 0)
    for index, curve in enumerate(track.curves):
        if curve is None:
            held = track.held[index]
            planned = np.append(values[:, index], held * plan.factors[:, index] + plan.offsets[:, index])
            if np.abs(planned - held).max() > _STILL:
                return f"key all of its rotation channels at frames {times.min():g} and {times.max():g} first"
        elif curve.modified:
            if is_rewritten[-1, index]:
                return "its curves repeat, and the slerp would change where they end"
        elif curve.extrapolates and not curve.is_flat and _changes_an_end(curve, bake):
            return "its curves go on past their keys, at a speed that baking would change"
    return None


def _changes_an_end(curve: Curve, bake: Bake) -> bool:
    """Whether the first or the last stretch is baked, and was not already one straight line."""
    times, plan = bake.keyed.track.times, bake.plan
    for end, (first, last) in ((0, times[:2]), (-1, times[-2:])):
        was_linear = curve.interpolation[:-1][end:][:1].tolist() == [LINEAR]
        if plan.baked[end] and (not was_linear or any(first < time < last for time, _ in plan.added)):
            return True
    return False


def write_slerp(bake: Bake) -> None:
    """Write the plan. No key is removed, and what plays outside the baked stretches stays as it is."""
    track, plan, (times, values) = bake.keyed.track, bake.plan, bake.keys
    baked_starts = track.times[:-1][plan.baked]
    for index, (fcurve, curve) in enumerate(zip(bake.keyed.fcurves, track.curves, strict=True)):
        if curve is None or not len(times):
            continue
        lacking = ~curve.has_keys_at(times)
        is_frozen, is_linear = _keys_at(curve, times), _keys_at(curve, baked_starts)
        is_frozen[0] |= curve.modified or times.min() < curve.frames[0]
        is_frozen[-1] |= curve.modified or times.max() > curve.frames[-1]
        is_linear[-1] |= times.max() > curve.frames[-1] + SAME_FRAME
        points = fcurve.keyframe_points
        # Automatic handles would bend toward the new keys.
        for key in np.flatnonzero(is_frozen).tolist():
            points[key].handle_left_type = points[key].handle_right_type = "FREE"
        points.foreach_set("interpolation", np.where(is_linear, LINEAR, curve.interpolation).astype(np.int32))
        write_points(fcurve, curve.with_keys_of(track.times, plan.factors[:, index], plan.offsets[:, index]))
        add_keys(fcurve, Keys(times[lacking], values[lacking, index], np.full(lacking.sum(), LINEAR)))
        is_new = _keys_at(read_curve(fcurve), times[lacking])
        points.foreach_set("type", np.where(is_new, GENERATED, key_numbers(fcurve, "type")).astype(np.int32))


def _keys_at(curve: Curve, times: Floats) -> Flags:
    """For each key of the curve, whether it lies at one of `times`."""
    flags = np.zeros(len(curve.keys), np.bool_)
    flags[np.searchsorted(curve.frames, times[curve.has_keys_at(times)] - SAME_FRAME)] = True
    return flags
