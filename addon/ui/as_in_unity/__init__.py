"""The overlay As in Unity, and its panel."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import panel, skins

    return [skins, panel]
