"""The panel that inspects any FBX."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import panel

    return [panel]
