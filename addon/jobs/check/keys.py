"""The findings that rotation curves give, without evaluating the scene."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...blender.animation.keys.tracks import ActionLayer, KeyedRotation, NodeRef
from ...blender.data.arrays import numbers
from ...blender.data.context import source_of
from ...checks.fault import Fault
from ...checks.flips import flip_fault
from ...checks.plots import plot_of
from ...checks.rotation import motion_faults
from ...checks.rotation_jump import baked_jumps
from ...checks.values import is_finite
from ...findings import Finding
from ...motion.flips import Flip, find_flips
from .context import CheckContext

# A bone that swings less than this share of its rig's size, such as a toe, has to jump this far to catch the eye.
_SMALL_BONE, _PLAIN_DEGREES = 0.15, 45.0


class Detection(NamedTuple):
    """A finding, with the data behind it that a fix or a preview needs."""

    node_ref: NodeRef
    fault: Fault
    finding: Finding
    keyed: KeyedRotation | None = None
    flip: Flip | None = None

    @classmethod
    def plain(cls, node_ref: NodeRef, fault: Fault, clip: str | None = None) -> "Detection":
        return cls(node_ref, fault, fault.finding(source_of(*node_ref), clip))


def key_findings(context: CheckContext, broken: Collection[NodeRef]) -> Iterator[Detection]:
    """The findings in the rotation keys that the clips play. Strips that share an action report each fault once."""
    for node_ref in context.rotation_sources:
        if node_ref not in broken:
            yield from key_findings_of(context, node_ref, context.all_layers(node_ref[0]))


def key_findings_of(context: CheckContext, node_ref: NodeRef, layers: Iterable[ActionLayer]) -> Iterator[Detection]:
    """The findings in the rotation keys that these layers have for one object or bone."""
    reported: dict[tuple[object, ...], list[Fault]] = {}
    for layer in layers:
        for keyed in layer.keyed(node_ref[1]):
            if keyed.track.is_still or not _is_finite(keyed) or context.influences.is_overruled(node_ref, keyed.name):
                continue
            yield from _unreported(_track_findings(context, node_ref, keyed), keyed, reported)


def _is_finite(keyed: KeyedRotation) -> bool:
    """A NaN in an action that plays has its own finding, and one in an unassigned action harms nothing yet."""
    return keyed.layer.is_assigned or all(is_finite(curve.keys).all() for curve in keyed.track.curves if curve)


def _unreported(
    findings: Iterator[Detection], keyed: KeyedRotation, reported: dict[tuple[object, ...], list[Fault]]
) -> Iterator[Detection]:
    layer = keyed.layer
    faults = reported.setdefault((layer.action, layer.slot, keyed.name), [])
    earlier = list(faults)
    for found in findings:
        first, last = sorted((frame - layer.offset) / layer.stretch for frame in found.fault.frames or ())
        in_action = found.fault._replace(frames=(first - 1e-3, last + 1e-3))
        if not any(fault.code == in_action.code and fault.overlaps((first + 2e-3, last - 2e-3)) for fault in earlier):
            faults.append(in_action)
            yield found


def _track_findings(context: CheckContext, node_ref: NodeRef, keyed: KeyedRotation) -> Iterator[Detection]:
    track, thresholds = keyed.track, context.thresholds
    flips = {
        flip_fault(track, flip, context.fix_blockers.to_the_short_way(keyed, flip)): flip
        for flip in find_flips(track, thresholds.flip_angle)
    }
    motion = track.motion()
    faults = motion_faults(
        motion, thresholds, list(flips), [_graded(jump, node_ref) for jump in baked_jumps(track, motion)]
    )
    for fault in faults:
        if not context.written.shows(keyed.layer, fault):
            continue
        # A control's own rotation is not what Unity shows. If the bones that follow it drift, they are reported.
        if fault.code == "playback-drift" and node_ref not in context.seen:
            continue
        finding = fault.finding(source_of(*node_ref), keyed.layer.action.name, plot_of(motion, fault, thresholds))
        yield Detection(node_ref, fault, finding, keyed, flips.get(fault))


def _graded(jump: Fault, node_ref: NodeRef) -> Fault:
    """Motion capture is full of twitches in toes and fingers, which are worth no more than a note."""
    obj, name = node_ref
    if name is None or jump.degrees >= _PLAIN_DEGREES:
        return jump
    bone = obj.data.bones[name]
    reach = max((each.tail_local - bone.head_local).length for each in (bone, *bone.children_recursive))
    size = np.ptp(numbers(obj.data.bones, "tail_local", np.float32, 3), axis=0).max()
    return jump._replace(severity="note") if reach < _SMALL_BONE * size else jump
