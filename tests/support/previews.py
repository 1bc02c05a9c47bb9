"""Reads what the previews would draw."""

import bpy
import numpy as np

from trueup.blender.data.transforms import rotation_property
from trueup.ui.overlays import drawings
from trueup.ui.preview import cache, sampling

from .scenes import activate, turn


def switches():
    return bpy.context.window_manager.trueup_overlays


def comparison():
    bpy.context.view_layer.update()
    return cache.comparisons(bpy.context)[0][0]


def outcome():
    """Of the first selected object or bone, once the timer that plays its frames has had its turns."""
    outcome_at_once()
    while sampling.run_slice() is not None:
        pass
    return outcome_at_once()


def outcome_at_once():
    bpy.context.view_layer.update()
    return next(iter(cache.outcomes(bpy.context).values()))


def drawn():
    bpy.context.view_layer.update()
    return list(drawings.drawings(bpy.context))


def world_of(target):
    return np.array(target.matrix_world if target == target.id_data else target.id_data.matrix_world @ target.matrix)


def keyed(target, poses, mode="XYZ"):
    target.rotation_mode = mode
    for frame, degrees in poses.items():
        turn(target, degrees)
        target.keyframe_insert(rotation_property(target), frame=frame)
    activate(target)
    bpy.context.scene.frame_set(min(poses) + 2)
    switches().show_paths = True


def played(target, first, last, phases):
    for frame in first + (last - first) * phases:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        yield world_of(target)
