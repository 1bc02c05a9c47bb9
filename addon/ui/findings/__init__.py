"""The Findings panel."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import dismiss, navigation, operators, panel, properties

    return [properties, navigation, operators, dismiss, panel]
