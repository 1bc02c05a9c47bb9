"""Live warnings: the check that follows edits, and what it draws in the viewport and the animation editors."""

from types import ModuleType


def modules() -> list[ModuleType]:
    from . import hooks, switch

    return [switch, hooks]
