"""The Transform panel."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import details, fields, panel, remarks

    return [fields, remarks, panel, details]
