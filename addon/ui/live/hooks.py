"""Hooks live warnings into Blender while they are on. While they are off, they check and draw nothing."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...blender.animation.scratch_scene import remove_scratch_scenes
from ..checking import watcher
from ..checking.switch import Switch, is_live
from ..common.state import unsaved
from . import editors, viewport


@dataclass
class _Hooks:
    removal: ExitStack = field(default_factory=ExitStack)


def _follow_switch() -> None:
    removal, handlers = unsaved[_Hooks].removal, bpy.app.handlers
    removal.close()
    if not is_live():
        return
    removal.callback(watcher.stop)
    hooks: tuple[Any, ...] = handlers.depsgraph_update_post, handlers.undo_post, handlers.redo_post, handlers.load_post
    for hook in hooks:
        hook.append(watcher.recheck_soon)
        removal.callback(hook.remove, watcher.recheck_soon)
    for space, draw in (
        (bpy.types.SpaceView3D, viewport.draw),
        (bpy.types.SpaceDopeSheetEditor, editors.draw),
        (bpy.types.SpaceGraphEditor, editors.draw),
    ):
        removal.callback(space.draw_handler_remove, space.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL"), "WINDOW")
    headers: tuple[Any, ...] = bpy.types.DOPESHEET_HT_header, bpy.types.GRAPH_HT_header
    for header in headers:
        header.append(editors.draw_header)
        removal.callback(header.remove, editors.draw_header)
    watcher.recheck_soon()


@persistent
def _remove_scratch_scenes(*_: object) -> None:
    remove_scratch_scenes()


def _scratch_hooks() -> tuple[Any, ...]:
    """The handlers that remove scratch scenes. They stay when live warnings go off, as an undo can bring one back."""
    handlers = bpy.app.handlers
    return handlers.save_pre, handlers.undo_post, handlers.redo_post, handlers.load_post


def register() -> None:
    for hook in _scratch_hooks():
        hook.append(_remove_scratch_scenes)
    unsaved[Switch].on_change = _follow_switch
    _follow_switch()


def unregister() -> None:
    unsaved[Switch].on_change = None
    unsaved[_Hooks].removal.close()
    for hook in _scratch_hooks():
        hook.remove(_remove_scratch_scenes)
