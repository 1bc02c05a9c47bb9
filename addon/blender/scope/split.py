"""Divides the objects of an export among its files."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...asset.names import Level, levels_among, split_lod
from ...errors import SettingsError
from ...findings import names_text
from ...settings import Settings
from ...unity.batch.arrays import Floats
from ..data.colliders import Pieces, is_collision_only
from ..data.context import SceneContext
from ..data.objects import with_ancestors
from .export_filter import has_exported_type, skin_rigs


class NothingToExportError(SettingsError):
    """No object is left to export."""


class Part(NamedTuple):
    """The objects that go into one file."""

    name: str | None
    """What a split adds to the file's name. The part without a name keeps the path as it was given."""
    objects: list[Any]
    collection: Any = None
    pivot: Floats | None = None
    """The 4×4 matrix in Blender's world that becomes the file's origin, whatever `to_origin` says."""

    def origin(self, tops: Floats) -> Floats:
        """The point that `to_origin` moves to zero, given the positions of the part's top-level nodes."""
        if self.collection is not None and any(self.collection.instance_offset):
            return np.array(self.collection.instance_offset)
        return tops.mean(axis=0) if self.collection or self.name is None else tops[0]


def parts_of(
    scene_context: SceneContext,
    chosen: Iterable[Any],
    settings: Settings,
    within: Any,
    keeps_file: Callable[[str], bool] = lambda _: False,
) -> list[Part]:
    """Split the objects as the settings say. `within` is the collection that is exported, or None for the scene.

    `keeps_file` tells by a part's name whether it has a file in use, so that it must not become part of another.
    """
    objects = dict.fromkeys(sorted(chosen, key=lambda obj: obj.name_full))
    if settings.split == "none":
        parts = [Part(None, list(objects), within)]
    else:
        above = within or scene_context.scene.collection
        parts = _by_top_object(objects) if settings.split == "object" else _by_collection(objects, above)
        parts = _with_colliders_at_pieces(parts, Pieces(objects), settings, keeps_file)
        parts = [part for part in parts if not all(map(_is_reference_image, part.objects))]
        parts = _with_lods_joined(parts, keeps_file) if settings.group_lods else parts
    if not any(part.objects for part in parts):
        raise NothingToExportError(f"there is nothing to export: {_why_nothing(scene_context, settings)}")
    return sorted(parts, key=lambda part: part.name or "")


def _why_nothing(scene_context: SceneContext, settings: Settings) -> str:
    cause = "no object is chosen, or all are left out or excluded from the view layer"
    objects = scene_context.view_layer.objects
    if not (others := [obj.name for obj in objects if not has_exported_type(obj, settings.route)]):
        return cause
    types = f"FBX has no such type of object as {names_text(others, 3)}"
    return types if len(others) == len(objects) else f"{cause}. {types}"


def possible_part_names(scene_context: SceneContext) -> set[str]:
    """The names that a split of any selection or collection of this scene could give its parts."""
    scene = scene_context.scene
    names = {data_block.name for data_block in (*scene.objects, *scene.collection.children_recursive)}
    return names | {split_lod(name)[0] for name in names}


def _is_reference_image(obj: Any) -> bool:
    return obj.type == "EMPTY" and obj.empty_display_type == "IMAGE" and not obj.is_instancer


def _by_top_object(objects: dict[Any, None]) -> list[Part]:
    def top_of(obj: Any) -> Any:
        return [link for link in with_ancestors([obj]) if link in objects][-1]

    groups: dict[Any, list[Any]] = {}
    for obj in objects:
        top = top_of(obj)
        # A skin belongs with its rig, whether or not it is its child.
        top = next((top_of(rig) for rig in skin_rigs(top, "clean") if rig in objects), top)
        members = groups.setdefault(top, [])
        members.insert(0 if obj == top else len(members), obj)
    return [Part(top.name, members) for top, members in groups.items()]


def _by_collection(objects: dict[Any, None], above: Any) -> list[Part]:
    parts = [Part(child.name, [obj for obj in child.all_objects if obj in objects], child) for child in above.children]
    placed = {obj for part in parts for obj in part.objects}
    return [*parts, Part(None, [obj for obj in objects if obj not in placed])]


def _with_colliders_at_pieces(
    parts: list[Part], pieces: Pieces, settings: Settings, keeps_file: Callable[[str], bool]
) -> list[Part]:
    """Move each collider to the parts that hold its piece."""
    piece_of = {obj: piece for obj, piece in pieces.by_collider.items() if is_collision_only(obj, settings)}
    if not piece_of:
        return parts
    for part in parts:
        is_collision = all(obj in piece_of or obj.type == "EMPTY" for obj in part.objects)
        if is_collision and part.name and keeps_file(part.name):
            piece_of = {obj: piece for obj, piece in piece_of.items() if obj not in part.objects}
    colliders_of: dict[Any, list[Any]] = {}
    for obj, piece in piece_of.items():
        colliders_of.setdefault(piece, []).append(obj)
    moved = []
    for part in parts:
        colliders = [collider for obj in part.objects for collider in colliders_of.get(obj, ())]
        staying = (obj for obj in part.objects if obj not in piece_of or obj in colliders)
        moved.append(part._replace(objects=list(dict.fromkeys([*staying, *colliders]))))
    return moved


def _with_lods_joined(parts: Sequence[Part], keeps_file: Callable[[str], bool]) -> list[Part]:
    """Join the parts that are levels of detail of one model. The finest comes first, so `to_origin` follows it."""
    level_of = levels_among(part.name for part in parts if part.name)
    for name, level in level_of.items():
        if (stem := split_lod(name)[0]) != level.model and keeps_file(stem):
            level_of[name] = level._replace(model=stem)
    with_lods = {level.model for level in level_of.values()}

    def level_of_part(part: Part) -> Level:
        return level_of.get(part.name or "", Level(part.name or "", -1))

    groups: dict[object, list[Part]] = {}
    for index, part in enumerate(parts):
        name = level_of_part(part).model
        groups.setdefault(name if name in with_lods else index, []).append(part)
    joined = []
    for key, levels in groups.items():
        levels.sort(key=lambda part: level_of_part(part).number)
        objects = list(dict.fromkeys(obj for level in levels for obj in level.objects))
        joined.append(levels[0]._replace(name=key, objects=objects) if isinstance(key, str) else levels[0])
    return joined
