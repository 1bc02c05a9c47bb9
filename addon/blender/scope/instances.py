"""The nodes that exporters write for instanced objects and geometry."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import bpy
from mathutils import Matrix

from ...asset.names import split_lod
from ...settings import Settings
from ..data.context import SceneContext
from ..data.transforms import Channels
from .export_filter import InstanceFilter, file_name_of, has_exported_type

_UNUSED_ID = 2147483647


class Instance(NamedTuple):
    name: str
    instancer: Any
    original: Any
    """The object that is instanced or, for bare geometry, the one whose geometry nodes make it."""
    world: Matrix
    number: tuple[int, ...]
    """Blender's persistent id, which tells it apart from the other instances of its instancer."""
    is_bare_geometry: bool = False
    """Whether it is a mesh that geometry nodes make, and no object."""


class Instances:
    """A scene's instances as Blender's FBX exporter has them: all directly below their instancer, and no armatures.

    Listing them takes a pass over the whole scene, so the list is kept until `forget` is called.
    """

    def __init__(self, scene_context: SceneContext, settings: Settings) -> None:
        self._scene_context, self._traits = scene_context, settings.traits
        self._naming = settings.imitated_route
        self._filter = InstanceFilter(scene_context, settings)
        self._lod_last = settings.group_lods and settings.traits.written_by_true_up
        self._settings, self._has_plain_names = settings, cache(self._gets_plain_names)
        self._found: dict[Any, dict[str, Instance]] | None = None

    def forget(self) -> None:
        self._found = None

    def of(self, obj: Any) -> dict[str, Instance]:
        if not (obj.is_instancer or (self._traits.written_by_true_up and has_nodes(obj))):
            return {}
        if self._found is None:
            self._found = defaultdict(dict)
            for instance, _ in self.walk():
                self._found[instance.instancer][instance.name] = instance
        return self._found[obj]

    def walk(self) -> Iterator[tuple[Instance, Any]]:
        """Each instance with an object that stands for it, which is valid only until the next one is asked for."""
        name_of = cache(lambda data_block: file_name_of(data_block, self._naming))
        depths: dict[tuple[Any, Any], int] = {}
        taken = set(bpy.data.objects.keys())
        for found in self._scene_context.view_layer.depsgraph.object_instances:
            if not found.is_instance:
                continue
            instancer, source, shown = found.parent.original, found.instance_object, found.object
            original, ids = source.original, found.persistent_id[:]
            number = ids[: ids.index(_UNUSED_ID)] if _UNUSED_ID in ids else ids
            is_bare = self._traits.written_by_true_up and shown.data != source.data
            if is_bare:
                # A curve or a text shows its own mesh as an instance, just one level below itself.
                shows_itself = original.type != "MESH" and len(number) <= depths.get((instancer, original), 0) + 1
                if shows_itself or shown.type != "MESH":
                    continue
            elif original.type == "ARMATURE" or not has_exported_type(original, "fbx"):
                continue
            else:
                depths[instancer, original] = len(number)
            if not self._filter.takes(instancer, original, number):
                continue
            source_name = shown.data.name if is_bare else name_of(original)
            lod = ""
            if self._lod_last:
                source_name, lod = split_lod(source_name)
            if self._has_plain_names(instancer):
                name = _unused_name(f"{instancer.name}_{source_name}_{_plain_number(number)}", lod, taken)
            else:
                name = f"{name_of(instancer)}|{source_name}|Dupli|{_number_text(number)}{lod}"
            yield Instance(name, instancer, original, found.matrix_world.copy(), number, is_bare), shown

    def _gets_plain_names(self, instancer: Any) -> bool:
        """Whether it instances by geometry nodes, and no old file has Blender's names for its instances."""
        if not (self._settings.has_true_up_style and has_nodes(instancer)) or instancer.instance_type != "NONE":
            return False
        start = f"{instancer.name}|"
        return not any(name.startswith(start) and "|Dupli|" in name for name in self._settings.old_objects)


def _unused_name(start: str, ending: str, taken: set[str]) -> str:
    """A name that is not among those `taken`, to which it is then added."""
    while start + ending in taken:
        start += "_"
    taken.add(start + ending)
    return start + ending


def _plain_number(number: tuple[int, ...]) -> str:
    """A persistent id with its outermost level first. Blender hashes the ids of scattered points into 32 bits."""
    levels = [level % 2**32 for level in reversed(number)] or [0]
    while len(levels) > 1 and levels[-1] == 0:
        levels.pop()
    return "_".join(map(str, levels))


def _number_text(number: tuple[int, ...]) -> str:
    ids = list(number)
    while ids and ids[-1] == 0:
        ids.pop()
    return ".".join(map(str, ids))


def has_nodes(obj: Any) -> bool:
    return any(modifier.type == "NODES" for modifier in obj.modifiers)


def instanced_collection(obj: Any) -> Any:
    return obj.instance_collection if obj.instance_type == "COLLECTION" else None


def instance_channels(instance: Instance) -> Channels:
    """Channels made from an instance's matrix. Its original's scale tells which axis the artist mirrored."""
    local = instance.instancer.matrix_world.inverted_safe() @ instance.world
    signs = tuple(-1.0 if factor < 0 else 1.0 for factor in instance.original.scale)
    return Channels(instance.world, local, Matrix(), local @ Matrix.Diagonal((*signs, 1.0)), signs)
