"""Mimics Blender's FBX exporter: which takes it writes by default, and the pose in which the first one starts.

The exporter writes a take for each NLA strip, and then one for every action that fits each animated object.
"""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import bpy

from ...data.actions import HAS_SLOTS, all_curves, assign, curve_collection, curves_of, slot_of, slots_in
from ...data.context import SceneContext
from ...data.objects import pose_bones
from ...data.transforms import rotation_property
from ...state.restore import assign_temporarily, restore_values_later, set_temporarily


class FirstTake(NamedTuple):
    obj: Any
    """The only object that the take animates, or None if it animates all."""
    certain: bool


def pose_first_take(scene_context: SceneContext, objects: Collection[Any], undo: ExitStack) -> FirstTake | None:
    """Pose the scene until `undo` closes. None if the exporter would write no take."""
    animated = [obj for obj in objects if obj.animation_data is not None]
    if bpy.app.version >= (4, 3, 0):
        animated.sort(key=lambda obj: obj.name)
    if any(obj.animation_data.use_tweak_mode for obj in animated):
        # Leaving tweak mode and coming back can lose the strip that was being edited.
        scene_context.go_to(scene_context.scene.frame_start)
        return FirstTake(None, certain=False)
    if strips := stock_strips(animated):
        for obj in animated:
            assign_temporarily(undo, obj.animation_data, None)
        for strip in strips[1:]:
            set_temporarily(undo, strip, "mute", True)
        scene_context.go_to(strips[0].frame_start)
        return FirstTake(None, certain=True)
    for obj in filter(_can_swap_action, animated):
        animation = obj.animation_data
        for action in bpy.data.actions:
            if action == animation.action:
                scene_context.go_to(action.frame_range[0])
                return FirstTake(obj, certain=True)
            for slot in _fitting_slots(action, obj):
                restore_values_later(undo, obj, all_curves(action))
                # An older exporter tries the action of a light too, and bakes its range although Blender refuses it.
                if getattr(action, "id_root", "OBJECT") == "OBJECT" or HAS_SLOTS:
                    assign_temporarily(undo, animation, None)
                    assign(animation, action, slot)
                scene_context.go_to(action.frame_range[0])
                return FirstTake(obj, certain=False)
        disturb_as_exporter([obj], undo)
    return None


def disturb_as_exporter(objects: Collection[Any], undo: ExitStack) -> None:
    """Leave animated objects as the exporter does once it has tried their actions, until `undo` closes.

    It restores each bone from its matrix, which gives other angles and signs of scale. Drivers, keys on single
    channels and IK then make another pose of them.
    """
    for obj in filter(_can_swap_action, objects):
        if obj.rotation_mode == "AXIS_ANGLE" and any(_is_tried(action, obj) for action in bpy.data.actions):
            # It also sets the rotation mode again, at which Blender changes an axis of three equal numbers.
            undo.callback(setattr, obj, "rotation_axis_angle", obj.rotation_axis_angle[:])
            obj.rotation_mode = "AXIS_ANGLE"
        for bone in pose_bones(obj):
            for name in ("location", rotation_property(bone), "scale"):
                undo.callback(setattr, bone, name, getattr(bone, name)[:])
            bone.matrix_basis = bone.matrix_basis.copy()


def stock_strips(animated: Collection[Any]) -> list[Any]:
    """The strips that the exporter makes takes of. Unlike playback, it ignores solo and a switched-off NLA."""
    tracks = (track for obj in animated for track in obj.animation_data.nla_tracks if not track.mute)
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def stock_actions(obj: Any) -> dict[Any, Any]:
    """The actions that the exporter makes takes of for an object, each with its slot."""
    if not _can_swap_action(obj):
        return {}
    animation = obj.animation_data
    slots = {action: list(_fitting_slots(action, obj)) for action in bpy.data.actions}
    slots |= {animation.action: [slot_of(animation)]} if curves_of(animation) else {}
    return {action: fitting[0] for action, fitting in slots.items() if fitting}


def _can_swap_action(obj: Any) -> bool:
    return obj.animation_data is not None and not obj.animation_data.is_property_readonly("action")


def _is_tried(action: Any, obj: Any) -> bool:
    return action == obj.animation_data.action or bool(list(_fitting_slots(action, obj)))


def _fitting_slots(action: Any, obj: Any) -> Iterator[Any]:
    """The slots whose every curve leads to a property of `obj`. An action from before slots has the slot None."""
    for slot in slots_in(action):
        curves = curve_collection(action, slot)
        for_objects = slot is None or slot.target_id_type in ("OBJECT", "UNSPECIFIED")
        if curves and for_objects and all(_resolves(obj, curve.data_path) for curve in curves):
            yield slot


def _resolves(obj: Any, path: str) -> bool:
    try:
        obj.path_resolve(path)
    except ValueError:
        return False
    return True
