"""Finds the `.blend` files that link to another one, and points their links to its new place."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy

from ...errors import FileError
from ...files import version_of
from .files import is_compressed, open_blend

# Unity's caches, which are large and hold nobody's work.
_CACHES = ("Library", "Temp", "Logs")


def files_linking_to(library: Path, folders: Iterable[Path]) -> list[Path]:
    """Search these folders. Files are opened in place of the open one, so call this only in a worker.

    Raises FileError for a file that may link to `library` but cannot be opened.
    """
    real, linking = os.path.realpath(library), []
    for path in dict.fromkeys(path for folder in folders for path in _blend_files(folder)):
        try:
            if str(path) != real and _may_name(path, library.name) and real in _libraries(path, version_of(path)):
                linking.append(path)
        except FileError as error:
            raise FileError(f"{path} may link to it, and could not be searched: {error}") from error
    return linking


def _blend_files(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        skipped = _CACHES if Path(folder) == top else ()
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in skipped)
        paths = (Path(folder, name) for name in sorted(names) if name.lower().endswith(".blend"))
        yield from (path.resolve() for path in paths if path.is_file() and not path.name.startswith("."))


def _may_name(path: Path, file_name: str) -> bool:
    """A quick test that spares opening most files that are not compressed."""
    if is_compressed(path):
        return True
    content = path.read_bytes().lower()
    return content.startswith(b"version https://git-lfs") or os.fsencode(file_name).lower() in content


@lru_cache(maxsize=4096)
def _libraries(path: Path, _version: object) -> frozenset[str]:
    open_blend(path, run_scripts=False)
    return frozenset(map(_real_path, bpy.data.libraries))


def _real_path(library: Any) -> str:
    return os.path.realpath(bpy.path.abspath(library.filepath.replace("\\", "/")))


def redirect_links(old: Path, new: Path) -> None:
    """Make the open file's links to `old` lead to `new`. A relative path stays relative."""
    for library in bpy.data.libraries:
        if _real_path(library) == os.path.realpath(old):
            is_relative = library.filepath.startswith("//") and new.anchor == Path(bpy.data.filepath).anchor
            library.filepath = bpy.path.relpath(str(new)) if is_relative else str(new)
