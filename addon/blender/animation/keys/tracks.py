"""Reads the rotation curves of an object and its bones in each of its actions, and finds those that do not play."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....motion.curves import Curve
from ....motion.keyframes import Keyframes
from ....motion.rotations import AXIS_ANGLE, QUATERNION
from ....motion.tracks import Joint, Track
from ....unity import batch
from ....unity.batch.arrays import Floats
from ...data.actions import curve_collection, curves_of, slot_of, strips_of, unassigned_actions_by_owner
from ...data.transforms import channel_rotation, rotation_property_of, xyzw
from .curves import MAX_FRAMES, plays, read_curve, read_keyframes, refuse_too_long, write_keyframes

NodeRef = tuple[Any, str | None]
"""An object, and the name of one of its bones or None for the object itself."""

ROTATIONS = ("rotation_euler", "rotation_quaternion", "rotation_axis_angle")
TRANSFORMS = frozenset(f"{delta}{name}" for delta in ("", "delta_") for name in ("location", "scale", *ROTATIONS))

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)')
# Blender does not remember the order that Euler keys were made in. This one is its default.
_MODES = (QUATERNION, "XYZ", AXIS_ANGLE)
# Poses that are less than this many degrees apart count as the same.
_SAME_POSE = 0.1


def split_path(path: str) -> tuple[str | None, str]:
    """The bone that a data path leads through, if any, and the rest of it."""
    match = _BONE_PATH.match(path)
    return (bpy.utils.unescape_identifier(match[1]), match[2]) if match else (None, path)


def target_of(obj: Any, bone: str | None) -> Any:
    """The object, or its pose bone of this name. None if it has no such bone."""
    if bone is None:
        return obj
    return obj.pose.bones.get(bone) if obj.pose else None


class KeyedRotation(NamedTuple):
    """The rotation curves of an object or a bone in one action: as a `Track` of arrays, and as Blender's F-Curves."""

    obj: Any
    bone: str | None
    name: str
    """The name of the rotation property, such as `rotation_euler`."""
    layer: "ActionLayer"
    fcurves: tuple[Any, ...]
    track: Track

    @property
    def path(self) -> str:
        return target_of(self.obj, self.bone).path_from_id(self.name)

    @property
    def has_keyframes(self) -> bool:
        """Whether a fix can be planned: no curve is baked to samples or is only a modifier, and all keys are finite."""
        return all(fcurve.keyframe_points for fcurve in self.fcurves if fcurve) and bool(
            np.isfinite(self.track.values).all()
        )

    def keyframes(self) -> list[Keyframes | None]:
        return [fcurve and read_keyframes(fcurve) for fcurve in self.fcurves]

    def write_keys(self, planned: Sequence[Keyframes | None]) -> int:
        """Write the keys of each channel that has new ones. Returns how many were added."""
        added = 0
        for fcurve, keyframes in zip(self.fcurves, planned, strict=True):
            if keyframes is not None:
                added += len(keyframes.points) - len(fcurve.keyframe_points)
                write_keyframes(fcurve, keyframes)
        return added


class UnassignedAction(NamedTuple):
    """Takes the place of animation data or a strip, for an action that is neither active nor in the NLA."""

    action: Any
    action_slot: Any


class KeyedPoses:
    """The rotations at which bones are keyed in the actions of their rig, whether or not those play.

    It remembers what it has read, so do not keep it past an edit.
    """

    def __init__(self) -> None:
        self._by_bone: dict[tuple[Any, str], dict[tuple[Any, Any], Floats]] = {}
        self.reads = 0
        """How often `outside` was asked."""

    def outside(self, use: tuple[Any, Any], posed: Any, mode: str) -> Floats:
        """The (N, 4) rotations of a pose bone in all but this action and slot."""
        self.reads += 1
        if (posed, mode) not in self._by_bone:
            rig = posed.id_data
            users = (rig.animation_data, *strips_of(rig.animation_data)) if rig.animation_data else ()
            uses = {*((user.action, slot_of(user)) for user in users if user.action), *self._unassigned.get(rig, ())}
            self._by_bone[posed, mode] = {each: _keyed_poses(curve_collection(*each), posed, mode) for each in uses}
        return np.concatenate([np.empty((0, 4)), *(q for each, q in self._by_bone[posed, mode].items() if each != use)])

    @cached_property
    def _unassigned(self) -> dict[Any, list[tuple[Any, Any]]]:
        return unassigned_actions_by_owner()


def _keyed_poses(collection: Any, posed: Any, mode: str) -> Floats:
    name = rotation_property_of(mode)
    path, held = posed.path_from_id(name), np.array(getattr(posed, name), dtype=np.float64)
    fcurves = (collection.find(path, index=index) if collection else None for index in range(len(held)))
    curves = tuple(read_curve(fcurve) if fcurve and plays(fcurve) else None for fcurve in fcurves)
    return Track(mode, curves, held, (0.0, 0.0)).key_poses.rotations if any(curves) else np.empty((0, 4))


class ActionLayer:
    """One use of an action by an object or a set of shape keys: as the active action, in an NLA strip, or unassigned.

    `user` is the animation data, the strip or an `UnassignedAction`. A time in the action plays at the scene frame
    `offset + stretch * time`. With `whole_action`, a strip's scale and trimming are ignored.
    """

    def __init__(self, obj: Any, user: Any, scene: Any, whole_action: bool) -> None:
        self.obj, self.user, self.action, self.slot = obj, user, user.action, slot_of(user)
        self.is_assigned = not isinstance(user, UnassignedAction)
        self.is_strip = self.is_assigned and user != obj.animation_data
        self._scene, self._poses = scene, KeyedPoses()
        self.offset, self.stretch = 0.0, 1.0
        self._trim: tuple[float, float] | None = None
        if self.is_strip:
            start, end = user.action_frame_start, user.action_frame_end
            self.stretch = 1.0 if whole_action else user.scale * (-1 if user.use_reverse else 1)
            self.offset = user.frame_start - self.stretch * (start if self.stretch > 0 else end)
            self._trim = None if whole_action else (start, end)
        remap = scene.render.frame_map_new / scene.render.frame_map_old
        self.offset, self.stretch = self.offset * remap, self.stretch * remap

    @property
    def repeated_frames(self) -> float:
        """The scene frames that a strip's repeats add after its first pass."""
        if self._trim is None:
            return 0.0
        return float(max(self.user.repeat - 1, 0) * (self._trim[1] - self._trim[0]) * abs(self.stretch))

    @cached_property
    def fcurves(self) -> dict[str | None, dict[str, dict[int, Any]]]:
        """The F-Curves that are neither muted nor empty, by bone, property and index."""
        found: dict[Any, Any] = defaultdict(lambda: defaultdict(dict))
        split = cache(split_path)
        for fcurve in filter(plays, curves_of(self.user)):
            bone, name = split(fcurve.data_path)
            found[bone][name][fcurve.array_index] = fcurve
        return {bone: dict(names) for bone, names in found.items()}

    def keyed(
        self, bone: str | None, mode: str | None = None, poses: KeyedPoses | None = None
    ) -> Iterator[KeyedRotation]:
        """The keyed rotation of an object or a bone, and an object's delta rotation: in `mode`, or the one in use.

        Pass `poses` to let several layers share what is read of the rig's other actions.
        """
        target, names = target_of(self.obj, bone), self.fcurves.get(bone)
        if not names or target is None:
            return
        mode = mode or target.rotation_mode
        rotation_name, joint = rotation_property_of(mode), None
        if bone is not None:
            others = partial((poses or self._poses).outside, (self.action, self.slot), target, mode)
            joint = Joint(target.parent is not None, cache(others))
        for name in (rotation_name, f"delta_{rotation_name}"):
            if name not in names or not hasattr(target, name):
                continue
            held = np.array(getattr(target, name), dtype=np.float64)
            fcurves = tuple(names[name].get(index) for index in range(len(held)))
            curves = tuple(fcurve and read_curve(fcurve) for fcurve in fcurves)
            if any(curves):
                track = Track(mode, curves, held, self._span(curves), self.offset, self.stretch, joint)
                refuse_too_long(self.action.name, *track.frames_of(*track.span))
                yield KeyedRotation(self.obj, bone, name, self, fcurves, track)

    def abrupt_frames(self, bone: str | None) -> tuple[Floats, Floats]:
        """The scene frames at which an object or a bone jumps, and those around which a keyed value changes suddenly.

        It jumps at stepped keys, and at the ends of a strip.
        """
        curves = [read_curve(fcurve) for indices in self.fcurves.get(bone, {}).values() for fcurve in indices.values()]
        steps = self.offset + self.stretch * np.concatenate([np.empty(0), *(curve.steps for curve in curves)])
        sudden = self.offset + self.stretch * np.concatenate([np.empty(0), *(each.sudden_changes for each in curves)])
        if not self.is_strip or bone not in self.fcurves:
            return steps, sudden
        length = (self.user.frame_end - self.user.frame_start) / self.user.repeat
        starts = length * np.arange(np.ceil(self.user.repeat))[:, None]
        return np.append(starts + np.append(steps, self.user.frame_start), self.user.frame_end), sudden

    @cached_property
    def _frame_range(self) -> tuple[float, float]:
        """Blender goes through all of an action's curves for this."""
        return self.action.frame_range[:]

    def _span(self, curves: tuple[Curve | None, ...]) -> tuple[float, float]:
        """The times in the action that are played, and so are worth checking."""
        if self._trim is not None:
            return self._trim
        if self.is_strip or not self.is_assigned:
            return self._frame_range
        ends = [curve.keys[end, 0] for curve in curves if curve and len(curve.keys) for end in (0, -1)]
        timeline = [frame / self.stretch for frame in (self._scene.frame_start, self._scene.frame_end)]
        if not np.isfinite(ends).all():
            return self._frame_range
        if any(curve and (curve.modified or curve.extrapolates) for curve in curves):
            ends += timeline
        # Unity's playback near the first and the last key depends on the still frames beyond them.
        return min(min(ends), max(min(ends) - 2, timeline[0])), max(max(ends), min(max(ends) + 2, timeline[1]))


def layers_of(obj: Any, scene: Any, whole_actions: bool = False) -> list[ActionLayer]:
    """A layer for the active action and for each NLA strip, whether or not they play."""
    if (animation := obj.animation_data) is None:
        return []
    # In tweak mode the active action is a strip's.
    active = [animation] if animation.action and not animation.use_tweak_mode else []
    return [ActionLayer(obj, user, scene, whole_actions) for user in (*active, *strips_of(animation))]


def unassigned_layers(obj: Any, scene: Any, actions: Iterable[tuple[Any, Any]]) -> list[ActionLayer]:
    """A layer for each of these actions and slots. An action that is too long to export is skipped."""
    return [
        ActionLayer(obj, UnassignedAction(action, slot), scene, whole_action=True)
        for action, slot in actions
        if action.frame_range[1] - action.frame_range[0] < MAX_FRAMES
    ]


def unplayed_rotation(layer: ActionLayer, bone: str | None) -> KeyedRotation | None:
    """Rotation keys that Blender ignores, because they are for another rotation mode than the one in use.

    Harmless leftovers do not count: those of an action that also turns the object or bone in the mode in use, and those
    that only hold the pose that it has anyway.
    """
    target, names = target_of(layer.obj, bone), layer.fcurves.get(bone, {})
    if target is None or "rotation_mode" in names:
        return None
    name_in_use = rotation_property_of(target.rotation_mode)
    for mode in _MODES:
        name = rotation_property_of(mode)
        if name == name_in_use or name not in names:
            continue
        played = next((keyed for keyed in layer.keyed(bone) if keyed.name == name_in_use), None)
        if played and not played.track.is_still:
            return None
        for keyed in (keyed for keyed in layer.keyed(bone, mode) if keyed.name == name):
            poses = keyed.track.key_poses.rotations
            differs = batch.angle_between(poses, xyzw(channel_rotation(target))).max(initial=0.0) > _SAME_POSE
            if not keyed.track.is_still or (differs and not played):
                return keyed
    return None
