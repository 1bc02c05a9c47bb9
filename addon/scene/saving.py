"""Writes a stand-in for the open `.blend`, whole or not at all."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ..errors import FileError
from .files import is_compressed, saving_version


def upgrade_warning() -> str | None:
    """What saving would do to a file from an older Blender series."""
    old, new = saving_version(), bpy.app.version[:2]
    if old >= new:
        return None
    return (
        f"Blender {old[0]}.{old[1]} saved this file. Saved by the newer Blender {new[0]}.{new[1]}, "
        "it may no longer open there."
    )


def save_replacement(source: Path, destination: Path) -> None:
    """Relative paths stay as they are written, so the result works once it takes the place of `source`."""
    with _replacing(source, destination) as temporary:
        try:
            bpy.ops.wm.save_as_mainfile(
                filepath=str(temporary), copy=True, relative_remap=False, compress=is_compressed(source)
            )
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[0].rpartition(": ")[2]
            raise FileError(f"{destination} cannot be written: {reason}") from error


def copy_file(source: Path, destination: Path) -> None:
    with _replacing(source, destination) as temporary:
        shutil.copyfile(source, temporary)


@contextmanager
def _replacing(source: Path, destination: Path) -> Iterator[Path]:
    target = destination.resolve()
    # Version control keeps a file read-only until it is checked out.
    if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
        raise FileError(f"{destination} is read-only")
    temporary = target.with_name(f".trueup-{os.getpid()}-blend.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.chmod(stat.S_IMODE(source.stat().st_mode) | stat.S_IWUSR)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"{destination} cannot be written: {error.strerror}") from error
