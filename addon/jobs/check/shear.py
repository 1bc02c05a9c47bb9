"""Measures how far off skewed nodes land, and finds those that would skew if they were turned."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ... import rules
from ...blender.animation.keys.tracks import ROTATIONS, NodeRef
from ...blender.data.context import source_of
from ...blender.data.transforms import parent_ref
from ...blender.extract.stretch import may_gain_leaves
from ...checks.fault import Span, flagged_stretches
from ...checks.shear import landing_error, lost_by_skew, shear, shear_when_turned
from ...convert.evidence import Remark
from ...findings import Finding, subject
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats
from ...unity.batch.matrices import SKEW_TOLERANCE
from .context import CheckContext
from .samples import SampledNode, Samples
from .values import is_animated

# More skewed bones than this in one rig are reported as one finding.
_MOST_SKEWED_BONES = 3
# The share by which a scale's axes must differ for a turned child to look skewed.
_UNEVEN = 0.02


class Skewed(NamedTuple):
    """The `lost_by_skew` of a node in each sample in which it is skewed, and those frames unless they are all."""

    lost: Floats
    stretches: tuple[Span, ...]


class Skew(NamedTuple):
    """How far off a node lands at worst."""

    metres: float
    stretches: tuple[Span, ...] = ()
    clip: str | None = None


def can_skew(node_ref: NodeRef) -> bool:
    """Whether the transform of an object or a bone can skew it below its parent."""
    obj, bone = node_ref
    if bone is not None:
        rest = obj.data.bones[bone]
        return rest.parent is not None and not (rest.inherit_scale == "FULL" and rest.use_inherit_rotation)
    if obj.parent is None:
        return False
    stretches = np.linalg.svd(np.array(obj.matrix_parent_inverse)[:3, :3], compute_uv=False)
    return bool(np.ptp(stretches) > SKEW_TOLERANCE * stretches[0])


class Skews:
    """The worst skew of each node. It starts with the present pose of the nodes that are not `skipped`."""

    def __init__(self, context: CheckContext, skipped: Collection[NodeRef]) -> None:
        self._context = context
        self._worst: dict[int, Skew] = {}
        world, indices = context.snapshot.world, context.snapshot_indices
        for node_index in np.flatnonzero(context.model.remarks[Remark.SHEAR][: len(indices)]).tolist():
            snapshot_index, parent = indices[node_index], context.model.parents[node_index]
            node_ref = context.reader.targets[snapshot_index]
            is_instance = context.reader.items[snapshot_index].source is None
            if is_instance or (node_ref in context.seen and node_ref not in skipped):
                above = np.eye(4) if parent < 0 else world[indices[parent]]
                lost = lost_by_skew(batch.inverse(above) @ world[snapshot_index], above)
                self._worst[node_index] = Skew(_metres_off(context, node_index, lost[None]))

    def add(self, skews: Mapping[int, Skew]) -> None:
        """Add the skews of one clip."""
        for node_index, skew in skews.items():
            if node_index not in self._worst or skew.metres > self._worst[node_index].metres * (1 + 1e-4):
                self._worst[node_index] = skew

    def findings(self, non_finite: Collection[NodeRef]) -> Iterator[Finding]:
        """The findings `shear` and `shear-when-turned`. An instance is reported on its instancer."""
        context = self._context
        by_object: dict[tuple[object, bool], dict[NodeRef, Skew]] = defaultdict(dict)
        for node_index, skew in sorted(self._worst.items(), key=lambda pair: -pair[1].metres):
            snapshot_index = context.snapshot_indices[node_index]
            item = context.reader.items[snapshot_index]
            node_ref = context.reader.targets[snapshot_index if item.source else item.parent]
            if non_finite and not context.influences.upstream_of(node_ref, False).isdisjoint(non_finite):
                continue
            if 1000 * skew.metres > context.settings.shear_millimetres:
                by_object[node_ref[0], node_ref[1] is None].setdefault(node_ref, skew)
        for skews in by_object.values():
            others = len(skews) - 1 if len(skews) > _MOST_SKEWED_BONES else 0
            for node_ref, skew in list(skews.items())[: 1 if others else None]:
                fault = shear(_rule_for(context, node_ref), skew.metres, skew.stretches, others)
                # Only the message names the clip, so that a dismissal holds whichever clip is the worst.
                yield replace(fault.finding(source_of(*node_ref), skew.clip), clip=None)
        yield from _notes(context, {node_ref for skews in by_object.values() for node_ref in skews})


def skewing_among(context: CheckContext, sampled: Sequence[SampledNode]) -> list[int]:
    """The indices of the nodes whose skew would be lost. The export hands that of others to nodes that it adds."""
    gains_leaves = cache(lambda rig: may_gain_leaves(rig, context.settings))

    def loses_skew(node: SampledNode) -> bool:
        (obj, bone), node_index = node.node_ref, context.seen.get(node.node_ref)
        if node_index is None or _has_skew_node(context, node_index):
            return False
        return not (bone is not None and node.parent is not None and node.parent[0] == obj and gains_leaves(obj))

    return [index for index, node in enumerate(sampled) if loses_skew(node)]


def skewed_nodes(context: CheckContext, sampled: Sequence[SampledNode], samples: Samples) -> dict[int, Skewed]:
    """By its index in the model, each node that is skewed in these samples."""
    found = {}
    for index, lost in samples.lost.items():
        is_skewed = samples.skewed[:, index]
        stretches = () if is_skewed.all() else flagged_stretches(samples.frames, is_skewed)
        found[context.seen[sampled[index].node_ref]] = Skewed(lost, stretches)
    return found


def measured(context: CheckContext, skewed: Mapping[int, Skewed], clip: str | None) -> dict[int, Skew]:
    """How far off these nodes land in a clip. It reads their meshes, so the scene must be as the artist left it."""
    return {
        node_index: Skew(_metres_off(context, node_index, lost), stretches, clip if stretches else None)
        for node_index, (lost, stretches) in skewed.items()
    }


def _metres_off(context: CheckContext, node_index: int, lost: Floats) -> float:
    return landing_error(lost, context.points_of(node_index)) * context.scene_context.unit_scale


def _has_skew_node(context: CheckContext, node_index: int) -> bool:
    """Whether the export adds a parent that holds its skew."""
    parent = context.model.parents[node_index]
    return bool(parent >= 0 and context.reader.items[context.snapshot_indices[parent]].holds_skew)


def _rule_for(context: CheckContext, node_ref: NodeRef) -> rules.Rule:
    """The rule for shear, with the advice for what skews this object or bone."""
    obj, bone = node_ref
    if bone is None and can_skew(node_ref):
        advice = "Put empties in place of its parent inverse, or apply its parent's scale."
        return rules.SHEAR.advising(advice, "empties")
    if bone is None:
        return rules.SHEAR.advising("Scale it and its parents evenly, or apply their scale.")
    rule = _rule_for_bone(context, node_ref)
    if context.settings.has_true_up_style and not may_gain_leaves(obj, context.settings):
        cure = "Or export once without Match Existing File (--no-match), which adds leaves that hold the stretch."
        return replace(rule, advice=f"{rule.advice} {cure}")
    return rule


def _rule_for_bone(context: CheckContext, node_ref: NodeRef) -> rules.Rule:
    obj, bone = node_ref
    if context.influences.stretching_solvers(node_ref):
        advice = "Turn off Stretch in the rig's IK constraints. Limbs then keep their length."
        return rules.SHEAR.advising(advice, "ik-stretch")
    parent = parent_ref(obj, bone)[1]
    if parent and any(each.type == "COPY_TRANSFORMS" for each in context.influences.constraints_on(node_ref)):
        return rules.SHEAR.advising(
            f"Its parent {parent} is stretched. Pose the controls so that it keeps its length, or clear the parent of "
            f"{bone} in Edit Mode: its constraints still move it."
        )
    if can_skew(node_ref):
        return rules.SHEAR.advising(f"Set Inherit Scale to Full, or scale its parent {parent} evenly.")
    return rules.SHEAR


def _notes(context: CheckContext, skewed: Collection[NodeRef]) -> Iterator[Finding]:
    """One `shear-when-turned` for all the objects that hang from the same unevenly scaled node."""
    indices, parents = context.snapshot_indices, context.model.parents
    axes = np.nan_to_num(context.snapshot.world[indices, :3, :3])
    uneven = _are_uneven(np.linalg.svd(axes, compute_uv=False))
    if not uneven.any():
        return
    locally_uneven = _are_uneven(np.abs(context.snapshot.scale[indices]))
    evens = locally_uneven & ~uneven
    carriers = set(parents.tolist())
    by_cause: dict[NodeRef, list[NodeRef]] = defaultdict(list)
    for node_ref, node_index in context.seen.items():
        item, cause = context.reader.items[indices[node_index]], int(parents[node_index])
        if node_ref[1] is not None or cause < 0 or not uneven[cause] or item.skinned or node_ref in skewed:
            continue
        if _has_skew_node(context, node_index):
            continue
        # An empty that undoes its parent's stretch is there to keep what hangs from it sound.
        has_substance = item.kind == "mesh" or (node_index in carriers and not evens[node_index])
        while cause >= 0 and not locally_uneven[cause]:
            cause = int(parents[cause])
        if has_substance and cause >= 0 and not is_animated(context, node_ref, ROTATIONS):
            by_cause[context.reader.targets[indices[cause]]].append(node_ref)
    for (obj, bone), (first, *others) in by_cause.items():
        names = [other.name for other, _ in others]
        yield shear_when_turned(subject(obj.name, bone), bone is not None, names).finding(source_of(*first))


def _are_uneven(stretches: Floats) -> Flags:
    """Whether each scale differs between its axes. A scale of zero does not count, since it is reported anyway."""
    return (np.ptp(stretches, axis=-1) > _UNEVEN * stretches.max(axis=-1)) & (stretches.min(axis=-1) > 1e-9)
