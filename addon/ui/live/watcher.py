"""Runs the live check once an edit has settled, in slices short enough to leave Blender responsive."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...blender.edit.fix_blockers import FixBlockers
from ...blender.state.context import SceneContext, find_object, source_of
from ...convert.snapshot import Source
from ...errors import TrueUpError
from .. import revision
from ..base import redraw
from ..findings.rows import SceneFindings, object_of_finding, scene_findings, scene_stamp, show_live_findings
from ..running import current_task
from ..settings.effective import effective_settings
from ..state import unsaved
from ..viewing import viewed_actions
from .switch import is_live

# In seconds: how long an edit must rest, how long one slice of work may take, and the pause between slices.
SETTLE, _SLICE, _PAUSE = 0.25, 0.03, 0.01


@dataclass
class _Progress:
    due: float = 0.0
    seen: Hashable = None
    """The scene and the selection for which `pending` was listed."""
    stamp: Hashable = None
    done: set[Source] = field(default_factory=set)
    """The objects that have been checked since `stamp`."""
    pending: list[Source] = field(default_factory=list)
    problems: dict[Source, str] = field(default_factory=dict)


def live_problem(context: Any) -> str | None:
    """Why the keys of a selected object could not be checked."""
    return next(iter(unsaved[_Progress].problems.values()), None) if is_live() else None


@persistent
def recheck_soon(*_: object) -> None:
    unsaved[_Progress].due = time.monotonic() + SETTLE
    if not bpy.app.timers.is_registered(run_when_settled):
        bpy.app.timers.register(run_when_settled, first_interval=SETTLE)


def recheck_if_stale(context: Any) -> None:
    """For a redraw to call: Blender reports no update for a new name, another scene or a changed `trueup.toml`."""
    waiting = not is_live() or bpy.app.timers.is_registered(run_when_settled)
    if not waiting and unsaved[_Progress].seen != _situation(context):
        recheck_soon()


def stop() -> None:
    if bpy.app.timers.is_registered(run_when_settled):
        bpy.app.timers.unregister(run_when_settled)
    unsaved[_Progress].seen = unsaved[_Progress].stamp = None


def run_when_settled() -> float | None:
    """The timer. It returns the seconds until its next call."""
    if (wait := unsaved[_Progress].due - time.monotonic()) > 0:
        return wait
    if current_task() or _is_busy(bpy.context):
        return SETTLE
    return None if recheck(bpy.context, _SLICE) else _PAUSE


def recheck(context: Any, seconds: float) -> bool:
    """Work for about `seconds`, and say whether all is checked."""
    progress, state, effective = unsaved[_Progress], scene_findings(context), effective_settings(context.scene)
    if progress.seen != (situation := _situation(context)):
        progress.seen = situation
        _list_pending(context, progress, state)
    if effective.problem:
        return True
    deadline, viewing, problems = time.monotonic() + seconds, viewed_actions(), dict(progress.problems)
    fix_blockers = FixBlockers()
    while progress.pending and (left := deadline - time.monotonic()) > 0:
        source = progress.pending[-1]
        try:
            if (obj := find_object(source)) is None:
                state.live.forget(source)
            elif not (source in progress.done or source in viewing or (obj.pose and obj.mode == "EDIT")):
                if not state.live.update(SceneContext.of(context), effective.settings, obj, left, fix_blockers):
                    break
                progress.done.add(source)
        except TrueUpError as error:
            state.live.forget(source)
            progress.problems[source] = str(error)
        progress.pending.pop()
    has_news = state.checked is not None or progress.done
    if (has_news and show_live_findings(context)) or problems != progress.problems:
        redraw(context)
    return not progress.pending


def _situation(context: Any) -> Hashable:
    active = context.view_layer.objects.active
    return scene_findings(context), scene_stamp(context), revision.updates(), active and active.name


def _list_pending(context: Any, progress: _Progress, state: SceneFindings) -> None:
    """The selection comes first. What has a warning stays watched, so that the warning goes when its cause does."""
    if progress.stamp != (stamp := (state.live, scene_stamp(context))):
        progress.stamp, progress.done = stamp, set()
    objects = context.view_layer.objects
    if objects.active:
        # Not every change to it counts as an edit, and looking costs little.
        progress.done.discard(source_of(objects.active))
    selected = (objects.active if context.mode == "POSE" else None, *objects.selected)
    animated = [source_of(obj) for obj in selected if obj and (obj.animation_data or obj.pose)]
    watched = dict.fromkeys([*animated, *map(object_of_finding, state.live.findings())])
    progress.pending = list(reversed(watched))
    progress.problems.clear()


def _is_busy(context: Any) -> bool:
    """During playback, a render, or a drag of something, whose keys may be out of order until it ends."""
    return bpy.app.is_job_running("RENDER") or any(
        window.screen.is_animation_playing or window.screen.is_scrubbing or is_transforming(window)
        for window in context.window_manager.windows
    )


def is_transforming(window: Any) -> bool:
    return any(operator and operator.bl_idname.startswith("TRANSFORM_OT") for operator in window.modal_operators)
