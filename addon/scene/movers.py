"""Tells what cannot move over time, so that only the rest needs sampling."""

from typing import Any

from .instances import has_nodes, instanced_collection
from .members import with_ancestors


def moves_itself(owner: Any) -> bool:
    """Whether an object's place below its parent may change."""
    return bool(owner.animation_data or is_placed_by_more_than_channels(owner))


def is_placed_by_more_than_channels(owner: Any) -> bool:
    parent = owner.parent
    on_a_path = parent is not None and parent.type == "CURVE" and parent.data.use_path
    on_vertices = parent is not None and owner.parent_type in ("VERTEX", "VERTEX_3")
    return bool(owner.constraints or owner.rigid_body or on_a_path or on_vertices)


class Movers:
    """Remembers its answers for each rig and collection."""

    def __init__(self) -> None:
        self._known: dict[Any, bool] = {}

    def bones_move(self, rig: Any) -> bool:
        if rig not in self._known:
            animated = rig.animation_data or rig.data.animation_data
            self._known[rig] = bool(animated or any(bone.constraints for bone in rig.pose.bones))
        return self._known[rig]

    def instances_move(self, instancer: Any) -> bool:
        collection = instanced_collection(instancer)
        if collection is None or instancer.modifiers:
            return True
        if collection not in self._known:
            # A collection that instances itself ends here.
            self._known[collection] = False
            self._known[collection] = any(map(self._stirs, with_ancestors(collection.all_objects)))
        return self._known[collection]

    def _stirs(self, owner: Any) -> bool:
        if moves_itself(owner) or (owner.pose and self.bones_move(owner)):
            return True
        return (owner.is_instancer or has_nodes(owner)) and self.instances_move(owner)
