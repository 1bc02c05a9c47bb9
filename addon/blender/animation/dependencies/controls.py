"""Finds the deforming bone that stands for a rig's control in Unity."""

from typing import Any

from ..keys.tracks import NodeRef
from .influence import Influences


def deforming_bone_moved_by(rig: Any, control: str) -> str | None:
    """Of the deforming bones that the control moves, by parents, constraints or drivers, the nearest at rest."""
    own = rig.data.bones[control]

    def distance(bone: Any) -> float:
        """A control turns about its head, while its length and direction are often only for show."""
        return (bone.head_local - own.head_local).length + 0.1 * (bone.tail_local - own.tail_local).length

    influences = Influences()
    unmoved: set[NodeRef] = set()
    for bone in sorted((bone for bone in rig.data.bones if bone.use_deform), key=distance):
        if (rig, bone.name) not in unmoved:
            upstream = influences.upstream_of((rig, bone.name), False)
            if (rig, control) in upstream:
                return bone.name
            unmoved |= upstream
    return None
