"""Writes files under temporary names, and gives them their own only once all are whole. It needs no Blender."""

import filecmp
import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...errors import FileError

# Unity, a virus scanner or a sync program holds a file open for a moment, and Windows then refuses to replace it.
_RETRY_SECONDS, _RETRY_PAUSE = 3.0, 0.1


class NotAllReplacedError(FileError):
    """`replaced` now hold the new content, and `kept` are as they were."""

    def __init__(self, replaced: list[Path], kept: dict[Path, OSError]) -> None:
        self.replaced, self.kept = replaced, list(kept)
        causes = "; ".join(f"{path} cannot be written: {_cause(error)}" for path, error in kept.items())
        super().__init__(causes + (f". Written all the same: {', '.join(map(str, replaced))}" if replaced else ""))


class _StagedFile(NamedTuple):
    temporary: Path
    target: Path
    """The destination, with links resolved."""
    permissions_of: Path


class StagedFiles:
    """Use it through `replacing_all`."""

    def __init__(self) -> None:
        self._files: dict[Path, _StagedFile] = {}

    def stage(self, destination: Path, permissions_of: Path | None = None) -> Path:
        """The path to write in place of `destination`. If nothing is written there, `destination` stays."""
        if destination in self._files:
            return self._files[destination].temporary
        with _as_file_error(destination):
            target = destination.resolve()
            if target.is_dir():
                raise FileError(f"{destination} cannot be written: it is a folder")
            # Version control keeps a file read-only until it is checked out.
            if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
                raise FileError(f"{destination} is read-only")
            target.parent.mkdir(parents=True, exist_ok=True)
        # Unity ignores a name that ends in a tilde.
        temporary = target.with_suffix(f".{len(self._files)}-trueup-{os.getpid()}~")
        self._files[destination] = _StagedFile(temporary, target, permissions_of or target)
        return temporary

    def _replace(self, last_check: Callable[[], None]) -> None:
        written = [destination for destination, file in self._files.items() if file.temporary.exists()]
        pending = [destination for destination in written if self._prepare(destination)]
        errors: dict[Path, OSError] = {}
        deadline = time.monotonic() + _RETRY_SECONDS
        while pending:
            last_check()
            for destination in pending:
                try:
                    self._files[destination].temporary.replace(self._files[destination].target)
                    errors.pop(destination, None)
                except OSError as error:
                    errors[destination] = error
            in_time = time.monotonic() < deadline
            pending = [path for path, error in errors.items() if in_time and isinstance(error, PermissionError)]
            time.sleep(_RETRY_PAUSE if pending else 0)
        if errors:
            raise NotAllReplacedError([path for path in written if path not in errors], errors)

    def _prepare(self, destination: Path) -> bool:
        """Whether it differs from the file that is there. Unity would import even an equal one again."""
        temporary, target, permissions_of = self._files[destination]
        filecmp.clear_cache()
        with suppress(OSError):
            if filecmp.cmp(temporary, target, shallow=False):
                return False
        with _as_file_error(destination):
            # A network drive tells only now that it is full.
            with temporary.open("ab") as file:
                os.fsync(file.fileno())
            if permissions_of.exists():
                temporary.chmod(stat.S_IMODE(permissions_of.stat().st_mode) | stat.S_IWUSR)
        return True

    def _destination_of(self, error: OSError) -> Path | str:
        named = [path for path, file in self._files.items() if str(file.temporary) == str(error.filename)]
        return next(iter(named or self._files), "a file")

    def _discard(self) -> None:
        for file in self._files.values():
            with suppress(OSError):
                file.temporary.unlink()


@contextmanager
def replacing_all(last_check: Callable[[], None] = lambda: None) -> Iterator[StagedFiles]:
    """The files that are staged take their places if the block ends well. One with the same bytes is left untouched.

    `last_check` runs just before, and may raise. Raises NotAllReplacedError where a file stays locked.
    """
    staged = StagedFiles()
    try:
        try:
            yield staged
        except OSError as error:
            raise FileError(f"{staged._destination_of(error)} cannot be written: {error.strerror}") from error
        staged._replace(last_check)
    finally:
        staged._discard()


@contextmanager
def replacing(
    destination: Path, permissions_of: Path | None = None, last_check: Callable[[], None] = lambda: None
) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `destination` if all goes well."""
    with replacing_all(last_check) as staged:
        yield staged.stage(destination, permissions_of)


def remove_leftovers(folder: Path, process_id: int) -> None:
    """Delete what a process that was killed had staged in `folder`."""
    with suppress(OSError):
        for leftover in folder.glob(f"*-trueup-{process_id}~*"):
            leftover.unlink(missing_ok=True)


def change_guard(path: Path) -> Callable[[], None]:
    """A function that raises FileError if someone has saved `path` since this call."""
    before = _fingerprint(path)

    def refuse_if_changed() -> None:
        if _fingerprint(path) != before:
            raise FileError("it was saved or moved by someone else meanwhile, so it is left as it is; run this again")

    return refuse_if_changed


def _fingerprint(path: Path) -> tuple[bytes, int] | None:
    """Some drives keep only coarse times. The time comes last, to catch a save during the reading."""
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        return digest, path.stat().st_mtime_ns
    except OSError:
        return None


@contextmanager
def _as_file_error(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"{destination} cannot be written: {error.strerror}") from error


def _cause(error: OSError) -> str:
    hint = " (another program, such as Unity, may have it open)" if isinstance(error, PermissionError) else ""
    return f"{error.strerror}{hint}"
