"""Plays the clips to check what keys alone do not show: drivers, constraints, NLA blending and shear."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...blender.animation.clips import Take
from ...blender.animation.dependencies.may_move import MayMove, moves_itself
from ...blender.animation.dependencies.simulations import simulated_bodies
from ...blender.animation.keys.tracks import NodeRef, target_of
from ...blender.data.actions import changes_with_time
from ...blender.data.context import source_of
from ...blender.data.nla import mixes_layers
from ...blender.data.objects import with_ancestors
from ...blender.data.transforms import parent_ref
from ...checks import values
from ...convert.evidence import Remark
from ...findings import Finding
from ...steps import run_to_end
from ...unity.batch.arrays import Floats
from .context import CheckContext, Focus
from .judged_memory import Judged, JudgedMemory
from .playing import played_takes, takes_to_play
from .sampled_motion import SampledMotion, key_faults_in_takes
from .samples import NodeSampler, SampledNode
from .shear import Skew, Skews, can_skew, measured, skewed_nodes, skewing_among


class JudgedTake(NamedTuple):
    """What the samples of one take have shown. It holds no Blender data."""

    findings: list[Finding]
    skews: dict[int, Skew]
    """By the node's index in the model."""
    largest_scales: Floats
    """(N, 3), for each of the sampled nodes."""


def find(context: CheckContext, focus: Focus) -> Iterator[Finding]:
    non_finite = focus.non_finite
    may_change = changes_with_time(context.scene_context.scene) or any(context.fitting.values())
    sampled = list(nodes_to_sample(context, non_finite)) if may_change else []
    if sampled and not context.written.takes:
        sampled = []
    skews = Skews(context, {node.node_ref for node in sampled} | set(non_finite))
    judged = list(judged_takes(context, focus, sampled, takes_to_play(context)).values()) if sampled else []
    for of_take in judged:
        yield from of_take.findings
        skews.add(of_take.skews)
    if judged:
        yield from _zero_scales(context, sampled, np.maximum.reduce([each.largest_scales for each in judged]))
    yield from skews.findings(non_finite)


def judged_takes(
    context: CheckContext, focus: Focus, sampled: Sequence[SampledNode], takes: Sequence[Take]
) -> dict[Take, JudgedTake]:
    """Play and judge any of `takes_to_play`."""
    node_refs = [node_ref for node in sampled for node_ref in (node.node_ref, node.parent) if node_ref]
    watched = context.influences.objects_upstream_of(node_refs)
    # Playing takes the actions off their objects, so what the keys do is read first.
    faults = key_faults_in_takes(context, focus, takes, watched)
    skewing = skewing_among(context, sampled)
    memory = JudgedMemory(context, sampled, skewing, watched, faults)
    with played_takes(context, watched, memory.unknown) as played:
        for take, playback, runs in played:
            sampler = NodeSampler(sampled, skewing)
            for frames, rows in runs:
                sampler.add(frames, rows)
            samples = sampler.samples()
            motion = SampledMotion(context, take, playback, faults[take].__getitem__)
            findings = run_to_end(motion.findings(sampled, samples))
            scales = np.abs(samples.scales).max(axis=0)
            memory.add(take, Judged(findings, skewed_nodes(context, sampled, samples), scales))
    return {
        take: JudgedTake(findings, measured(context, skewed, take.action.name if take.action else None), scales)
        for take, (findings, skewed, scales) in ((take, memory.judged[take]) for take in takes)
    }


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


def _zero_scales(context: CheckContext, sampled: Sequence[SampledNode], largest: Floats) -> Iterator[Finding]:
    """Find the scales that a driver holds at zero in every clip. `largest` has the most that each reaches in any."""
    for node, flat in zip(sampled, largest < values.ZERO, strict=True):
        driven = context.influences.drivers(node.node_ref[0]).get(node.node_ref[1], ())
        is_zero_now = np.abs(target_of(*node.node_ref).scale) < values.ZERO
        if (flat & is_zero_now).any() and node.node_ref in context.seen and any(name == "scale" for name, _ in driven):
            yield values.zero_scale(flat & is_zero_now).finding(source_of(*node.node_ref))
