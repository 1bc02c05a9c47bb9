"""Evaluates the frames of a preview whose motion curves alone do not give, in short slices between redraws."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import bpy

from ...blender.animation.curve_playback import sample_of
from ...blender.animation.scratch_scene import ScratchScene
from ...blender.data.context import SceneContext, find_object, find_target
from ...convert.snapshot import Source
from ...preview.paths import Sample, Timing, frames_to_sample, trajectory_from
from ...preview.poses import Trajectory
from ..checking.watcher import is_busy
from ..common import revision
from ..common.base import redraw
from ..common.events import DISABLED, on
from ..common.overlay_options import overlays
from ..common.state import unsaved

# In seconds: how long one slice of work may take, the pause between slices, and the wait while Blender is busy.
_SLICE, _PAUSE, _BUSY = 0.02, 0.005, 0.1


@dataclass
class _Sampling:
    scene_state: Hashable = None
    """The count of edits and the view layer that the samples were taken with."""
    samples: dict[Source, dict[float, Sample]] = field(default_factory=dict)
    wanted: dict[Source, list[Timing]] = field(default_factory=dict)
    """The stretches to sample. The one that is shown comes first, then those that scrubbing will reach next."""
    finished: int = 0
    scratch: ScratchScene | None = None
    linked: set[Source] = field(default_factory=set)

    def close_scratch(self) -> None:
        if self.scratch:
            self.scratch.close(SceneContext.of())
        self.scratch = None


def finished() -> int:
    """A count that rises when all the frames of a stretch have been sampled."""
    return unsaved[_Sampling].finished


def trajectory(context: Any, source: Source, timings: list[Timing]) -> Trajectory | None:
    """The motion in the first of `timings`, or None until that has been sampled. Drawing code may call this."""
    state = _present(context)
    state.wanted[source] = timings
    if not bpy.app.timers.is_registered(run_slice):
        bpy.app.timers.register(run_slice, first_interval=_PAUSE, persistent=True)
    return trajectory_from(state.samples.get(source, {}), timings[0])


def keep_only(is_shown: Callable[[Source], bool]) -> None:
    """Stop playing the frames of what is no longer previewed."""
    state = unsaved[_Sampling]
    state.wanted = {source: timings for source, timings in state.wanted.items() if is_shown(source)}


def run_slice() -> float | None:
    """The timer. It returns the seconds until its next call."""
    context: Any = bpy.context
    if is_busy(context):
        return _BUSY
    scene_context = SceneContext.of(context)
    # A script may have made an edit, and Blender not have drawn since.
    scene_context.view_layer.update()
    state = _present(context)
    keep_only(lambda source: overlays(context).show_paths and find_target(source) is not None)
    frames = _next_frames(state)
    objects = {source._replace(bone=None) for source in state.wanted}
    if not frames or (state.scratch and not (state.scratch.exists and objects <= state.linked)):
        state.close_scratch()
        return _PAUSE if frames else None
    if state.scratch is None:
        state.scratch, state.linked = ScratchScene(scene_context, map(find_object, objects)), objects
        return _PAUSE
    deadline = time.monotonic() + _SLICE
    for frame in frames:
        state.scratch.show(frame)
        for source in state.wanted:
            evaluated = state.scratch.evaluated(find_object(source))
            state.samples.setdefault(source, {})[frame] = sample_of((evaluated, source.bone))
        if time.monotonic() > deadline and frame != frames[-1]:
            return _PAUSE
    state.finished += 1
    redraw(context)
    return _PAUSE


def _present(context: Any) -> _Sampling:
    """The state, without samples from before an edit."""
    state, scene_state = unsaved[_Sampling], (revision.edits(), context.view_layer.as_pointer())
    if state.scene_state != scene_state:
        state.scene_state, state.samples = scene_state, {}
    return state


def _next_frames(state: _Sampling) -> list[float]:
    """The missing frames of the most urgent stretch."""
    stretches = ((rank, source, timing) for source, each in state.wanted.items() for rank, timing in enumerate(each))
    for _, source, timing in sorted(stretches, key=lambda stretch: stretch[0]):
        if missing := [frame for frame in frames_to_sample(timing) if frame not in state.samples.get(source, ())]:
            return missing
    return []


@on(DISABLED)
def _stop() -> None:
    if bpy.app.timers.is_registered(run_slice):
        bpy.app.timers.unregister(run_slice)
    unsaved[_Sampling].close_scratch()
