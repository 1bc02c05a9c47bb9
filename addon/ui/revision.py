"""Counts changes to the scene, so that panels and overlays compute once for each."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import bpy
from bpy.app.handlers import persistent

T = TypeVar("T")

_counts = {"edits": 0, "frames": 0}


def current() -> int:
    """Rises on each edit, frame change, undo and load."""
    return _counts["edits"] + _counts["frames"]


def edits() -> int:
    """As `current`, but it stands still while the timeline plays."""
    return _counts["edits"]


@persistent  # type: ignore[untyped-decorator]
def count_edit(*_: object) -> None:
    _counts["edits"] += 1


@persistent  # type: ignore[untyped-decorator]
def _count_frame(*_: object) -> None:
    _counts["frames"] += 1


class Latest(Generic[T]):
    """Keeps the value for the last key. It must hold no Blender data, which undo and loading free."""

    def __init__(self) -> None:
        self._kept: tuple[Hashable, T] | None = None

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if self._kept is None or self._kept[0] != key:
            self._kept = key, compute()
        return self._kept[1]

    def clear(self) -> None:
        self._kept = None


def _hooks() -> list[tuple[Any, Any]]:
    handlers = bpy.app.handlers
    after_edits = (handlers.depsgraph_update_post, handlers.undo_post, handlers.redo_post, handlers.load_post)
    return [(handlers.frame_change_post, _count_frame), *((hook, count_edit) for hook in after_edits)]


def register() -> None:
    count_edit()
    for hook, handler in _hooks():
        hook.append(handler)


def unregister() -> None:
    for hook, handler in _hooks():
        hook.remove(handler)
