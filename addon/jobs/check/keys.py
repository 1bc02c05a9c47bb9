"""Checks rotation keys by reading their curves, without evaluating the scene."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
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
from ...findings import Finding, Plot
from ...motion.flips import Flip, find_flips
from .context import CheckContext, Focus
from .key_memory import ActionMemory, PlottedFault

# A bone that reaches less than this share of its rig's size, such as a toe, has to jump this far to catch the eye.
_SMALL_BONE, _PLAIN_DEGREES = 0.15, 45.0


class KeyFault(NamedTuple):
    """A fault in the rotation keys of an object or a bone, with the keys that a fix would rewrite."""

    fault: Fault
    keyed: KeyedRotation
    plot: Callable[[], Plot]
    flip: Flip | None

    def finding(self) -> Finding:
        return self.fault.finding(source_of(self.keyed.obj, self.keyed.bone), self.keyed.layer.action.name, self.plot())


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
        obj, bones = uses[0].obj, focus.bones_by_object[uses[0].obj]
        memory = context.key_memory.of(uses, bones) if context.key_memory else ActionMemory()
        found: list[KeyFault] = []
        for bone in (bone for bone in memory.to_check(bones) if bone in uses[0].fcurves):
            if (obj, bone) in focus.non_finite:
                memory.doubt(bone)
            else:
                found += key_faults_of(context, (obj, bone), uses, memory)
        memory.keep()
        focus.key_faults[uses] = found
    return focus.key_faults[uses]


def key_faults_of(
    context: CheckContext, node_ref: NodeRef, layers: Iterable[ActionLayer], memory: ActionMemory | None = None
) -> Iterator[KeyFault]:
    """The faults in the keys that these layers have for one object or bone. Strips of one action report each once."""
    reported: dict[tuple[object, ...], list[Fault]] = {}
    memory = memory or ActionMemory()
    for layer in layers:
        for keyed in layer.keyed(node_ref[1], poses=context.keyed_poses):
            if keyed.track.is_still:
                continue
            if not _is_finite(keyed) or context.influences.is_overruled(node_ref, keyed.name):
                memory.doubt(keyed.bone)
                continue
            in_same_curves = reported.setdefault((layer.action, layer.slot, keyed.name), [])
            yield from _unreported(_track_faults(context, node_ref, keyed, memory), layer, in_same_curves)


def _is_finite(keyed: KeyedRotation) -> bool:
    """Whether the keys can be judged. A NaN in an assigned action has been reported, and its bone is passed over."""
    return keyed.layer.is_assigned or all(is_finite(curve.keys).all() for curve in keyed.track.curves if curve)


def _unreported(faults: Iterator[KeyFault], layer: ActionLayer, reported: list[Fault]) -> Iterator[KeyFault]:
    """Yield the faults that no earlier strip had, and add them to `reported`, which is in the action's time."""
    earlier = list(reported)
    for found in faults:
        times = [sorted((frame - layer.offset) / layer.stretch for frame in ends) for ends in found.fault.times]
        alike = [fault for fault in earlier if fault.code == found.fault.code]
        if not all(any(fault.overlaps((first + 2e-3, last - 2e-3)) for fault in alike) for first, last in times):
            reported.append(found.fault.at((first - 1e-3, last + 1e-3) for first, last in times))
            yield found


def _track_faults(
    context: CheckContext, node_ref: NodeRef, keyed: KeyedRotation, memory: ActionMemory
) -> Iterator[KeyFault]:
    track, thresholds = keyed.track, context.thresholds
    flips = {
        flip_fault(track, flip, context.fix_blockers.to_the_short_way(keyed, flip)): flip
        for flip in memory.flips(keyed, context.keyed_poses, partial(find_flips, track, thresholds.flip_angle))
    }

    def in_motion() -> list[PlottedFault]:
        if not flips and is_calm(track, thresholds):
            return []
        motion = track.motion()
        jumps = [_graded(jump, node_ref) for jump in baked_jumps(track, motion)]
        faults = motion_faults(motion, thresholds, list(flips), jumps)
        return [(fault, cache(partial(plot_of, motion, fault))) for fault in faults]

    for fault, plot in memory.faults(keyed, list(flips), in_motion):
        if not context.written.shows(keyed.layer, fault):
            continue
        # Unity does not show the rotation of a control. If the bones that follow it drift, they are reported.
        if fault.code == rules.PLAYBACK_DRIFT.code and node_ref not in context.seen:
            continue
        yield KeyFault(fault, keyed, plot, flips.get(fault))


def _graded(jump: Fault, node_ref: NodeRef) -> Fault:
    """Make a slight jump of a small bone a note: motion capture is full of twitches in toes and fingers."""
    obj, name = node_ref
    if name is None or jump.degrees >= _PLAIN_DEGREES:
        return jump
    bone = obj.data.bones[name]
    reach = max((each.tail_local - bone.head_local).length for each in (bone, *bone.children_recursive))
    size = np.ptp(numbers(obj.data.bones, "tail_local", np.float32, 3), axis=0).max()
    return jump._replace(rule=jump.rule.graded("note")) if reach < _SMALL_BONE * size else jump
