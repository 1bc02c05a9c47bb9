"""Checks rotation keys by reading their curves, without evaluating the scene."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ... import rules
from ...blender.animation.keys.tracks import ActionLayer, KeyedRotation, NodeRef
from ...blender.data.arrays import numbers
from ...blender.data.context import source_of
from ...checks.fault import Fault
from ...checks.plots import plot_of
from ...checks.rotation import flip_fault, is_calm, motion_faults
from ...checks.rotation_jump import baked_jumps
from ...checks.values import is_finite, non_finite
from ...findings import Finding
from ...motion.flips import Flip, find_flips
from ...motion.tracks import Motion
from .context import CheckContext, Focus

# A bone that reaches less than this share of its rig's size, such as a toe, has to jump this far to catch the eye.
_SMALL_BONE, _PLAIN_DEGREES = 0.15, 45.0


class KeyFault(NamedTuple):
    """A fault in the rotation keys of an object or a bone, with the keys that a fix would rewrite."""

    fault: Fault
    keyed: KeyedRotation
    motion: Motion
    flip: Flip | None

    def finding(self) -> Finding:
        plot = plot_of(self.motion, self.fault)
        return self.fault.finding(source_of(self.keyed.obj, self.keyed.bone), self.keyed.layer.action.name, plot)


def find(context: CheckContext, focus: Focus) -> Iterator[Finding]:
    """Find values that are not numbers, and the faults in the rotation keys that the clips play."""
    for node_ref, frames in focus.non_finite.items():
        yield (non_finite(frames) if frames else non_finite()).finding(source_of(*node_ref))
    for found in key_faults(context, focus):
        yield found.finding()


def key_faults(context: CheckContext, focus: Focus) -> Iterator[KeyFault]:
    for uses in uses_of_actions(focus):
        yield from faults_in(context, focus, uses)


def uses_of_actions(focus: Focus) -> list[tuple[ActionLayer, ...]]:
    """The layers that the clips play, gathered by their object, action and slot."""
    uses = defaultdict(list)
    for obj in focus.bones_by_object:
        for layer in focus.played_layers(obj):
            uses[obj, layer.action, layer.slot].append(layer)
    return list(map(tuple, uses.values()))


def faults_in(context: CheckContext, focus: Focus, uses: tuple[ActionLayer, ...]) -> list[KeyFault]:
    """The faults in one of `uses_of_actions`. They are worked out once for each focus."""
    if uses not in focus.key_faults:
        obj = uses[0].obj
        node_refs = ((obj, bone) for bone in focus.bones_by_object[obj] if bone in uses[0].fcurves)
        sound = (node_ref for node_ref in node_refs if node_ref not in focus.non_finite)
        focus.key_faults[uses] = [found for node_ref in sound for found in key_faults_of(context, node_ref, uses)]
    return focus.key_faults[uses]


def key_faults_of(context: CheckContext, node_ref: NodeRef, layers: Iterable[ActionLayer]) -> Iterator[KeyFault]:
    """The faults in the keys that these layers have for one object or bone. Strips of one action report each once."""
    reported: dict[tuple[object, ...], list[Fault]] = {}
    for layer in layers:
        for keyed in layer.keyed(node_ref[1], poses=context.keyed_poses):
            if keyed.track.is_still or not _is_finite(keyed) or context.influences.is_overruled(node_ref, keyed.name):
                continue
            in_same_curves = reported.setdefault((layer.action, layer.slot, keyed.name), [])
            yield from _unreported(_track_faults(context, node_ref, keyed), layer, in_same_curves)


def _is_finite(keyed: KeyedRotation) -> bool:
    """Whether the keys can be judged. A NaN in an assigned action has been reported, and its bone is passed over."""
    return keyed.layer.is_assigned or all(is_finite(curve.keys).all() for curve in keyed.track.curves if curve)


def _unreported(faults: Iterator[KeyFault], layer: ActionLayer, reported: list[Fault]) -> Iterator[KeyFault]:
    """Yield the faults that no earlier strip had, and add them to `reported`, which is in the action's time."""
    earlier = list(reported)
    for found in faults:
        first, last = sorted((frame - layer.offset) / layer.stretch for frame in found.fault.frames or ())
        in_action = found.fault._replace(frames=(first - 1e-3, last + 1e-3))
        if not any(fault.code == in_action.code and fault.overlaps((first + 2e-3, last - 2e-3)) for fault in earlier):
            reported.append(in_action)
            yield found


def _track_faults(context: CheckContext, node_ref: NodeRef, keyed: KeyedRotation) -> Iterator[KeyFault]:
    track, thresholds = keyed.track, context.thresholds
    flips = {
        flip_fault(track, flip, context.fix_blockers.to_the_short_way(keyed, flip)): flip
        for flip in find_flips(track, thresholds.flip_angle)
    }
    if not flips and is_calm(track, thresholds):
        return
    motion = track.motion()
    jumps = [_graded(jump, node_ref) for jump in baked_jumps(track, motion)]
    for fault in motion_faults(motion, thresholds, list(flips), jumps):
        if not context.written.shows(keyed.layer, fault):
            continue
        # Unity does not show the rotation of a control. If the bones that follow it drift, they are reported.
        if fault.code == rules.PLAYBACK_DRIFT.code and node_ref not in context.seen:
            continue
        yield KeyFault(fault, keyed, motion, flips.get(fault))


def _graded(jump: Fault, node_ref: NodeRef) -> Fault:
    """Make a slight jump of a small bone a note: motion capture is full of twitches in toes and fingers."""
    obj, name = node_ref
    if name is None or jump.degrees >= _PLAIN_DEGREES:
        return jump
    bone = obj.data.bones[name]
    reach = max((each.tail_local - bone.head_local).length for each in (bone, *bone.children_recursive))
    size = np.ptp(numbers(obj.data.bones, "tail_local", np.float32, 3), axis=0).max()
    return jump._replace(rule=jump.rule.graded("note")) if reach < _SMALL_BONE * size else jump
