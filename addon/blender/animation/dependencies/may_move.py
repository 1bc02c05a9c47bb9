"""Tells what cannot move over time, so that only the rest needs sampling."""

from typing import Any

from ...scope.export_filter import with_ancestors
from ...scope.instances import has_nodes, instanced_collection


def moves_itself(obj: Any) -> bool:
    """Whether an object's place below its parent may change."""
    return bool(obj.animation_data or is_placed_by_more_than_channels(obj))


def is_placed_by_more_than_channels(obj: Any) -> bool:
    parent = obj.parent
    on_a_path = parent is not None and parent.type == "CURVE" and parent.data.use_path
    on_vertices = parent is not None and obj.parent_type in ("VERTEX", "VERTEX_3")
    return bool(obj.constraints or obj.rigid_body or on_a_path or on_vertices)


class MayMove:
    """Tells whether bones and instances may move, and remembers it for each rig and collection."""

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
            self._known[collection] = any(map(self._may_move, with_ancestors(collection.all_objects)))
        return self._known[collection]

    def _may_move(self, obj: Any) -> bool:
        if moves_itself(obj) or (obj.pose and self.bones_move(obj)):
            return True
        return (obj.is_instancer or has_nodes(obj)) and self.instances_move(obj)
