"""Tells from keys, parents and constraints which objects can change over time, so that only those are sampled."""

from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...data.actions import all_curves, drivers_and_curves, slot_of
from ...data.objects import with_ancestors
from ...scope.instances import has_nodes, instanced_collection
from ..keys.curves import read_curve

_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")

# The active action and slot of each object.
ActiveActions = Mapping[Any, tuple[Any, Any]]


def moves_itself(obj: Any) -> bool:
    """Whether an object's place below its parent may change."""
    return bool(obj.animation_data or is_placed_by_more_than_channels(obj))


def is_placed_by_more_than_channels(obj: Any) -> bool:
    """Whether a constraint, a rigid body, a path or its parent's vertices help to place an object."""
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


def active_actions() -> ActiveActions:
    """The active action and slot of each object. Call this before a TakePlayer takes them off."""
    animations = ((obj, obj.animation_data) for obj in bpy.data.objects)
    return {obj: (animation.action, slot_of(animation)) for obj, animation in animations if animation}


def may_move(obj: Any, actions: Iterable[Any]) -> bool:
    """Whether anything could move an object, counting `actions` as well as those it has. Its bones do not count."""
    if obj.parent or is_placed_by_more_than_channels(obj):
        return True
    curves = [*drivers_and_curves(obj), *(curve for action in actions if action for curve in all_curves(action))]
    return any(changes_value(obj, curve) for curve in curves if curve.data_path.removeprefix("delta_") in _CHANNELS)


def changes_value(obj: Any, fcurve: Any) -> bool:
    """Whether a driver or a curve of a transform channel ever gives it another value than it has now."""
    if fcurve.driver:
        return True
    if fcurve.is_empty:
        return False
    curve, now = read_curve(fcurve), obj.path_resolve(fcurve.data_path)
    if isinstance(now, str) or fcurve.array_index >= len(now):
        return False
    return not curve.is_flat or abs(fcurve.evaluate(0) - now[fcurve.array_index]) > 1e-6


def any_visibility_animated() -> bool:
    """Whether Disable in Viewports is keyed or driven anywhere.

    If so, Blender counts a disabled object as evaluated, yet may leave it where it was last shown.
    """
    return any(map(_is_switched, bpy.data.objects))


def disabled_objects() -> set[bpy.types.Object]:
    """The objects that are disabled in viewports at all times."""
    return {obj for obj in bpy.data.objects if obj.hide_viewport and not _is_switched(obj, only_if_it_changes=True)}


def _is_switched(obj: bpy.types.Object, only_if_it_changes: bool = False) -> bool:
    switches = (curve for curve in drivers_and_curves(obj) if curve.data_path == "hide_viewport")
    return any(not only_if_it_changes or curve.driver or not read_curve(curve).is_flat for curve in switches)
