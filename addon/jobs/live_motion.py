"""Checks what edited controls move through IK, constraints and drivers, in steps and without changing the scene."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ..blender.animation.clips import Take, timeline
from ..blender.animation.dependencies.influence import Influences
from ..blender.animation.keys.timeline import playing_layers
from ..blender.animation.keys.tracks import ActionLayer, NodeRef
from ..blender.animation.scratch_scene import ScratchScene
from ..blender.data.actions import curves_of
from ..blender.data.context import SceneContext, has_action, source_of
from ..blender.data.nla import mixes_layers
from ..blender.scope.export_filter import ExportFilter
from ..checks.fault import Span
from ..convert.snapshot import Source
from ..findings import Finding
from ..rules import RULES
from ..settings import Settings
from ..steps import Steps
from .check.context import CheckContext
from .check.evaluated import nodes_to_sample
from .check.keys import KeyFault, key_faults_of
from .check.moments import merged_by_moment
from .check.sampled_motion import SampledMotion
from .check.samples import NodeSampler, Playback, SampledNode
from .live_check import live_context

# An edit is nearly always at the playhead, so the frames within each of these distances from it are judged in turn.
_REACHES = (12, 60, 300)
# A jump is told by the frames around it, so those at the edge of what was sampled wait for the next round.
_MARGIN = 5
# So many frames of a large rig are worked out in a few milliseconds.
_BATCH_FRAMES = 6


@dataclass
class _Judged:
    """What is known of one object in one clip."""

    findings: list[Finding] = field(default_factory=list)
    spans: set[Span] = field(default_factory=set)


class LiveMotion:
    """Remembers the findings in the motion of each object that follows others. It holds no Blender data."""

    def __init__(self) -> None:
        self._judged: dict[tuple[Source, str | None], _Judged] = defaultdict(_Judged)

    def findings(self) -> list[Finding]:
        return [finding for judged in self._judged.values() for finding in judged.findings]

    def has_judged(self, finding: Finding) -> bool:
        """Whether a finding of an earlier check is of motion that has been looked at again since.

        Only whole frames are sampled here, which cannot clear a finding that may lie between them.
        """
        rule = RULES[finding.code]
        if rule.scope != "motion" or rule.is_between_frames:
            return False
        judged = self._judged.get((object_of_finding(finding), finding.clip))
        return judged is not None and any(_lies_in(finding, span) for span in judged.spans)

    def followers(self, scene_context: SceneContext, settings: Settings, controls: Collection[Any]) -> Steps[list[Any]]:
        """The exported objects that the controls move by more than parenting, and those with a finding already."""
        found, influences, faulty = [], Influences(), {source for source, _ in self._faulty()}
        is_exported = ExportFilter(scene_context, settings).is_exported
        for obj in list(scene_context.scene.objects):
            if _can_follow(obj) and is_exported(obj):
                is_watched = obj in controls or source_of(obj) in faulty
                if is_watched or (controls and not _objects_that_move(influences, obj).isdisjoint(controls)):
                    found.append(obj)
            yield "short"
        following = set(map(source_of, found))
        for source, clip in self._faulty():
            if source not in following or (clip is not None and not has_action(clip)):
                self._judged[source, clip].findings = []
        return found

    def steps(self, scene_context: SceneContext, settings: Settings, objects: Sequence[Any]) -> Steps[None]:
        """Judge the clips that these objects now play. Do not go on with it once the scene has changed."""
        context = yield from live_context(scene_context, settings, objects)
        nodes: dict[Any, list[SampledNode]] = {obj: [] for obj in objects}
        for node in nodes_to_sample(context, (), with_skew=False):
            nodes.get(node.node_ref[0], []).append(node)
        by_take: dict[Take, list[SampledNode]] = defaultdict(list)
        on_timeline = timeline(scene_context)
        for obj, sampled in nodes.items():
            yield "short"
            layers = _playing_layers(context, obj)
            if take := _take_shown(context, layers, on_timeline) if sampled else None:
                by_take[take] += sampled
            # What was found while these actions played in another clip is out of date.
            for clip in {None, *(layer.action.name for layer in layers)} - ({_clip_of(take)} if take else set()):
                self._judged[source_of(obj), clip].findings = []
        if not by_take:
            return
        yield "long"
        needed = (ref for sampled in by_take.values() for node in sampled for ref in (node.node_ref, node.parent))
        scratch = ScratchScene(scene_context, dict.fromkeys(ref[0] for ref in needed if ref))
        try:
            yield "long"
            scratch.show(scene_context.frame)
            for take, sampled in by_take.items():
                yield from self._judge(context, take, sampled, Playback(scratch.show, scratch.evaluated))
            yield "long"
        finally:
            scratch.close(SceneContext.of())

    def _judge(self, context: CheckContext, take: Take, sampled: list[SampledNode], playback: Playback) -> Steps[None]:
        def keyed(node_ref: NodeRef) -> Iterator[KeyFault]:
            return key_faults_of(context, node_ref, context.assigned_layers(node_ref[0]))

        yield "short"
        sampler, seen = NodeSampler(sampled), set[int]()
        motion, clip = SampledMotion(context, take, playback, keyed), _clip_of(take)
        for first, last in _windows(take, round(context.scene_context.frame)):
            unseen = sorted(set(range(first, last + 1)) - seen)
            seen.update(unseen)
            for start in range(0, len(unseen), _BATCH_FRAMES):
                frames = unseen[start : start + _BATCH_FRAMES]
                samples = yield from playback.samples_of(frames, sampler.objects)
                yield "short"
                sampler.add(frames, samples)
            yield "short"
            findings = merged_by_moment((yield from motion.findings(sampled, sampler.samples())))
            findings = [finding for finding in findings if RULES[finding.code].scope == "motion"]
            since = -math.inf if first == take.first else first + _MARGIN
            until = math.inf if last == take.last else last - _MARGIN
            span = since, until
            for source in dict.fromkeys(source_of(node.node_ref[0]) for node in sampled):
                found = (finding for finding in findings if object_of_finding(finding) == source)
                judged = self._judged[source, clip]
                judged.findings = [finding for finding in judged.findings if not _lies_in(finding, span)]
                judged.findings += context.settings.judged(finding for finding in found if _lies_in(finding, span))
                judged.spans.add(span)

    def _faulty(self) -> list[tuple[Source, str | None]]:
        return [key for key, judged in self._judged.items() if judged.findings]


def object_of_finding(finding: Finding) -> Source:
    return Source(finding.object or "", None, finding._library)


def _can_follow(obj: Any) -> bool:
    """Whether constraints, drivers or NLA blending move the object now.

    Blender does not evaluate an object that is disabled in viewports, nor pose a rig in Edit Mode.
    """
    animation = obj.animation_data
    is_solved = obj.constraints or (animation and (animation.drivers or mixes_layers(animation)))
    if not (is_solved or (obj.pose and any(bone.constraints for bone in obj.pose.bones))):
        return False
    return not obj.hide_viewport and not (obj.pose and (obj.mode == "EDIT" or obj.data.pose_position == "REST"))


def _objects_that_move(influences: Influences, obj: Any) -> set[Any]:
    return influences.objects_upstream_of((obj, bone) for bone in (None, *(obj.pose.bones.keys() if obj.pose else ())))


def _playing_layers(context: CheckContext, obj: Any) -> list[ActionLayer]:
    """The layers that move an object on the timeline, including those of all that it follows."""
    assigned = map(context.assigned_layers, _objects_that_move(context.influences, obj))
    layers = (layer for of_mover in assigned for layer in playing_layers(of_mover, -math.inf, math.inf))
    return [layer for layer in layers if curves_of(layer.user)]


def _take_shown(context: CheckContext, layers: list[ActionLayer], on_timeline: Take) -> Take | None:
    """The clip of the one action that these layers play, or else the timeline. None if no clip holds that motion."""
    is_one_action = len({layer.action for layer in layers}) == 1 and not any(layer.is_strip for layer in layers)
    if is_one_action and (take := context.written.take_of_action(layers[0])):
        return take
    if any(map(context.written.plays, layers)) or any(take.is_timeline for take in context.written.takes):
        return on_timeline
    return None


def _clip_of(take: Take) -> str | None:
    return take.action.name if take.action else None


def _windows(take: Take, playhead: int) -> Iterator[tuple[int, int]]:
    """Ever longer stretches of a take around the playhead. One that is nearly as long as the next is skipped."""
    middle = min(max(playhead, take.first), take.last)
    windows = [(max(middle - reach, take.first), min(middle + reach, take.last)) for reach in _REACHES]
    for (first, last), (next_first, next_last) in pairwise(windows):
        if 3 * (last - first) < 2 * (next_last - next_first):
            yield first, last
    yield windows[-1]


def _lies_in(finding: Finding, span: Span) -> bool:
    return finding.frames is not None and finding.frames[0] <= span[1] and span[0] <= finding.frames[1]
