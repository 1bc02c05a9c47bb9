"""Which objects an export takes, and which go into each of its files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..errors import SettingsError
from ..settings import Settings
from ..unity.batch.arrays import Floats
from .members import has_exported_type, is_bone_shape, skin_rigs, with_ancestors
from .stage import Stage


class Part(NamedTuple):
    name: str | None
    """What to add to the file's name."""
    objects: list[Any]
    collection: Any = None

    def origin(self, tops: Floats) -> Floats:
        """The point that `to_origin` moves to zero, given the positions of its top-level nodes."""
        if self.collection is not None and any(self.collection.instance_offset):
            return np.array(self.collection.instance_offset)
        return tops.mean(axis=0) if self.collection or self.name is None else tops[0]


def find_collection(name: str) -> Any:
    if (collection := bpy.data.collections.get(name)) is None:
        raise SettingsError(f"there is no collection called {name!r}")
    return collection


def chosen_objects(stage: Stage, selection: bool, collection: Any) -> list[Any]:
    objects = list(stage.view_layer.objects)
    if collection is not None:
        members = set(collection.all_objects)
        objects = [owner for owner in objects if owner in members]
    return [owner for owner in objects if owner.select_get(view_layer=stage.view_layer)] if selection else objects


def parts_of(stage: Stage, chosen: Sequence[Any], settings: Settings, within: Any) -> list[Part]:
    objects = dict.fromkeys(owner for owner in chosen if has_exported_type(owner, "clean") and not is_bone_shape(owner))
    if settings.split == "object":
        parts = _by_top_object(objects)
    elif settings.split == "collection":
        parts = _by_collection(objects, within or stage.scene.collection)
    else:
        parts = [Part(None, list(objects), within)]
    if not any(part.objects for part in parts):
        raise SettingsError("there is nothing to export: no object is chosen, or the view layer excludes them all")
    return sorted((part for part in parts if part.objects), key=lambda part: part.name or "")


def _by_top_object(objects: dict[Any, None]) -> list[Part]:
    def top_of(owner: Any) -> Any:
        return [link for link in with_ancestors([owner]) if link in objects][-1]

    groups: dict[Any, list[Any]] = {}
    for owner in objects:
        top = top_of(owner)
        # A skin belongs with its rig, whether or not it is its child.
        top = next((top_of(rig) for rig in skin_rigs(top, "clean") if rig in objects), top)
        members = groups.setdefault(top, [])
        members.insert(0 if owner == top else len(members), owner)
    return [Part(top.name, members) for top, members in groups.items()]


def _by_collection(objects: dict[Any, None], above: Any) -> list[Part]:
    parts = [
        Part(child.name, [owner for owner in child.all_objects if owner in objects], child) for child in above.children
    ]
    placed = {owner for part in parts for owner in part.objects}
    return [*parts, Part(None, [owner for owner in objects if owner not in placed])]
