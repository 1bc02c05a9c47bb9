"""Tells which bones and objects turn along with one of them, by reading parents and constraints."""

from typing import NamedTuple

import bpy

from ...data.objects import pose_bones
from ...data.transforms import parent_ref
from ..keys.tracks import NodeRef, target_of
from .influence import ik_chain, target_ref

AIMS = ("DAMPED_TRACK", "LOCKED_TRACK", "STRETCH_TO", "TRACK_TO")
_COPIES_ROTATION = ("CHILD_OF", "COPY_ROTATION", "COPY_TRANSFORMS")
_COPIES_LOCATION = ("CHILD_OF", "COPY_LOCATION", "COPY_TRANSFORMS")
_LOCAL_SPACES = ("LOCAL", "LOCAL_OWNER_ORIENT")


class _Shares(NamedTuple):
    """How far the rotation and the origin of an object or a bone go along with the leader, each from 0 to 1."""

    turn: float = 0.0
    origin: float = 0.0

    def toward(self, other: "_Shares", influence: float) -> "_Shares":
        mixed = (old + influence * (new - old) for old, new in zip(self, other, strict=True))
        return _Shares(*(min(max(share, 0.0), 1.0) for share in mixed))


class Followers:
    """Estimates how much of the turn of one object or bone, the leader, each other one takes, from 0 to 1.

    This finds the limb of a rig's control: the deforming bones copy the control, but are not its children. The estimate
    evaluates nothing, and serves only to choose what a ghost shows.
    """

    def __init__(self, leader: NodeRef) -> None:
        self._known = {leader: _Shares(1.0, 1.0)}
        self._solvers: dict[bpy.types.Object, dict[str, bpy.types.KinematicConstraint]] = {}

    def share(self, node_ref: NodeRef) -> float:
        return self._shares(node_ref).turn

    def _shares(self, node_ref: NodeRef) -> _Shares:
        # Parents first, in a loop: a chain may be longer than Python's recursion allows.
        lineage = []
        above = node_ref
        while above[0] is not None and above not in self._known:
            lineage.append(above)
            above = parent_ref(*above)
        for member in reversed(lineage):
            if member not in self._known:
                # A constraint that leads back here reads this first value.
                self._known[member] = self._inherited(member)
                self._known[member] = self._constrained(member)
        return self._known.get(node_ref, _Shares())

    def _inherited(self, node_ref: NodeRef) -> _Shares:
        obj, bone = node_ref
        parent = self._shares(parent_ref(obj, bone))
        rest = obj.data.bones[bone] if bone is not None else None
        if rest is None or rest.parent is None:
            return _Shares(parent.turn, parent.turn)
        shares_its_head = (rest.head_local - rest.parent.head_local).length < 1e-3 * rest.length
        turn = parent.turn if rest.use_inherit_rotation else self.share((obj, None))
        return _Shares(turn, parent.origin if shares_its_head else parent.turn)

    def _constrained(self, node_ref: NodeRef) -> _Shares:
        obj, bone = node_ref
        shares = self._known[node_ref]
        for constraint in target_of(obj, bone).constraints:
            if constraint.enabled and constraint.influence:
                shares = shares.toward(self._after(constraint, shares), constraint.influence)
        solver = self._solvers_of(obj).get(bone) if bone is not None and shares.turn else None
        if solver and (target := target_ref(solver)):
            # A limb whose IK target stays behind does not swing along.
            held = shares._replace(turn=min(shares.turn, self._shares(target).origin))
            shares = shares.toward(held, solver.influence)
        return shares

    def _after(self, constraint: bpy.types.Constraint, before: _Shares) -> _Shares:
        """The shares once a constraint has acted in full."""
        if isinstance(constraint, bpy.types.ArmatureConstraint):
            targets = [(entry.weight, target) for entry in constraint.targets if (target := target_ref(entry))]
            carried = sum(weight * self.share(target) for weight, target in targets)
            carried /= sum(weight for weight, _ in targets) or 1.0
            return _Shares(before.turn + carried, before.origin + carried)
        kind, target = constraint.type, target_ref(constraint)
        if target is None or kind not in (*AIMS, *_COPIES_ROTATION, *_COPIES_LOCATION):
            return before
        turn, origin = self._shares(target)
        point = turn if getattr(constraint, "head_tail", 0.0) > 0.5 or kind == "CHILD_OF" else origin
        if kind in AIMS:
            return before._replace(turn=min(before.origin, point))
        if constraint.target_space in _LOCAL_SPACES:
            turn, point = before.turn + turn - self._inherited(target).turn, before.origin
        elif kind == "CHILD_OF" or constraint.owner_space in _LOCAL_SPACES or _adds(constraint):
            turn, point = before.turn + turn, before.origin + point
        turn = turn if kind in _COPIES_ROTATION else before.turn
        return _Shares(turn, point if kind in _COPIES_LOCATION else before.origin)

    def _solvers_of(self, rig: bpy.types.Object) -> dict[str, bpy.types.KinematicConstraint]:
        """The IK constraint whose chain holds each bone."""
        if rig not in self._solvers:
            self._solvers[rig] = {}
            for bone in pose_bones(rig):
                for solver in bone.constraints:
                    if isinstance(solver, bpy.types.KinematicConstraint) and solver.enabled:
                        self._solvers[rig] |= {member.name: solver for member in ik_chain(bone, solver)}
        return self._solvers[rig]


def _adds(constraint: bpy.types.Constraint) -> bool:
    """Whether a constraint combines its target's transform with the owner's, instead of replacing that."""
    return getattr(constraint, "mix_mode", "REPLACE") != "REPLACE" or getattr(constraint, "use_offset", False)
