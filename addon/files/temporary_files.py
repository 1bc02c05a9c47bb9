"""Names a run's temporary files, and removes those that a killed run has left. It needs no Blender.

A run keeps one locked file in each folder that it writes to. The system frees that lock when the run ends in any way,
so the lock tells other runs whether the files are in use, also from another computer or a sandbox.
"""

import os
import re
import secrets
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

# Unity ignores a name that ends in a tilde. Blender adds an @ while it saves.
_TEMPORARY = re.compile(r".*?(?P<run>(?:-[0-9a-f]{12})?-trueup-(?P<process>\d{1,9})~)@?", re.DOTALL)
_LOCK = "lock"
_DAY = 24 * 3600


class TemporaryFiles:
    """One run's temporary files. `close` removes them, and any folder that was made for them and is still empty."""

    def __init__(self) -> None:
        self._run = f"-{secrets.token_hex(6)}-trueup-{os.getpid()}~"
        self._folders: set[Path] = set()
        self._clean_up = ExitStack()

    def path_in(self, folder: Path, label: str) -> Path:
        """A temporary path in `folder`. It omits the final name, which may already be as long as the drive allows."""
        if folder not in self._folders:
            self._make_folder(folder)
            remove_leftovers(folder)
            self._lock(folder / (_LOCK + self._run))
            self._folders.add(folder)
        path = folder / (label + self._run)
        self._clean_up.callback(_remove, path)
        return path

    def close(self) -> None:
        self._clean_up.close()

    def _make_folder(self, folder: Path) -> None:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
            missing.mkdir(exist_ok=True)
            self._clean_up.callback(_remove_if_empty, missing)

    def _lock(self, path: Path) -> None:
        self._clean_up.callback(_remove, path)
        # Another run may take the new file for a leftover in the moment before it is locked.
        while not path.exists():
            file = self._clean_up.enter_context(path.open("wb"))
            if sys.platform != "win32":
                # On a drive that has no locks, other runs cannot take one either, and so they leave the files alone.
                with suppress(OSError):
                    fcntl.flock(file, fcntl.LOCK_EX)


def remove_leftovers(folder: Path) -> None:
    """Delete the temporary files in `folder` whose run has ended."""
    with suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208 (a folder may hold thousands of files)
            if (match := _TEMPORARY.fullmatch(name)) and _has_ended(folder, match):
                _remove(folder / name)


def _has_ended(folder: Path, temporary: re.Match[str]) -> bool:
    try:
        if temporary["run"].startswith("-trueup"):
            return _has_ended_without_lock(folder / temporary.string, int(temporary["process"]))
        with suppress(FileNotFoundError):
            _remove_lock(folder / (_LOCK + temporary["run"]))
    except OSError:
        return False
    return True


def _remove_lock(path: Path) -> None:
    """Delete a lock file, or raise OSError if its run is still going. Windows refuses to delete an open file."""
    with ExitStack() as held:
        if sys.platform != "win32":
            file: BinaryIO = held.enter_context(path.open("r+b"))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        path.unlink()


def _has_ended_without_lock(path: Path, process_id: int) -> bool:
    """Whether the run behind a file of release 1.1 has ended. Its files name a process, and have no lock."""
    if sys.platform != "win32":
        try:
            os.kill(process_id, 0)
        except ProcessLookupError:
            return True
    return time.time() - path.stat().st_mtime > _DAY


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
