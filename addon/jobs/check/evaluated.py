"""The findings that need the dependency graph: drivers, constraints, NLA blending and skew."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...blender.animation.actions import changes_with_time
from ...blender.animation.clips import Take, action_takes, takes_of, timeline
from ...blender.animation.dependencies.followers import AIMS
from ...blender.animation.dependencies.may_move import MayMove, moves_itself
from ...blender.animation.dependencies.simulations import scene_without_simulations, simulated_bodies
from ...blender.animation.frame_limit import MAX_FRAMES
from ...blender.animation.keys.tracks import NodeRef, mixes_layers, target_of
from ...blender.animation.player import Player
from ...blender.animation.skins import mute_skins
from ...blender.extract.objects import parent_ref
from ...blender.extract.scope.export_filter import with_ancestors
from ...blender.state.context import source_of
from ...blender.state.restore import pose_restored
from ...checks import values
from ...checks.fault import Fault, whole_frames
from ...checks.playback_drift import REACH
from ...checks.plots import plot_of
from ...checks.rotation import motion_faults
from ...checks.rotation_jump import (
    AIM,
    IK_WITH_POLE,
    IK_WITHOUT_POLE,
    OTHER_CONSTRAINT,
    JumpCause,
    has_snaps,
    solved_jumps,
)
from ...convert.evidence import Remark
from ...motion.playback import continuous
from ...motion.rotations import QUATERNION
from ...motion.tracks import Motion, half_frames, jumps
from ...unity.batch.arrays import Floats
from .clips import left_out_actions
from .context import CheckContext
from .keys import Detection
from .moments import MERGED_CODES
from .samples import SampledNode, Samples, sample_nodes
from .shear import Skews, can_skew


class _SampledTake(NamedTuple):
    take: Take
    frames: Floats
    samples: Samples


class _Suspect(NamedTuple):
    """A motion that has a fault, unless something upstream explains it."""

    node_ref: NodeRef
    motion: Motion
    is_solved: bool
    """Whether it is what constraints make of the channels, and not the channels themselves."""
    upstream: set[NodeRef]


def evaluated_findings(
    context: CheckContext, broken: Collection[NodeRef], known: Sequence[Detection]
) -> list[Detection]:
    """`broken` nodes hold a NaN, and `known` findings explain what follows from them."""
    may_change = changes_with_time(context.scene_context.scene) or any(context.fitting.values())
    sampled = list(_nodes_to_sample(context, broken)) if may_change else []
    skews = Skews(context, {node.node_ref for node in sampled} | set(broken))
    found: list[Detection] = []
    takes = [each for group in _take_groups(context) for each in _sample(context, sampled, group)] if sampled else []
    for sampled_take in takes:
        take, frames, samples = sampled_take
        found += _motion_findings(context, sampled, sampled_take, known)
        skews.add_samples(sampled, frames, samples, take.action.name if take.action else None)
    if takes:
        found += _zero_scales(context, sampled, [samples for *_, samples in takes])
    return [*found, *skews.findings(broken)]


def _take_groups(context: CheckContext) -> Iterator[list[Take]]:
    """The takes of the export. A check of the whole scene also plays the actions that those leave out."""
    objects, whole = dict.fromkeys(obj for obj, _ in context.rotation_sources), timeline(context.scene_context)
    # Blender throws the cache of an unbaked simulation away when an action is swapped.
    if context.unbaked_objects:
        yield [whole]
        return
    yield takes_of(context.scene_context, context.settings, objects) or [whole]
    if not context.is_whole_scene:
        return
    if any(block.animation_data and block.animation_data.use_tweak_mode for block in context.blocks):
        return
    if left_out := left_out_actions(context):
        takes = action_takes(objects, with_unplayed=True)
        yield [take for take in takes if take.action in left_out and take.last - take.first < MAX_FRAMES]


def _sample(context: CheckContext, sampled: Sequence[SampledNode], takes: list[Take]) -> list[_SampledTake]:
    sampled_takes = []
    with pose_restored(context.scene_context) as undo:
        scene_context = context.scene_context
        if context.unbaked_objects:
            node_refs = (node_ref for node in sampled for node_ref in (node.node_ref, node.parent) if node_ref)
            scene_context = undo.enter_context(scene_without_simulations(scene_context, {obj for obj, _ in node_refs}))
        mute_skins(scene_context.scene.objects, undo)
        player = Player(scene_context, undo, [take for take in takes if not take.is_timeline])
        for take in takes:
            frames = half_frames(take.frames[0], take.frames[-1])
            sampled_takes.append(_SampledTake(take, frames, sample_nodes(sampled, frames, partial(player.show, take))))
    return sampled_takes


def _nodes_to_sample(context: CheckContext, broken: Collection[NodeRef]) -> Iterator[SampledNode]:
    influences, may_move = context.influences, MayMove()
    mixing = {
        obj
        for obj, bone in context.rotation_sources
        if not bone and obj.animation_data and mixes_layers(obj.animation_data)
    }
    simulated = simulated_bodies(context.scene_context.scene) | context.unbaked_objects
    is_skewed = context.model.remarks[Remark.SHEAR]
    for node_ref in context.rotation_sources:
        obj, bone = node_ref
        node_index = context.seen.get(node_ref)
        keyed = obj in mixing and any(bone in layer.fcurves for layer in context.layers(obj))
        with_channels = keyed or influences.is_driven(node_ref)
        if node_ref in broken or (node_index is None and not with_channels):
            continue
        # A simulation has no motion between its frames to compare Unity's with.
        if simulated and not simulated.isdisjoint(influences.objects_upstream_of([node_ref])):
            continue
        if node_index is None:
            yield SampledNode(node_ref, None, True)
            continue
        parent = context.parent_of(node_index)
        is_reparented = (parent or (None, None)) != parent_ref(*node_ref)
        moves = may_move.bones_move(obj) if bone else moves_itself(obj)
        # What a skew comes to in the world changes with the scale of the parents.
        moves = moves or bool(context.fitting[obj]) or (is_skewed[node_index] and _has_moving_parent(obj))
        if with_channels or is_reparented or influences.is_constrained(node_ref) or (moves and can_skew(node_ref)):
            yield SampledNode(node_ref, parent, with_channels)


def _has_moving_parent(obj: Any) -> bool:
    return any(map(moves_itself, with_ancestors([obj])))


def _motion_findings(
    context: CheckContext, sampled: Sequence[SampledNode], sampled_take: _SampledTake, known: Sequence[Detection]
) -> Iterator[Detection]:
    """The faults of one take. One that comes down from something else, or from a stepped key, is not this node's."""
    take, frames, samples = sampled_take
    suspects = []
    for index, node in enumerate(sampled):
        channels = samples.channels.get(index, frames[:, None])
        finite = samples.finite[:, index] & values.is_finite(channels).all(axis=1)
        if not finite.all():
            yield Detection.plain(node.node_ref, values.non_finite(whole_frames(*frames[~finite][[0, -1]])))
            continue
        for motion, is_solved in _motions(context, node, index, frames, samples):
            if motion_faults(motion, context.settings) or (is_solved and has_snaps(motion)):
                upstream = context.influences.upstream_of(node.node_ref, by_drivers_alone=not is_solved)
                suspects.append(_Suspect(node.node_ref, motion, is_solved, upstream))
    clip, earlier = take.action.name if take.action else None, _keyed_faults(take, known)
    # The bones of one rig do not explain each other's jumps and drifts, since the worst of them is to be reported.
    merged_later: dict[NodeRef, list[Fault]] = defaultdict(list)
    for suspect in sorted(suspects, key=lambda suspect: len(suspect.upstream)):
        node_ref, motion, _, upstream = suspect
        causes = [fault for other in upstream for fault in earlier.get(other, ())]
        causes += [fault for other in upstream if other[0] != node_ref[0] for fault in merged_later.get(other, ())]
        faults, actions = _faults_of(context, take, suspect)
        for fault in faults:
            if not any(cause.overlaps(fault.frames, REACH) for cause in causes):
                (merged_later if node_ref[1] and fault.code in MERGED_CODES else earlier)[node_ref].append(fault)
                named = next(iter(actions)) if len(actions) == 1 else clip
                plot = plot_of(motion, fault, context.settings)
                finding = fault._replace(remedy=None).finding(source_of(*node_ref), named, plot)
                yield Detection(node_ref, fault, replace(finding, clip=clip))


def _keyed_faults(take: Take, known: Sequence[Detection]) -> dict[NodeRef, list[Fault]]:
    """The faults in the keys that a take plays, in its frames. One in a strip may repeat, so it has none."""
    faults = defaultdict(list)
    for node_ref, fault, _, keyed, _ in known:
        if keyed is None or fault.frames is None or fault.severity == "note":
            continue
        if take.action == keyed.layer.action:
            first, last = (frame - keyed.layer.offset for frame in fault.frames)
            faults[node_ref].append(fault._replace(frames=(first, last)))
        elif take.action is None and keyed.layer.is_assigned:
            faults[node_ref].append(fault._replace(frames=None) if keyed.layer.is_strip else fault)
    return faults


def _faults_of(context: CheckContext, take: Take, suspect: _Suspect) -> tuple[list[Fault], set[str]]:
    """Its faults but for those that stepped or sudden keys explain, and the names of the actions that move it."""
    layers = [
        (layer, bone, layer.offset if take.action else 0.0)
        for obj, bone in suspect.upstream
        for layer in (context.all_layers(obj) if take.action else context.layers(obj))
        if take.action in (None, layer.action) and bone in layer.fcurves
    ]
    steps = [layer.steps(bone) - shift for layer, bone, shift in layers]
    motion, snaps = replace(suspect.motion, steps=np.concatenate([suspect.motion.steps, *steps])), []
    if suspect.is_solved:
        sudden = [layer.sudden_frames(bone) - shift for layer, bone, shift in layers]
        snaps = solved_jumps(motion, _jump_cause(context, suspect), np.concatenate([np.empty(0), *sudden]))
    return motion_faults(motion, context.settings, jumps=snaps), {layer.action.name for layer, *_ in layers}


def _jump_cause(context: CheckContext, suspect: _Suspect) -> JumpCause:
    """Judge by the constraints that act on it, and then by those on what it follows."""
    for node_refs in ([suspect.node_ref], suspect.upstream):
        constraints = [constraint for other in node_refs for constraint in context.influences.constraints_on(other)]
        if solvers := [each for each in constraints if each.type == "IK" and each.influence > 0]:
            return IK_WITH_POLE if any(solver.pole_target for solver in solvers) else IK_WITHOUT_POLE
        if any(constraint.type in AIMS for constraint in constraints):
            return AIM
    return OTHER_CONSTRAINT


def _motions(
    context: CheckContext, node: SampledNode, node_index: int, frames: Floats, samples: Samples
) -> Iterator[tuple[Motion, bool]]:
    """The motion of its driven or blended channels, and that which constraints solve for, each with `is_solved`."""
    if (channels := samples.channels.get(node_index)) is not None:
        yield Motion(frames, target_of(*node.node_ref).rotation_mode, channels, jumps(frames, channels)), False
    if node.node_ref in context.seen and context.influences.is_constrained(node.node_ref):
        # A matrix that is flat, or that has just been mirrored, says nothing about its rotation.
        signs = np.sign(samples.scales[:, node_index].round(6)).prod(axis=1)
        unclear = frames[(signs == 0) | (signs != np.roll(signs, 1))]
        yield (
            Motion(frames, QUATERNION, np.roll(continuous(samples.rotations[:, node_index]), 1, axis=1), unclear),
            True,
        )


def _zero_scales(
    context: CheckContext, sampled: Sequence[SampledNode], sampled_clips: Sequence[Samples]
) -> Iterator[Detection]:
    largest = np.max([np.abs(samples.scales).max(axis=0) for samples in sampled_clips], axis=0)
    for node, flat in zip(sampled, largest < values.ZERO, strict=True):
        driven = context.influences.drivers(node.node_ref[0]).get(node.node_ref[1], ())
        own = np.abs(target_of(*node.node_ref).scale) < values.ZERO
        if (flat & own).any() and node.node_ref in context.seen and any(name == "scale" for name, _ in driven):
            yield Detection.plain(node.node_ref, values.zero_scale(flat & own))
