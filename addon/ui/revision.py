"""Counts changes to the scene, so that panels and overlays compute once for each."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import bpy
from bpy.app.handlers import persistent

T = TypeVar("T")
_counts = {"changes": 0, "edits": 0, "files": 0}


def current() -> int:
    """Rises on each edit, selection, frame change, undo and load."""
    return _counts["changes"]


def edits() -> int:
    """As `current`, but it stands still while the artist selects, or plays the timeline."""
    return _counts["edits"]


def files() -> int:
    """Rises when another file is loaded."""
    return _counts["files"]


@persistent
def _count_change(*_: object) -> None:
    _counts["changes"] += 1


@persistent
def _count_edit(*_: object) -> None:
    _count_change()
    _counts["edits"] += 1


@persistent
def _count_file(*_: object) -> None:
    _count_edit()
    _counts["files"] += 1


@persistent
def _count_update(_scene: object, depsgraph: Any) -> None:
    _count_change()
    _counts["edits"] += any(map(_is_an_edit, depsgraph.updates))


def _is_an_edit(update: Any) -> bool:
    if isinstance(update.id, bpy.types.Object | bpy.types.Armature):
        return update.is_updated_transform or update.is_updated_geometry
    return isinstance(update.id, bpy.types.Action | bpy.types.Collection | bpy.types.Key)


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
    return [
        (handlers.depsgraph_update_post, _count_update),
        (handlers.frame_change_post, _count_change),
        (handlers.undo_post, _count_edit),
        (handlers.redo_post, _count_edit),
        (handlers.load_post, _count_file),
    ]


def register() -> None:
    _count_file()
    for hook, handler in _hooks():
        hook.append(handler)


def unregister() -> None:
    for hook, handler in _hooks():
        hook.remove(handler)
