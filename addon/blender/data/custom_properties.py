"""Reads the custom properties that an export writes."""

from typing import Any

import bpy

from ...asset import Properties
from ...settings import Settings

_LARGEST_INTEGER = 2**31 - 1


def custom_properties(holder: Any, settings: Settings) -> Properties:
    """The custom properties of an object, a bone or a data-block, if the settings ask for them.

    The settings that add-ons keep among them are left out.
    """
    if not settings.use_custom_props or holder is None or not holder.keys():
        return ()
    registered = holder.bl_rna.properties
    names = (name for name in holder.keys() if not (name in registered and registered[name].is_runtime))  # noqa: SIM118
    return tuple((name, _in_fbx_types(_plain(holder[name]))) for name in names if not name.startswith("_trueup"))


def _plain(value: Any) -> Any:
    """A value in plain Python types. The text of one of Blender's types would hold a memory address."""
    if isinstance(value, bpy.types.ID):
        return value.name
    if hasattr(value, "items"):
        return {name: _plain(inner) for name, inner in value.items()}
    if hasattr(value, "to_list"):
        return value.to_list()
    return [_plain(inner) for inner in value] if isinstance(value, list) else value


def _in_fbx_types(value: Any) -> Any:
    if isinstance(value, int):
        return int(value) if abs(value) <= _LARGEST_INTEGER else float(value)
    if isinstance(value, list) and len(value) == 3 and all(isinstance(number, int | float) for number in value):
        return tuple(map(float, value))
    return value if isinstance(value, float) else str(value)
