"""What one export keeps in memory for the next. It is bounded, and is dropped when another file is opened."""

import atexit
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

import bpy

MOST_BYTES = 384 << 20


class _Store:
    def __init__(self) -> None:
        self.entries: OrderedDict[Hashable, tuple[object, int]] = OrderedDict()
        """Each value with its size. The one that was used last comes last."""
        self.size = 0


_store = _Store()


def remember(key: Hashable, value: object, size: int) -> None:
    """Keep a value of about `size` bytes. It must hold none of Blender's data, which undo would free."""
    forget(key)
    if size > MOST_BYTES:
        return
    if _on_load not in bpy.app.handlers.load_pre:
        # Blender itself removes the handler once the other file is open.
        bpy.app.handlers.load_pre.append(_on_load)
    _store.entries[key] = value, size
    _store.size += size
    while _store.size > MOST_BYTES:
        forget(next(iter(_store.entries)))


def recall(key: Hashable) -> Any:
    """The value that is kept under a key, or None."""
    if key not in _store.entries:
        return None
    _store.entries.move_to_end(key)
    return _store.entries[key][0]


def forget(key: Hashable) -> None:
    _store.size -= _store.entries.pop(key, (None, 0))[1]


# The bpy wheel crashes at exit if Blender still holds the handler.
@atexit.register
def forget_all() -> None:
    _on_load()
    if _on_load in bpy.app.handlers.load_pre:
        bpy.app.handlers.load_pre.remove(_on_load)


def _on_load(*_: object) -> None:
    _store.entries.clear()
    _store.size = 0
