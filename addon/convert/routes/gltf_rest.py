"""Where Blender's glTF exporter rests what hangs below an object on a bone.

It moves that object from the posed bone to the resting one, and each descendant along with its parent. On the
way it moves a second rig's bones twice, and forgets the turn that it gave a camera or light on the bone.
"""

from collections.abc import Sequence

from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices
from ..snapshot import Item
from .shared import flags


def carried_rows(items: Sequence[Item], parents: Indices) -> tuple[Flags, Flags]:
    """The descendants of objects on bones, and those of them that the exporter misplaces."""
    on_bone, carried, misplaced = {-1: False}, {-1: False}, []
    for row, (item, parent) in enumerate(zip(items, parents.tolist(), strict=True)):
        on_bone[row] = parent >= 0 and items[parent].kind == "bone" and item.kind != "bone"
        carried[row] = carried[parent] or on_bone[parent]
        below_aimed = on_bone[parent] and items[parent].kind in ("camera", "light")
        misplaced.append(carried[row] and (item.kind == "bone" or on_bone[row] or below_aimed))
    return flags([carried[row] for row in range(len(items))]), flags(misplaced)


def resting_worlds(
    items: Sequence[Item], parents: Indices, world: Floats, mount: Floats, frames: Floats, carried: Flags
) -> Floats:
    """`frames` has the 4×4 turn of each node's own axes, which the result includes."""
    resting, before, in_rig = world.copy(), world.copy(), mount.copy()
    rig_of: dict[int, int] = {}
    for row, (item, parent) in enumerate(zip(items, parents.tolist(), strict=True)):
        if item.kind == "bone":
            rig_of[row] = rig_of.get(parent, parent)
            if parent in rig_of:
                in_rig[row] = in_rig[parent] @ mount[row]
            resting[row] = resting[rig_of[row]] @ in_rig[row]
        elif parent in rig_of:
            rig = rig_of[parent]
            posed = resting[rig] @ batch.inverse(world[rig]) @ world[parent]
            resting[row] = resting[rig] @ in_rig[parent] @ batch.inverse(posed) @ world[row]
        resting[row] = resting[row] @ frames[row]
        if carried[row]:
            before[row] = resting[row]
            resting[row] = resting[parent] @ batch.inverse(before[parent]) @ resting[row]
    return resting
