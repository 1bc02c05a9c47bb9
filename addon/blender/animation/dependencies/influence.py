"""Finds the objects and bones that move an object or a bone, through parents, constraints and drivers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import bpy

from ...data.actions import curves_in_any_action, drivers_and_curves
from ...data.objects import shape_key_set
from ...data.transforms import parent_ref
from ..keys.tracks import TRANSFORMS, NodeRef, split_path, target_of
from .may_move import is_placed_by_more_than_channels

_READ_NO_ROTATION = frozenset(
    {"COPY_LOCATION", "COPY_SCALE", "DAMPED_TRACK", "LIMIT_DISTANCE", "LOCKED_TRACK", "STRETCH_TO", "TRACK_TO"}
)

# An object or a bone that another depends on, and whether its rotation matters or only its position.
Dependency = tuple[NodeRef, bool]


class Influences:
    """Answers questions about what moves what. It remembers what it has read, so do not keep it past an edit."""

    def __init__(self) -> None:
        self.drivers = cache(_drivers_by_bone)
        self._solvers = cache(_solvers_by_bone)
        self._dependencies = cache(lambda node_ref: list(self._find_dependencies(node_ref)))
        self._upstream = cache(self._find_upstream)
        self.may_switch = cache(_may_switch)
        """Whether keys or a driver can change the influence of a constraint, or switch it off."""

    def is_driven(self, node_ref: NodeRef) -> bool:
        return any(name in TRANSFORMS for name, _ in self.drivers(node_ref[0]).get(node_ref[1], ()))

    def is_constrained(self, node_ref: NodeRef) -> bool:
        obj, bone = node_ref
        if bone is None:
            return is_placed_by_more_than_channels(obj)
        return bool(obj.pose.bones[bone].constraints) or bone in self._solvers(obj)

    def is_overruled(self, node_ref: NodeRef, name: str) -> bool:
        """Whether drivers or a constraint replace a rotation at all times, so that its keys do nothing."""
        target, drivers = target_of(*node_ref), self.drivers(node_ref[0]).get(node_ref[1], ())
        if sum(driven == name for driven, _ in drivers) >= len(getattr(target, name)):
            return True
        return any(_replaces_rotation(constraint) and not _is_animated(constraint) for constraint in target.constraints)

    def constraints_on(self, node_ref: NodeRef) -> list[Any]:
        """The enabled constraints of an object or a bone, and the IK constraints whose chain holds it."""
        return [constraint for constraint in self.all_constraints_on(node_ref) if constraint.enabled]

    def all_constraints_on(self, node_ref: NodeRef) -> list[Any]:
        """As `constraints_on`, with those that are switched off at present."""
        obj, bone = node_ref
        return [*target_of(obj, bone).constraints, *(self._solvers(obj).get(bone, ()) if bone else ())]

    def stretching_solvers(self, node_ref: NodeRef) -> list[Any]:
        """The IK constraints that stretch a bone, or anything that it follows."""
        solvers = (
            constraint
            for other in self.upstream_of(node_ref, False)
            if other[1] is not None and target_of(*other).ik_stretch > 0
            for constraint in self.constraints_on(other)
            if constraint.type == "IK" and constraint.use_stretch
        )
        return list(dict.fromkeys(solvers))

    def rotation_sources_of(self, node_refs: Iterable[NodeRef]) -> dict[NodeRef, None]:
        """These objects and bones, and every other one whose rotation can move them."""
        found: dict[NodeRef, bool] = {}
        pending: list[Dependency] = [(node_ref, True) for node_ref in node_refs][::-1]
        while pending:
            node_ref, turns = pending.pop()
            if node_ref not in found and target_of(*node_ref) is not None:
                found[node_ref] = False
                pending += [
                    *self._dependencies(node_ref),
                    *(_shape_key_dependencies(node_ref[0]) if node_ref[1] is None else ()),
                ]
            if turns and node_ref in found:
                found[node_ref] = True
        return dict.fromkeys(node_ref for node_ref, turns in found.items() if turns)

    def upstream_of(self, node_ref: NodeRef, by_drivers_alone: bool) -> frozenset[NodeRef]:
        """An object or a bone, and all that can move it.

        With `by_drivers_alone`, only its drivers are followed at first.
        """
        return self._upstream(node_ref, by_drivers_alone)

    def _find_upstream(self, node_ref: NodeRef, by_drivers_alone: bool) -> frozenset[NodeRef]:
        found = {node_ref}
        pending = list(self._driver_dependencies(node_ref) if by_drivers_alone else self._dependencies(node_ref))
        while pending:
            other, _ = pending.pop()
            if other not in found and target_of(*other) is not None:
                found.add(other)
                pending += self._dependencies(other)
        return frozenset(found)

    def objects_upstream_of(self, node_refs: Iterable[NodeRef]) -> set[Any]:
        """The objects of these nodes, and every object that moves them or that their modifiers read."""
        met: set[NodeRef] = set()
        pending = list(node_refs)
        while pending:
            if (node_ref := pending.pop()) not in met and target_of(*node_ref) is not None:
                met.add(node_ref)
                pending += [other for other, _ in self._dependencies(node_ref)]
                pending += _modifier_inputs(node_ref[0]) if node_ref[1] is None else []
        return {obj for obj, _ in met}

    def _find_dependencies(self, node_ref: NodeRef) -> Iterator[Dependency]:
        obj, bone = node_ref
        if (above := parent_ref(obj, bone))[0] is not None:
            yield above, True
        for constraint in self.constraints_on(node_ref):
            yield from _constraint_dependencies(constraint)
        yield from self._driver_dependencies(node_ref)

    def _driver_dependencies(self, node_ref: NodeRef) -> Iterator[Dependency]:
        return (
            dependency
            for _, fcurve in self.drivers(node_ref[0]).get(node_ref[1], ())
            for dependency in _variable_dependencies(fcurve)
        )


def target_ref(holder: Any, prefix: str = "") -> NodeRef | None:
    """What a constraint, or one target of an Armature constraint, points at. The prefix "pole_" gives an IK's pole."""
    if (obj := getattr(holder, f"{prefix}target", None)) is None:
        return None
    bone = getattr(holder, f"{prefix}subtarget", "")
    return obj, bone if obj.pose and bone in obj.pose.bones else None


def ik_chain(bone: Any, solver: Any) -> list[Any]:
    """The pose bones that an IK constraint on `bone` turns, from the tip to the root."""
    return [bone, *bone.parent_recursive][not solver.use_tail :][: solver.chain_count or None]


def rotations_read_by(fcurve: Any) -> list[NodeRef]:
    """The objects and bones from whose matrix a driver works out an angle, which wraps around at half a turn."""
    targets = (variable.targets[0] for variable in fcurve.driver.variables if variable.type == "TRANSFORMS")
    read = (_node_ref(each.id, each.bone_target) for each in targets if each.id and "ROT" in each.transform_type)
    return [node_ref for node_ref in read if target_of(*node_ref) is not None]


def _drivers_by_bone(obj: Any) -> dict[str | None, list[tuple[str, Any]]]:
    found = defaultdict(list)
    for fcurve in obj.animation_data.drivers if obj.animation_data else ():
        if not fcurve.mute:
            bone, name = split_path(fcurve.data_path)
            found[bone].append((name, fcurve))
    return found


def _solvers_by_bone(rig: Any) -> dict[str, list[Any]]:
    """The IK constraints whose chain holds each bone."""
    found = defaultdict(list)
    for bone in rig.pose.bones:
        for constraint in bone.constraints:
            if constraint.type in ("IK", "SPLINE_IK"):
                chain = [bone, *bone.parent_recursive]
                if constraint.chain_count:
                    chain = chain[: constraint.chain_count + (not getattr(constraint, "use_tail", True))]
                for member in chain:
                    found[member.name].append(constraint)
    return found


def _node_ref(obj: Any, bone: str) -> NodeRef:
    return obj, bone if bone and obj.pose else None


def _modifier_inputs(obj: Any) -> list[NodeRef]:
    inputs = (getattr(modifier, name, None) for modifier in obj.modifiers for name in ("object", "target"))
    return [(other, None) for other in inputs if isinstance(other, bpy.types.Object)]


def _constraint_dependencies(constraint: Any) -> Iterator[Dependency]:
    by_place = constraint.type in _READ_NO_ROTATION or (constraint.type == "IK" and not constraint.use_rotation)
    turns = not by_place or bool(getattr(constraint, "head_tail", 0) or getattr(constraint, "use_target_z", False))
    for holder in getattr(constraint, "targets", [constraint]):
        if (target := getattr(holder, "target", None)) is not None:
            part = getattr(holder, "subtarget", "")
            yield _node_ref(target, part), turns or bool(part and not target.pose)
    if (pole := getattr(constraint, "pole_target", None)) is not None:
        yield _node_ref(pole, constraint.pole_subtarget), False


def _variable_dependencies(fcurve: Any) -> Iterator[Dependency]:
    for variable in fcurve.driver.variables:
        for target in (target for target in variable.targets if isinstance(target.id, bpy.types.Object)):
            if variable.type == "SINGLE_PROP":
                bone, name = split_path(target.data_path)
                yield (target.id, bone), "rotation" in name or "matrix" in name
            else:
                reads_rotation = variable.type == "TRANSFORMS" and "ROT" in target.transform_type
                yield _node_ref(target.id, target.bone_target), reads_rotation or variable.type == "ROTATION_DIFF"


def _shape_key_dependencies(obj: Any) -> Iterator[Dependency]:
    keys = shape_key_set(obj)
    for fcurve in keys.animation_data.drivers if keys and keys.animation_data else ():
        yield from _variable_dependencies(fcurve)


def _replaces_rotation(constraint: Any) -> bool:
    if not (constraint.enabled and constraint.influence == 1 and getattr(constraint, "target", None)):
        return False
    if constraint.type == "COPY_ROTATION":
        return constraint.mix_mode == "REPLACE" and constraint.use_x and constraint.use_y and constraint.use_z
    return constraint.type == "TRACK_TO" or (constraint.type == "COPY_TRANSFORMS" and constraint.mix_mode == "REPLACE")


def _may_switch(constraint: Any) -> bool:
    animation = constraint.id_data.animation_data
    paths = [constraint.path_from_id(name) for name in ("influence", "enabled", "mute")]
    return any((animation and animation.drivers.find(path)) or curves_in_any_action(path) for path in paths)


def _is_animated(constraint: Any) -> bool:
    obj, path = constraint.id_data, constraint.path_from_id()
    return any(fcurve.data_path.startswith(path) for fcurve in drivers_and_curves(obj))


def deforming_bone_moved_by(rig: Any, control: str) -> str | None:
    """The deforming bone that a rig's control moves. Of several, it is the one nearest to the control at rest."""
    origin = rig.data.bones[control]

    def distance(bone: Any) -> float:
        """A control turns about its head, while its length and direction are often only for show."""
        return (bone.head_local - origin.head_local).length + 0.1 * (bone.tail_local - origin.tail_local).length

    influences = Influences()
    unmoved: set[NodeRef] = set()
    for bone in sorted((bone for bone in rig.data.bones if bone.use_deform), key=distance):
        if (rig, bone.name) not in unmoved:
            upstream = influences.upstream_of((rig, bone.name), False)
            if (rig, control) in upstream:
                return bone.name
            unmoved |= upstream
    return None
