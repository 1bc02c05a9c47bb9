"""The one object that holds what the add-on remembers and does not save."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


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
