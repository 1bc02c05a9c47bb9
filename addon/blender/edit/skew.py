"""Removes two causes of skew: a parent inverse, which becomes empties that Unity can hold, and IK stretching."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import EditError
from ...unity.batch.matrices import affine, skew
from ..animation.dependencies.influence import Influences
from .fix_blockers import is_linked


def replace_parent_inverse(obj: Any) -> str:
    """Put up to two empties in place of a parent inverse, and return a message. The object's channels and keys stay."""
    if is_linked(obj) or any(map(is_linked, obj.users_collection)):
        raise EditError(f"{obj.name} is linked from another file")
    if obj.parent is None or obj.parent_type not in ("OBJECT", "BONE"):
        raise EditError(f"{obj.name} is not the child of an object or a bone")
    inverse = np.array(obj.matrix_parent_inverse, dtype=np.float64)
    steps = [inverse]
    if skew(inverse) > 1e-6:
        # Any matrix is a turn, a stretch and another turn.
        outer, stretch, inner = np.linalg.svd(inverse[:3, :3])
        mirror = np.sign(np.linalg.det(inner))
        steps = [affine(outer * stretch * mirror, inverse[:3, 3]), affine(inner * mirror)]
    parent, parent_type, parent_bone = obj.parent, obj.parent_type, obj.parent_bone
    for step, role in zip(steps, ("Stretch", "Turn"), strict=False):
        empty = bpy.data.objects.new(f"{obj.name} {role}", None)
        for collection in obj.users_collection:
            collection.objects.link(empty)
        empty.parent, empty.parent_type, empty.parent_bone = parent, parent_type, parent_bone
        empty.matrix_basis, empty.empty_display_size = Matrix(step.tolist()), 0.1
        parent, parent_type, parent_bone = empty, "OBJECT", ""
    obj.parent, obj.parent_type, obj.parent_bone = parent, parent_type, parent_bone
    obj.matrix_parent_inverse = Matrix()
    made = "a new empty" if len(steps) == 1 else f"{len(steps)} new empties"
    return f"{obj.name} now hangs from {made} in place of its parent inverse."


def turn_off_ik_stretch(rig: Any) -> str:
    """Turn off Stretch in every IK constraint that stretches a deforming bone. Returns a message for the artist.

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
