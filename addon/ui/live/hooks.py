"""Hooks live warnings into Blender while they are on. While they are off, they check and draw nothing."""

from contextlib import ExitStack
from typing import Any

import bpy

from ...blender.animation.scratch_scene import remove_scratch_scenes
from ..checking import watcher
from ..checking.switch import is_live
from ..common.events import DISABLED, ENABLED, LIVE_SWITCHED, on
from . import editors, viewport

_removal = ExitStack()
"""Closing it takes out all that `_follow_switch` has hooked into Blender."""


@on(ENABLED, LIVE_SWITCHED)
def _follow_switch() -> None:
    handlers = bpy.app.handlers
    _removal.close()
    if not is_live():
        return
    _removal.callback(watcher.stop)
    hooks: tuple[Any, ...] = handlers.depsgraph_update_post, handlers.undo_post, handlers.redo_post, handlers.load_post
    for hook in hooks:
        hook.append(watcher.recheck_soon)
        _removal.callback(hook.remove, watcher.recheck_soon)
    for space, draw in (
        (bpy.types.SpaceView3D, viewport.draw),
        (bpy.types.SpaceDopeSheetEditor, editors.draw),
        (bpy.types.SpaceGraphEditor, editors.draw),
    ):
        handle = space.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL")
        _removal.callback(space.draw_handler_remove, handle, "WINDOW")
    headers: tuple[Any, ...] = bpy.types.DOPESHEET_HT_header, bpy.types.GRAPH_HT_header
    for header in headers:
        header.append(editors.draw_header)
        _removal.callback(header.remove, editors.draw_header)
    watcher.recheck_soon()


@on("save_pre", "undo_post", "redo_post", "load_post")
def _remove_scratch_scenes(*_: object) -> None:
    """This handler stays when live warnings go off, as an undo can bring a scratch scene back."""
    remove_scratch_scenes()


@on(DISABLED)
def _remove_hooks() -> None:
    _removal.close()
