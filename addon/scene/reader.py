"""Takes snapshots of a scene."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, Literal

import numpy as np

from ..convert.snapshot import Item, Snapshot, Source
from ..settings import Settings
from .channels import Channels, bone_channels, instance_channels, leaf_channels, matrix_array, object_channels
from .instances import Instance, Instances, instanced_collection
from .members import deforming_bones, exported_objects, file_name_of, is_exported, kind_of, skin_rigs, with_ancestors
from .movers import Movers, moves_itself
from .stage import Stage, source_of

_PARENTING: dict[str, Literal["plain", "deform", "vertex"]] = {
    "OBJECT": "plain",
    "BONE": "plain",
    "VERTEX": "vertex",
    "VERTEX_3": "vertex",
}


class Reader:
    """Lists a scene's items once, parents first. `snapshot` then reads them in whatever pose the scene is in."""

    def __init__(self, stage: Stage, settings: Settings, chosen: Callable[[Any], bool]) -> None:
        self.items: list[Item] = []
        self.targets: list[tuple[Any, str | None]] = []
        """Each row's object and bone; for an instance, its original."""
        self._stage, self._settings, self._route, self._chosen = stage, settings, settings.route, chosen
        self._rows: dict[tuple[Any, str | None], int] = {}
        self._readers: list[Callable[[], Channels]] = []
        self._deforming = cache(deforming_bones)

    @classmethod
    def of_scene(
        cls, stage: Stage, settings: Settings, objects: Iterable[Any] | None = None, instances: Instances | None = None
    ) -> "Reader":
        """All that an export of `objects`, or of the whole scene, holds. The scene must be evaluated.

        To read instances in more than one pose, pass `instances` and have it forget each.
        """
        chosen = dict.fromkeys(exported_objects(stage, settings.route) if objects is None else objects)
        reader = cls(stage, settings, chosen.__contains__)
        for owner in chosen:
            reader._add_lineage(owner, None)
            for bone in owner.pose.bones if owner.pose else ():
                reader._add_lineage(owner, bone.name)
        if settings.route == "clean" and settings.leaf_bones:
            reader._add_leaves()
        instances = instances or Instances(stage, settings.route)
        for owner in chosen:
            if settings.route == "gltf":
                reader._add_collection(owner, reader._rows[owner, None], ())
            else:
                for instance in instances.of(owner).values():
                    reader._add_instance(instance, instances)
        return reader

    @classmethod
    def of_lineages(cls, stage: Stage, settings: Settings, targets: Iterable[tuple[Any, str | None]]) -> "Reader":
        """Only some objects or bones and their ancestors. It evaluates nothing, so a panel may call it."""
        reader = cls(stage, settings, cache(lambda owner: is_exported(stage, settings.route, owner)))
        for owner, bone in targets:
            reader._add_lineage(owner, bone)
        return reader

    @cached_property
    def exported_rows(self) -> list[int]:
        return [row for row, item in enumerate(self.items) if item.exported]

    def snapshot(self) -> Snapshot:
        rows: list[Any] = [read() for read in self._readers]
        world, local, mount, placement = (matrix_array(row[place] for row in rows) for place in range(4))
        scale = np.array([row.scale for row in rows], dtype=np.float64).reshape(-1, 3)
        return Snapshot(tuple(self.items), world, local, mount, placement, scale, self._stage.unit_scale)

    def moving_rows(self) -> list[int]:
        """The exported rows whose local values may change with time."""
        movers, moves = Movers(), {-1: False}
        for row, (item, (owner, bone)) in enumerate(zip(self.items, self.targets, strict=True)):
            if bone is not None:
                own = movers.bones_move(owner)
            else:
                own = moves_itself(owner) if item.source else movers.instances_move(self.targets[item.parent][0])
            moves[row] = own or (moves[item.parent] and not self.items[item.parent].exported)
        return [row for row in self.exported_rows if moves[row]]

    def lineages_of(self, rows: Iterable[int]) -> list[int]:
        """These rows and their ancestors, in order."""
        found = {-1}
        for row in rows:
            while row not in found:
                found.add(row)
                row = self.items[row].parent
        return sorted(found - {-1})

    def narrowed(self, lineages: Sequence[int]) -> "Reader":
        places = {row: place for place, row in enumerate(lineages)} | {-1: -1}
        narrow = Reader(self._stage, self._settings, self._chosen)
        for row in lineages:
            item = replace(self.items[row], parent=places[self.items[row].parent])
            narrow._add(item, self.targets[row], self._readers[row])
        return narrow

    def _add(self, item: Item, target: tuple[Any, str | None], read: Callable[[], Channels]) -> int:
        self.items.append(item)
        self.targets.append(target)
        self._readers.append(read)
        return len(self.items) - 1

    def _add_lineage(self, owner: Any, bone: str | None) -> None:
        missing, link = [], (owner, bone)
        while link[0] is not None and link not in self._rows:
            missing.append(link)
            link = parent_link(*link)
        parent = self._rows.get(link, -1)
        for owner, bone in reversed(missing):
            exported = self._chosen(owner) and not self._is_left_out(owner, bone)
            parent = self._add_link(owner, bone, parent, exported, source_of(owner, bone))
            self._rows[owner, bone] = parent

    def _is_left_out(self, owner: Any, bone: str | None) -> bool:
        if self._route != "clean" or not owner.pose:
            return False
        if bone is None:
            return not self._settings.armature_node and bool(owner.data.bones)
        return self._settings.deform_only and bone not in self._deforming(owner)

    def _add_link(self, owner: Any, bone: str | None, parent: int, exported: bool, source: Source | None) -> int:
        evaluated = owner.evaluated_get(self._stage.view_layer.depsgraph).is_evaluated
        if bone is not None:
            posed = owner.pose.bones[bone]
            leaf_length = None if posed.bone.children else posed.bone.length
            item = Item(bone, bone, "bone", source, parent, exported, evaluated, leaf_length=leaf_length)
            return self._add(item, (owner, bone), lambda: bone_channels(owner, posed))
        rigs = [rig for rig in skin_rigs(owner, self._route) if self._chosen(rig)]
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
        return self._add(item, (owner, None), lambda: object_channels(owner))

    def _add_leaves(self) -> None:
        bones = [row for row, item in enumerate(self.items) if item.kind == "bone" and item.exported]
        inner = {self.items[row].parent for row in bones}
        for row in (row for row in bones if row not in inner):
            name, (rig, bone) = f"{self.items[row].name}_end", self.targets[row]
            read = partial(leaf_channels, rig, rig.pose.bones[bone])
            self._add(Item(name, name, "bone", None, row), (rig, bone), read)

    def _add_instance(self, first: Instance, instances: Instances) -> None:
        item = Item(first.name, first.name, kind_of(first.original), None, self._rows[first.instancer, None])
        # One that is absent in some pose stands where it was first seen.
        self._add(
            item,
            (first.original, None),
            lambda: instance_channels(instances.of(first.instancer).get(first.name, first)),
        )

    def _add_collection(self, instancer: Any, row: int, entered: tuple[Any, ...]) -> None:
        """glTF keeps an instanced collection's own hierarchy."""
        collection = instanced_collection(instancer)
        if collection is None or collection in entered:
            return
        members = set(collection.all_objects)
        inner = Reader(self._stage, self._settings, members.__contains__)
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


def parent_link(owner: Any, bone: str | None) -> tuple[Any, str | None]:
    if bone is not None:
        above = owner.pose.bones[bone].parent
        return owner, above.name if above else None
    parent = owner.parent
    on_bone = parent and owner.parent_type == "BONE" and parent.pose and owner.parent_bone in parent.pose.bones
    return parent, owner.parent_bone if on_bone else None
