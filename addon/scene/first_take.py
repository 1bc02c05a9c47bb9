"""Poses a scene as at the first key of the first take that Blender's FBX exporter writes by default.

It writes a take for each NLA strip, then one for every action that fits each animated object.
"""

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any, NamedTuple

import bpy

from .actions import all_curves
from .keep import assign_for_now, keep_values, set_for_now
from .stage import Stage


class FirstTake(NamedTuple):
    owner: Any
    """The only object that it holds, or None for all of them."""
    certain: bool


def pose_first_take(stage: Stage, objects: Collection[Any], undo: ExitStack) -> FirstTake | None:
    """Pose the scene until `undo` closes. None if the exporter would write no take."""
    animated = [owner for owner in objects if owner.animation_data is not None]
    if bpy.app.version >= (4, 3, 0):
        animated.sort(key=lambda owner: owner.name)
    if any(owner.animation_data.use_tweak_mode for owner in animated):
        # Leaving tweak mode and coming back can lose the strip that was being edited.
        stage.go_to(stage.scene.frame_start)
        return FirstTake(None, certain=False)
    tracks = [track for owner in animated for track in owner.animation_data.nla_tracks if not track.mute]
    if strips := [strip for track in tracks for strip in track.strips if not strip.mute]:
        for owner in animated:
            assign_for_now(undo, owner.animation_data, None)
        for strip in strips[1:]:
            set_for_now(undo, strip, "mute", True)
        stage.go_to(strips[0].frame_start)
        return FirstTake(None, certain=True)
    for owner in animated:
        own = owner.animation_data.action
        for action in bpy.data.actions:
            if action == own or _fits(action, owner):
                keep_values(undo, owner, all_curves(action))
                assign_for_now(undo, owner.animation_data, action)
                stage.go_to(action.frame_range[0])
                return FirstTake(owner, certain=action == own)
    return None


def _fits(action: Any, owner: Any) -> bool:
    curves = all_curves(action)
    try:
        for curve in curves:
            owner.path_resolve(curve.data_path)
    except ValueError:
        return False
    return bool(curves)
