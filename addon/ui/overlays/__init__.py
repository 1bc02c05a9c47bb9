"""The viewport's overlays and their panel."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import options, panel, viewport

    return [options, panel, viewport]
