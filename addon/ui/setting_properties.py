"""Blender properties that read the settings in force and write to the scene's stored text."""

from typing import Any

import bpy

from ..errors import TrueUpError
from ..scene.storage import store_settings
from ..settings import Settings
from . import status
from .in_force import in_force


def setting_property(name: str, label: str, description: str, **options: Any) -> Any:
    """For a PropertyGroup on the Scene. A choice takes `items`, identified by the setting's values."""
    default = getattr(Settings, name)
    choices = [item[0] for item in options.get("items", ())]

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

    kinds: dict[type, Any] = {
        bool: bpy.props.BoolProperty,
        float: bpy.props.FloatProperty,
        str: bpy.props.StringProperty,
    }
    kind: Any = bpy.props.EnumProperty if choices else kinds[type(default)]
    return kind(
        name=label, description=description, default=default, get=get, set=put, options=set(), **options
    )


def draw_setting(layout: Any, group: Any, name: str, **options: Any) -> None:
    """Greyed out where a file dictates it."""
    row = layout.row()
    row.enabled = name not in in_force(group.id_data).dictated
    row.prop(group, name, **options)
