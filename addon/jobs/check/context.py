"""What the checks are given: all that they share about a scene, and the part of it that they are to look at."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from ...asset.posing import with_descendants
from ...blender.animation.dependencies.influence import Influences
from ...blender.animation.dependencies.simulations import unbaked_bodies, unbaked_simulations
from ...blender.animation.keys.curves import key_points
from ...blender.animation.keys.tracks import (
    TRANSFORMS,
    ActionLayer,
    KeyedPoses,
    NodeRef,
    layers_of,
    target_of,
    unassigned_layers,
)
from ...blender.data.actions import fitting_actions
from ...blender.data.arrays import positions
from ...blender.data.context import SceneContext
from ...blender.data.objects import children_by_parent, shape_key_set, with_ancestors
from ...blender.data.transforms import rotation_property
from ...blender.edit.fix_blockers import FixBlockers
from ...blender.extract.objects import SnapshotReader
from ...blender.extract.sampled_takes import SampledTakes
from ...blender.scope.export_filter import deforming_bones
from ...checks.fault import Span
from ...checks.values import INFINITE, is_finite
from ...convert.file_nodes import FileNodes
from ...convert.routes import exported_model
from ...convert.snapshot import Snapshot
from ...settings import Settings
from ...settings.options import Thresholds
from ...unity import batch
from ...unity.batch.arrays import Floats
from .key_memory import KeyMemory
from .written_motion import WrittenMotion

# The fastest turn, in degrees a frame, that the export can still keep by sampling more finely.
_FASTEST_KEPT_SPIN = 1800.0


class CheckContext:
    """The nodes that reach Unity and all that moves them. Each part is worked out when a check first asks for it."""

    def __init__(
        self,
        scene_context: SceneContext,
        settings: Settings,
        objects: Iterable[Any],
        fix_blockers: FixBlockers | None = None,
        sampled: SampledTakes | None = None,
    ) -> None:
        """`fix_blockers` searches the whole file once, so contexts that are made in one go can share it.

        An export passes `sampled`, in which the checks leave what they have played.
        """
        self.sampled = sampled
        self.scene_context, self.settings = scene_context, settings
        self.objects = list(objects)
        self.reader = SnapshotReader.of_scene(scene_context, settings, self.objects)
        self.written = WrittenMotion(scene_context, settings, self.objects)
        self.influences, self.fix_blockers = Influences(), fix_blockers or FixBlockers()
        self.keyed_poses = KeyedPoses()
        self.assigned_layers = cache(lambda each: layers_of(each, scene_context.scene, settings.takes_whole_actions))
        """The active action and the NLA strips of an object or a set of shape keys."""
        self.played_layers = cache(lambda each: list(filter(self.written.plays, self.fitting_layers(each))))
        """Those of the `fitting_layers` of an object or a set of shape keys that a clip of the export plays."""
        self.snapshot_indices = self.reader.exported_rows
        """For each node of the model, its index in the snapshot."""
        self.node_index_of: dict[NodeRef, int] = {
            self.reader.targets[snapshot_index]: node_index
            for node_index, snapshot_index in enumerate(self.snapshot_indices)
            if self.reader.items[snapshot_index].source
        }
        """The index in the model of each exported object and bone. Instances are not listed."""

    @cached_property
    def snapshot(self) -> Snapshot:
        """The scene's present pose. It is read on first use, which must come before any other frame is shown."""
        return self.reader.snapshot()

    @cached_property
    def model(self) -> FileNodes:
        """The nodes that the exported file would have."""
        return exported_model(self.snapshot, self.settings)

    @cached_property
    def non_finite_poses(self) -> list[NodeRef]:
        """The objects and bones whose present transform below their parent holds a NaN or an infinity."""
        finite = is_finite(self.snapshot.parent_offset).all(axis=(1, 2))
        finite &= is_finite(self.snapshot.placement).all(axis=(1, 2))
        finite &= is_finite(self.snapshot.scale).all(axis=1)
        return [self.reader.targets[snapshot_index] for snapshot_index in np.flatnonzero(~finite).tolist()]

    @cached_property
    def rotation_sources(self) -> dict[NodeRef, None]:
        """The exported objects and bones, and all those whose rotation moves one of them."""
        return self.influences.rotation_sources_of(
            self.reader.targets[snapshot_index] for snapshot_index in self.snapshot_indices
        )

    @cached_property
    def data_blocks(self) -> dict[Any, Any]:
        """Each object that is exported or moves what is, and each set of their shape keys, with its object."""
        objects = dict.fromkeys(obj for obj, _ in self.rotation_sources)
        shape_keys = {shape_key_set(obj): obj for obj in objects}
        return {obj: obj for obj in objects} | {keys: obj for keys, obj in shape_keys.items() if keys is not None}

    @cached_property
    def fitting(self) -> dict[Any, list[tuple[Any, Any]]]:
        """The unassigned actions that fit each data-block. One without users counts only if it would be exported."""
        return fitting_actions(self.data_blocks, with_orphans=self.settings.clips in ("all", "list"))

    @cached_property
    def unbaked_objects(self) -> set[Any]:
        """The objects with an unbaked simulation anywhere in the scene, whether or not they are exported."""
        scene = self.scene_context.scene
        objects = {*scene.objects, *self.data_blocks.values()}
        return unbaked_bodies(scene) | {obj for obj in objects if obj.modifiers and any(unbaked_simulations(obj))}

    @cached_property
    def thresholds(self) -> Settings:
        """The limits for motion. True Up's export samples fast motion more finely, so it gets far wider ones."""
        settings = self.settings
        if not settings.traits.written_by_true_up or self.unbaked_objects:
            return settings
        is_default = settings.spin_angle == Thresholds.spin_angle
        spin_angle = _FASTEST_KEPT_SPIN if is_default else settings.spin_angle
        return replace(settings, drift_angle=math.inf, spin_angle=spin_angle)

    @cached_property
    def key_memory(self) -> KeyMemory | None:
        """What earlier exports have found in the keys. It is None outside an export."""
        if not (self.sampled and self.sampled.digests):
            return None
        return KeyMemory(self.scene_context, self.thresholds, self.sampled.digests)

    @cached_property
    def seen(self) -> dict[NodeRef, int]:
        """The nodes whose motion shows in Unity: `node_index_of` without the bones that deform and carry nothing."""
        rigs = {obj for obj, bone in self.node_index_of if bone}
        shown = {(rig, bone) for rig in rigs for bone in deforming_bones(rig)}
        for obj, bone in self.node_index_of:
            if bone is None and obj.parent in rigs and obj.parent_type == "BONE":
                holder = obj.parent.data.bones.get(obj.parent_bone)
                shown |= {(obj.parent, node_ref.name) for node_ref in with_ancestors([holder] if holder else [])}
        return {
            node_ref: node_index
            for node_ref, node_index in self.node_index_of.items()
            if node_ref[1] is None or node_ref in shown
        }

    def parent_of(self, node_index: int) -> NodeRef | None:
        """The object or bone that a node hangs from in the file, passing over a node that only holds its skew."""
        parent = self.model.parents[node_index]
        if parent >= 0 and self.reader.items[self.snapshot_indices[parent]].holds_skew:
            parent = self.model.parents[parent]
        return None if parent < 0 else self.reader.targets[self.snapshot_indices[parent]]

    @cached_property
    def object_children(self) -> dict[Any, list[Any]]:
        return children_by_parent(self.scene_context.scene.objects)

    def fitting_layers(self, data_block: Any) -> list[ActionLayer]:
        """The `assigned_layers` of a data-block, and the actions that fit it but that nothing plays."""
        return [
            *self.assigned_layers(data_block),
            *unassigned_layers(data_block, self.scene_context.scene, self.fitting.get(data_block, ())),
        ]

    def points_of(self, node_index: int) -> Floats:
        """The vertices, or points that stand for them, of a node and of all below it, in the node's local space."""
        world = self.snapshot.world
        to_local = batch.inverse(world[self.snapshot_indices[node_index]])
        points = [
            batch.multiply_point_3x4(
                np.eye(4) if below == node_index else to_local @ world[self.snapshot_indices[below]],
                self._local_points(below),
            )
            for below in sorted(with_descendants(self._children, [node_index]))
        ]
        return np.concatenate(points)

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for node_index, parent in enumerate(self.model.parents[: len(self.snapshot_indices)].tolist()):
            children.setdefault(parent, []).append(node_index)
        return children

    def _local_points(self, node_index: int) -> Floats:
        snapshot_index = self.snapshot_indices[node_index]
        item, (obj, bone) = self.reader.items[snapshot_index], self.reader.targets[snapshot_index]
        if bone is not None:
            return np.vstack([np.zeros(3), np.eye(3) * obj.data.bones[bone].length])
        if item.kind != "mesh":
            return np.zeros((1, 3)) if node_index in self._children else np.eye(3) / self.scene_context.unit_scale
        evaluated = obj.evaluated_get(self.scene_context.view_layer.depsgraph)
        points = positions(evaluated.data) if obj.type == "MESH" and evaluated.data else evaluated.bound_box
        return np.vstack([np.zeros(3), points])


@dataclass(frozen=True)
class Focus:
    """The objects, bones and actions to check: the whole scene, or only what the artist has just edited."""

    context: CheckContext
    node_refs: Collection[NodeRef]
    """The objects and bones, of those that are exported or that move what is."""
    data_blocks: Mapping[Any, Any]
    """The objects and the sets of shape keys whose actions to check, each with its object."""
    assigned_layers: Callable[[Any], Sequence[ActionLayer]]
    """Gives the active action and the NLA strips of a data-block."""
    played_layers: Callable[[Any], Sequence[ActionLayer]]
    """Gives the actions and the strips of a data-block that a clip of the export plays."""
    is_whole_scene: bool = False
    key_faults: dict[tuple[ActionLayer, ...], list[Any]] = field(default_factory=dict)
    """What `keys.faults_in` has found, which the check of sampled motion needs too."""

    @classmethod
    def on_scene(cls, context: CheckContext) -> "Focus":
        layers = context.assigned_layers, context.played_layers
        return cls(context, context.rotation_sources, context.data_blocks, *layers, is_whole_scene=True)

    @classmethod
    def on_one(cls, context: CheckContext, node_ref: NodeRef, layers: Sequence[ActionLayer]) -> "Focus":
        """Look at one object or bone, in these layers of its object."""
        obj = node_ref[0]
        node_refs = [node_ref] if node_ref in context.rotation_sources else []
        assigned = [layer for layer in layers if layer.is_assigned]
        return cls(
            context, node_refs, {obj: obj}, lambda _: assigned, lambda _: list(filter(context.written.plays, layers))
        )

    @cached_property
    def bones_by_object(self) -> dict[Any, list[str | None]]:
        """The `node_refs` of each object. None stands for the object itself."""
        bones: dict[Any, list[str | None]] = {}
        for obj, bone in self.node_refs:
            bones.setdefault(obj, []).append(bone)
        return bones

    @cached_property
    def non_finite(self) -> dict[NodeRef, Span | None]:
        """The objects and bones in which a NaN or an infinity starts, with the frames if it is in their keys.

        No other check can judge these. Their children are not listed, since they are not at fault.
        """
        found: dict[NodeRef, Span | None] = {
            node_ref: None
            for node_ref in self.context.non_finite_poses
            if self.is_whole_scene or node_ref in self.node_refs
        }
        for node_ref in self.node_refs:
            target = target_of(*node_ref)
            if not all(abs(value) < INFINITE for value in getattr(target, rotation_property(target))):
                found[node_ref] = None
            for layer in self.assigned_layers(node_ref[0]):
                names = layer.fcurves.get(node_ref[1], {})
                curves = [key_points(each) for name in TRANSFORMS & names.keys() for each in names[name].values()]
                if curves and not (finite := is_finite(keys := np.concatenate(curves))).all():
                    frames = layer.offset + layer.stretch * keys[~finite[:, 1] & finite[:, 0], 0]
                    found[node_ref] = (frames.min(), frames.max()) if frames.size else None
        return found
