"""Works out what the names of takes stand for, as Blender's own exporter and True Up give them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import bpy

from ....settings.clip_list import OLD_TIMELINE_NAME
from ....settings.resolved import NamedTake
from ...data.actions import slot_of
from ...scope.export_filter import file_name_of
from ...state.clip_entries import clip_entries
from . import Take, TakeSources
from .stock_first_take import stock_actions, stock_strips

# The lengths in bytes that a name can have once Blender 4 has cut it short, which it does between characters.
_CUT_LENGTHS = range(60, 64)


def stock_take_names(objects: Sequence[Any]) -> list[str]:
    """The takes that Blender's exporter writes by default: each unmuted strip, then each fitting `Object|Action`."""
    animated = sorted((obj for obj in objects if obj.animation_data), key=lambda obj: obj.name)
    strips = [strip.name for strip in stock_strips(animated)]
    pairs = ((obj, action) for obj in animated for action in stock_actions(obj))
    return [*dict.fromkeys(strips), *("|".join(file_name_of(each, "fbx") for each in pair) for pair in pairs)]


class TakeNames:
    """Looks up the names of an old file's takes among the scene's strips and actions.

    With `strips_first`, a name that both a strip and an action have stands for the strip, as in Blender's files.
    """

    def __init__(self, scene: Any, objects: Sequence[bpy.types.Object], strips_first: bool, is_listed: bool) -> None:
        """With `is_listed`, the names that the clip list gives are looked up too."""
        sources = TakeSources(scene, objects)
        self._objects = _by_stock_name(objects)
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
        frames = min((part.first for part in imported), default=0), max((part.last for part in imported), default=0)
        return [NamedTake(name, "action", part.name, frames=frames) for part in imported]

    def _imported(self, name: str) -> list[Take]:
        """The actions that Blender's importer has made of a take. Nothing if two of them are for one object."""
        found = [take for take in self._actions.values() if _is_imported_from(take.name, name)]
        animated = [data_block for take in found for data_block in take.data_blocks]
        return found if len(animated) == len(set(animated)) else []


def _is_imported_from(action: str, take: str) -> bool:
    """The importer calls an action `Object|Take` or `Object|Take|Layer`, and Blender 4 cuts that to 63 bytes."""
    rest = action.partition("|")[2]
    is_cut = len(action.encode()) in _CUT_LENGTHS
    return take in (rest, rest.rpartition("|")[0]) or (is_cut and bool(rest) and take.startswith(rest))


def _object_and_action(name: str, objects: Mapping[str, Any], takes: Mapping[str, Take]) -> NamedTake | None:
    """Split a name such as `Armature|Walk` into an object and an action. Either may have further bars in its name."""
    for place in (place for place, letter in enumerate(name) if letter == "|"):
        obj, source = objects.get(name[:place]), name[place + 1 :]
        slots = stock_actions(obj) if obj else {}
        if obj and obj.animation_data and (active := obj.animation_data.action):
            # The exporter makes a take of the active action even if that is empty.
            slots = {active: slot_of(obj.animation_data)} | slots
        if obj and (action := _by_stock_name(slots).get(source)):
            of_action = [take for take in takes.values() if take.action == action]
            take = min(of_action, key=lambda take: take.name not in (action.name, action.name_full), default=None)
            source = take.name if take else action.name
            if take and [each for each in take.data_blocks if each.id_type == "OBJECT"] == [obj]:
                return NamedTake(name, "action", source)
            key = action.name, action.library and action.library.filepath
            return NamedTake(name, "action", source, obj.name, slots[action] and slots[action].identifier, action=key)
        if source in takes:
            return NamedTake(name, "action", source)
    return None


def _by_stock_name(data_blocks: Collection[Any]) -> dict[str, Any]:
    """Blender's exporter adds the library to the name of what is linked. A bare name is first a local one's."""
    linked = [each for each in data_blocks if each.library]
    return (
        {each.name: each for each in reversed(linked)}
        | {file_name_of(each, "fbx"): each for each in linked}
        | {each.name: each for each in data_blocks if not each.library}
    )
