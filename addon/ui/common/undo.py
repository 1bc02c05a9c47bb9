"""Keeps an undo from dropping a pose that is not keyed yet.

Once an action has been swapped, as it is to export or play a clip, Blender applies the keys again whenever an undo or
a redo passes that moment, though the action has long been back.
"""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...blender.data.context import SceneContext
from ...blender.state.unkeyed import UnkeyedValues, evaluate_keeping, unkeyed_values
from .state import unsaved


@dataclass
class _Pose:
    unkeyed: UnkeyedValues | None = None


def remember_unkeyed_pose(context: Any) -> None:
    """Call it before anything that may swap an action."""
    unsaved[_Pose].unkeyed = unkeyed_values(SceneContext.of(context))


@persistent
def _keep_pose(*_: object) -> None:
    if unkeyed := unsaved[_Pose].unkeyed:
        evaluate_keeping(SceneContext.of(bpy.context), unkeyed)


def register() -> None:
    for hook in (bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        hook.append(_keep_pose)


def unregister() -> None:
    for hook in (bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        hook.remove(_keep_pose)
