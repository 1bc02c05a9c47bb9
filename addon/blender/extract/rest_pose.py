"""The model that a route writes for a scene: at a given frame, or in the pose in which Unity rests it."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...convert.evidence import Remark
from ...convert.file_nodes import FileNodes, NodeLabel
from ...convert.importer import rest_model
from ...convert.routes import exported_model
from ...convert.snapshot import Snapshot
from ...settings import Settings
from ...steps import run_to_end
from ...unity.batch.arrays import Flags
from ...unity.batch.euler import signed_euler
from ..animation.clips import rigs_in_bind_pose, takes_of, timeline
from ..animation.clips.stock_first_take import disturb_as_exporter, pose_first_take
from ..animation.dependencies.may_move import active_actions
from ..animation.player import TakePlayer, leave_tweak_mode
from ..data.actions import changes_with_time
from ..data.context import SceneContext, source_of
from ..data.objects import shape_key_set
from ..scope.export_filter import exported_objects
from ..state.restore import all_evaluated, outside_modes, pose_restored
from .objects import SnapshotReader
from .stretch import StretchSurvey
from .take_memory import TakeMemory

# As shares of a channel's value: the rounding of 32 bits, and what the FBX exporter's Simplify ignores by default.
_NOISE, _SIMPLIFIED_AWAY = 1e-4, 1e-3


def scene_model(scene_context: SceneContext, settings: Settings, frame: float | None = None) -> FileNodes:
    """The nodes of the whole scene at a frame, or in their rest pose if none is given. The scene is restored."""
    with outside_modes(scene_context):
        if settings.traits.written_by_true_up:
            objects = exported_objects(scene_context, settings)
            with all_evaluated(scene_context), ExitStack() as undo:
                leave_tweak_mode(scene_context, undo)
                return _clean_model(scene_context, settings, objects, frame)
        if not changes_with_time(scene_context.scene):
            return exported_model(_snapshot(scene_context, settings), settings, rest_bones=frame is None)
        with pose_restored(scene_context):
            if frame is None and not settings.traits.written_by_gltf_exporter:
                return _stock_rest(scene_context, settings)
            scene_context.go_to(rest_frame(scene_context, settings) if frame is None else frame)
            model = exported_model(_snapshot(scene_context, settings), settings, rest_bones=frame is None)
    return replace(model, animated=_has_actions(exported_objects(scene_context, settings)))


def _clean_model(
    scene_context: SceneContext, settings: Settings, objects: list[bpy.types.Object], frame: float | None
) -> FileNodes:
    """True Up's export at a frame of the timeline, or at rest, which is its bind pose or its first take's start."""
    takes = takes_of(scene_context, settings, objects) if frame is None else [timeline(scene_context)]
    bound = rigs_in_bind_pose(settings, objects) if frame is None else []
    if not (bound or any(take.data_blocks for take in takes) or changes_with_time(scene_context.scene)):
        return exported_model(SnapshotReader.of_scene(scene_context, settings, objects).snapshot(), settings)
    with pose_restored(scene_context) as undo:
        active, survey = active_actions(), StretchSurvey(scene_context, settings, takes, objects)
        player = TakePlayer(scene_context, undo, takes, objects)
        run_to_end(survey.measure(player, {}, TakeMemory({})))
        player.show_base(bound)
        reader = SnapshotReader.of_scene(
            scene_context, settings, objects, active_actions=active, stretches=survey.by_rig
        )
        if takes and not (bound or (settings.clip_files and frame is None)):
            player.show(takes[0], takes[0].first if frame is None else frame)
            reader.instances.forget()
        return exported_model(reader.snapshot(), settings)


def rest_frame(scene_context: SceneContext, settings: Settings) -> float:
    """The frame whose pose the model rests in, on the routes that have one for the whole scene."""
    return 0 if settings.traits.written_by_gltf_exporter else scene_context.scene.frame_start


def _snapshot(scene_context: SceneContext, settings: Settings) -> Snapshot:
    scene_context.view_layer.update()
    return SnapshotReader.of_scene(scene_context, settings).snapshot()


def _has_actions(objects: Iterable[Any]) -> bool:
    data_blocks = (data_block for obj in objects for data_block in (obj, shape_key_set(obj)))
    animations = (getattr(data_block, "animation_data", None) for data_block in data_blocks)
    return any(animation and (animation.action or animation.nla_tracks) for animation in animations)


def _stock_rest(scene_context: SceneContext, settings: Settings) -> FileNodes:
    """The rest pose of a file from Blender's FBX exporter: as at the playhead, but a keyed node at its first key."""
    scene, playhead = scene_context.scene, scene_context.scene.frame_current
    objects = exported_objects(scene_context, settings)
    scene_context.go_to(playhead)
    with ExitStack() as undo:
        if settings.traits.has_take_for_each_action:
            disturb_as_exporter(objects, undo)
            scene_context.go_to(playhead)
        still = _snapshot(scene_context, settings)
    static = exported_model(still, settings)
    skinned = {item.source for item in still.items if item.skinned}
    keyed = np.array([label.source is None or label.source not in skinned for label in static.labels], dtype=bool)
    if not settings.traits.has_take_for_each_action:
        scene_context.go_to(scene.frame_start)
        first = exported_model(_snapshot(scene_context, settings), settings)
        # The exporter drops a curve that does not change within the scene's range, or hardly does.
        certain = scene.frame_start <= playhead <= scene.frame_end
    else:
        with pose_restored(scene_context) as undo:
            take = pose_first_take(scene_context, objects, undo)
            if take is None:
                return static
            first, certain = exported_model(_snapshot(scene_context, settings), settings), take.certain
        if take.obj is not None:
            keyed &= _belongs_to(static, take.obj)
    model = static.with_poses_from(first, keyed)
    if not certain:
        model = model.with_remark(Remark.REST_POSE, model.differs_from(static))
    elif not settings.traits.has_take_for_each_action:
        model = model.with_remark(Remark.REST_POSE, _hardly_differs(model, static))
    return rest_model(static, model, settings)


def _hardly_differs(first: FileNodes, static: FileNodes) -> Flags:
    """The nodes with a channel that changes by so little that the exporter may write no curve for it."""
    ours, theirs = (
        np.hstack([model.positions, np.radians(signed_euler(model.rotations, "XYZ")), model.scales])
        for model in (first, static)
    )
    change = np.abs(ours - theirs) / np.maximum(np.abs(ours) + np.abs(theirs), 0.1)
    return np.any((change > _NOISE) & (change <= _SIMPLIFIED_AWAY), axis=1)


def _belongs_to(model: FileNodes, obj: bpy.types.Object) -> Flags:
    """Which nodes are the object itself, its bones or its instances."""
    wanted = source_of(obj)

    def belongs(label: NodeLabel, parent: int) -> bool:
        source = label.source or model.labels[parent].source
        return source is not None and source._replace(bone=None) == wanted

    return np.array([belongs(*node) for node in zip(model.labels, model.parents.tolist(), strict=True)], dtype=bool)
