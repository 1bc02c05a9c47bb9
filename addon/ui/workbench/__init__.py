"""The Workbench panel."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import clipboard_panel, fields, panel

    return [fields, panel, clipboard_panel]
