"""Works out what the names of takes stand for, as Blender's own exporter and True Up give them."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy

from ....settings.clip_list import OLD_TIMELINE_NAME
from ....settings.drop_in import NamedTake
from ...data.actions import slot_of
from ...state.clip_entries import clip_entries
from . import Take, TakeSources
from .stock_first_take import stock_actions, stock_strips

# In bytes. A name is cut between characters.
_CUT_LENGTHS = range(60, 64)


def stock_take_names(objects: Sequence[Any]) -> list[str]:
    """By default it writes each strip that plays, and then each action on each animated object that it fits."""
    animated = sorted((obj for obj in objects if obj.animation_data), key=lambda obj: obj.name)
    strips = [strip.name for strip in stock_strips(animated)]
    return [*dict.fromkeys(strips), *(f"{obj.name}|{action.name}" for obj in animated for action in stock_actions(obj))]


class TakeNames:
    """With `strips_first`, a name that both a strip and an action have stands for the strip, as in Blender's files."""

    def __init__(self, scene: Any, objects: Sequence[bpy.types.Object], strips_first: bool, is_listed: bool) -> None:
        """`is_listed` tells whether the names that the clip list gives count."""
        sources = TakeSources(scene, objects)
        self._objects = {obj.name: obj for obj in objects}
        self._strips, self._actions, self._strips_first = sources.strips, sources.all_actions, strips_first
        self._entries = {
            entry.name or entry.source: entry
            for entry in (clip_entries(scene) if is_listed else ())
            if entry.enabled and entry.source in (self._strips if entry.is_strip else self._actions)
        }

    def takes_called(self, name: str) -> list[NamedTake]:
        """What a take of this name plays: a strip, the timeline, or one or more actions. Nothing if it is gone."""
        if entry := self._entries.get(name):
            return [NamedTake(name, "strip" if entry.is_strip else "action", entry.source)]
        if name in self._strips and (self._strips_first or name not in self._actions):
            return [NamedTake(name, "strip", name)]
        if name in self._actions:
            return [NamedTake(name, "action", name)]
        if name.rstrip("_") in ("Scene", OLD_TIMELINE_NAME, *bpy.data.scenes.keys()) and not self._imported(name):
            return [NamedTake(name, "timeline")]
        if take := _object_and_action(name, self._objects, self._actions):
            return [take]
        imported = self._imported(name)
        frames = min((own.first for own in imported), default=0), max((own.last for own in imported), default=0)
        return [NamedTake(name, "action", own.name, frames=frames) for own in imported]

    def _imported(self, name: str) -> list[Take]:
        """The actions that Blender's importer has made of a take. Nothing if two of them are for one object."""
        found = [own for own in self._actions.values() if _is_imported_from(own.name, name)]
        players = [block for own in found for block in own.players]
        return found if len(players) == len(set(players)) else []


def _is_imported_from(action: str, take: str) -> bool:
    """The importer calls an action `Object|Take` or `Object|Take|Layer`, and Blender 4 cuts that to 63 bytes."""
    rest = action.partition("|")[2]
    is_cut = len(action.encode()) in _CUT_LENGTHS
    return take in (rest, rest.rpartition("|")[0]) or (is_cut and bool(rest) and take.startswith(rest))


def _object_and_action(name: str, objects: Mapping[str, Any], takes: Mapping[str, Take]) -> NamedTake | None:
    """For a name such as `Armature|Walk`, either half of which may hold further bars."""
    for place in (place for place, letter in enumerate(name) if letter == "|"):
        obj, source = objects.get(name[:place]), name[place + 1 :]
        slots = {action.name: slot for action, slot in stock_actions(obj).items()} if obj else {}
        if obj and obj.animation_data and (active := obj.animation_data.action):
            # The exporter makes a take of the active action even if that is empty.
            slots.setdefault(active.name, slot_of(obj.animation_data))
        players = [block for block in takes[source].players if block.id_type == "OBJECT"] if source in takes else []
        if obj and source in slots and players != [obj]:
            return NamedTake(name, "action", source, obj.name, slots[source] and slots[source].identifier)
        if source in takes:
            return NamedTake(name, "action", source)
    return None
