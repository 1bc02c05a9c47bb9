"""The nodes that exporters write for instanced objects."""

from collections import defaultdict
from typing import Any, NamedTuple

from mathutils import Matrix

from ..settings import Route
from .members import file_name_of, has_exported_type
from .stage import Stage

_UNUSED_ID = 2147483647


class Instance(NamedTuple):
    name: str
    instancer: Any
    original: Any
    world: Matrix


class Instances:
    """As the FBX exporter has them: all directly below their instancer, and no armatures.

    Listing them takes a pass over the whole scene, so the list is kept until the scene is evaluated again.
    """

    def __init__(self, stage: Stage, route: Route) -> None:
        self._stage, self._route = stage, route
        self._found: dict[Any, dict[str, Instance]] | None = None
        self._with_geometry: set[Any] = set()

    def forget(self) -> None:
        self._found = None

    def of(self, owner: Any) -> dict[str, Instance]:
        if not (owner.is_instancer or (self._route == "clean" and has_nodes(owner))):
            return {}
        if self._found is None:
            self._found = self._list()
        return self._found[owner]

    def has_bare_geometry(self, owner: Any) -> bool:
        """Whether its geometry nodes instance something that is no object, which no exporter of FBX writes."""
        return has_nodes(owner) and self.of(owner) is not None and owner in self._with_geometry

    def _list(self) -> dict[Any, dict[str, Instance]]:
        listed: dict[Any, dict[str, Instance]] = defaultdict(dict)
        for found in self._stage.view_layer.depsgraph.object_instances:
            if not found.is_instance:
                continue
            instancer, original = found.parent.original, found.instance_object.original
            if self._route == "clean" and found.object.data != found.instance_object.data:
                # A curve or a text shows its own mesh as one instance, at its own place.
                if original.type == "MESH" or (instancer == original and found.matrix_world != original.matrix_world):
                    self._with_geometry.add(original)
            elif original.type != "ARMATURE" and has_exported_type(original, "fbx"):
                names = (file_name_of(block, self._route) for block in (instancer, original))
                name = "|".join((*names, "Dupli", _number(found)))
                listed[instancer][name] = Instance(name, instancer, original, found.matrix_world.copy())
        return listed


def _number(instance: Any) -> str:
    ids = list(instance.persistent_id)
    while ids and ids[-1] in (0, _UNUSED_ID):
        ids.pop()
    return ".".join(map(str, ids))


def has_nodes(owner: Any) -> bool:
    return any(modifier.type == "NODES" for modifier in owner.modifiers)


def instanced_collection(owner: Any) -> Any:
    return owner.instance_collection if owner.instance_type == "COLLECTION" else None
