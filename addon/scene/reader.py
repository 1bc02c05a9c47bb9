"""Takes snapshots of a scene."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal

import numpy as np

from ..convert.snapshot import Item, Snapshot, Source
from ..settings import Route
from .channels import Channels, bone_channels, instance_channels, object_channels
from .instances import Instance, flat_instances, instanced_collection
from .members import exported_objects, file_name_of, is_exported, kind_of, skin_rigs, with_ancestors
from .stage import Stage, source_of

_PARENTING: dict[str, Literal["plain", "deform", "vertex"]] = {
    "OBJECT": "plain",
    "BONE": "plain",
    "VERTEX": "vertex",
    "VERTEX_3": "vertex",
}


class Reader:
    """Lists a scene's items once. `snapshot` then reads them in whatever pose the scene is in."""

    def __init__(self, stage: Stage, route: Route, exported: Callable[[Any], bool]) -> None:
        self.items: list[Item] = []
        self._stage, self._route, self._exported = stage, route, exported
        self._rows: dict[tuple[Any, str | None], int] = {}
        self._readers: list[Callable[[], Channels]] = []
        self._instancers: set[Any] = set()
        self._instances: dict[str, Instance] = {}

    @classmethod
    def of_scene(cls, stage: Stage, route: Route, objects: Iterable[Any] | None = None) -> "Reader":
        """All that an export of `objects`, or of the whole scene, holds."""
        stage.view_layer.update()
        chosen = dict.fromkeys(exported_objects(stage, route) if objects is None else objects)
        reader = cls(stage, route, chosen.__contains__)
        for owner in chosen:
            reader._add_lineage(owner, None)
            for bone in owner.pose.bones if owner.pose else ():
                reader._add_lineage(owner, bone.name)
        reader._add_instances(chosen)
        return reader

    @classmethod
    def of_lineages(cls, stage: Stage, route: Route, targets: Iterable[tuple[Any, str | None]]) -> "Reader":
        """Only some objects or bones and their ancestors. It evaluates nothing, so a panel may call it."""
        reader = cls(stage, route, lambda owner: is_exported(stage, route, owner))
        for owner, bone in targets:
            reader._add_lineage(owner, bone)
        return reader

    def snapshot(self) -> Snapshot:
        if self._instancers:
            # An instance that is absent in this pose stays where it last was.
            found = flat_instances(self._stage.view_layer.depsgraph, self._instancers, self._route)
            self._instances |= {instance.name: instance for instance in found}
        rows = [read() for read in self._readers]
        world, local, mount, placement = _array([row[:4] for row in rows])
        scale = np.array([row.scale for row in rows], dtype=np.float64).reshape(-1, 3)
        return Snapshot(tuple(self.items), world, local, mount, placement, scale, self._stage.unit_scale)

    def _add(self, item: Item, read: Callable[[], Channels]) -> int:
        self.items.append(item)
        self._readers.append(read)
        return len(self.items) - 1

    def _add_lineage(self, owner: Any, bone: str | None) -> None:
        missing, link = [], (owner, bone)
        while link[0] is not None and link not in self._rows:
            missing.append(link)
            link = _parent_link(*link)
        parent = self._rows.get(link, -1)
        for owner, bone in reversed(missing):
            parent = self._add_link(owner, bone, parent, self._exported(owner), source_of(owner, bone))
            self._rows[owner, bone] = parent

    def _add_link(
        self, owner: Any, bone: str | None, parent: int, exported: bool, source: Source | None
    ) -> int:
        evaluated = owner.evaluated_get(self._stage.view_layer.depsgraph).is_evaluated
        if bone is not None:
            posed = owner.pose.bones[bone]
            leaf_length = None if posed.bone.children else posed.bone.length
            item = Item(bone, bone, "bone", source, parent, exported, evaluated, leaf_length=leaf_length)
            return self._add(item, lambda: bone_channels(owner, posed))
        rigs = [rig for rig in skin_rigs(owner, self._route) if self._exported(rig)]
        collection = instanced_collection(owner)
        item = Item(
            owner.name,
            file_name_of(owner, self._route),
            kind_of(owner),
            source,
            parent,
            exported,
            evaluated,
            _PARENTING.get(owner.parent_type, "deform") if owner.parent else "plain",
            skinned=bool(rigs),
            skinned_to_parent=owner.parent in rigs and owner.parent_type != "BONE",
            instance_offset=tuple(collection.instance_offset) if collection else None,
            instances_nested=bool(collection and collection.children),
        )
        return self._add(item, lambda: object_channels(owner))

    def _add_instances(self, objects: Collection[Any]) -> None:
        if self._route == "gltf":
            for owner in objects:
                self._add_collection(owner, self._rows[owner, None], ())
            return
        self._instancers = {owner for owner in objects if owner.is_instancer}
        for instance in flat_instances(self._stage.view_layer.depsgraph, self._instancers, self._route):
            if instance.name not in self._instances:
                self._instances[instance.name] = instance
                self._add_instance(instance)

    def _add_instance(self, instance: Instance) -> None:
        name, parent = instance.name, self._rows[instance.instancer, None]
        item = Item(name, name, kind_of(instance.original), None, parent)
        self._add(item, lambda: instance_channels(self._instances[name]))

    def _add_collection(self, instancer: Any, row: int, entered: tuple[Any, ...]) -> None:
        """glTF keeps an instanced collection's own hierarchy."""
        collection = instanced_collection(instancer)
        if collection is None or collection in entered:
            return
        members = set(collection.all_objects)
        inner = Reader(self._stage, self._route, members.__contains__)
        for owner in with_ancestors(collection.all_objects):
            for bone in (None, *(owner.pose.bones.keys() if owner.pose else ())):
                inner._add_lineage(owner, bone)
        first, read_instancer = len(self.items), self._readers[row]
        for (owner, bone), place in inner._rows.items():
            parent = inner.items[place].parent
            self._add_link(owner, bone, row if parent < 0 else first + parent, owner in members, None)
            self._readers[-1] = _moved(inner._readers[place], read_instancer)
        for (owner, bone), place in inner._rows.items():
            if bone is None:
                self._add_collection(owner, first + place, (*entered, collection))


def _moved(read: Callable[[], Channels], read_instancer: Callable[[], Channels]) -> Callable[[], Channels]:
    def read_moved() -> Channels:
        channels = read()
        return channels._replace(world=read_instancer().world @ channels.world)

    return read_moved


def _parent_link(owner: Any, bone: str | None) -> tuple[Any, str | None]:
    if bone is not None:
        above = owner.pose.bones[bone].parent
        return owner, above.name if above else None
    parent = owner.parent
    on_bone = (
        parent and owner.parent_type == "BONE" and parent.pose and owner.parent_bone in parent.pose.bones
    )
    return parent, owner.parent_bone if on_bone else None


def _array(rows: list[tuple[Any, ...]]) -> Any:
    """(4, N, 4, 4). Going through tuples is several times as fast as letting numpy walk the matrices."""
    values = [row[:] for matrices in rows for matrix in matrices for row in matrix]
    return np.array(values, dtype=np.float64).reshape(-1, 4, 4, 4).swapaxes(0, 1)
