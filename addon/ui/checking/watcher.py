"""Runs the live check once an edit has settled, in slices short enough to leave Blender responsive."""

import time
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent

from ...blender.animation.scratch_scene import remove_scratch_scenes
from ...blender.data.context import SceneContext, find_object, source_of
from ...blender.edit.fix_blockers import FixBlockers
from ...convert.snapshot import Source
from ...errors import TrueUpError
from ...jobs.live_motion import object_of_finding
from ...settings import Settings
from ...steps import Steps
from ..common import revision
from ..common.base import redraw
from ..common.effective import effective_settings
from ..common.running import current_task
from ..common.state import unsaved
from ..common.viewing import viewed_actions
from .rows import SceneFindings, scene_findings, scene_stamp, show_live_findings
from .switch import is_live

# In seconds: how long the check waits after an edit, how long it works at a time, and how long it then pauses.
SETTLE, SLICE, PAUSE = 0.25, 0.015, 0.002
# A long step may take most of the 30 ms that go unnoticed, so it only starts this early in a slice.
_EARLY = 0.1


@dataclass
class _Progress:
    due: float = 0.0
    seen: Hashable = None
    """The scene and the selection for which `work` was started."""
    work: Steps[None] | None = None
    """The check in progress. It holds Blender data, so it must not go on once the scene has changed."""
    stamp: Hashable = None
    keys_done: set[Source] = field(default_factory=set)
    motion_done: set[Source] = field(default_factory=set)
    """The objects whose keys, and those whose motion, have been checked since `stamp`."""
    problems: dict[Source, str] = field(default_factory=dict)

    def drop_work(self) -> None:
        work, self.work, self.seen = self.work, None, None
        if work is not None:
            work.close()


def live_problem(context: Any) -> str | None:
    """Why the keys of a selected object could not be checked."""
    return next(iter(unsaved[_Progress].problems.values()), None) if is_live() else None


@persistent
def recheck_soon(*_: object) -> None:
    unsaved[_Progress].due = time.monotonic() + SETTLE
    if not bpy.app.timers.is_registered(run_when_settled):
        bpy.app.timers.register(run_when_settled, first_interval=SETTLE)


def recheck_if_stale(context: Any) -> None:
    """Call this while drawing: Blender reports no update for a new name, another scene or a changed `trueup.toml`."""
    waiting = not is_live() or bpy.app.timers.is_registered(run_when_settled)
    if not waiting and unsaved[_Progress].seen != _situation(context):
        recheck_soon()


def stop() -> None:
    if bpy.app.timers.is_registered(run_when_settled):
        bpy.app.timers.unregister(run_when_settled)
    if unsaved[_Progress].work is not None:
        # Blender may be closing, with no scene left to bring up to date.
        remove_scratch_scenes()
    unsaved[_Progress].drop_work()
    unsaved[_Progress].stamp = None


def run_when_settled() -> float | None:
    """The timer. It returns the seconds until its next call."""
    if (wait := unsaved[_Progress].due - time.monotonic()) > 0:
        return wait
    context: Any = bpy.context
    if is_busy(context):
        return SETTLE
    screens = (window.screen for window in context.window_manager.windows)
    if any(screen.is_animation_playing or screen.is_scrubbing for screen in screens):
        unsaved[_Progress].drop_work()
        return SETTLE
    return None if recheck(context, SLICE) else PAUSE


def recheck(context: Any, seconds: float, clock: Callable[[], float] = time.monotonic) -> bool:
    """Work for about `seconds`, and say whether all is checked."""
    # A script may have made an edit, and Blender not have drawn since.
    context.view_layer.update()
    progress, state, effective = unsaved[_Progress], scene_findings(context), effective_settings(context.scene)
    start, problems = clock(), dict(progress.problems)
    if progress.seen != (situation := _situation(context)):
        progress.drop_work()
        progress.seen = situation
        progress.work = None if effective.problem else _work(context, progress, state, effective.settings)
    work, progress.work = progress.work, None
    with np.errstate(all="ignore"):
        while work is not None and progress.work is None:
            if (next_step := next(work, None)) is None:
                break
            if clock() - start >= (seconds if next_step == "short" else _EARLY * seconds):
                progress.work = work
    has_news = state.checked is not None or progress.keys_done or progress.motion_done or state.live_motion.findings()
    if (has_news and show_live_findings(context)) or problems != progress.problems:
        redraw(context)
    return progress.work is None


def _situation(context: Any) -> Hashable:
    active = context.view_layer.objects.active
    return scene_findings(context), scene_stamp(context), revision.updates(), active and active.name


def _work(context: Any, progress: _Progress, state: SceneFindings, settings: Settings) -> Steps[None]:
    if progress.stamp != (stamp := (state.live, scene_stamp(context))):
        progress.stamp, progress.keys_done, progress.motion_done = stamp, set(), set()
    objects, scene_context = context.view_layer.objects, SceneContext.of(context)
    if objects.active:
        # Not every change to it counts as an edit, and looking costs little.
        progress.keys_done.discard(source_of(objects.active))
    progress.problems.clear()
    selected = dict.fromkeys(filter(None, (objects.active if context.mode == "POSE" else None, *objects.selected)))
    # A full check that is still up to date has seen all that constraints and drivers do.
    needs_motion = state.stamp != scene_stamp(context)
    yield from _check_keys(scene_context, settings, selected, state, with_loops=False)
    if needs_motion:
        followers = yield from state.live_motion.followers(scene_context, settings, selected)
        if pending := [obj for obj in followers if source_of(obj) not in progress.motion_done]:
            try:
                yield from state.live_motion.steps(scene_context, settings, pending)
                progress.motion_done.update(map(source_of, pending))
            except TrueUpError as error:
                progress.problems[source_of(pending[0])] = str(error)
    yield from _check_keys(scene_context, settings, selected, state, with_loops=True)


def _check_keys(
    scene_context: SceneContext, settings: Settings, selected: Collection[Any], state: SceneFindings, with_loops: bool
) -> Steps[None]:
    """Check the keys of the selection, and then of all that has a warning, so that it goes when its cause does."""
    animated = [source_of(obj) for obj in selected if obj.animation_data or obj.pose]
    progress, viewing, fix_blockers = unsaved[_Progress], viewed_actions(), FixBlockers()
    for source in dict.fromkeys([*animated, *map(object_of_finding, state.live.findings())]):
        try:
            if (obj := find_object(source)) is None:
                state.live.forget(source)
            elif not (source in progress.keys_done or source in viewing or (obj.pose and obj.mode == "EDIT")):
                is_done = yield from state.live.steps(scene_context, settings, obj, fix_blockers, with_loops)
                progress.keys_done.update([source] if is_done else [])
        except TrueUpError as error:
            state.live.forget(source)
            progress.problems[source] = str(error)
        yield "short"


def is_busy(context: Any) -> bool:
    """Whether a task, a render or a drag is going on. Keys that are being dragged may be out of order."""
    is_dragging = any(map(is_transforming, context.window_manager.windows))
    return bool(current_task()) or bpy.app.is_job_running("RENDER") or is_dragging


def is_transforming(window: Any) -> bool:
    return any(operator and operator.bl_idname.startswith("TRANSFORM_OT") for operator in window.modal_operators)
