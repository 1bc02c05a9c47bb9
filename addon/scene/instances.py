"""The nodes that exporters write for instanced objects."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from mathutils import Matrix

from ..settings import Route
from .members import file_name_of, has_exported_type

_UNUSED_ID = 2147483647


class Instance(NamedTuple):
    name: str
    instancer: Any
    original: Any
    world: Matrix


def flat_instances(depsgraph: Any, instancers: Collection[Any], route: Route) -> Iterator[Instance]:
    """As the FBX exporter has them: all directly below their instancer, and no armatures."""
    if not instancers:
        return
    for found in depsgraph.object_instances:
        if not found.is_instance or (instancer := found.parent.original) not in instancers:
            continue
        original = found.instance_object.original
        if original.type != "ARMATURE" and has_exported_type(original, "fbx"):
            names = (file_name_of(instancer, route), file_name_of(original, route), "Dupli", _number(found))
            yield Instance("|".join(names), instancer, original, found.matrix_world.copy())


def _number(instance: Any) -> str:
    ids = list(instance.persistent_id)
    while ids and ids[-1] in (0, _UNUSED_ID):
        ids.pop()
    return ".".join(map(str, ids))


def instanced_collection(owner: Any) -> Any:
    return owner.instance_collection if owner.instance_type == "COLLECTION" else None
