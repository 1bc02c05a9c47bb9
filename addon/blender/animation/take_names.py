"""Works out what the names of takes stand for, as Blender's own exporter gives them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import bpy

from ...settings.drop_in import NamedTake
from .clips import Take, action_takes, strip_takes
from .stock_first_take import stock_actions


def stock_take_names(objects: Sequence[Any]) -> list[str]:
    """By default it writes each strip that plays, and then each action on each animated object that it fits."""
    animated = sorted((obj for obj in objects if obj.animation_data), key=lambda obj: obj.name)
    tracks = (track for obj in animated for track in obj.animation_data.nla_tracks if not track.mute)
    strips = [strip.name for track in tracks for strip in track.strips if not strip.mute]
    return [*dict.fromkeys(strips), *(f"{obj.name}|{action.name}" for obj in animated for action in stock_actions(obj))]


def named_takes(names: Iterable[str], objects: Sequence[bpy.types.Object], strips_first: bool) -> list[NamedTake]:
    """The takes among `names` that stand for a strip or an action, or else the first as the timeline."""
    by_name = {obj.name: obj for obj in objects}
    strips = {take.name for take in strip_takes(objects)}
    takes = {take.name: take for take in action_takes(objects, with_unplayed=True)}
    found, unknown = [], []
    for name in names:
        if name in strips and (strips_first or name not in takes):
            found.append(NamedTake(name, "strip", name))
        elif name in takes:
            found.append(NamedTake(name, "action", name))
        elif "|" not in name:
            unknown.append(NamedTake(name, "timeline"))
        elif take := _object_and_action(name, by_name, takes):
            found.append(take)
    return found or unknown[:1]


def _object_and_action(name: str, objects: Mapping[str, Any], takes: Mapping[str, Take]) -> NamedTake | None:
    """For a name such as `Armature|Walk`, either half of which may hold further bars."""
    for place in (place for place, letter in enumerate(name) if letter == "|"):
        obj, source = objects.get(name[:place]), name[place + 1 :]
        slots = {action.name: slot for action, slot in stock_actions(obj).items()} if obj else {}
        players = [block for block in takes[source].players if block.id_type == "OBJECT"] if source in takes else []
        if obj and source in slots and players != [obj]:
            return NamedTake(name, "action", source, obj.name, slots[source] and slots[source].identifier)
        if source in takes:
            return NamedTake(name, "action", source)
    return None
