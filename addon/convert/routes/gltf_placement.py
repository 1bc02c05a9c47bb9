"""Where Blender's glTF exporter puts what it does not leave where Blender shows it.

It moves an object on a bone from the posed bone to the resting one, and each descendant along with its parent.
On the way it moves a second rig's bones and an instance's contents twice, and forgets the turn that it gave a
camera or light. Older exporters also apply a collection instance's transform twice to its own children.
"""

from collections.abc import Sequence

import numpy as np

from ...unity import batch
from ...unity.batch.arrays import Flags, Floats
from ..snapshot import Item, Snapshot
from .shared import flags


def is_on_bone(items: Sequence[Item], item: Item) -> bool:
    """Whether it is an object whose parent is a bone."""
    return item.parent >= 0 and item.kind != "bone" and items[item.parent].kind == "bone"


def may_be_misplaced(items: Sequence[Item]) -> Flags:
    """The descendants of objects on bones, and all that an instance's transform reaches twice."""
    affected: list[bool] = []
    for item in items:
        below = item.parent >= 0 and (affected[item.parent] or is_on_bone(items, items[item.parent]))
        affected.append(below or item.placed_as_instance)
    return flags(affected)


def exported_worlds(snapshot: Snapshot, frames: Floats) -> Floats:
    """Each item's world matrix as the exporter has it. That includes `frames`, the 4×4 turn of its own axes."""
    items, world = snapshot.items, snapshot.world
    undo_world = batch.inverse(world)
    result, before_carrying, in_rig = world.copy(), world.copy(), snapshot.parent_offset.copy()
    rig_of: dict[int, int] = {}
    carried = {-1: False}
    # For the contents of an instance: what the exporter has as its instancer's world, and what undoes the true one.
    instance_spaces = {-1: (np.eye(4), np.eye(4))}
    for row, item in enumerate(items):
        parent = item.parent
        exported_space, undo_space = instance_spaces[parent]
        if item.in_instance or item.placed_as_instance:
            exported_space, undo_space = result[parent], undo_world[parent] if item.in_instance else undo_space
        instance_spaces[row] = exported_space, undo_space
        result[row] = exported_space @ undo_space @ world[row]
        if item.kind == "bone":
            rig_of[row] = rig_of.get(parent, parent)
            if parent in rig_of:
                in_rig[row] = in_rig[parent] @ in_rig[row]
            result[row] = result[rig_of[row]] @ in_rig[row]
        elif parent in rig_of:
            rig, before_carrying[row] = rig_of[parent], result[row]
            posed_bone = result[rig] @ undo_world[rig] @ world[parent]
            result[row] = result[rig] @ in_rig[parent] @ batch.inverse(posed_bone) @ result[row]
        result[row] = result[row] @ frames[row]
        if carried[parent]:
            before_carrying[row] = result[row]
            result[row] = result[parent] @ batch.inverse(before_carrying[parent]) @ result[row]
        carried[row] = carried[parent] or is_on_bone(items, item)
    return result
