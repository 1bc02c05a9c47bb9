"""Tells whether Disable in Viewports changes with time."""

import bpy

from ...data.actions import drivers_and_curves
from ..keys.curves import read_curve


def any_visibility_animated() -> bool:
    """If so, Blender counts a disabled object as evaluated, yet may leave it where it was last shown."""
    return any(map(_is_switched, bpy.data.objects))


def disabled_objects() -> set[bpy.types.Object]:
    """Those that are disabled in viewports at all times."""
    return {obj for obj in bpy.data.objects if obj.hide_viewport and not _is_switched(obj, only_if_it_changes=True)}


def _is_switched(obj: bpy.types.Object, only_if_it_changes: bool = False) -> bool:
    switches = (curve for curve in drivers_and_curves(obj) if curve.data_path == "hide_viewport")
    return any(not only_if_it_changes or curve.driver or not read_curve(curve).is_flat for curve in switches)
