"""Files on disk: reading text, comparing names, and writing several files whole or not at all. It needs no Blender."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path

from ..errors import SettingsError


def version_of(path: Path) -> tuple[int, int, int]:
    """A value that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError as error:
        raise SettingsError(str(error.strerror)) from error
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def read_text(path: Path, max_bytes: int) -> str:
    if version_of(path)[-1] > max_bytes:
        raise SettingsError(f"it is larger than {max_bytes >> 20} MB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SettingsError("it is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise SettingsError(str(error.strerror)) from error


def folded(name: str) -> str:
    """A form of a file name that is equal for names that Windows, macOS or Unity treat as the same."""
    return unicodedata.normalize("NFC", name).casefold()


def relative_path(path: Path, folder: Path) -> str:
    """The way from `folder` to `path`, with forward slashes. A path on another drive stays absolute."""
    with suppress(ValueError):
        return Path(os.path.relpath(path, folder)).as_posix()
    return path.as_posix()
