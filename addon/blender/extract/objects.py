"""Reads the objects, bones and instances of a scene into snapshots, from which `convert` makes a file's nodes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, Literal

import bpy
import numpy as np
from mathutils import Matrix

from ...convert.snapshot import Item, Snapshot, Source
from ...settings import Settings
from ..animation.dependencies.may_move import ActiveActions, any_visibility_animated
from ..data.context import SceneContext, source_of
from ..data.transforms import Channels, bone_channels, leaf_channels, matrix_array, object_channels, parent_ref
from ..scope.export_filter import (
    ExportFilter,
    deforming_bones,
    exported_objects,
    file_name_of,
    gltf_objects,
    improves_on_stock,
    kind_of,
    old_node_of,
    skin_rigs,
)
from ..scope.instances import Instance, Instances, has_nodes, instance_channels, instanced_collection
from .added_nodes import AddedNodes, NodeRef, has_fixed_stretch
from .mesh.skins import bone_weights
from .skeleton import game_skeleton
from .stretch import RigStretch, StretchLeaf

_PARENTING: dict[str, Literal["plain", "deform", "vertex"]] = {
    "OBJECT": "plain",
    "BONE": "plain",
    "VERTEX": "vertex",
    "VERTEX_3": "vertex",
}

# Up to some release after 4.5, the glTF exporter applies an instance's transform twice to the instance's own children.
_GLTF_MOVES_CHILDREN_TWICE = bpy.app.version < (5, 2, 0)


class SnapshotReader:
    """Lists a scene's items once, parents first. `snapshot` then reads them in whatever pose the scene is in."""

    def __init__(
        self,
        scene_context: SceneContext,
        settings: Settings,
        chosen: Callable[[Any], bool],
        active_actions: ActiveActions | None = None,
        stretches: Mapping[Any, RigStretch] = {},
    ) -> None:
        self.items: list[Item] = []
        self.targets: list[tuple[Any, str | None]] = []
        """Each row's object and bone; for an instance, its original."""
        self._scene_context, self._settings, self._chosen = scene_context, settings, chosen
        self._traits = settings.traits
        self._rows: dict[tuple[Any, str | None], int] = {}
        self._readers: dict[int, Callable[[], Channels]] = {}
        """By row, except for instances, which are read together."""
        self.instances = Instances(scene_context, settings)
        self.instance_of: dict[int, Instance] = {}
        """For the rows that are instances, how each was first seen."""
        self._game_skeleton = cache(lambda rig: game_skeleton(rig, settings.socket_names))
        self._has_game_rigs = settings.traits.written_by_true_up and settings.rig != "as-is"
        self._rig_size = cache(_rig_size)
        self._deforming = cache(deforming_bones)
        self._gltf_members = cache(lambda collection: gltf_objects(collection.all_objects))
        self._visibility_animated = cache(any_visibility_animated)
        self._added = AddedNodes(settings, chosen, active_actions or {})
        self._camera_leaves: list[Item] = []
        self._stretches, self._stretch_leaves = stretches, cache(self._stretch_leaves_of)
        self.stretch_leaf_of: dict[int, int] = {}
        """For the row of each bone that has a stretch leaf, the row of that leaf."""

    @classmethod
    def of_scene(
        cls,
        scene_context: SceneContext,
        settings: Settings,
        objects: Iterable[Any] | None = None,
        instances: Instances | None = None,
        active_actions: ActiveActions | None = None,
        stretches: Mapping[Any, RigStretch] = {},
    ) -> "SnapshotReader":
        """A reader for all that an export of `objects`, or of the whole scene, holds. The scene must be evaluated.

        Several readers can share their `instances`. Call `instances.forget()` before reading those in another pose.
        If actions have been taken off their objects in order to play clips, pass them as `active_actions`.
        `stretches` has what was measured of each rig in the clips. The present pose is added to that.
        """
        chosen = dict.fromkeys(exported_objects(scene_context, settings) if objects is None else objects)
        reader = cls(scene_context, settings, chosen.__contains__, active_actions, stretches)
        for obj in chosen:
            reader._add_lineage(obj, None)
            for bone in obj.pose.bones if obj.pose else ():
                reader._add_lineage(obj, bone.name)
        if settings.traits.written_by_true_up and settings.leaf_bones:
            reader._add_leaves()
        for leaf in reader._camera_leaves:
            holder = reader.targets[leaf.parent]
            reader._add(leaf, holder, partial(_leaf_at_origin, holder[0]))
        if settings.traits.written_by_true_up and not settings.armature_node:
            reader._add_holders_of_unweighted()
        reader.instances = instances or reader.instances
        for obj in chosen:
            if settings.traits.written_by_gltf_exporter:
                reader._add_collection(obj, reader._rows[obj, None], ())
            elif instances_of_object := reader.instances.of(obj):
                reader._add_instances(obj, instances_of_object.values())
                if reader._only_holds_instances(obj):
                    row = reader._rows[obj, None]
                    reader.items[row] = replace(reader.items[row], kind="empty")
        return reader

    @classmethod
    def of_lineages(
        cls, scene_context: SceneContext, settings: Settings, targets: Iterable[tuple[Any, str | None]]
    ) -> "SnapshotReader":
        """A reader for some objects or bones and their ancestors. It evaluates nothing, so a panel may call it.

        A modelling helper among `targets`, such as a cutter, is read as an export of the selection would write it.
        """
        targets = list(targets)
        named, export_filter = {obj for obj, _ in targets}, ExportFilter(scene_context, settings)
        reader = cls(scene_context, settings, cache(lambda obj: export_filter.is_exported(obj, obj in named)))
        for obj, bone in targets:
            reader._add_lineage(obj, bone)
        return reader

    @cached_property
    def exported_rows(self) -> list[int]:
        return [index for index, item in enumerate(self.items) if item.exported]

    def snapshot(self) -> Snapshot:
        count = len(self.items)
        arrays: list[Any] = [*(np.empty((count, 4, 4)) for _ in range(4)), np.empty((count, 3))]
        if self._readers:
            *matrices, scales = zip(*[read() for read in self._readers.values()], strict=True)
            rows = np.array(list(self._readers))
            for array, values in zip(arrays, (*map(matrix_array, matrices), scales), strict=True):
                array[rows] = values
        if self.instance_of:
            rows, instances = np.array(list(self.instance_of)), self.instances.as_they_stand(self.instance_of.values())
            for array, values in zip(arrays, instance_channels(instances), strict=True):
                array[rows] = values
        world, local, parent_offset, placement, scale = arrays
        return Snapshot(
            tuple(self.items), world, local, parent_offset, placement, scale, self._scene_context.unit_scale
        )

    def _add(self, item: Item, target: tuple[Any, str | None], read: Callable[[], Channels]) -> int:
        row = len(self.items)
        self.items.append(item)
        self.targets.append(target)
        self._readers[row] = read
        return row

    def _add_lineage(self, obj: Any, bone: str | None) -> None:
        missing, node_ref = [], (obj, bone)
        while node_ref[0] is not None and node_ref not in self._rows:
            missing.append(node_ref)
            node_ref = self._parent_in_file(*node_ref)
        parent = self._rows.get(node_ref, -1)
        for obj, bone in reversed(missing):
            exported = self._chosen(obj) and not self._is_left_out(obj, bone)
            if exported and bone is None:
                parent = self._add_object(obj, parent)
            else:
                parent = self._add_link(obj, bone, parent, exported, source_of(obj, bone))
                if exported and (leaf := self._stretch_leaves(obj).get(self.items[parent].name)):
                    self._add_stretch_leaf(parent, leaf)
            self._rows[obj, bone] = parent

    def _add_object(self, obj: Any, parent: int) -> int:
        """Add an exported object with the nodes that the export adds to it. Returns the object's own row."""
        above = self._exported_at_or_above(parent)
        # An object on a stretched bone is stretched with it. One that the old file has on the bone keeps its path.
        if parent in self.stretch_leaf_of:
            old = old_node_of(obj, self._settings)
            if not (old and old.parent == self.items[parent].name):
                parent = self.stretch_leaf_of[parent]
        if name := self._added.above_object(obj, above):
            parent = self._add_skew_node(name, obj, parent, holds_position=not has_fixed_stretch(obj, above))
        row = self._add_link(obj, None, parent, True, source_of(obj))
        if name := self._added.below_camera_or_light(obj):
            self._camera_leaves.append(Item(name, name, kind_of(obj), None, row, is_added_leaf=True))
            self.items[row] = replace(self.items[row], kind="empty")
        return row

    def _stretch_leaves_of(self, rig: Any) -> dict[str, StretchLeaf]:
        if not self._settings.has_true_up_style:
            return {}
        stretch = self._stretches.get(rig) or RigStretch(rig, self._settings)
        stretch.add_present_pose()
        return stretch.leaves()

    def _add_stretch_leaf(self, row: int, leaf: StretchLeaf) -> None:
        """Add the nodes that hold the scale of the bone in `row`. `convert` works out their real values."""
        target, read, parent = self.targets[row], self._readers[row], row
        added = replace(self.items[row], source=None, leaf_length=None)
        self.items[row] = replace(self.items[row], has_stretch_leaf=True)
        if name := leaf.skew_name:
            parent = self._add(replace(added, name=name, file_name=name, parent=row, holds_skew=True), target, read)
        item = replace(added, name=leaf.name, file_name=leaf.name, parent=parent, holds_stretch=True)
        self.stretch_leaf_of[row] = self._add(item, target, read)

    def _exported_at_or_above(self, row: int) -> NodeRef:
        while row >= 0 and not self.items[row].exported:
            row = self.items[row].parent
        return self.targets[row] if row >= 0 else (None, None)

    def _add_skew_node(self, name: str, obj: Any, parent: int, holds_position: bool) -> int:
        """Add a node just where its parent is. `convert` works out its real values from those of its child."""

        def read() -> Channels:
            unmoved = Matrix()
            world = self._readers[parent]().world if parent >= 0 else unmoved
            return Channels(world, unmoved, unmoved, unmoved, (1.0, 1.0, 1.0))

        item = Item(name, name, "empty", None, parent, holds_skew=True, holds_position=holds_position)
        return self._add(item, (obj, None), read)

    def _parent_in_file(self, obj: Any, bone: str | None) -> tuple[Any, str | None]:
        if self._has_game_rigs and bone is not None and bone in (skeleton := self._game_skeleton(obj)):
            return obj, skeleton[bone]
        return parent_ref(obj, bone)

    def _is_left_out(self, obj: Any, bone: str | None) -> bool:
        if self._traits.written_by_gltf_exporter:
            is_imported = {"CAMERA": self._settings.import_cameras, "LIGHT": self._settings.import_lights}
            return not is_imported.get(obj.type, True)
        if not self._traits.written_by_true_up or not obj.pose:
            return False
        if bone is None:
            return not self._settings.armature_node and bool(obj.data.bones)
        if self._has_game_rigs:
            return bone not in self._game_skeleton(obj)
        return self._settings.deform_only and bone not in self._deforming(obj)

    def _add_link(self, obj: Any, bone: str | None, parent: int, exported: bool, source: Source | None) -> int:
        evaluated = obj.evaluated_get(self._scene_context.view_layer.depsgraph).is_evaluated
        evaluated = evaluated and not (obj.hide_viewport and self._visibility_animated())
        if bone is not None:
            posed = obj.pose.bones[bone]
            leaf_length = None if posed.bone.children else posed.bone.length
            item = Item(bone, bone, "bone", source, parent, exported, evaluated, leaf_length=leaf_length)
            if self._has_game_rigs:
                item = replace(item, applied_transform=self._rig_size(obj))
            return self._add(item, (obj, bone), lambda: bone_channels(obj, posed))
        rigs = skin_rigs(obj, self._settings.route)
        if rigs and not self._traits.written_by_gltf_exporter:
            rigs = list(filter(self._chosen, rigs))
        collection = instanced_collection(obj)
        item = Item(
            obj.name,
            file_name_of(obj, self._settings.imitated_route),
            kind_of(obj),
            source,
            parent,
            exported,
            evaluated,
            self._parenting(obj),
            skinned=bool(rigs),
            skinned_to_parent=bool(rigs) and obj.parent in rigs and obj.parent_type != "BONE",
            instance_offset=tuple(collection.instance_offset) if collection else None,
            instances_nested=bool(collection and collection.children),
        )
        if self._has_game_rigs and (obj.pose or rigs):
            item = replace(item, applied_transform=_turn_and_size(obj, rigs[0] if rigs else obj))
        if self._traits.written_by_gltf_exporter:
            below_instance = obj.parent is not None and instanced_collection(obj.parent) is not None
            item = replace(
                item,
                in_instance=obj.parent is None and parent >= 0,
                placed_as_instance=below_instance and _GLTF_MOVES_CHILDREN_TWICE,
                copies_children=obj.is_instancer and collection is None,
            )
        return self._add(item, (obj, None), partial(object_channels, obj))

    def _parenting(self, obj: Any) -> Literal["plain", "deform", "vertex"]:
        """How the object hangs from its parent. `vertex` puts it at the top level of the file.

        Blender's exporter and release 1.1 do that to the child of a vertex, and an export over their files does too.
        """
        parenting = _PARENTING.get(obj.parent_type, "deform") if obj.parent else "plain"
        if parenting != "vertex" or not improves_on_stock(self._settings):
            return parenting
        old = old_node_of(obj, self._settings)
        return "vertex" if old is not None and old.parent is None else "plain"

    def _add_leaves(self) -> None:
        bones = [
            index for index, item in enumerate(self.items) if item.kind == "bone" and item.exported and item.source
        ]
        inner = {self.items[index].parent for index in bones}
        for index in (index for index in bones if index not in inner):
            name, (rig, bone) = f"{self.items[index].name}_end", self.targets[index]
            read = partial(leaf_channels, rig, rig.pose.bones[bone])
            applied = self.items[index].applied_transform
            parent = self.stretch_leaf_of.get(index, index)
            leaf = Item(name, name, "bone", None, parent, is_added_leaf=True, applied_transform=applied)
            self._add(leaf, (rig, bone), read)

    def _add_holders_of_unweighted(self) -> None:
        """Vertices without weights are bound to the armature's node. If that is left out, add a node for them."""
        for index, (item, (obj, _)) in enumerate(zip(list(self.items), list(self.targets), strict=True)):
            if item.skinned and item.exported:
                rig = next(filter(self._chosen, skin_rigs(obj, "clean")))
                evaluated = obj.evaluated_get(self._scene_context.view_layer.depsgraph)
                if None in bone_weights(evaluated, evaluated.data, rig):
                    name = f"{item.name}_Unweighted"
                    holder = Item(name, name, "empty", None, index, applied_transform=item.applied_transform)
                    self._add(holder, (obj, None), partial(_leaf_at_origin, obj))

    def _only_holds_instances(self, obj: Any) -> bool:
        """Whether geometry nodes leave an object instances and no vertices. If it was a mesh, it stays one."""
        if not (self._settings.has_true_up_style and has_nodes(obj)):
            return False
        item, old = self.items[self._rows[obj, None]], old_node_of(obj, self._settings)
        if item.kind != "mesh" or item.skinned or (old and old.has_mesh):
            return False
        evaluated = obj.evaluated_get(self._scene_context.view_layer.depsgraph)
        try:
            mesh = evaluated.to_mesh()
            return mesh is None or not mesh.vertices
        finally:
            evaluated.to_mesh_clear()

    def _add_instances(self, instancer: Any, instances: Iterable[Instance]) -> None:
        row, into_instancer = self._rows[instancer, None], instancer.matrix_world.inverted_safe()
        for first in instances:
            parent, original = row, None if first.is_bare_geometry else first.original
            if name := self._added.above_instance(first.name, original, into_instancer @ first.world):
                parent = self._add_skew_node(name, instancer, row, holds_position=True)
            self.instance_of[len(self.items)] = first
            self.items.append(
                Item(first.name, first.name, "mesh" if original is None else kind_of(original), None, parent)
            )
            self.targets.append((first.original, None))

    def _add_collection(self, instancer: Any, index: int, entered: tuple[Any, ...]) -> None:
        """Add the objects of an instanced collection with their hierarchy, which the glTF exporter keeps."""
        collection = instanced_collection(instancer)
        if collection is None or collection in entered:
            return
        inner = SnapshotReader(self._scene_context, self._settings, lambda _: True)
        for obj in self._gltf_members(collection):
            for bone in (None, *(obj.pose.bones.keys() if obj.pose else ())):
                inner._add_lineage(obj, bone)
        first, read_instancer = len(self.items), self._readers[index]
        for (obj, bone), node_index in inner._rows.items():
            parent = inner.items[node_index].parent
            above = index if parent < 0 else first + parent
            row = self._add_link(obj, bone, above, inner.items[node_index].exported, None)
            self._readers[row] = _moved(inner._readers[node_index], read_instancer)
        for (obj, bone), node_index in inner._rows.items():
            if bone is None:
                self._add_collection(obj, first + node_index, (*entered, collection))


def _leaf_at_origin(obj: Any) -> Channels:
    unmoved = Matrix()
    return Channels(obj.matrix_world.copy(), unmoved, unmoved, unmoved, (1.0, 1.0, 1.0))


def _turn_and_size(obj: Any, rig: Any) -> tuple[float, ...] | None:
    """The rotation and scale of a rig or its mesh below the rig's parent, as a flat 3×3. None if mirrored or uneven."""
    above = rig.parent.matrix_world.inverted_safe() if rig.parent else Matrix()
    linear = np.array(above @ obj.matrix_world, dtype=np.float64)[:3, :3]
    size = np.cbrt(np.linalg.det(linear))
    if not (size > 0 and np.allclose(linear.T @ linear / size**2, np.eye(3), atol=1e-4)):
        return None
    return tuple(linear.ravel().tolist())


def _rig_size(rig: Any) -> tuple[float, ...] | None:
    linear = _turn_and_size(rig, rig)
    return linear and tuple((np.eye(3) * np.linalg.norm(linear[::3])).ravel().tolist())


def _moved(read: Callable[[], Channels], read_instancer: Callable[[], Channels]) -> Callable[[], Channels]:
    def read_moved() -> Channels:
        channels = read()
        return channels._replace(world=read_instancer().world @ channels.world)

    return read_moved
