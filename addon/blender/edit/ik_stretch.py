"""Turns off the IK stretching that skews a rig's bones."""

from typing import Any

from ...errors import EditError
from ..animation.dependencies.influence import Influences
from .fix_blockers import is_linked


def turn_off_ik_stretch(rig: Any) -> str:
    """Turn off Stretch in every IK constraint that stretches a deforming bone. Says what it did.

    Rigify's own IK Stretch slider only limits the reach, and still lets a bent limb shrink.
    """
    influences = Influences()
    bones = (bone.name for bone in rig.data.bones if bone.use_deform)
    solvers = dict.fromkeys(solver for bone in bones for solver in influences.stretching_solvers((rig, bone)))
    if not solvers:
        raise EditError(f"No IK stretches {rig.name}. Check again")
    for solver in solvers:
        if is_linked(solver.id_data):
            raise EditError(f"{solver.id_data.name} is linked from another file")
    for solver in solvers:
        solver.use_stretch = False
    return f"Stretch is now off in {len(solvers)} IK constraint(s) of {rig.name}, so its limbs keep their length."
