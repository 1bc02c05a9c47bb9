"""Writes files whole or not at all."""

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
    with replacing(destination, source) as temporary:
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


@contextmanager
def replacing(destination: Path, permissions_of: Path | None = None) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `destination` if all goes well."""
    target = destination.resolve()
    model = permissions_of or target
    if target.is_dir():
        raise FileError(f"{destination} cannot be written: it is a folder")
    # Version control keeps a file read-only until it is checked out.
    if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
        raise FileError(f"{destination} is read-only")
    # Unity ignores a name that ends in a tilde. Blender names the folder of copied textures after the stem.
    temporary = target.with_suffix(f".trueup-{os.getpid()}~")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            if model.exists():
                temporary.chmod(stat.S_IMODE(model.stat().st_mode) | stat.S_IWUSR)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"{destination} cannot be written: {error.strerror}") from error
