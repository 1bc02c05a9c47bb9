"""Unity's values for a few objects or bones as they stand now, without looking at the rest of the scene."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..blender.animation.curve_playback import CurvePlayback
from ..blender.data.actions import fitting_actions, played_curves
from ..blender.data.colliders import collider_of
from ..blender.data.context import SceneContext, find_object, find_target
from ..blender.data.objects import with_ancestors
from ..blender.data.transforms import rotation_property
from ..blender.extract.objects import SnapshotReader
from ..blender.extract.rest_pose import rest_frame
from ..blender.extract.stretch import are_stretched, has_cause_of_stretch, may_gain_leaves, may_leave_parents
from ..blender.state.clip_entries import clip_entries
from ..convert.edit import RotationMapping, transform_of
from ..convert.importer import imported
from ..convert.nodes import Node, nodes_of
from ..convert.routes import exported_model, unity_to_blender
from ..convert.snapshot import Source
from ..motion.rotations import is_euler
from ..preview.gizmos import Gimbal
from ..preview.poses import Pose
from ..settings import Settings
from ..unity import Transform, batch
from ..unity.batch.arrays import Floats
from ..unity.batch.euler import UNITY_ORDER
from ..unity.batch.matrices import affine
from ..unity.batch.vectors import unit


class View:
    """Some objects or bones as Unity sees them. It evaluates nothing and holds no Blender data, so panels keep it."""

    def __init__(self, scene_context: SceneContext, settings: Settings, sources: Iterable[Source]) -> None:
        targets = {source: target for source in sources if (target := find_target(source)) is not None}
        node_refs = [(find_object(source), source.bone) for source in targets]
        reader = SnapshotReader.of_lineages(scene_context, settings, node_refs)
        self.settings, self.snapshot = settings, reader.snapshot()
        self.hierarchy = imported(exported_model(self.snapshot, settings), settings)
        self.sources = [source for source in targets if source in self.hierarchy.row_of]
        """The sources that are exported, and so reach Unity."""
        self._rotations = {
            source: (target.rotation_mode, np.array(getattr(target, rotation_property(target)), dtype=np.float64))
            for source, target in targets.items()
        }
        self._stretch_leaves = {
            reader.items[bone].source: reader.exported_rows.index(leaf) for bone, leaf in reader.stretch_leaf_of.items()
        }
        self._rows = {item.source: row for row, item in enumerate(self.snapshot.items)}

    @cached_property
    def nodes(self) -> dict[Source, Node]:
        rows = [self.hierarchy.row_of[source] for source in self.sources]
        return dict(zip(self.sources, nodes_of(self.hierarchy, rows), strict=True)) if rows else {}

    @property
    def to_blender(self) -> Floats:
        """The 3×3 matrix from Unity's world to Blender's."""
        return unity_to_blender(self.settings, self.snapshot.unit_scale)

    def to_unity(self, in_blender: Floats) -> Floats:
        """Convert a point or a vector from Blender's world to Unity's."""
        return np.asarray(np.linalg.solve(self.to_blender, in_blender), dtype=np.float64)

    def stretch_leaf(self, source: Source) -> str | None:
        """The name of the node that holds a bone's scale in its place, if it has one."""
        row = self._stretch_leaves.get(source)
        return None if row is None else self.hierarchy.labels[row].file_name

    def is_finite(self, source: Source) -> bool:
        return bool(np.isfinite(self.hierarchy.world[0][self.hierarchy.row_of[source]]).all())

    def worlds_in_blender(self, sources: Sequence[Source]) -> Floats:
        """Their world matrices as Unity composes them, taken back to Blender's world and their own axes there.

        For a bone with a stretch leaf, it is the matrix of that leaf, which moves the bone's vertices.
        """
        assert self.hierarchy.node_frames is not None
        rows = [self._stretch_leaves.get(source, self.hierarchy.row_of[source]) for source in sources]
        to_nodes = np.linalg.inv(self.hierarchy.node_frames[rows])
        return affine(self.to_blender) @ self.hierarchy.world[0][rows] @ affine(to_nodes)

    def transform(self, source: Source) -> Transform:
        return transform_of(self.hierarchy, self.hierarchy.row_of[source])

    def pose(self, source: Source) -> Pose:
        snapshot, row = self.snapshot, self._rows[source]
        parent = snapshot.items[row].parent
        above = np.eye(4) if parent < 0 else snapshot.world[parent]
        return Pose(
            above,
            snapshot.local[row],
            snapshot.parent_offset[row],
            snapshot.placement[row],
            snapshot.scale[row],
            *self._rotations[source],
        )

    def rotation_mapping(self, source: Source, pose: Pose) -> RotationMapping:
        """How the rotation in `pose.parts` relates to the local rotation that Unity shows."""
        return RotationMapping.of(self.hierarchy, self.hierarchy.row_of[source], *pose.parts[1:])

    def forward(self, source: Source) -> Floats:
        """Unity's +Z in the object's own space."""
        assert self.hierarchy.node_frames is not None
        row = self.hierarchy.row_of[source]
        return unit(self.hierarchy.node_frames[row] @ batch.rotate(self.hierarchy.turns[row], (0.0, 0.0, 1.0)))

    def axes(self, source: Source, inverse: bool) -> Floats:
        """Rows, in Blender's world: Unity's right, up and forward, or the columns of its world-to-local."""
        matrices, rotations = self.hierarchy.world
        row = self.hierarchy.row_of[source]
        columns = batch.inverse(matrices[row])[:3, :3] if inverse else batch.quaternion_to_matrix(rotations[row])
        return (self.to_blender @ columns).T

    def blender_gimbal(self, source: Source) -> Gimbal | None:
        """The gimbal of its Euler angles in Blender. None in another rotation mode."""
        pose = self.pose(source)
        if not is_euler(pose.mode):
            return None
        frame = (pose.above @ pose.parent_offset)[:3, :3] @ batch.quaternion_to_matrix(pose.delta)
        return Gimbal(pose.mode, np.degrees(pose.channels), frame)

    def unity_gimbal(self, source: Source) -> Gimbal:
        parent = self.hierarchy.parents[self.hierarchy.row_of[source]]
        above = np.eye(3) if parent < 0 else self.hierarchy.world[0][parent, :3, :3]
        return Gimbal(UNITY_ORDER, np.array(self.nodes[source].local_euler), self.to_blender @ above)


def collider_remark(view: View, source: Source) -> str | None:
    """A sentence on an object that becomes a collider, or None. Only an export sees whether it gains a parent."""
    obj = find_object(source)
    if not view.settings.traits.written_by_true_up or (collider := collider_of(obj, view.settings)) is None:
        return None
    if collider.is_drawn:
        return "In Unity this is drawn, and is a collider too."
    if obj.parent is None:
        return "A collider. Unity may get it as a child, with other Local values."
    return "In Unity this is a collider, and is not drawn."


def stretch_remark(view: View, source: Source) -> str | None:
    """A sentence on where a stretched bone's scale goes, or None. Only an export sees whether a clip skews the bone."""
    if leaf := view.stretch_leaf(source):
        return f"In Unity its scale and its weights are on {leaf}."
    if source.bone is None or not view.settings.has_true_up_style:
        return None
    rig = find_object(source)
    posed = rig.pose.bones[source.bone]
    axes = np.array([bone.matrix.to_3x3() for bone in (posed, posed.parent or posed)])
    if not (are_stretched(axes).any() and has_cause_of_stretch(rig)):
        return None
    if may_leave_parents(rig, view.settings) and may_gain_leaves(rig, view.settings):
        return "If a clip skews a bone here, the export moves the stretch to a leaf, and these values differ."
    return None


def rest_remark(scene_context: SceneContext, view: View, source: Source) -> str | None:
    """A sentence on how the rest pose differs, or None. Where curves alone do not tell, it says "may"."""
    settings, pose, obj = view.settings, view.pose(source), find_object(source)
    playback = CurvePlayback(scene_context, (obj, source.bone))
    held_at_rest = source.bone and obj.data.pose_position == "REST" and obj.animation_data and played_curves(obj)
    if held_at_rest and settings.traits.written_by_true_up and settings.clips != "none":
        return "This is the Rest Position. In Unity it rests as its first clip starts, which may differ."
    is_posed_bone = source.bone and not np.allclose(pose.local, pose.parent_offset, atol=1e-5)
    if settings.traits.written_by_gltf_exporter and is_posed_bone:
        return "This is the posed bone. In Unity it rests unposed until a clip plays."
    facts = settings.importer_facts
    rests_at_playhead = settings.traits.written_by_fbx_exporter and facts and not facts.import_animation
    if rests_at_playhead or not playback.may_move:
        return None
    starts_as_timeline = settings.clips in ("scene", "none") or (
        settings.clips == "auto" and source.bone is None and _has_one_first_pose(scene_context.scene, obj)
    )
    if settings.traits.has_take_for_each_action or (settings.traits.written_by_true_up and not starts_as_timeline):
        return "This is the pose at the playhead. In Unity it rests as its first clip starts, which may differ."
    frame = rest_frame(scene_context, settings)
    if not playback.curves_tell_world_motion:
        if scene_context.frame == frame:
            return None
        return f"In Unity it rests in the pose of frame {frame}, which may differ."
    rest = playback.trajectory(np.array([frame], dtype=np.float64))
    if np.allclose([rest.above[0], rest.local[0]], [pose.above, pose.local], atol=1e-5):
        return None
    return f"In Unity it rests in another pose: the one keyed for frame {frame}."


def _has_one_first_pose(scene: Any, obj: Any) -> bool:
    """Whether every clip starts an object as the timeline does, since it and its parents have one action at most."""
    lineage = list(with_ancestors([obj]))
    if clip_entries(scene) or any(link.pose for link in lineage) or any(fitting_actions(lineage, True).values()):
        return False
    animations = (link.animation_data for link in lineage if link.animation_data)
    return not any(
        animation.nla_tracks or (animation.action and animation.action.frame_range[0] < scene.frame_start)
        for animation in animations
    )
