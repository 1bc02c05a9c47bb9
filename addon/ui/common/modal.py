"""Runs a task between redraws, and keeps the artist from changing or saving the scene while that is under way."""

import time
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...errors import TrueUpError
from . import running
from .base import redraw
from .running import Task
from .status import show_in_status_bar
from .viewing import pause_playback

# In seconds: the least and the most work between two redraws, and the pause after it.
_SHORTEST_SLICE, _LONGEST_SLICE, _PAUSE = 0.25, 2.0, 0.01
_WORK_PER_REDRAW = 5
_HOOKS: list[Any] = [getattr(bpy.app.handlers, name) for name in ("save_pre", "load_pre", "undo_pre", "redo_pre")]


def run_in_windows(context: Any, task: Task) -> None:
    """Start the task and return at once."""
    running.begin(task)
    manager = context.window_manager
    try:
        pause_playback(context)
        timer = manager.event_timer_add(_PAUSE, window=manager.windows[0])
        task.cleanup.callback(_remove_timer, timer)
        for window in manager.windows:
            with context.temp_override(window=window):
                bpy.ops.trueup.run_task("INVOKE_DEFAULT")  # type: ignore[attr-defined]
    except BaseException:
        running.stop()
        raise


def progress_text(task: Task) -> str:
    return f"{task.doing or 'Exporting'}… {time.monotonic() - task.started:.0f} s. Esc cancels"


def _slice_after(redraw_seconds: float) -> float:
    """How long to work until the next redraw. A scene that is slow to draw is drawn less often, but Esc still works."""
    return min(max(_WORK_PER_REDRAW * redraw_seconds, _SHORTEST_SLICE), _LONGEST_SLICE)


def _remove_timer(timer: Any) -> None:
    manager: Any = bpy.context.window_manager
    manager.event_timer_remove(timer)
    _show_status(None)


def _show_status(text: str | None) -> None:
    show_in_status_bar(text)
    redraw(bpy.context)


class TRUEUP_OT_run_task(bpy.types.Operator):
    """Take the input of one window while True Up works. Blender does not autosave meanwhile"""

    bl_idname = "trueup.run_task"
    bl_label = "True Up"
    bl_options = {"INTERNAL"}
    _task: Task | None

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        self._task = running.current_task()
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if (task := self._task) is None or task is not running.current_task():
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "TIMER":
            return self._advance(context, task)
        if event.type == "ESC" and event.value == "PRESS":
            running.stop()
            self.report({"WARNING"}, "Export cancelled. No file was changed")
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def _advance(self, context: Any, task: Task) -> set[Any]:
        redraw_seconds = 0.0 if task.paused is None else time.monotonic() - task.paused
        try:
            running.advance(context, _slice_after(redraw_seconds), self.report)
        except TrueUpError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if task is not running.current_task():
            redraw(context)
            return {"FINISHED"}
        _show_status(progress_text(task))
        task.paused = time.monotonic()
        return {"RUNNING_MODAL"}

    def cancel(self, _context: Any) -> None:
        if self._task is running.current_task():
            running.stop()


@persistent
def _stop_task(*_: object) -> None:
    """End the task before a save, an undo or a load. Input is held back, but a script may still do those."""
    running.stop()


def register() -> None:
    bpy.utils.register_class(TRUEUP_OT_run_task)
    for hook in _HOOKS:
        hook.insert(0, _stop_task)


def unregister() -> None:
    running.stop()
    for hook in _HOOKS:
        hook.remove(_stop_task)
    bpy.utils.unregister_class(TRUEUP_OT_run_task)
