"""The slerp previews of the selection. Each is kept for as long as it holds."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...blender.animation.keys.curve_playback import key_frames, keys_digest, sampled_trajectories
from ...blender.state.context import SceneContext, find_object
from ...convert.snapshot import Source
from ...jobs.preview import Outcome, Preview, of_angles, of_captures, of_keys, timing_at_playhead
from ...jobs.view import View
from ...preview.comparison import Comparison, Trail
from ...preview.drawing import METHOD_COLOURS
from ...preview.meshes import Mesh
from ...preview.paths import Method, Timing
from ...preview.poses import Pose, Trajectory
from ...preview.trails import METHOD_NAMES
from ...unity.batch.arrays import Floats
from .. import revision
from ..overlays.options import chosen_methods, overlays
from ..selection import selection
from ..settings.effective import effective_settings
from ..state import unsaved
from .shapes import shape_of


class _SinceLastEdit:
    """What playing the timeline leaves true."""

    def __init__(self) -> None:
        self.digests: dict[Source, int] = {}
        self.key_frames: dict[Source, Floats] = {}
        self.sampled: dict[tuple[Source, Timing | None], Trajectory] = {}
        self.outcomes: dict[Source, Outcome] = {}


@dataclass
class _Cache:
    captures: revision.Latest[dict[Source, dict[str, Pose]]] = field(default_factory=revision.Latest)
    since_last_edit: revision.Latest[_SinceLastEdit] = field(default_factory=revision.Latest)
    outcomes: revision.Latest[dict[Source, Outcome]] = field(default_factory=revision.Latest)
    comparisons: revision.Latest[list[Comparison]] = field(default_factory=revision.Latest)


def captures_of(source: Source) -> dict[str, Pose]:
    return unsaved[_Cache].captures.get(revision.files(), dict).setdefault(source, {})


def capture(context: Any, slot: str) -> None:
    """Keep the present pose of the selection as pose A or B."""
    context.view_layer.update()
    view = selection(context).drawn
    for source in filter(view.is_finite, view.sources):
        captures_of(source)[slot] = view.pose(source)
    unsaved[_Cache].outcomes.clear()


def start_where_they_stand(context: Any) -> None:
    """Give what has nothing to show its present pose as the start, so that rotating it draws a slerp at once."""
    context.view_layer.update()
    view = selection(context).drawn
    for source, outcome in outcomes(context).items():
        if outcome.preview is None:
            captures_of(source)["A"] = view.pose(source)
    unsaved[_Cache].outcomes.clear()


def sample(context: Any) -> None:
    """Play the frames between the keys, for those whose curves do not tell."""
    timings = {
        source: outcome.timing
        for source, outcome in outcomes(context).items()
        if outcome.wants_sampling and outcome.timing
    }
    node_refs = {source: (find_object(source), source.bone) for source in timings}
    earlier = _kept(context)
    trajectories = sampled_trajectories(
        SceneContext.of(context), {node_refs[source]: timing.frames for source, timing in timings.items()}
    )
    kept = _kept(context)
    kept.digests, kept.key_frames = earlier.digests, earlier.key_frames
    kept.sampled = earlier.sampled | {
        (source, timing): trajectories[node_refs[source]] for source, timing in timings.items()
    }
    kept.outcomes.clear()
    unsaved[_Cache].outcomes.clear()


def outcomes(context: Any) -> dict[Source, Outcome]:
    state = overlays(context)
    key = selection(context).key, state.between, state.typed_a[:], state.typed_b[:]
    return unsaved[_Cache].outcomes.get(key, lambda: _work_out(context))


def comparisons(context: Any) -> list[tuple[Comparison, float]]:
    """What to draw for the selection, each with its phase. Of several bones, only the active one has its limb."""
    chosen, methods = selection(context), chosen_methods(overlays(context))
    shown = [
        (outcome, outcome.preview, shape_of(context, chosen.drawn, source, with_limb=source == chosen.active))
        for source, outcome in outcomes(context).items()
        if outcome.preview and not outcome.preview.paths.keys().isdisjoint(methods)
    ]
    key = methods, tuple((preview, shape) for _, preview, shape in shown)
    made = unsaved[_Cache].comparisons.get(
        key, lambda: [_comparison(preview, shape, methods) for _, preview, shape in shown]
    )
    return [(comparison, phase_of(context, outcome)) for comparison, (outcome, *_) in zip(made, shown, strict=True)]


def phase_of(context: Any, outcome: Outcome) -> float:
    """Between keys it is the playhead's. Else it is the slider's, or the playhead's within the whole timeline."""
    if outcome.timing is None and not overlays(context).follow:
        return overlays(context).phase
    first, last = outcome.timing.keys if outcome.timing else (context.scene.frame_start, context.scene.frame_end)
    return min(max((SceneContext.of(context).frame - first) / (last - first or 1), 0.0), 1.0)


def _comparison(preview: Preview, shape: Mesh, methods: tuple[Method, ...]) -> Comparison:
    trails = (
        Trail(
            METHOD_NAMES[method],
            METHOD_COLOURS[method],
            preview.paths[method],
            method == "blender" and preview.is_keyed,
        )
        for method in methods
        if method in preview.paths
    )
    return Comparison(shape, tuple(trails), preview.ends)


def _kept(context: Any) -> _SinceLastEdit:
    key: Hashable = revision.edits(), context.view_layer.as_pointer(), effective_settings(context.scene).settings
    return unsaved[_Cache].since_last_edit.get(key, _SinceLastEdit)


@np.errstate(all="ignore")
def _work_out(context: Any) -> dict[Source, Outcome]:
    view = selection(context).drawn
    return {source: _outcome_of(context, view, source) for source in filter(view.is_finite, view.sources)}


def _outcome_of(context: Any, view: View, source: Source) -> Outcome:
    """What has no keys to preview falls back on two poses."""
    state = overlays(context)
    if state.between == "TYPED":
        return of_angles(view, source, np.array([state.typed_a[:], state.typed_b[:]]))
    outcome = _between_keys(context, view, source) if state.between == "KEYS" else None
    return outcome or of_captures(view, source, captures_of(source))


def _between_keys(context: Any, view: View, source: Source) -> Outcome | None:
    scene_context, kept = SceneContext.of(context), _kept(context)
    node_ref = find_object(source), source.bone
    # Blender reports no edit when a change of frame is the first to evaluate it, as during playback.
    if kept.digests.get(source) != (digest := keys_digest(node_ref)):
        kept.digests[source], kept.key_frames[source] = digest, key_frames(scene_context, node_ref)
        kept.sampled = {key: trajectory for key, trajectory in kept.sampled.items() if key[0] != source}
        kept.outcomes.pop(source, None)
    if (timing := timing_at_playhead(scene_context, kept.key_frames[source])) is None:
        return None
    known = kept.outcomes.get(source)
    if known is None or known.timing != timing or known.wants_sampling:
        kept.outcomes[source] = of_keys(scene_context, view, source, timing, kept.sampled.get((source, timing)))
    return kept.outcomes[source]
