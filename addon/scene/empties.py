"""Replaces a parent inverse that skews an object with empties that Unity can hold."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..errors import EditError
from ..unity.batch.matrices import affine, skew
from .obstacles import is_linked


def replace_parent_inverse(owner: Any) -> str:
    """Any matrix is a turn, a stretch and a turn. The object's own channels and keys stay. Says what it did."""
    if is_linked(owner) or any(map(is_linked, owner.users_collection)):
        raise EditError(f"{owner.name} is linked from another file")
    if owner.parent is None or owner.parent_type not in ("OBJECT", "BONE"):
        raise EditError(f"{owner.name} is not the child of an object or a bone")
    inverse = np.array(owner.matrix_parent_inverse, dtype=np.float64)
    steps = [inverse]
    if skew(inverse) > 1e-6:
        outer, stretch, inner = np.linalg.svd(inverse[:3, :3])
        mirror = np.sign(np.linalg.det(inner))
        steps = [affine(outer * stretch * mirror, inverse[:3, 3]), affine(inner * mirror)]
    parent, parent_type, parent_bone = owner.parent, owner.parent_type, owner.parent_bone
    for step, role in zip(steps, ("Stretch", "Turn"), strict=False):
        empty = bpy.data.objects.new(f"{owner.name} {role}", None)
        for collection in owner.users_collection:
            collection.objects.link(empty)
        empty.parent, empty.parent_type, empty.parent_bone = parent, parent_type, parent_bone
        empty.matrix_basis, empty.empty_display_size = Matrix(step.tolist()), 0.1
        parent, parent_type, parent_bone = empty, "OBJECT", ""
    owner.parent, owner.parent_type, owner.parent_bone = parent, parent_type, parent_bone
    owner.matrix_parent_inverse = Matrix()
    made = "a new empty" if len(steps) == 1 else f"{len(steps)} new empties"
    return f"{owner.name} now hangs from {made} in place of its parent inverse."
