"""Finds the constraint or the driver in which a jump starts, which is often on another bone than the one that jumps."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from ...blender.animation.dependencies.followers import AIMS
from ...blender.animation.dependencies.influence import Influences, ik_chain, rotations_read_by, target_ref
from ...blender.animation.keys.tracks import NodeRef, split_path, target_of
from ...blender.animation.sampler import ObjectMotion, Rows
from ...blender.data.arrays import numbers
from ...checks import rotation_jump
from ...checks.fault import Span
from ...checks.rotation_jump import Jump, JumpCause, Point
from ...steps import Steps
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.euler import signed_euler
from .samples import Playback

_SOLVERS = ("IK", "SPLINE_IK")
_READ_ANGLES = ("ACTION", "CHILD_OF", "COPY_ROTATION", "COPY_TRANSFORMS", "TRANSFORM")
# Where a jump starts, it has at least this share of its size. A constraint on the way may magnify it.
_LEAST_SHARE = 0.25
# An influence that changes by this much within a jump is being switched.
_SWITCH = 0.25


class _Moment:
    """The poses of some objects around a jump: as long before it as it lasts, at its two ends, and as long after."""

    def __init__(self, samples: dict[Any, Rows]) -> None:
        self._worlds = {obj: _worlds_of(ObjectMotion(obj, rows)) for obj, rows in samples.items()}
        self._turns = {obj: _turns(worlds) for obj, worlds in self._worlds.items()}

    def worlds(self, node_ref: NodeRef) -> Floats:
        return self._worlds[node_ref[0]][:, _column_of(node_ref)]

    def turns(self, node_ref: NodeRef) -> list[float]:
        """The degrees that an object or a bone turns before, in and after the jump."""
        return self._turns[node_ref[0]][:, _column_of(node_ref)].tolist()

    def point(self, node_ref: NodeRef, along: float = 0.0) -> Point:
        """Where an object or a bone is at the two ends of the jump. `along` is 0 at a bone's head and 1 at its tail."""
        obj, bone = node_ref
        offset = (0.0, 0.0 if bone is None else along * obj.data.bones[bone].length, 0.0)
        return Point(_name(node_ref), batch.multiply_point_3x4(self.worlds(node_ref)[1:3], offset))

    def turns_smoothly(self, source: NodeRef, origin: NodeRef) -> bool:
        return self.turns(source)[1] < self.turns(origin)[1] / 2


class JumpOrigins:
    """Looks into the jumps of one take. It changes nothing but Blender's evaluated copies, and puts those back."""

    def __init__(self, influences: Influences, playback: Playback) -> None:
        self._influences, self._playback = influences, playback
        self._moments: dict[tuple[Span, frozenset[Any]], _Moment] = {}
        self._causes: dict[tuple[NodeRef, float, float], JumpCause] = {}
        self._is_solved = cache(lambda each: bool(self._constraints_on(each) or self._drivers_of(each)))
        self._switching: dict[tuple[Any, Span], list[float]] = {}

    def cause_of(self, jump: Jump, node_ref: NodeRef, upstream: Collection[NodeRef]) -> Steps[JumpCause]:
        """Find what makes an object or a bone jump. `upstream` has all that moves it, and itself."""
        moment = yield from self._moment(jump.steepest, frozenset(obj for obj, _ in upstream))
        sudden = []
        for each in filter(self._is_solved, upstream):
            before, within, after = moment.turns(each)
            if within >= max(_LEAST_SHARE * jump.degrees, 2 * min(before, after)):
                sudden.append((len(self._influences.upstream_of(each, False)), _name(each), each))
            yield "short"
        # Of all that jump, the one with the fewest dependencies has passed the jump on to the others.
        origin = min(sudden, key=lambda entry: entry[:2])[2] if sudden else node_ref
        if (key := (origin, *jump.steepest)) not in self._causes:
            self._causes[key] = yield from self._cause_in(origin, jump, moment)
        return self._causes[key] if sudden else self._causes[key]._replace(is_flip=False)

    def follows_ik(self, jump: Jump, upstream: Iterable[NodeRef]) -> Steps[bool]:
        """Whether an IK constraint on any of these has an influence during a jump."""
        solvers = {each for other in upstream for each in self._constraints_on(other) if each.type == "IK"}
        return any(map(any, (yield from self._influences_of(solvers, jump)).values()))

    def _constraints_on(self, node_ref: NodeRef) -> list[Any]:
        influences = self._influences
        return [each for each in influences.all_constraints_on(node_ref) if each.enabled or influences.may_switch(each)]

    def _influences_of(self, constraints: Collection[Any], jump: Jump) -> Steps[dict[Any, list[float]]]:
        """The influence of each constraint at the two ends of a jump."""
        span = jump.steepest
        switching = filter(self._influences.may_switch, constraints)
        unknown = [each for each in switching if (each, span) not in self._switching]
        for frame in span if unknown else ():
            yield "short"
            self._playback.show(frame)
            for constraint in unknown:
                shown = self._playback.evaluated(constraint.id_data).path_resolve(constraint.path_from_id())
                self._switching.setdefault((constraint, span), []).append(shown.influence * shown.enabled)
        return {each: self._switching.get((each, span), [each.influence] * 2) for each in constraints}

    def _drivers_of(self, node_ref: NodeRef) -> list[Any]:
        drivers = self._influences.drivers(node_ref[0]).get(node_ref[1], ())
        return [fcurve for name, fcurve in drivers if "rotation" in name and "." not in name]

    def _moment(self, span: Span, objects: frozenset[Any]) -> Steps[_Moment]:
        if (span, objects) not in self._moments:
            first, last = span
            samples = yield from self._playback.samples_of((2 * first - last, first, last, 2 * last - first), objects)
            self._moments[span, objects] = _Moment(samples)
        return self._moments[span, objects]

    def _cause_in(self, origin: NodeRef, jump: Jump, moment: _Moment) -> Steps[JumpCause]:
        """Find the first of the drivers and constraints of `origin` that makes it jump with the later ones muted."""
        influences = yield from self._influences_of(self._constraints_on(origin), jump)
        # Blender applies drivers first, then the constraints in their order, and solves IK last.
        stack = sorted((each for each in influences if any(influences[each])), key=lambda each: each.type in _SOLVERS)
        drivers, degrees = self._drivers_of(origin), moment.turns(origin)[1]
        count = len(stack)
        for first_muted in range(0 if drivers else 1, len(stack)):
            yield "long"
            if self._turn_without(stack[first_muted:], origin, jump) >= degrees / 2:
                count = first_muted
                break
        if count and np.ptp(influences[stack[count - 1]]) >= _SWITCH:
            return rotation_jump.switch_cause(_constraint_name(stack[count - 1]))
        if count:
            return _constraint_cause(stack[count - 1], origin, jump, moment)
        if drivers:
            return _driver_cause(drivers, origin, jump, moment)
        return rotation_jump.unknown_cause(f"the way that {_name(origin)} hangs from its parent")

    def _turn_without(self, constraints: list[Any], node_ref: NodeRef, jump: Jump) -> float:
        obj, bone = node_ref
        worlds = []
        with self._muted(constraints):
            for frame in jump.steepest:
                self._playback.show(frame)
                shown = self._playback.evaluated(obj)
                worlds.append(shown.matrix_world @ shown.pose.bones[bone].matrix if bone else shown.matrix_world.copy())
        return float(_turns(np.array(worlds, dtype=np.float64))[0])

    @contextmanager
    def _muted(self, constraints: list[Any]) -> Iterator[None]:
        """Mute these constraints for a while, in Blender's evaluated copies only.

        `foreach_set` does not tell Blender of the change, so Blender keeps the copies as they are.
        """
        stacks: dict[NodeRef, set[str]] = {}
        for constraint in constraints:
            stacks.setdefault(_owner_of(constraint), set()).add(constraint.name)
        shown = [
            (target_of(self._playback.evaluated(obj), bone).constraints, names) for (obj, bone), names in stacks.items()
        ]
        before = [numbers(stack, "mute", np.bool_) for stack, _ in shown]
        try:
            for stack, names in shown:
                stack.foreach_set("mute", [each.mute or each.name in names for each in stack])
            yield
        finally:
            for (stack, _), mutes in zip(shown, before, strict=True):
                stack.foreach_set("mute", mutes)


def _constraint_cause(constraint: Any, origin: NodeRef, jump: Jump, moment: _Moment) -> JumpCause:
    kind, owner, target = constraint.type, _owner_of(constraint), target_ref(constraint)
    name = _constraint_name(constraint)
    if kind == "LIMIT_ROTATION":
        return rotation_jump.limit_cause(name, jump.is_instant)
    if target is None:
        return rotation_jump.unknown_cause(name)
    aim = moment.point(target, getattr(constraint, "head_tail", 0.0))
    if kind == "IK" and owner[1] is not None and (chain := ik_chain(target_of(*owner), constraint)):
        bones = [(owner[0], bone.name) for bone in reversed(chain)]
        points = [*map(moment.point, bones), moment.point(bones[-1], along=1.0)]
        joints = np.stack([point.positions for point in points], axis=1)
        pole = target_ref(constraint, "pole_")
        return rotation_jump.ik_cause(name, points[0], joints, aim, pole and moment.point(pole))
    if kind == "TRACK_TO":
        up = moment.worlds(target)[1:3, :3, 2] if constraint.use_target_z else np.tile((0.0, 0.0, 1.0), (2, 1))
        return rotation_jump.track_to_cause(name, moment.point(owner), aim, up)
    if kind == "LOCKED_TRACK":
        return rotation_jump.locked_track_cause(name, moment.point(owner), aim)
    if kind in AIMS:
        return rotation_jump.aim_cause(name, moment.point(owner), aim)
    if kind in _READ_ANGLES and _reads_rotation(constraint) and moment.turns_smoothly(target, origin):
        return rotation_jump.wrap_cause(name, _name(target), jump.is_instant)
    return rotation_jump.unknown_cause(name)


def _driver_cause(drivers: list[Any], origin: NodeRef, jump: Jump, moment: _Moment) -> JumpCause:
    name = f"the driver on the rotation of {_name(origin)}"
    for source in (source for fcurve in drivers for source in rotations_read_by(fcurve)):
        if moment.turns_smoothly(source, origin) and _passes_half_a_turn(source, moment):
            return rotation_jump.wrap_cause(name, _name(source), jump.is_instant)
    return rotation_jump.unknown_cause(name)


def _reads_rotation(constraint: Any) -> bool:
    if constraint.type == "TRANSFORM":
        return bool(constraint.map_from == "ROTATION")
    return constraint.type != "ACTION" or constraint.transform_channel.startswith("ROTATION")


def _passes_half_a_turn(node_ref: NodeRef, moment: _Moment) -> bool:
    """Whether one of its Euler angles wraps around, in the world or below its parent."""
    obj, bone = node_ref
    worlds = moment.worlds(node_ref)[1:3]
    above = None
    if bone is not None:
        rest = obj.data.bones[bone]
        offset = rest.parent.matrix_local.inverted_safe() @ rest.matrix_local if rest.parent else rest.matrix_local
        above = moment.worlds((obj, rest.parent and rest.parent.name))[1:3] @ np.array(offset)
    elif obj.parent:
        above = moment.worlds((obj.parent, None))[1:3] @ np.array(obj.matrix_parent_inverse)
    spaces = [worlds] if above is None else [worlds, batch.inverse(above) @ worlds]
    angles = (signed_euler(batch.decompose(matrices)[1], "XYZ") for matrices in spaces)
    return any(np.abs(after - before).max() > 135 for before, after in angles)


def _worlds_of(motion: ObjectMotion) -> Floats:
    """The world matrices of an object's bones, and last its own."""
    return np.concatenate([motion.bone_worlds(), motion.world[:, None]], axis=1)


def _column_of(node_ref: NodeRef) -> int:
    obj, bone = node_ref
    return -1 if bone is None else obj.pose.bones.find(bone)


def _turns(worlds: Floats) -> Floats:
    rotations = batch.decompose(worlds)[1]
    return batch.angle_between(rotations[:-1], rotations[1:])


def _owner_of(constraint: Any) -> NodeRef:
    return constraint.id_data, split_path(constraint.path_from_id())[0]


def _constraint_name(constraint: Any) -> str:
    return f'the constraint "{constraint.name}" of {_name(_owner_of(constraint))}'


def _name(node_ref: NodeRef) -> str:
    return node_ref[1] or node_ref[0].name
