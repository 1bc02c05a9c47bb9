"""Writes files under temporary names, and moves them to their destinations only once all are complete."""

import filecmp
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import FileError
from . import folded
from .temporary_files import TemporaryFiles

# Unity, a virus scanner or a sync program holds a file open for a moment, and Windows then refuses to replace it.
_RETRY_SECONDS, _RETRY_PAUSE = 3.0, 0.1


class NotAllReplacedError(FileError):
    """Some files could not be replaced. Those in `replaced` have the new content, and those in `kept` the old."""

    def __init__(self, replaced: list[Path], kept: dict[Path, OSError]) -> None:
        self.replaced, self.kept = replaced, list(kept)
        causes = "; ".join(f"{path} cannot be written: {_cause(error)}" for path, error in kept.items())
        super().__init__(causes + (f". Written all the same: {', '.join(map(str, replaced))}" if replaced else ""))


class _StagedFile(NamedTuple):
    temporary: Path
    target: Path
    """The destination, with links resolved."""
    permissions_of: Path
    models: set[Path]
    """The models that it belongs to, if it is a `.meta` or an image."""


class StagedFiles:
    """The files that are waiting to replace their destinations. Get one from `replacing_all`."""

    def __init__(self) -> None:
        self.replaced: list[Path] = []
        """The destinations that have been given new content."""
        self._files: dict[Path, _StagedFile] = {}
        self._guards: dict[Path, Callable[[], None]] = {}
        self._temporary = TemporaryFiles()

    def stage(self, destination: Path, permissions_of: Path | None = None, for_model: Path | None = None) -> Path:
        """The path to write in place of `destination`. If nothing is written there, `destination` stays.

        A file that is written `for_model`, such as its `.meta`, is put back if that model cannot be replaced.
        """
        if destination not in self._files:
            with _as_file_error(destination):
                target = destination.resolve()
                if target.is_dir():
                    raise FileError(f"{destination} cannot be written: it is a folder")
                refuse_read_only(destination)
                temporary = self._temporary.path_in(target.parent, str(len(self._files)))
            self._files[destination] = _StagedFile(temporary, target, permissions_of or target, set())
        if for_model is not None:
            self._files[destination].models.add(for_model)
        return self._files[destination].temporary

    def current(self, path: Path) -> Path:
        """Where the content lies that `path` is going to have: in its staged file if one is written, else in itself."""
        staged = self._files.get(path)
        return staged.temporary if staged and staged.temporary.exists() else path

    def withdraw(self, model: Path) -> None:
        """Drop the files that were staged for this model alone, because the model is not going to be replaced."""
        for destination, file in self._files.items():
            if file.models == {model}:
                file.temporary.unlink(missing_ok=True)
                self._guards.pop(destination, None)
            file.models.discard(model)

    def guard(self, path: Path, check: Callable[[], None]) -> None:
        """Run `check` before each round of replacing, until `path` itself is replaced. It may raise an error."""
        self._guards[path] = check

    def reserve(self, destination: Path, content_digest: str) -> bool:
        """Reserve a file name for this content among running exports. False if another has different content for it."""
        name_digest = hashlib.sha256(folded(destination.name).encode(errors="replace")).hexdigest()[:16]
        label = f"{name_digest}.{content_digest}"
        with _as_file_error(destination):
            marker = self._temporary.path_in(destination.parent.resolve(), label)
            marker.touch()
            is_free = all(other.name.startswith(label) for other in marker.parent.glob(f"{name_digest}.*~"))
            if not is_free:
                marker.unlink()
        return is_free

    def _replace(self, last_check: Callable[[], None]) -> None:
        """Replace the changed files. Models go last, since Unity at once imports one with the `.meta` beside it."""
        written = [destination for destination, file in self._files.items() if file.temporary.exists()]
        changed = [destination for destination in written if self._prepare(destination)]
        models = [destination for destination in changed if destination.suffix.lower() == ".fbx"]
        companions = [destination for destination in changed if destination not in models]
        backups = {path: self._backup(path) for path in companions if self._files[path].models}
        try:
            errors = self._move(companions, last_check) or self._move(models, last_check)
        finally:
            kept = set(changed).difference(self.replaced)
            for path, backup in backups.items():
                if path not in kept and self._files[path].models <= kept and self._put_back(path, backup):
                    kept.add(path)
        if errors:
            raise NotAllReplacedError([path for path in written if path not in kept], errors)

    def _move(self, pending: list[Path], last_check: Callable[[], None]) -> dict[Path, OSError]:
        """Give these files their names, and add them to `replaced`. Returns the error of each that failed."""
        errors: dict[Path, OSError] = {}
        deadline = time.monotonic() + _RETRY_SECONDS
        while pending:
            for check in (last_check, *self._guards.values()):
                check()
            for destination in pending:
                try:
                    self._files[destination].temporary.replace(self._files[destination].target)
                except OSError as error:
                    errors[destination] = error
                else:
                    self.replaced.append(destination)
                    errors.pop(destination, None)
                    self._guards.pop(destination, None)
            in_time = time.monotonic() < deadline
            pending = [path for path, error in errors.items() if in_time and isinstance(error, PermissionError)]
            time.sleep(_RETRY_PAUSE if pending else 0)
        return errors

    def _backup(self, destination: Path) -> Path | None:
        """A copy of the file that is there, if there is one."""
        temporary, target, *_ = self._files[destination]
        if not target.exists():
            return None
        with _as_file_error(destination):
            backup = self._temporary.path_in(target.parent, f"old-{temporary.name}")
            shutil.copy2(target, backup)
        return backup

    def _put_back(self, destination: Path, backup: Path | None) -> bool:
        target = self._files[destination].target
        try:
            if backup is None:
                target.unlink()
            else:
                backup.replace(target)
        except OSError:
            return False
        return True

    def _prepare(self, destination: Path) -> bool:
        """Flush a staged file and set its permissions. False if it equals the old one, which Unity would reimport."""
        temporary, target, permissions_of, _ = self._files[destination]
        filecmp.clear_cache()
        with suppress(OSError):
            if filecmp.cmp(temporary, target, shallow=False):
                return False
        with _as_file_error(destination):
            # A network drive may report that it is full only when the file is flushed.
            with temporary.open("ab") as file:
                os.fsync(file.fileno())
            if permissions_of.exists():
                temporary.chmod(stat.S_IMODE(permissions_of.stat().st_mode) | stat.S_IWUSR)
        return True

    def _destination_of(self, error: OSError) -> Path | str:
        named = [path for path, file in self._files.items() if str(file.temporary) == str(error.filename)]
        return next(iter(named or self._files), "a file")


@contextmanager
def replacing_all(last_check: Callable[[], None] = lambda: None) -> Iterator[StagedFiles]:
    """Stage files, which replace their destinations if the `with` statement ends without an error.

    A destination that already has the same bytes is not touched. `last_check` runs just before the replacing, and may
    raise. Raises NotAllReplacedError if a file stays locked.
    """
    staged = StagedFiles()
    try:
        try:
            yield staged
        except OSError as error:
            raise FileError(f"{staged._destination_of(error)} cannot be written: {error.strerror}") from error
        staged._replace(last_check)
    finally:
        staged._temporary.close()


@contextmanager
def replacing(
    destination: Path, permissions_of: Path | None = None, last_check: Callable[[], None] = lambda: None
) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `destination` if all goes well."""
    with replacing_all(last_check) as staged:
        yield staged.stage(destination, permissions_of)


def refuse_read_only(path: Path) -> None:
    """Raise FileError for a read-only file. Version control keeps a file so until it is checked out."""
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise FileError(f"{path} is read-only")


def change_guard(path: Path) -> Callable[[], None]:
    """A function that raises FileError if someone has saved `path` since this call."""
    before = _fingerprint(path)

    def refuse_if_changed() -> None:
        if _fingerprint(path) != before:
            raise FileError("it was saved or moved by someone else meanwhile, so it is left as it is; run this again")

    return refuse_if_changed


def _fingerprint(path: Path) -> tuple[bytes, int] | None:
    """A digest and the modification time, since some drives keep only coarse times.

    The time is read last, to catch a save during the reading.
    """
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
