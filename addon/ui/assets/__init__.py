"""The list of saved assets, Export All, and the switch that leaves things out."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import operators, panel, properties, stored

    return [stored, properties, operators, panel]
