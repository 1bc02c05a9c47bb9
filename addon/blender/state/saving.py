"""Saves `.blend` files whole or not at all."""

import shutil
from collections.abc import Callable
from pathlib import Path

import bpy

from ...errors import FileError
from ...files.staging import replacing, replacing_all
from .files import is_compressed, saving_version

__all__ = ["copy_file", "replacing", "replacing_all", "save_replacement", "upgrade_warning"]


def upgrade_warning() -> str | None:
    """What saving would do to a file from an older Blender series."""
    old, new = saving_version(), bpy.app.version[:2]
    if old >= new:
        return None
    return (
        f"Blender {old[0]}.{old[1]} saved this file. Saved by the newer Blender {new[0]}.{new[1]}, "
        "it may no longer open there."
    )


def save_replacement(source: Path, destination: Path, last_check: Callable[[], None]) -> None:
    """Relative paths stay as they are written, so the result works once it takes the place of `source`."""
    with replacing(destination, source, last_check) as temporary:
        try:
            bpy.ops.wm.save_as_mainfile(
                filepath=str(temporary), copy=True, relative_remap=False, compress=is_compressed(source)
            )
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[0].rpartition(": ")[2]
            raise FileError(f"{destination} cannot be written: {reason}") from error


def copy_file(source: Path, destination: Path) -> None:
    with replacing(destination, source) as temporary:
        shutil.copyfile(source, temporary)
