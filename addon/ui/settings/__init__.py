"""The settings as Blender properties, and the Route panel."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import route_panel

    return [route_panel]
