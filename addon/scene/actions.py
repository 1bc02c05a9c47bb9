"""Actions and their curves, with or without the slots that came in Blender 4.4."""

from collections.abc import Iterator
from typing import Any

import bpy

HAS_SLOTS = bpy.app.version >= (4, 4, 0)

_ANIMATABLE = (
    "armatures",
    "cache_files",
    "cameras",
    "curves",
    "grease_pencils",
    "hair_curves",
    "lattices",
    "lights",
    "materials",
    "meshes",
    "metaballs",
    "node_groups",
    "objects",
    "particles",
    "pointclouds",
    "scenes",
    "shape_keys",
    "speakers",
    "textures",
    "volumes",
    "worlds",
)


def slot_of(user: Any) -> Any:
    """The slot that animation data or an NLA strip plays."""
    return user.action_slot if HAS_SLOTS else None


def curve_collection(action: Any, slot: Any) -> Any:
    """Blender's own collection of the curves in one slot of an action, or None if it has none."""
    if action is None:
        return None
    if not HAS_SLOTS:
        return action.fcurves
    bags = (strip.channelbag(slot) for layer in action.layers for strip in layer.strips if slot is not None)
    return next((bag.fcurves for bag in bags if bag is not None), None)


def new_curve(action: Any, slot: Any, path: str, index: int, group: str) -> Any:
    if not HAS_SLOTS:
        return action.fcurves.new(path, index=index, action_group=group)
    bag = action.layers[0].strips[0].channelbag(slot)
    fcurve = bag.fcurves.new(path, index=index)
    if group:
        fcurve.group = bag.groups.get(group) or bag.groups.new(group)
    return fcurve


def curves_of(user: Any) -> list[Any]:
    """The curves that animation data or an NLA strip plays from its action."""
    return list(curve_collection(user.action, slot_of(user)) or ())


def all_curves(action: Any) -> list[Any]:
    """The curves of every slot."""
    slots = action.slots if HAS_SLOTS else [None]
    return [curve for slot in slots for curve in curve_collection(action, slot) or ()]


def assign(animation: Any, action: Any, slot: Any = None) -> None:
    """Make `action` the active one. Without a slot, Blender picks one if it can."""
    animation.action = action
    if HAS_SLOTS and slot is not None:
        animation.action_slot = slot


def strips_of(animation: Any) -> Iterator[Any]:
    """Every NLA strip that plays an action, those inside meta strips too."""
    pending = [strip for track in animation.nla_tracks for strip in track.strips][::-1]
    while pending:
        strip = pending.pop()
        pending += list(strip.strips)[::-1]
        if strip.action is not None:
            yield strip


def played_curves(block: Any) -> list[Any]:
    """The curves of a data-block's active action and of all its NLA strips."""
    animation = block.animation_data
    return [curve for user in (animation, *strips_of(animation)) for curve in curves_of(user)]


def animated_blocks() -> Iterator[Any]:
    """Every data-block that has animation data, embedded node trees included."""
    for kind in _ANIMATABLE:
        for block in getattr(bpy.data, kind, ()):
            for holder in (block, getattr(block, "node_tree", None)):
                if getattr(holder, "animation_data", None) is not None:
                    yield holder


def changes_with_time(scene: Any) -> bool:
    """Whether going to another frame could move anything."""
    return bool(scene.rigidbody_world or bpy.data.cache_files or next(animated_blocks(), None))
