"""The interpolation previews of the selection. Each is kept for as long as it holds."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..convert.snapshot import Source
from ..jobs import previewing
from ..jobs.previewing import Outcome
from ..preview.paths import Timing
from ..preview.poses import Course, Pose
from ..scene.replay import key_frames, sampled_courses
from ..scene.stage import Stage, find_object
from ..unity.batch.arrays import Floats
from . import revision
from .in_force import in_force
from .overlay_state import overlays
from .selection import selection


class _SinceLastEdit:
    """What playing the timeline leaves true."""

    def __init__(self) -> None:
        self.key_frames: dict[Source, Floats] = {}
        self.sampled: dict[tuple[Source, Timing | None], Course] = {}
        self.outcomes: dict[Source, Outcome] = {}


_captures: revision.Latest[dict[Source, dict[str, Pose]]] = revision.Latest()
_since_last_edit: revision.Latest[_SinceLastEdit] = revision.Latest()
_outcomes: revision.Latest[dict[Source, Outcome]] = revision.Latest()


def captures_of(source: Source) -> dict[str, Pose]:
    return _captures.get(revision.files(), dict).setdefault(source, {})


def capture(context: Any, slot: str) -> None:
    context.view_layer.update()
    view = selection(context).drawn
    for source in filter(view.is_finite, view.sources):
        captures_of(source)[slot] = view.pose(source)
    _outcomes.clear()


def sample(context: Any) -> None:
    """Play the frames between the keys, for those whose curves do not tell."""
    timings = {
        source: found.timing for source, found in outcomes(context).items() if found.wants_sampling and found.timing
    }
    links = {source: (find_object(source), source.bone) for source in timings}
    earlier = _kept(context).sampled
    courses = sampled_courses(Stage.of(context), {links[source]: timing.frames for source, timing in timings.items()})
    kept = _kept(context)
    kept.sampled = earlier | {(source, timing): courses[links[source]] for source, timing in timings.items()}
    kept.outcomes.clear()
    _outcomes.clear()


def outcomes(context: Any) -> dict[Source, Outcome]:
    state = overlays(context)
    key = selection(context).key, state.between, state.typed_a[:], state.typed_b[:]
    return _outcomes.get(key, lambda: _work_out(context))


def phase_of(context: Any, outcome: Outcome) -> float:
    """Without keys, the timeline's whole range stands for the way from A to B."""
    if not overlays(context).follow:
        return overlays(context).phase
    first, last = outcome.timing.keys if outcome.timing else (context.scene.frame_start, context.scene.frame_end)
    return min(max((Stage.of(context).frame - first) / (last - first or 1), 0.0), 1.0)


def _kept(context: Any) -> _SinceLastEdit:
    key: Hashable = revision.edits(), context.view_layer.as_pointer(), in_force(context.scene).settings
    return _since_last_edit.get(key, _SinceLastEdit)


@np.errstate(all="ignore")
def _work_out(context: Any) -> dict[Source, Outcome]:
    stage, view, state = Stage.of(context), selection(context).drawn, overlays(context)
    sources = list(filter(view.is_finite, view.sources))
    if state.between == "POSES":
        return {source: previewing.of_captures(stage, view, source, captures_of(source)) for source in sources}
    if state.between == "TYPED":
        typed = np.array([state.typed_a[:], state.typed_b[:]])
        return {source: previewing.of_angles(stage, view, source, typed) for source in sources}
    kept = _kept(context)
    for source in sources:
        if source not in kept.key_frames:
            kept.key_frames[source] = key_frames(stage, (find_object(source), source.bone))
        timing, known = (previewing.timing_at_playhead(stage, kept.key_frames[source]), kept.outcomes.get(source))
        if known is None or known.timing != timing or known.wants_sampling:
            kept.outcomes[source] = previewing.of_keys(stage, view, source, timing, kept.sampled.get((source, timing)))
    return {source: kept.outcomes[source] for source in sources}
