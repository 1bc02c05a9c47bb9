"""Plays the clips to check what keys alone do not show: drivers, constraints, NLA blending and shear."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ...blender.animation.clips import Take, timeline
from ...blender.animation.dependencies.may_move import MayMove, moves_itself
from ...blender.animation.dependencies.simulations import scene_without_simulations, simulated_bodies
from ...blender.animation.keys.tracks import NodeRef, target_of
from ...blender.animation.player import TakePlayer
from ...blender.animation.sampler import mute_skins
from ...blender.data.actions import changes_with_time
from ...blender.data.context import source_of
from ...blender.data.nla import mixes_layers
from ...blender.data.objects import with_ancestors
from ...blender.data.transforms import parent_ref
from ...blender.state.restore import pose_restored
from ...checks import values
from ...convert.evidence import Remark
from ...findings import Finding
from ...motion.tracks import half_frames
from ...steps import run_to_end
from .context import CheckContext, Focus
from .keys import KeyFault, key_faults_of
from .sampled_motion import SampledMotion
from .samples import NodeSampler, Playback, SampledNode, Samples
from .shear import Skews, can_skew


class _JudgedTake(NamedTuple):
    take: Take
    samples: Samples
    findings: list[Finding]


def find(context: CheckContext, focus: Focus) -> Iterator[Finding]:
    non_finite = focus.non_finite
    may_change = changes_with_time(context.scene_context.scene) or any(context.fitting.values())
    sampled = list(nodes_to_sample(context, non_finite)) if may_change else []
    if sampled and not context.written.takes:
        sampled = []
    skews = Skews(context, {node.node_ref for node in sampled} | set(non_finite))
    judged = _judged_takes(context, sampled, non_finite) if sampled else []
    for take, samples, findings in judged:
        yield from findings
        skews.add_samples(sampled, samples, take.action.name if take.action else None)
    if judged:
        yield from _zero_scales(context, sampled, [each.samples for each in judged])
    yield from skews.findings(non_finite)


def _judged_takes(
    context: CheckContext, sampled: Sequence[SampledNode], non_finite: Collection[NodeRef]
) -> list[_JudgedTake]:
    """Play each take as the export does, and judge it while it plays, since a jump's cause is sought in its frames."""

    @cache
    def key_faults(node_ref: NodeRef) -> list[KeyFault]:
        if node_ref in non_finite or node_ref not in context.rotation_sources:
            return []
        return list(key_faults_of(context, node_ref, context.played_layers(node_ref[0])))

    judged = []
    # Blender throws the cache of an unbaked simulation away when an action is swapped.
    takes = [timeline(context.scene_context)] if context.unbaked_objects else context.written.takes
    with pose_restored(context.scene_context) as undo:
        scene_context = context.scene_context
        if context.unbaked_objects:
            node_refs = (node_ref for node in sampled for node_ref in (node.node_ref, node.parent) if node_ref)
            scene_context = undo.enter_context(scene_without_simulations(scene_context, {obj for obj, _ in node_refs}))
        mute_skins(scene_context.scene.objects, undo)
        take_player = TakePlayer(scene_context, undo, takes, context.objects)

        def evaluated(obj: Any) -> Any:
            return obj.evaluated_get(scene_context.view_layer.depsgraph)

        for take in takes:
            playback = Playback(partial(take_player.show, take), evaluated)
            sampler = NodeSampler(sampled, playback)
            motion = SampledMotion(context, take, playback, key_faults)
            for frame in half_frames(take.frames[0], take.frames[-1]).tolist():
                sampler.add(frame)
            samples = sampler.samples()
            judged.append(_JudgedTake(take, samples, run_to_end(motion.findings(sampled, samples))))
    return judged


def nodes_to_sample(
    context: CheckContext, non_finite: Collection[NodeRef], with_skew: bool = True
) -> Iterator[SampledNode]:
    """The objects and bones whose keys do not tell their motion. `with_skew` adds those whose skew may change."""
    influences, may_move = context.influences, MayMove()
    mixing = {
        obj
        for obj, bone in context.rotation_sources
        if not bone and obj.animation_data and mixes_layers(obj.animation_data)
    }
    simulated = simulated_bodies(context.scene_context.scene) | context.unbaked_objects
    for node_ref in context.rotation_sources:
        obj, bone = node_ref
        node_index = context.seen.get(node_ref)
        keyed = obj in mixing and any(bone in layer.fcurves for layer in context.assigned_layers(obj))
        with_channels = keyed or influences.is_driven(node_ref)
        if node_ref in non_finite or (node_index is None and not with_channels):
            continue
        # A simulation has no motion between its frames to compare Unity's with.
        if simulated and not simulated.isdisjoint(influences.objects_upstream_of([node_ref])):
            continue
        if node_index is None:
            yield SampledNode(node_ref, None, True)
            continue
        parent = context.parent_of(node_index)
        is_solved = with_channels or influences.is_constrained(node_ref)
        if is_solved or (with_skew and _may_change_skew(context, node_ref, may_move)):
            yield SampledNode(node_ref, parent, with_channels)


def _may_change_skew(context: CheckContext, node_ref: NodeRef, may_move: MayMove) -> bool:
    (obj, bone), node_index = node_ref, context.seen[node_ref]
    if (context.parent_of(node_index) or (None, None)) != parent_ref(*node_ref):
        return True
    moves = (may_move.bones_move(obj) if bone else moves_itself(obj)) or context.fitting[obj]
    # How far a skewed node lands off changes with the scale of its parents.
    is_carried = context.model.remarks[Remark.SHEAR][node_index] and any(map(moves_itself, with_ancestors([obj])))
    return bool(moves or is_carried) and can_skew(node_ref)


def _zero_scales(
    context: CheckContext, sampled: Sequence[SampledNode], sampled_clips: Sequence[Samples]
) -> Iterator[Finding]:
    """Find the scales that a driver holds at zero in every clip."""
    largest = np.max([np.abs(samples.scales).max(axis=0) for samples in sampled_clips], axis=0)
    for node, flat in zip(sampled, largest < values.ZERO, strict=True):
        driven = context.influences.drivers(node.node_ref[0]).get(node.node_ref[1], ())
        is_zero_now = np.abs(target_of(*node.node_ref).scale) < values.ZERO
        if (flat & is_zero_now).any() and node.node_ref in context.seen and any(name == "scale" for name, _ in driven):
            yield values.zero_scale(flat & is_zero_now).finding(source_of(*node.node_ref))
