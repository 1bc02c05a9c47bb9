"""What the add-on remembers but does not save: one object for its caches, and switches that reset with each file."""

from collections.abc import Callable
from typing import Any, TypeVar

import bpy

from .events import on

T = TypeVar("T")
_GROUPS = ("trueup_overlays", "trueup_findings", "trueup_workbench")


class UnsavedState:
    """A module declares its part as a class with defaults, and reads it as `unsaved[ThatClass]`.

    A part is made when it is first read, and all are dropped when the add-on is disabled. A part must hold no
    Blender data, which undo and loading free.
    """

    def __init__(self) -> None:
        self._parts: dict[object, Any] = {}

    def __getitem__(self, part: Callable[[], T]) -> T:
        if part not in self._parts:
            self._parts[part] = part()
        return self._parts[part]

    def clear(self) -> None:
        self._parts.clear()


unsaved = UnsavedState()


@on("load_post")
def _reset_switches(*_: object) -> None:
    """Open each file with the overlays off and the findings unfiltered. The window manager outlives a file."""
    manager: Any = bpy.context.window_manager
    for group in (getattr(manager, name) for name in _GROUPS):
        for prop in group.bl_rna.properties:
            if prop.is_runtime and prop.type != "COLLECTION":
                group.property_unset(prop.identifier)
