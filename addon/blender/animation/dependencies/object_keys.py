"""Tells from keys alone whether an object's own channels change."""

from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...data.actions import all_curves, drivers_and_curves, slot_of
from ..keys.curves import read_curve
from .may_move import is_placed_by_more_than_channels

_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")

# By object, its action and slot.
ActiveActions = Mapping[Any, tuple[Any, Any]]


def active_actions() -> ActiveActions:
    """Note them before a Player takes them off their objects."""
    animations = ((obj, obj.animation_data) for obj in bpy.data.objects)
    return {obj: (animation.action, slot_of(animation)) for obj, animation in animations if animation}


def may_move(obj: Any, actions: Iterable[Any]) -> bool:
    """Whether anything could move the object itself, with `actions` besides its own. Its bones do not count."""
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
