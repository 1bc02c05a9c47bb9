"""Blender properties for the settings."""

from typing import Any

import bpy

from ..errors import TrueUpError
from ..scene.storage import store_settings
from ..settings import Settings
from . import status
from .in_force import in_force


def plain_property(name: str, texts: dict[str, Any], **options: Any) -> Any:
    default = getattr(Settings, name)
    kinds: dict[type, Any] = {bool: bpy.props.BoolProperty, float: bpy.props.FloatProperty, str: bpy.props.EnumProperty}
    return kinds[type(default)](default=default, options=set(), **texts, **options)


def scene_property(name: str, texts: dict[str, Any]) -> Any:
    """For a group on the Scene. It reads the setting in force, and writes to the scene's stored text."""
    choices = [item[0] for item in texts.get("items", ())]

    def get(group: Any) -> Any:
        value = getattr(in_force(group.id_data).settings, name)
        return choices.index(value) if choices else value

    def put(group: Any, value: Any) -> None:
        # Blender hands over a 32-bit float, in which 0.01 is 0.009999999776.
        typed = float(f"{value:.7g}") if isinstance(value, float) else value
        try:
            store_settings(group.id_data, {name: choices[value] if choices else typed})
        except TrueUpError as error:
            status.refuse(str(error))

    return plain_property(name, texts, get=get, set=put)


def draw_setting(layout: Any, context: Any, name: str, holder: Any = None, **options: Any) -> None:
    """Greyed out where a file dictates it."""
    row = layout.row()
    row.enabled = name not in in_force(context.scene).dictated
    row.prop(holder or context.scene.trueup, name, **options)
