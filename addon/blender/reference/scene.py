"""Reads the nodes that Blender shows, in the base pose and on any frames."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...asset import node_id
from ...asset.names import level_named
from ...settings import Settings
from ...unity.batch.arrays import Floats
from ...verify.proof.expected import (
    Expected,
    ExpectedCamera,
    ExpectedMesh,
    ExpectedNode,
    ExpectedParent,
    Poses,
    VertexSample,
)
from ..animation.dependencies.independent import Playing, independent_groups
from ..animation.dependencies.simulations import run_up_to
from ..data.arrays import matrices, numbers, positions
from ..data.colliders import is_collision_only
from ..data.context import SceneContext
from ..data.transforms import matrix_array
from ..state.restore import set_temporarily
from .clips import ShownClip
from .inventory import KINDS, InstanceChoices, is_bone_required, parents_of, shown_instances
from .meshes import MeshReference, has_plain_skin, is_linear, key_blocks, shown_positions

# Frames are compared in runs to bound the memory. A run ends at about this many node poses, or this many vertices.
_RUN_NODES, _RUN_VERTICES = 50_000, 2_000_000
_RUN_FRAMES = 250
_PHYSICS = frozenset({"CLOTH", "COLLISION", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY", "SURFACE"})


class SceneReference:
    """The nodes and meshes that Blender shows. Create it while the scene shows its base pose, with no clip playing."""

    def __init__(
        self,
        scene_context: SceneContext,
        settings: Settings,
        objects: Sequence[Any],
        skinned_ids: Collection[int],
        updated: dict[Any, bool],
    ) -> None:
        """`skinned_ids` are the nodes that have a skin in their file. `updated` comes from `updates_collected`."""
        self._scene_context, self._settings, self._updated = scene_context, settings, updated
        self.problems: dict[tuple[str, str], str] = {}
        """What no FBX can hold: advice, by the object's name and the reason."""
        self._nodes: list[ExpectedNode] = []
        self._nodes_of: dict[Any, list[int]] = {}
        """For each object, the indices of its node, of any leaf added below it, and of its instances."""
        self._object_rows: dict[int, int] = {}
        self._bones: dict[Any, tuple[int, int]] = {}
        self._instances: dict[int, int] = {}
        self._bare: set[int] = set()
        """The ID of one instance of each mesh that is no object."""
        self._instancers = {obj for obj in objects if obj.is_instancer or (obj.modifiers and _has_nodes(obj))}
        self._choices = InstanceChoices(scene_context, settings)
        self._instancing = set(self._instancers)
        self._skinned = {obj for obj in objects if obj.modifiers and node_id(obj.name_full, None) in skinned_ids}
        self._muted: set[Any] = set()
        self._just_deformed: set[Any] = set()
        self._parents = parents_of(objects, settings)

        reference = MeshReference(scene_context, settings)
        self._list_objects(objects)
        self._followed_bones = {rig: np.arange(*span) for rig, span in self._bones.items()}
        instances = self._list_instances(reference)
        with_mesh = [obj for obj in self._nodes_of if KINDS[obj.type] == "mesh"]
        self._meshes = reference.of_objects(with_mesh, self._skinned)
        for obj, mesh in self._meshes.items():
            for index in self._nodes_of[obj]:
                self._nodes[index] = self._nodes[index]._replace(mesh=mesh)
        self._deforming = {obj for obj in with_mesh if not is_linear(obj, obj in self._skinned)}
        self._linear = {obj for obj in with_mesh if obj in self._skinned or key_blocks(obj)} - self._deforming
        self._value_users: dict[Any, list[int]] = {}
        """For each camera's data and each set of shape keys, the nodes that show its values."""
        for obj, indices in self._nodes_of.items():
            if obj.type == "CAMERA" or key_blocks(obj)[1:]:
                holder = obj.data if obj.type == "CAMERA" else obj.data.shape_keys
                self._value_users.setdefault(holder, []).extend(indices)
        self.expected = self._read_base(instances)

    @property
    def has_shortcuts(self) -> bool:
        """Whether some meshes follow from their bones and shape keys alone, so a few frames prove their vertices."""
        return bool(self._linear) or any(map(has_plain_skin, self._skinned))

    def follow_only(self, written: Collection[int]) -> None:
        """From now on, read only the bones and leaves with these ids. No file has the others to compare them with."""
        for rig, span in self._bones.items():
            self._followed_bones[rig] = np.array([i for i in range(*span) if self._nodes[i].id in written], np.intp)

    def groups(self, clips: Sequence[ShownClip]) -> list[dict[int, set[int]]]:
        """The clips that can play at once, by their indices, each with the nodes that only it can change."""
        playing = [
            Playing(clip.frames, [*clip.plays, *clip.along] if clip.plays else [], clip.actions) for clip in clips
        ]
        stands_still, groups = cache(self._stands_still), []
        for group in independent_groups(self._scene_context, playing, self._instancing):
            if len(group) > 1 and stands_still(clips[min(group)].frames):
                groups.append({index: self._nodes_among(data_blocks) for index, data_blocks in group.items()})
            else:
                groups += ({index: set()} for index in group)
        return groups

    @contextmanager
    def plain_skins_muted(self) -> Iterator[None]:
        """Turn off Armature modifiers, which take most of a frame's time, unless something depends on their mesh."""
        with ExitStack() as undo:
            self._muted = set(self._plain_skins)
            undo.callback(self._muted.clear)
            for modifier in (m for obj in self._muted for m in obj.modifiers if m.type == "ARMATURE"):
                set_temporarily(undo, modifier, "show_viewport", False)
            yield

    @contextmanager
    def deformations_off(self) -> Iterator[None]:
        """Turn off the modifiers of the meshes that the last frame deformed, for frames that show only the nodes."""
        with ExitStack() as undo:
            for modifier in (m for obj in self._just_deformed & self._dispensable for m in obj.modifiers):
                set_temporarily(undo, modifier, "show_viewport", False)
            yield

    @cached_property
    def _plain_skins(self) -> set[Any]:
        skinned = self._skinned - self._instancing
        return _unused_by_others([obj for obj in skinned if has_plain_skin(obj) and not obj.rigid_body])

    @cached_property
    def _dispensable(self) -> set[Any]:
        """The deforming meshes that can move no node, whether through a parent, a constraint or a simulation."""
        meshes = (obj for obj in self._deforming - self._instancing if obj.modifiers and not obj.rigid_body)
        return _unused_by_others([obj for obj in meshes if all(m.type not in _PHYSICS for m in obj.modifiers)])

    def run_up_to(self, frame: float) -> None:
        """Run simulations up to a clip's first frame. Call this after the clip has been set to play."""
        run_up_to(self._scene_context, frame)

    def poses(self, frames: Sequence[float], with_all_vertices: bool = False) -> Iterator[Poses]:
        """Go through `frames`, and yield them in runs. The vertices of linear meshes are read only if asked for."""
        watched = self._deforming | self._linear if with_all_vertices else self._deforming
        # Between frames only the nodes are compared.
        watched = set() if frames[0] % 1 else watched
        run = _Run()
        for count, frame in enumerate(frames, start=1):
            self._scene_context.go_to(frame)
            self._read_changes(run, watched)
            run.add(frame, self._worlds, self._present, self._base_worlds, self._values, self._base_values)
            is_full = run.size > _RUN_NODES or run.vertex_count > _RUN_VERTICES or count % _RUN_FRAMES == 0
            if is_full or frame == frames[-1]:
                yield run.poses(self._base_worlds, self._base_values, self._value_users)
                run = _Run()

    def _stands_still(self, frames: range) -> bool:
        """Whether the base pose holds on these frames, while no clip plays."""
        return not any(
            len(poses.nodes) or poses.values or any(samples[-1].frame_index for samples in poses.vertices.values())
            for poses in self.poses(frames)
        )

    def _nodes_among(self, data_blocks: set[Any]) -> set[int]:
        nodes: set[int] = set()
        for data_block in data_blocks:
            nodes.update(self._nodes_of.get(data_block, ()), self._value_users.get(data_block, ()))
            nodes.update(range(*self._bones.get(data_block, (0, 0))))
        return nodes

    def _list_objects(self, objects: Sequence[Any]) -> None:
        settings, row_of = self._settings, {obj: row for row, obj in enumerate(bpy.data.objects)}
        for obj in objects:
            name, kind = obj.name, KINDS[obj.type]
            file_name = name if settings.stock is None or obj.library is None else None
            required = kind != "armature" or settings.armature_node or not obj.data.bones
            node = self._with_data(
                ExpectedNode(node_id(obj.name_full, None), kind, name, None, file_name, required), obj
            )
            nodes = [node]
            if kind in ("camera", "light"):
                leaf = node._replace(id=node_id(obj.name_full, None, "leaf"), name=None, required=False)
                nodes = [node._replace(data_holder=leaf.id), leaf]
            for node in nodes:
                self._object_rows[len(self._nodes)] = row_of[obj]
                self._nodes_of.setdefault(obj, []).append(len(self._nodes))
                self._nodes.append(node)
            if kind == "armature" and (bones := [posed.bone for posed in obj.pose.bones]):
                self._bones[obj] = len(self._nodes), len(self._nodes) + 2 * len(bones)
                for bone in bones:
                    bone_id, required = node_id(obj.name_full, bone.name), is_bone_required(bone, settings)
                    self._nodes.append(ExpectedNode(bone_id, "bone", name, bone.name, bone.name, required))
                for bone in bones:
                    leaf_id = node_id(obj.name_full, bone.name, "leaf")
                    self._nodes.append(ExpectedNode(leaf_id, "bone", name, bone.name, None, False))

    def _list_instances(self, reference: MeshReference) -> "_ShownInstances":
        """List the nodes of the instances, and return where those are in the base pose."""
        shown = _ShownInstances({}, {})
        if not self._instancers:
            return shown
        bare: dict[int, ExpectedMesh] = {}
        like_source = cache(lambda source: self._with_data(ExpectedNode(0, KINDS[source.type], ""), source)[3:])
        below = cache(lambda instancer: (instancer.name, ExpectedParent(node_id(instancer.name_full, None))))
        for instance in shown_instances(self._scene_context.view_layer.depsgraph, self._instancers, self._choices):
            index, (instancer, parent) = len(self._nodes), below(instance.instancer)
            if instance.bare is None:
                node = ExpectedNode(instance.id, KINDS[instance.source.type], instancer, *like_source(instance.source))
                self._nodes_of.setdefault(instance.source, []).append(index)
            elif instance.bare.type == "MESH":
                if (address := (data := instance.bare.data).as_pointer()) not in bare:
                    bare[address] = reference.of_data(data, list(data.materials))
                    self._bare.add(instance.id)
                    shown.vertices[index] = positions(data)
                node = ExpectedNode(instance.id, "mesh", instancer, mesh=bare[address])
            else:
                reason = "its geometry nodes make curves, points, volumes or instances that this file cannot hold"
                self.problems[instancer, reason] = "Turn those into a mesh, and add a Realize Instances node."
                continue
            self._instances[instance.id], self._parents[instance.id] = index, parent
            shown.worlds[index] = instance.world
            self._instancing.add(instance.source)
            self._nodes.append(node)
        return shown

    def _with_data(self, node: ExpectedNode, obj: Any) -> ExpectedNode:
        data = obj.data
        if obj.type == "LIGHT":
            return node._replace(light=(data.type, data.energy * 2 ** getattr(data, "exposure", 0)))
        if node.kind == "mesh":
            is_collider, level = is_collision_only(obj, self._settings), level_named(obj.name)
            return node._replace(is_collider=is_collider, level=level) if is_collider or level is not None else node
        if obj.type != "CAMERA":
            return node
        corners = np.array(data.view_frame(scene=self._scene_context.scene))
        width, height = np.ptp(corners[:, :2], axis=0) / (2 * np.abs(corners[0, 2]))
        view = None if data.type == "ORTHO" else (width, height)
        return node._replace(camera=ExpectedCamera(view, data.clip_start, data.clip_end))

    def _read_base(self, instances: "_ShownInstances") -> Expected:
        pairs = np.array(list(self._object_rows.items()), dtype=np.intp).reshape(-1, 2)
        self._object_indices, self._object_sources = pairs.T
        self._instancing_rows = [row for row, obj in enumerate(bpy.data.objects) if obj in self._instancing]
        self._all_objects = matrices(bpy.data.objects, "matrix_world")
        self._worlds = np.tile(np.eye(4), (len(self._nodes), 1, 1))
        self._present = np.ones(len(self._nodes), dtype=np.bool_)
        self._values: dict[Any, Floats] = {}
        self._updated.clear()
        # Mark everything as just evaluated, so that all of it is read.
        everything = [*self._bones, *self._value_users, *self._linear, *self._deforming, None]
        self._updated.update(dict.fromkeys(everything, True))
        run = _Run()
        self._place_instances(instances, run)
        self._read_changes(run, self._deforming | self._linear, with_instances=False)
        self._base_worlds, self._base_values = self._worlds.copy(), dict(self._values)
        values = {
            index: self._values[data_block][None]
            for data_block, indices in self._value_users.items()
            for index in indices
        }
        base = Poses(
            np.zeros(1),
            np.arange(len(self._nodes)),
            self._base_worlds[None],
            self._present[None].copy(),
            values,
            run.vertices,
        )
        binds = self._base_worlds.copy()
        for rig, (first, end) in self._bones.items():
            rests = matrix_array(posed.bone.matrix_local for posed in rig.pose.bones)
            binds[first : (first + end) // 2] = self._base_worlds[self._nodes_of[rig][0]] @ rests
        is_stock = self._settings.stock is not None
        return Expected(self._nodes, base, binds, self._scene_context.frame_rate, self._parents, is_stock)

    def _read_changes(self, run: "_Run", watched: set[Any], with_instances: bool = True) -> None:
        """Read what Blender has evaluated again since the last frame. Nothing else can have changed."""
        updated, depsgraph = self._updated, self._scene_context.view_layer.depsgraph
        run.is_fresh = bool(updated)
        if not updated:
            return
        before, self._all_objects = self._all_objects, matrices(bpy.data.objects, "matrix_world")
        self._worlds[self._object_indices] = self._all_objects[self._object_sources]
        for rig in self._bones.keys() & updated.keys():
            self._read_bones(rig)
        for data_block in self._value_users.keys() & updated.keys():
            self._values[data_block] = _values_of(data_block)
        rows = self._instancing_rows
        is_changed = not self._instancers.isdisjoint(updated) or (before[rows] != self._all_objects[rows]).any()
        if with_instances and is_changed:
            self._place_instances(self._read_instances(), run)
        self._just_deformed = {obj for obj, geometry in updated.items() if geometry and obj in watched}
        for obj in self._just_deformed:
            points = shown_positions(obj, depsgraph)
            # The object's node and one of its instances stand for all nodes that show this mesh.
            for index in self._nodes_of[obj][:2]:
                run.add_vertices(index, points, obj in self._muted)
        updated.clear()

    def _read_bones(self, rig: Any) -> None:
        (first, end), nodes = self._bones[rig], self._followed_bones[rig]
        is_leaf, rows = np.divmod(nodes - first, (end - first) // 2)
        posed = matrices(rig.pose.bones, "matrix")[rows]
        if len(leaves := np.flatnonzero(is_leaf)):
            posed[leaves, :3, 3] = numbers(rig.pose.bones, "tail", np.float32, 3)[rows[leaves]]
        self._worlds[nodes] = self._worlds[self._nodes_of[rig][0]] @ posed

    def _read_instances(self) -> "_ShownInstances":
        shown = _ShownInstances({}, {})
        for instance in shown_instances(self._scene_context.view_layer.depsgraph, self._instancers, self._choices):
            if instance.id in self._instances:
                shown.worlds[self._instances[instance.id]] = instance.world
                if instance.id in self._bare and instance.bare and instance.bare.type == "MESH":
                    shown.vertices[self._instances[instance.id]] = positions(instance.bare.data)
            elif not any(name == instance.instancer.name for name, _ in self.problems):
                reason = "it makes further instances as time goes on, which an FBX cannot hold"
                self.problems[instance.instancer.name, reason] = "Keep the number of instances the same on all frames."
        return shown

    def _place_instances(self, shown: "_ShownInstances", run: "_Run") -> None:
        indices = np.array(list(shown.worlds), dtype=np.intp)
        self._present[list(self._instances.values())] = False
        self._present[indices], self._worlds[indices] = True, matrix_array(shown.worlds.values())
        for index, points in shown.vertices.items():
            run.add_vertices(index, points, False)


class _ShownInstances(NamedTuple):
    """The instances that one frame shows, by the indices of their nodes."""

    worlds: dict[int, Any]
    vertices: dict[int, Floats]
    """For one instance of each mesh that is no object."""


def _has_nodes(obj: Any) -> bool:
    return any(modifier.type == "NODES" for modifier in obj.modifiers)


def _unused_by_others(objects: Sequence[Any]) -> set[Any]:
    users = bpy.data.user_map(subset=objects, value_types={"OBJECT", "NODETREE"}) if objects else {}
    return {obj for obj in objects if users[obj] <= {obj}}


def _values_of(data_block: Any) -> Floats:
    """A camera's focal length, or the weights of shape keys after the basis."""
    if isinstance(data_block, bpy.types.Camera):
        return np.array([data_block.lens])
    keys = data_block.key_blocks
    if data_block.use_relative:
        return (numbers(keys, "value", np.float32) * ~numbers(keys, "mute", np.bool_))[1:]
    position = np.interp(data_block.eval_time, [key.frame for key in keys], np.arange(len(keys)))
    return np.maximum(1 - np.abs(np.arange(1, len(keys)) - position), 0.0)


class _Run:
    """Collects, for some frames in a row, what differs from the base pose."""

    def __init__(self) -> None:
        self.size = self.vertex_count = 0
        self.is_fresh = True
        """Whether the pose may have changed since the last frame."""
        self.vertices: dict[int, list[VertexSample]] = {}
        self._frames: list[float] = []
        self._changes: list[tuple[Any, Floats, Any, dict[Any, Floats]]] = []

    def add_vertices(self, node: int, points: Floats, before_skin: bool) -> None:
        self.vertices.setdefault(node, []).append(VertexSample(len(self._frames), points, before_skin))
        self.vertex_count += len(points)

    def add(
        self,
        frame: float,
        worlds: Floats,
        present: Any,
        base_worlds: Floats,
        values: dict[Any, Floats],
        base_values: dict[Any, Floats],
    ) -> None:
        self._frames.append(frame)
        if self.is_fresh or not self._changes:
            nodes = np.flatnonzero((worlds != base_worlds).any(axis=(1, 2)) | ~present)
            changed = {data_block: now for data_block, now in values.items() if now is not base_values[data_block]}
            self._changes.append((nodes, worlds[nodes], present[nodes], changed))
        else:
            self._changes.append(self._changes[-1])
        self.size += len(self._changes[-1][0])

    def poses(self, base_worlds: Floats, base_values: dict[Any, Floats], users: dict[Any, list[int]]) -> Poses:
        nodes = np.unique(np.concatenate([change[0] for change in self._changes]))
        worlds = np.repeat(base_worlds[None, nodes], len(self._frames), axis=0)
        present = np.ones(worlds.shape[:2], dtype=np.bool_)
        for frame, (changed, changed_worlds, changed_present, _) in enumerate(self._changes if len(nodes) else ()):
            columns = np.searchsorted(nodes, changed)
            worlds[frame, columns], present[frame, columns] = changed_worlds, changed_present
        values: dict[int, Floats] = {}
        for data_block in {data_block for change in self._changes for data_block in change[3]}:
            by_frame = np.array([change[3].get(data_block, base_values[data_block]) for change in self._changes])
            if (by_frame != base_values[data_block]).any():
                values |= dict.fromkeys(users[data_block], by_frame)
        return Poses(np.array(self._frames, dtype=np.float64), nodes, worlds, present, values, self.vertices)
