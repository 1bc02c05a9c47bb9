"""Selects an object or a bone and goes to a frame, as an artist would."""

import math
from typing import Any

import bpy

from ..convert.snapshot import Source
from .stage import Stage, find_object, find_target


def point_at(stage: Stage, source: Source, frame: float | None) -> str | None:
    """Returns why it cannot be selected, if that is so. Nothing is unhidden."""
    owner, target, layer = find_object(source), find_target(source), stage.view_layer
    if frame is not None and math.floor(frame) != stage.frame:
        stage.go_to(math.floor(frame))
    if target is None:
        return f"{source} is gone. Check again."
    if owner.hide_select or not owner.visible_get(view_layer=layer):
        return f"{owner.name} is hidden or locked, so it cannot be selected."
    active = layer.objects.active
    if active is not None and active.mode != "OBJECT" and bpy.ops.object.mode_set.poll():  # type: ignore[call-arg]
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in list(layer.objects.selected):
        other.select_set(False, view_layer=layer)
    owner.select_set(True, view_layer=layer)
    layer.objects.active = owner
    if source.bone is not None and owner.library is None:
        bpy.ops.object.mode_set(mode="POSE")
        for posed in owner.pose.bones:
            select_bone(posed, posed == target)
        owner.data.bones.active = target.bone
    layer.update()
    return None


def select_bone(posed: Any, selected: bool) -> None:
    """Blender 5.0 moved selection from the bone to the pose bone."""
    (posed if bpy.app.version >= (5, 0, 0) else posed.bone).select = selected
