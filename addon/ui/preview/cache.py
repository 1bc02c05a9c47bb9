"""Caches the slerp previews of the selection, each until something changes that it depends on."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ...blender.animation.key_frames import key_frames
from ...blender.data.context import SceneContext, find_object
from ...convert.snapshot import Source
from ...jobs.preview import Outcome, Preview, of_angles, of_captures, of_keys, timings_near_playhead
from ...jobs.view import View
from ...preview.drawing import METHOD_COLOURS
from ...preview.meshes import Mesh
from ...preview.paths import Method
from ...preview.poses import Pose
from ...preview.trails import METHOD_NAMES, Comparison, Trail
from ...unity.batch.arrays import Floats
from ..common import revision
from ..common.effective import effective_settings
from ..common.overlay_options import overlays
from ..common.selection import selection
from . import sampling
from .shapes import shape_of


@dataclass
class _SinceLastEdit:
    """Results that stay true while the timeline plays, until the next edit."""

    key_frames: dict[Source, Floats] = field(default_factory=dict)
    outcomes: dict[Source, Outcome] = field(default_factory=dict)


_captures = revision.Latest[dict[Source, dict[str, Pose]]]()
_since_last_edit = revision.Latest[_SinceLastEdit]()
_outcomes = revision.Latest[dict[Source, Outcome]]()
_comparisons = revision.Latest[list[Comparison]]()


def captures_of(source: Source) -> dict[str, Pose]:
    return _captures.get(revision.files(), dict).setdefault(source, {})


def capture(context: Any, slot: str) -> None:
    """Keep the present pose of the selection as pose A or B."""
    context.view_layer.update()
    view = selection(context).drawn
    for source in filter(view.is_finite, view.sources):
        captures_of(source)[slot] = view.pose(source)
    _outcomes.clear()


def start_where_they_stand(context: Any) -> None:
    """Make the present pose the start for whatever has no preview yet, so that rotating it draws a slerp at once."""
    context.view_layer.update()
    view = selection(context).drawn
    for source, outcome in outcomes(context).items():
        if outcome.preview is None and outcome.timing is None:
            captures_of(source)["A"] = view.pose(source)
    _outcomes.clear()


def outcomes(context: Any) -> dict[Source, Outcome]:
    state = overlays(context)
    key = selection(context).key, state.between, state.typed_a[:], state.typed_b[:], sampling.finished()
    return _outcomes.get(key, lambda: _work_out(context))


def comparisons(context: Any) -> list[tuple[Comparison, float]]:
    """What to draw for the selection, each with its phase. Of several bones, only the active one has its limb."""
    chosen = selection(context)
    methods = tuple(method for method in METHOD_COLOURS if getattr(overlays(context), f"use_{method}"))
    shown = [
        (outcome, outcome.preview, shape_of(context, chosen.drawn, source, with_limb=source == chosen.active))
        for source, outcome in outcomes(context).items()
        if outcome.preview and not outcome.preview.paths.keys().isdisjoint(methods)
    ]
    key = methods, tuple((preview, shape) for _, preview, shape in shown)
    made = _comparisons.get(key, lambda: [_comparison(preview, shape, methods) for _, preview, shape in shown])
    return [(comparison, phase_of(context, outcome)) for comparison, (outcome, *_) in zip(made, shown, strict=True)]


def phase_of(context: Any, outcome: Outcome) -> float:
    """How far along its paths a preview is, from 0 to 1.

    Between keys the playhead decides. Otherwise the slider does, or the playhead's place in the whole timeline.
    """
    if outcome.timing is None and not overlays(context).follow:
        return overlays(context).phase
    first, last = outcome.timing.keys if outcome.timing else (context.scene.frame_start, context.scene.frame_end)
    return min(max((SceneContext.of(context).frame - first) / (last - first or 1), 0.0), 1.0)


def _comparison(preview: Preview, shape: Mesh, methods: tuple[Method, ...]) -> Comparison:
    trails = []
    for method in (method for method in methods if method in preview.paths):
        is_played = method == "blender" and preview.is_keyed
        trails.append(Trail(METHOD_NAMES[method], METHOD_COLOURS[method], preview.paths[method], is_played))
    return Comparison(shape, tuple(trails), preview.ends)


@np.errstate(all="ignore")
def _work_out(context: Any) -> dict[Source, Outcome]:
    view = selection(context).drawn
    sampling.keep_only(lambda source: source in view.sources and overlays(context).between == "KEYS")
    return {source: _outcome_of(context, view, source) for source in filter(view.is_finite, view.sources)}


def _outcome_of(context: Any, view: View, source: Source) -> Outcome:
    """The preview of one object or bone. One that has no keys falls back on two poses."""
    state = overlays(context)
    if state.between == "TYPED":
        return of_angles(view, source, np.array([state.typed_a[:], state.typed_b[:]]))
    outcome = _between_keys(context, view, source) if state.between == "KEYS" else None
    return outcome or of_captures(view, source, captures_of(source))


def _between_keys(context: Any, view: View, source: Source) -> Outcome | None:
    scene_context, settings = SceneContext.of(context), effective_settings(context.scene).settings
    kept = _since_last_edit.get((revision.edits(), context.view_layer.as_pointer(), settings), _SinceLastEdit)
    if source not in kept.key_frames:
        kept.key_frames[source] = key_frames(scene_context, (find_object(source), source.bone))
    if not (timings := timings_near_playhead(scene_context, kept.key_frames[source])):
        return None
    known = kept.outcomes.get(source)
    if known is None or known.timing != timings[0] or known.wants_sampling:
        sampled = partial(sampling.trajectory, context, source, timings)
        kept.outcomes[source] = of_keys(scene_context, view, source, timings[0], sampled)
    return kept.outcomes[source]
