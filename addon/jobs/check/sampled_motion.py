"""Judges the sampled motion of one take: what constraints, drivers and NLA blending make of the keys."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ... import rules
from ...blender.animation.clips import Take
from ...blender.animation.dependencies.influence import rotations_read_by
from ...blender.animation.keys.tracks import ActionLayer, NodeRef, target_of
from ...blender.data.context import source_of
from ...checks import values
from ...checks.fault import Fault, flagged_stretches
from ...checks.plots import plot_of
from ...checks.rotation import REACH, motion_faults
from ...checks.rotation_jump import jump_faults, solved_jumps
from ...findings import Finding
from ...motion.playback import continuous
from ...motion.rotations import QUATERNION
from ...motion.tracks import Motion, jumps
from ...steps import Steps
from ...unity.batch.arrays import Floats
from .context import CheckContext, Focus
from .jump_origin import JumpOrigins
from .keys import KeyFault, faults_in, uses_of_actions
from .samples import Playback, SampledNode, Samples

# No joint turns this far in a frame unless its IK flips, however fast the limb moves.
_IK_FLIP = 120.0
# Most bones of a rig do not turn below their parents. Rounding changes their quaternions by less than this.
_NOISE = 1e-4
_SLIGHT_CODES = (rules.GIMBAL_LOCK.code, rules.PLAYBACK_DRIFT.code)


class _Suspect(NamedTuple):
    """A motion that has a fault, unless something upstream explains it."""

    node_ref: NodeRef
    motion: Motion
    is_solved: bool
    """Whether it is what constraints make of the channels, and not the channels themselves."""
    upstream: frozenset[NodeRef]


class _Keys(NamedTuple):
    """What the keys of one object or bone do in a take, in its frames."""

    actions: list[str]
    steps: list[Floats]
    """The frames on which a key with Constant interpolation jumps."""
    sudden: list[Floats]
    """The frames on which the keys change all at once."""
    faults: list[Fault]


class SampledMotion:
    """Finds the faults of one take, except those that only follow from a stepped key or from a fault upstream."""

    def __init__(
        self,
        context: CheckContext,
        take: Take,
        playback: Playback,
        key_faults_of: Callable[[NodeRef], Iterable[KeyFault]],
    ) -> None:
        self._context, self._take, self._key_faults_of = context, take, key_faults_of
        self._origins = JumpOrigins(context.influences, playback)
        self._keys, self._layers = cache(self._read_keys), cache(partial(layers_in_take, context, take))

    def findings(self, sampled: Sequence[SampledNode], samples: Samples) -> Steps[list[Finding]]:
        found, frames = [], samples.frames
        suspects: list[_Suspect] = []
        for index, node in enumerate(sampled):
            channels = samples.channels.get(index, frames[:, None])
            finite = samples.finite[:, index] & values.is_finite(channels).all(axis=1)
            if finite.all():
                suspects += self._suspects(node.node_ref, index, samples)
            else:
                fault = values.non_finite(*flagged_stretches(frames, ~finite))
                found.append(fault.finding(source_of(*node.node_ref)))
            yield "short"
        earlier: dict[NodeRef, list[Fault]] = defaultdict(list)
        for suspect in sorted(suspects, key=lambda suspect: len(suspect.upstream)):
            node_ref, keys = suspect.node_ref, []
            for other in suspect.upstream:
                keys.append(self._keys(other))
                yield "short"
            causes = [fault for each in keys for fault in each.faults]
            # The bones of one rig do not explain each other's jumps and drifts, since the worst is to be reported.
            causes += [
                fault
                for other in suspect.upstream
                for fault in earlier.get(other, ())
                if not (other[1] and other[0] == node_ref[0] and fault.rule.merges_bones)
            ]
            for fault in (yield from self._faults_of(suspect, keys)):
                if not _follows_from(causes, fault):
                    earlier[node_ref].append(fault)
                    found.append(self._finding(suspect, fault, {name for each in keys for name in each.actions}))
        return found

    def _suspects(self, node_ref: NodeRef, index: int, samples: Samples) -> Iterator[_Suspect]:
        context = self._context
        for motion, is_solved in self._motions(node_ref, index, samples):
            can_jump = self._can_jump(node_ref, is_solved)
            if motion_faults(motion, context.thresholds) or (can_jump and solved_jumps(motion)):
                upstream = context.influences.upstream_of(node_ref, by_drivers_alone=not is_solved)
                yield _Suspect(node_ref, motion, is_solved, upstream)

    def _motions(self, node_ref: NodeRef, index: int, samples: Samples) -> Iterator[tuple[Motion, bool]]:
        """The motion of its driven or blended channels, and that which constraints solve for, each with `is_solved`."""
        frames = samples.frames
        if (channels := samples.channels.get(index)) is not None:
            yield Motion(frames, target_of(*node_ref).rotation_mode, channels, jumps(frames, channels)), False
        turns = np.ptp(samples.rotations[:, index], axis=0).max() > _NOISE
        if turns and node_ref in self._context.seen and self._context.influences.is_constrained(node_ref):
            # A matrix that is flat, or that has just been mirrored, says nothing about its rotation.
            signs = np.sign(samples.scales[:, index].round(6)).prod(axis=1)
            unclear = frames[(signs == 0) | (signs != np.roll(signs, 1))]
            yield Motion(frames, QUATERNION, continuous(samples.rotations[:, index])[:, [3, 0, 1, 2]], unclear), True

    def _can_jump(self, node_ref: NodeRef, is_solved: bool) -> bool:
        """Whether a jump would be a fault. A driver may step on purpose, unless it reads an angle, which can wrap."""
        drivers = self._context.influences.drivers(node_ref[0]).get(node_ref[1], ())
        return is_solved or (node_ref in self._context.seen and any(rotations_read_by(fcurve) for _, fcurve in drivers))

    def _faults_of(self, suspect: _Suspect, keys: Sequence[_Keys]) -> Steps[list[Fault]]:
        """The faults of a motion, without those that stepped or sudden keys explain."""
        node_ref, motion, is_solved, upstream = suspect
        keyed_steps = np.concatenate([np.empty(0), *(frames for each in keys for frames in each.steps)])
        stepped = replace(motion, steps=np.concatenate([motion.steps, keyed_steps]))
        sudden = np.concatenate([np.empty(0), *(frames for each in keys for frames in each.sudden)])
        explained = []
        for jump in solved_jumps(motion) if self._can_jump(node_ref, is_solved) else ():
            if jump.holds_any(stepped.steps if is_solved else keyed_steps):
                continue
            if not is_solved:
                upstream = self._context.influences.upstream_of(node_ref, by_drivers_alone=False)
            cause = yield from self._origins.cause_of(jump, node_ref, upstream)
            is_fault = cause.is_flip
            if not is_fault and is_solved and not jump.holds_any(sudden):
                is_wide = jump.is_instant and jump.degrees >= _IK_FLIP
                is_fault = jump.is_snap or (is_wide and (yield from self._origins.follows_ik(jump, upstream)))
            if is_fault:
                explained.append((jump, cause))
        return motion_faults(stepped, self._context.thresholds, jumps=jump_faults(explained))

    def _read_keys(self, node_ref: NodeRef) -> _Keys:
        obj, bone = node_ref
        played = [layer for layer in self._layers(obj) if bone in layer.fcurves]
        abrupt = [(layer.abrupt_frames(bone), self._shift(layer)) for layer in played]
        return _Keys(
            [layer.action.name for layer in played],
            [steps - shift for (steps, _), shift in abrupt],
            [sudden - shift for (_, sudden), shift in abrupt],
            list(self._keyed_faults(node_ref)),
        )

    def _shift(self, layer: ActionLayer) -> float:
        """The frames by which a strip plays its action later than the take of that action alone does."""
        return layer.offset if self._take.action else 0.0

    def _keyed_faults(self, node_ref: NodeRef) -> Iterator[Fault]:
        """The faults in the keys that the take plays, in its frames. One in a strip may repeat, so it has none."""
        for fault, keyed, *_ in self._key_faults_of(node_ref):
            if fault.frames is None:
                continue
            if self._take.action_of(node_ref[0]) == keyed.layer.action:
                yield fault.at((first - keyed.layer.offset, last - keyed.layer.offset) for first, last in fault.times)
            elif self._take.action is None and keyed.layer.is_assigned:
                yield fault._replace(frames=None) if keyed.layer.is_strip else fault

    def _finding(self, suspect: _Suspect, fault: Fault, actions: set[str]) -> Finding:
        """Make the finding of a fault. `actions` names the actions that move the object or the bone."""
        clip = self._take.action.name if self._take.action else None
        named = next(iter(actions)) if len(actions) == 1 else clip
        plot = plot_of(suspect.motion, fault)
        # A remedy rewrites keys, and this motion does not come from keys.
        fault = fault._replace(rule=fault.rule.advising(fault.rule.advice))
        finding = fault.finding(source_of(*suspect.node_ref), named, plot)
        moved_by = frozenset((obj.name, bone) for obj, bone in suspect.upstream)
        return replace(finding, clip=clip, _moved_by=moved_by)


def key_faults_in_takes(
    context: CheckContext, focus: Focus, takes: Iterable[Take], objects: Collection[Any]
) -> dict[Take, defaultdict[NodeRef, list[KeyFault]]]:
    """For each take, the faults in the keys that these objects have in it.

    This also has their layers list their curves, so call it while the objects still have their actions.
    """
    uses_with = {layer: uses for uses in uses_of_actions(focus) for layer in uses}
    faults: dict[Take, defaultdict[NodeRef, list[KeyFault]]] = {take: defaultdict(list) for take in takes}
    for take, by_node in faults.items():
        layers = (layer for obj in objects for layer in layers_in_take(context, take, obj) if layer.fcurves)
        for uses in dict.fromkeys(uses_with[layer] for layer in layers if layer in uses_with):
            for found in faults_in(context, focus, uses):
                by_node[found.keyed.obj, found.keyed.bone].append(found)
    return faults


def layers_in_take(context: CheckContext, take: Take, obj: Any) -> list[ActionLayer]:
    """The layers of an object whose keys can explain what it does in a take."""
    action = take.action_of(obj)
    layers = context.played_layers(obj) if action else context.assigned_layers(obj)
    return [layer for layer in layers if action in (None, layer.action)]


def _follows_from(causes: Sequence[Fault], fault: Fault) -> bool:
    """Whether each time of a fault is that of one upstream. A wobble or a drift there is too slight to make a jump."""
    if fault.code == rules.ROTATION_JUMP.code:
        causes = [cause for cause in causes if cause.code not in _SLIGHT_CODES]
    return all(any(cause.overlaps(stretch, REACH) for cause in causes) for stretch in fault.times)
