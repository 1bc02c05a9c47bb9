"""The Transform panel."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import fields, panel

    return [fields, panel]
