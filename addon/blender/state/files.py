"""Opens `.blend` files, saying why one cannot be opened, and saves them whole or not at all."""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...errors import FileError
from ...files.staging import replacing

_COMPRESSED = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd")
_HEADER = re.compile(rb"BLENDER(?:[_-][vV]|\d\d-\d\dv0)(\d)(\d\d)")
# Blender pads what it writes, but a complete file always ends with this block.
_LAST_BLOCK = b"ENDB"


def open_blend(path: Path, run_scripts: bool) -> str | None:
    """Make `path` the open file, and return what Blender says that it could not read of it.

    Its workspaces come too, or saving would drop them.
    """
    _refuse_unreadable(path)
    loads: list[bool] = []
    complaint = None
    note_load = persistent(lambda *_: loads.append(True))
    bpy.app.handlers.load_post.append(note_load)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=True, use_scripts=run_scripts)
    except RuntimeError as error:
        # Python gets this for any message of the rank of an error, even when the file has loaded.
        complaint = str(error).strip().splitlines()[0].removeprefix("Error: ")
        if not loads:
            cause = "it is truncated, damaged or from a newer Blender"
            if "newer" in complaint or "more recent" in complaint:
                cause = f"it was saved by a newer Blender than this one ({bpy.app.version_string})"
            raise FileError(f"{cause}: {complaint}") from error
    finally:
        with suppress(ValueError):
            bpy.app.handlers.load_post.remove(note_load)
    if (saved_by := saving_version()) > bpy.app.version[:2]:
        raise FileError(_newer(".".join(map(str, saved_by))))
    return complaint


def saving_version() -> tuple[int, int]:
    """The Blender series that saved the open file."""
    version: Any = bpy.data.version
    return version[0], version[1]


def is_compressed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith(_COMPRESSED)


def _refuse_unreadable(path: Path) -> None:
    try:
        with path.open("rb") as file:
            head = file.read(64)
            file.seek(max(path.stat().st_size - 64, 0))
            tail = file.read()
    except OSError as error:
        raise FileError(f"cannot be read: {error.strerror}") from error
    if not head:
        raise FileError("the file is empty")
    if head.startswith(b"version https://git-lfs"):
        raise FileError("it is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if head.startswith(_COMPRESSED):
        return
    if not head.startswith(b"BLENDER"):
        raise FileError("it is not a .blend file")
    if (match := _HEADER.match(head)) and (version := (int(match[1]), int(match[2]))) > bpy.app.version[:2]:
        raise FileError(_newer(f"{version[0]}.{version[1]}"))
    if _LAST_BLOCK not in tail:
        raise FileError("the file is truncated: its end is missing")


def _newer(version: str) -> str:
    return (
        f"it was saved by a newer Blender ({version}) than this one ({bpy.app.version_string}), "
        "which would lose some of it; use --blender with a newer one"
    )


def loss_by_saving(unread: str | None) -> str:
    """What saving the open file may lose, in sentences, or an empty text. `unread` is what `open_blend` returned."""
    old, new, losses = saving_version(), bpy.app.version[:2], []
    if old < new:
        losses.append(
            f"Blender {old[0]}.{old[1]} saved this file. Saved by the newer Blender {new[0]}.{new[1]}, "
            "it may no longer open there."
        )
    if unread:
        losses.append(f'Blender said "{unread}", and saving makes that permanent.')
    return " ".join(losses)


def save_replacement(source: Path, destination: Path, last_check: Callable[[], None]) -> None:
    """Save the open file to `destination`. Relative paths stay as written, so it can take the place of `source`."""
    with replacing(destination, source, last_check) as temporary:
        save_copy(temporary, source, destination)


def save_copy(temporary: Path, source: Path, destination: Path) -> None:
    """Save the open file, compressed if `source` is, with its paths as written. It is to become `destination`."""
    _save_as(temporary, destination, copy=True, relative_remap=False, compress=is_compressed(source))


def save_remapped(temporary: Path, destination: Path) -> None:
    """Save As, by which Blender makes the open file's relative paths lead to the same files from the new folder."""
    _save_as(temporary, destination, relative_remap=True, compress=False)


def _save_as(temporary: Path, destination: Path, **options: Any) -> None:
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(temporary), **options)
    except RuntimeError as error:
        reason = str(error).strip().splitlines()[0].rpartition(": ")[2]
        raise FileError(f"{destination} cannot be written: {reason}") from error


def copy_file(source: Path, destination: Path) -> None:
    with replacing(destination, source) as temporary:
        shutil.copyfile(source, temporary)
