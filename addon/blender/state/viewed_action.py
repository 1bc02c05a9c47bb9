"""Plays a stashed or unused action for a look, and brings the animator's own back.

What is to come back is written on the object itself. It then goes along with undo and with a file recovered after a
crash, and the animator's action has a user all the while, so Blender cannot drop it.
"""

import json
from contextlib import suppress
from typing import Any, NamedTuple

import bpy

from ...errors import EditError
from ..animation.actions import HAS_SLOTS, assign, curve_collection, fitting_actions, played_curves, slot_of, strips_of
from ..animation.keys.tracks import TRANSFORMS, ActionLayer, split_path
from .context import SceneContext
from .restore import restore_value, values_at

_KEY = "_trueup_viewing"
_PLAYS_ALONE = {"use_nla": False, "action_influence": 1.0, "action_blend_type": "REPLACE"}


class ViewedAction(NamedTuple):
    name: str
    own_name: str | None
    """Of the action that the animator had."""
    offset: float
    stretch: float

    def frame_of(self, frame: float) -> float:
        """Where a frame of its NLA strip lies while it plays alone."""
        return (frame - self.offset) / self.stretch


def viewed_action(obj: bpy.types.Object) -> ViewedAction | None:
    if (record := obj.get(_KEY)) is None:
        return None
    own = record.get("own")
    return ViewedAction(record["name"], own and own.name, record["offset"], record["stretch"])


def viewing_objects() -> list[bpy.types.Object]:
    return [obj for obj in bpy.data.objects if obj.get(_KEY) is not None and obj.library is None]


def is_silent(obj: bpy.types.Object, name: str) -> bool:
    """Whether there is an action of this name that neither the object nor any other plays on the timeline."""
    if name not in bpy.data.actions or _plays(obj, name):
        return False
    return _strip_of(obj, name) is not None or not any(_plays(other, name) for other in bpy.data.objects)


def view_action(scene_context: SceneContext, obj: bpy.types.Object, name: str, whole_action: bool) -> None:
    """Play the action alone, on `obj` or on the object that it moves by."""
    holder, action, slot, strip = _holder_of(obj, name)
    had_animation = holder.animation_data is not None
    if holder.library or (had_animation and holder.animation_data.is_property_readonly("action")):
        raise EditError(f"{name} cannot be shown while {holder.name} is linked or in NLA tweak mode")
    animation = holder.animation_data or holder.animation_data_create()
    layer = strip and ActionLayer(holder, strip, scene_context.scene, whole_action)
    own_curves, own_slot = played_curves(holder), slot_of(animation)
    viewed_curves = curve_collection(action, slot) or ()
    before = {
        "frame": scene_context.frame,
        "slot": own_slot and own_slot.identifier,
        "had_animation": had_animation,
        "settings": {
            setting: getattr(animation, setting) for setting in (*_PLAYS_ALONE, *["last_slot_identifier"] * HAS_SLOTS)
        },
        "values": values_at(holder, {curve.data_path for curve in (*own_curves, *viewed_curves)}),
    }
    offset, stretch = (layer.offset, layer.stretch) if layer else (0.0, 1.0)
    holder[_KEY] = {"name": name, "offset": offset, "stretch": stretch, "before": json.dumps(before), "viewed": action}
    if animation.action:
        holder[_KEY]["own"] = animation.action
    for setting, value in _PLAYS_ALONE.items():
        setattr(animation, setting, value)
    assign(animation, action, slot)
    for bone, channel in {split_path(curve.data_path) for curve in own_curves}:
        if bone and channel in TRANSFORMS and holder.pose and (posed := holder.pose.bones.get(bone)):
            setattr(posed, channel, posed.bl_rna.properties[channel].default_array)
    scene_context.go_to(scene_context.frame)


def stop_viewing(scene_context: SceneContext, obj: Any) -> None:
    """Bring back the action, the frame and the pose. If the animator has picked a third action since, that stays."""
    record, animation = obj[_KEY], obj.animation_data
    own, viewed, before = record.get("own"), record.get("viewed"), json.loads(record["before"])
    del obj[_KEY]
    if animation is not None and animation.action == viewed:
        slots = (slot for slot in own.slots if slot.identifier == before["slot"]) if own and HAS_SLOTS else iter(())
        assign(animation, own, next(slots, None))
        for setting, value in before["settings"].items():
            setattr(animation, setting, value)
        if not (before["had_animation"] or animation.drivers or animation.nla_tracks):
            obj.animation_data_clear()
        scene_context.go_to(before["frame"])
        _set_values(obj, before["values"])
    elif animation is not None:
        for setting in _PLAYS_ALONE:
            setattr(animation, setting, before["settings"][setting])
    if own and not own.users:
        own.use_fake_user = True
    scene_context.view_layer.update()


def _plays(obj: Any, name: str) -> bool:
    if (animation := obj.animation_data) is None:
        return False
    if animation.action and animation.action.name == name:
        return True
    solo = [track for track in animation.nla_tracks if track.is_solo]
    tracks = solo or [track for track in animation.nla_tracks if not track.mute]
    strips = (strip for track in tracks for strip in track.strips if not strip.mute)
    return animation.use_nla and any(
        played.action and played.action.name == name for strip in strips for played in (strip, *strip.strips)
    )


def _strip_of(obj: Any, name: str) -> Any:
    strips = strips_of(obj.animation_data) if obj.animation_data else ()
    return next((strip for strip in strips if strip.action.name == name), None)


def _holder_of(obj: Any, name: str) -> tuple[Any, Any, Any, Any]:
    """The object that the action is for, the action, its slot, and its strip if it has one."""
    candidates = [obj, *bpy.data.objects]
    for holder in candidates:
        if strip := _strip_of(holder, name):
            return holder, strip.action, slot_of(strip), strip
    for holder, actions in fitting_actions(candidates, with_orphans=True).items():
        for action, slot in actions:
            if action.name == name:
                return holder, action, slot, None
    raise EditError(f"{name} no longer fits {obj.name}. Check again")


def _set_values(obj: Any, values: dict[str, Any]) -> None:
    for path, value in values.items():
        with suppress(ValueError):
            restore_value(obj, path, tuple(value) if isinstance(value, list) else value)
    obj.update_tag()
