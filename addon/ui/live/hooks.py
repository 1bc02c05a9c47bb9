"""Hooks live warnings into Blender while they are on. While they are off, nothing of them is called."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..state import unsaved
from . import editors, viewport, watcher
from .switch import Switch, is_live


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


def register() -> None:
    unsaved[Switch].on_change = _follow_switch
    _follow_switch()


def unregister() -> None:
    unsaved[Switch].on_change = None
    unsaved[_Hooks].removal.close()
