"""The nodes that exporters write for instanced objects and geometry."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...asset.names import split_lod
from ...settings import Settings
from ...unity.batch.arrays import Floats
from ..data.context import SceneContext
from ..data.transforms import matrix_array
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


class _Origin(NamedTuple):
    """What all instances of one thing by one instancer have in common."""

    instancer: Any
    original: Any
    is_bare_geometry: bool
    is_exportable: bool
    may_show_itself: bool
    """Whether it is the mesh of a curve or a text, which shows that as an instance just one level below itself."""
    has_plain_name: bool
    name_start: str
    name_end: str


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
        return self._by_instancer()[obj]

    def as_they_stand(self, firsts: Iterable[Instance]) -> list[Instance]:
        """These instances in the present pose. One that is absent stays where it was first seen."""
        return [self._by_instancer()[first.instancer].get(first.name, first) for first in firsts]

    def walk(self) -> Iterator[tuple[Instance, Any]]:
        """Each instance with an object that stands for it, which is valid only until the next one is asked for."""
        origins: dict[tuple[Any, Any, Any], _Origin] = {}
        depths: dict[tuple[Any, Any], int] = {}
        taken = set(bpy.data.objects.keys())
        for found in self._scene_context.view_layer.depsgraph.object_instances:
            if not found.is_instance:
                continue
            shown = found.object
            if (origin := origins.get(key := (found.parent, found.instance_object, shown.data))) is None:
                origin = origins[key] = self._origin_of(found)
            instancer, original, is_bare, is_exportable, may_show_itself, has_plain_name, start, end = origin
            if not is_exportable:
                continue
            ids = found.persistent_id[:]
            number = ids[: ids.index(_UNUSED_ID)] if _UNUSED_ID in ids else ids
            if not is_bare:
                depths[instancer, original] = len(number)
            elif may_show_itself and len(number) <= depths.get((instancer, original), 0) + 1:
                continue
            if not self._filter.takes(instancer, original, number):
                continue
            if has_plain_name:
                name = _unused_name(start + _plain_number(number), end, taken)
            else:
                name = start + _number_text(number) + end
            yield Instance(name, instancer, original, found.matrix_world.copy(), number, is_bare), shown

    def _by_instancer(self) -> dict[Any, dict[str, Instance]]:
        if self._found is None:
            self._found = defaultdict(dict)
            for instance, _ in self.walk():
                self._found[instance.instancer][instance.name] = instance
        return self._found

    def _origin_of(self, found: Any) -> _Origin:
        instancer, source, shown = found.parent.original, found.instance_object, found.object
        original, is_bare = source.original, self._traits.written_by_true_up and shown.data != source.data
        if is_bare:
            is_exportable = shown.type == "MESH"
        else:
            is_exportable = original.type != "ARMATURE" and has_exported_type(original, "fbx")
        name, lod = shown.data.name if is_bare and is_exportable else file_name_of(original, self._naming), ""
        if self._lod_last:
            name, lod = split_lod(name)
        is_plain = self._has_plain_names(instancer)
        start = f"{instancer.name}_{name}_" if is_plain else f"{file_name_of(instancer, self._naming)}|{name}|Dupli|"
        return _Origin(instancer, original, is_bare, is_exportable, original.type != "MESH", is_plain, start, lod)

    def _gets_plain_names(self, instancer: Any) -> bool:
        """Whether it instances by geometry nodes, and no old file has Blender's names for its instances."""
        if not (self._settings.has_true_up_style and has_nodes(instancer)) or instancer.instance_type != "NONE":
            return False
        return instancer.name not in self._old_instancers

    @cached_property
    def _old_instancers(self) -> set[str]:
        """All that the old file's names for instances, such as `Field|Rock|Dupli|7`, may have for their instancer."""
        names = {name.rpartition("|")[0] for name in self._settings.old_objects if "|Dupli|" in name}
        return {name[:place] for name in names for place, letter in enumerate(f"{name}|") if letter == "|"}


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
    return bool(obj.modifiers) and any(modifier.type == "NODES" for modifier in obj.modifiers)


def instanced_collection(obj: Any) -> Any:
    return obj.instance_collection if obj.instance_type == "COLLECTION" else None


def instance_channels(instances: Sequence[Instance]) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """The arrays of a Snapshot, made from the instances' matrices. An original's scale tells which axis is mirrored."""
    into = cache(lambda instancer: instancer.matrix_world.inverted_safe())
    signs_of = cache(lambda original: [-1.0 if factor < 0 else 1.0 for factor in original.scale])
    local = matrix_array(into(instance.instancer) @ instance.world for instance in instances)
    signs = np.array([signs_of(instance.original) for instance in instances]).reshape(-1, 3)
    placement = local.copy()
    # Adding zero turns −0 into 0.
    placement[..., :3] = local[..., :3] * signs[:, None, :] + 0.0
    return matrix_array(instance.world for instance in instances), local, np.eye(4), placement, signs
