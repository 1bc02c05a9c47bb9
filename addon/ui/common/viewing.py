"""Shows a clip or an action for a look, and keeps an undo from dropping a pose that is not keyed yet."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import bpy

from ...blender.animation import viewed_action
from ...blender.animation.clips import Take
from ...blender.data.context import SceneContext, find_object, source_of
from ...blender.state.unkeyed import UnkeyedValues, evaluate_keeping, unkeyed_values
from ...convert.snapshot import Source
from . import revision
from .events import DISABLED, on
from .state import unsaved

_sources = revision.Latest[list[Source]]()


@dataclass
class _Pose:
    unkeyed: UnkeyedValues | None = None


def remember_unkeyed_pose(context: Any) -> None:
    """Call this before anything that may swap an action, so that an undo keeps the pose.

    Once an action has been swapped, as it is to export or play a clip, Blender applies the keys again whenever an undo
    or a redo passes that moment, though the action has long been back.
    """
    unsaved[_Pose].unkeyed = unkeyed_values(SceneContext.of(context))


@on("undo_post", "redo_post")
def _keep_pose(*_: object) -> None:
    if unkeyed := unsaved[_Pose].unkeyed:
        evaluate_keeping(SceneContext.of(bpy.context), unkeyed)


def viewed_actions() -> dict[Source, viewed_action.ViewedAction]:
    """The action that each object is being viewed with. The file is searched only after an undo, a load or a rename."""
    sources = _sources.get(revision.reloads(), lambda: [source_of(obj) for obj in viewed_action.viewing_objects()])
    objects = [find_object(source) for source in sources]
    if None in objects:
        _sources.clear()
        return viewed_actions()
    return {source_of(obj): viewed for obj in objects if (viewed := viewed_action.viewed_action(obj))}


def viewed_name(context: Any) -> str | None:
    """The name of the clip or the action that is being viewed, if one is."""
    clip_name = viewed_action.viewed_clip_name(context.scene)
    return clip_name or next((viewed.name for viewed in viewed_actions().values()), None)


def start_viewing(context: Any, obj: bpy.types.Object, action_name: str, whole_action: bool) -> None:
    stop_viewing_actions(context)
    remember_unkeyed_pose(context)
    viewed_action.view_action(SceneContext.of(context), obj, action_name, whole_action)
    _sources.clear()


def start_viewing_take(context: Any, take: Take, objects: Sequence[bpy.types.Object]) -> None:
    stop_viewing_actions(context)
    remember_unkeyed_pose(context)
    viewed_action.view_take(SceneContext.of(context), take, objects)
    _sources.clear()


def stop_viewing_actions(context: Any) -> None:
    _sources.clear()
    is_viewing = viewed_action.is_viewing(context.scene)
    if is_viewing:
        pause_playback(context)
    with revision.only_viewing(context) if is_viewing else nullcontext():
        viewed_action.stop_viewing(SceneContext.of(context))


def pause_playback(context: Any) -> None:
    for window in context.window_manager.windows:
        if window.screen.is_animation_playing:
            with context.temp_override(window=window):
                bpy.ops.screen.animation_cancel(restore_frame=False)


def push_undo_step(name: str) -> None:
    """Add an undo step for a change that no operator makes, such as a click in a list."""
    if bpy.ops.ed.undo_push.poll():  # type: ignore[call-arg]
        bpy.ops.ed.undo_push(message=name)


@on("save_pre", DISABLED)
def _stop_viewing(*_: object) -> None:
    stop_viewing_actions(bpy.context)
