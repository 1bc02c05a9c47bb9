"""Selects an object or a bone and goes to a frame, as an artist would."""

import math
from typing import Any

import bpy

from ...convert.snapshot import Source
from ..data.context import SceneContext, find_object, find_target


def select_at_frame(scene_context: SceneContext, source: Source, frame: float | None) -> str | None:
    """Go to a frame and select an object or a bone. Returns a message if it cannot be selected. Nothing is unhidden."""
    obj, target, layer = find_object(source), find_target(source), scene_context.view_layer
    if frame is not None and math.floor(frame) != scene_context.frame:
        scene_context.go_to(math.floor(frame))
    if target is None:
        return f"{source} is gone. Check again."
    if obj.hide_select or not obj.visible_get(view_layer=layer):
        return f"{obj.name} is hidden or locked, so it cannot be selected."
    active = layer.objects.active
    if active is not None and active.mode != "OBJECT" and bpy.ops.object.mode_set.poll():  # type: ignore[call-arg]
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in list(layer.objects.selected):
        other.select_set(False, view_layer=layer)
    obj.select_set(True, view_layer=layer)
    layer.objects.active = obj
    if source.bone is not None and obj.library is None:
        bpy.ops.object.mode_set(mode="POSE")
        for posed in obj.pose.bones:
            select_bone(posed, posed == target)
        obj.data.bones.active = target.bone
    layer.update()
    return None


def selected_bones(context: Any) -> list[Any]:
    """The selected pose bones. Blender leaves out the active one if it is hidden, as that of a finding may be."""
    if bones := context.selected_pose_bones:
        return list(bones)
    rig = context.view_layer.objects.active
    active = rig and rig.pose and rig.data.bones.active and rig.pose.bones.get(rig.data.bones.active.name)
    return [active] if active and _selectable(active).select else []


def select_bone(posed: Any, selected: bool) -> None:
    _selectable(posed).select = selected


def _selectable(posed: Any) -> Any:
    """What holds a pose bone's selection. Blender 5.0 moved that from the bone to the pose bone."""
    return posed if bpy.app.version >= (5, 0, 0) else posed.bone
