"""Tells the panel when the pose at the playhead is not the one in which Unity rests the model."""

from typing import Any

import numpy as np

from ..blender.animation.curve_playback import CurvePlayback
from ..blender.data.actions import fitting_actions, played_curves
from ..blender.data.context import SceneContext, find_object
from ..blender.extract.rest_pose import rest_frame
from ..blender.scope.export_filter import with_ancestors
from ..blender.state.clip_entries import clip_entries
from ..convert.snapshot import Source
from .view import View


def rest_remark(scene_context: SceneContext, view: View, source: Source) -> str | None:
    """A sentence on how the rest pose differs, or None. Where curves alone do not tell, it says "may"."""
    settings, pose, obj = view.settings, view.pose(source), find_object(source)
    playback = CurvePlayback(scene_context, (obj, source.bone))
    held_at_rest = source.bone and obj.data.pose_position == "REST" and obj.animation_data and played_curves(obj)
    if held_at_rest and settings.route == "clean" and settings.clips != "none":
        return "This is the Rest Position. In Unity it rests as its first clip starts, which may differ."
    if settings.route == "gltf" and source.bone and not np.allclose(pose.local, pose.parent_offset, atol=1e-5):
        return "This is the posed bone. In Unity it rests unposed until a clip plays."
    facts = settings.importer_facts
    rests_at_playhead = settings.route in ("fbx", "blend") and facts and not facts.import_animation
    if rests_at_playhead or not playback.may_move:
        return None
    starts_as_timeline = settings.clips in ("scene", "none") or (
        settings.clips == "auto" and source.bone is None and _has_one_first_pose(scene_context.scene, obj)
    )
    if settings.route == "fbx" or (settings.route == "clean" and not starts_as_timeline):
        return "This is the pose at the playhead. In Unity it rests as its first clip starts, which may differ."
    frame = rest_frame(scene_context, settings)
    if not playback.knows_its_parents:
        return (
            None
            if scene_context.frame == frame
            else f"In Unity it rests in the pose of frame {frame}, which may differ."
        )
    rest = playback.trajectory(np.array([frame], dtype=np.float64))
    if np.allclose([rest.above[0], rest.local[0]], [pose.above, pose.local], atol=1e-5):
        return None
    return f"In Unity it rests in another pose: the one keyed for frame {frame}."


def _has_one_first_pose(scene: Any, obj: Any) -> bool:
    """Whether every clip starts an object as the timeline does, since it and its parents have one action at most."""
    lineage = list(with_ancestors([obj]))
    if clip_entries(scene) or any(own.pose for own in lineage) or any(fitting_actions(lineage, True).values()):
        return False
    animations = (own.animation_data for own in lineage if own.animation_data)
    return not any(
        animation.nla_tracks or (animation.action and animation.action.frame_range[0] < scene.frame_start)
        for animation in animations
    )
