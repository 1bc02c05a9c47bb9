"""Writes the report to its file or to standard output, and messages and progress to standard error."""

import codecs
import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import FileError, UsageError
from ..files.staging import replacing
from ..report.wording import printable
from .worker import running_blender

_BAR = 20


def claim_standard_output() -> BinaryIO:
    """Return standard output for the report alone. Inside Blender, all else that is printed from now on is dropped."""
    sys.stdout.flush()
    ours = os.fdopen(os.dup(1), "wb")
    if running_blender():
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
    return ours


def refuse_unwritable(path: Path) -> None:
    """Find out now, not after a night's work, that the report cannot be written."""
    if path.suffix.lower() in (".blend", ".fbx", ".meta", ".toml"):
        raise UsageError(f"--output is for the report and would overwrite {path}; models go to --out-dir")
    if not _is_stream(path):
        with replacing(path) as temporary:
            temporary.touch()
            temporary.unlink()


def write_report(text: str, format_name: str, path: Path | None, stdout: BinaryIO) -> None:
    """Write the report to `path` or to standard output. An earlier file stays until the new one is complete."""
    report = text.encode()
    # Excel takes a file for UTF-8 only by this mark. A program that reads a pipe does not expect one.
    marked = codecs.BOM_UTF8 + report if format_name == "csv" else report
    try:
        if path is None:
            is_new_file = stat.S_ISREG((status := os.fstat(stdout.fileno())).st_mode) and not status.st_size
            # The reader, such as `head`, may have seen enough.
            with suppress(BrokenPipeError), stdout:
                stdout.write(marked if is_new_file else report)
        elif _is_stream(path):
            path.write_bytes(report)
        else:
            with replacing(path) as temporary:
                temporary.write_bytes(marked)
    except OSError as error:
        raise FileError(f"the report cannot be written: {error.strerror}") from error


def _is_stream(path: Path) -> bool:
    """Whether the path is a stream that must not be replaced, such as a named pipe, `/dev/stdout` or `NUL`."""
    with suppress(OSError):
        return path == Path("/dev/stdout") or stat.S_IFMT(path.stat().st_mode) in (stat.S_IFIFO, stat.S_IFCHR)
    return False


def colour_wanted() -> bool:
    plain_console = sys.platform == "win32" and "WT_SESSION" not in os.environ
    return not (os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or plain_console)


def tell(message: str) -> None:
    """Print a message to standard error. It is always UTF-8, like the report with which it often shares a log."""
    # The terminal may have been closed.
    with suppress(OSError):
        sys.stderr.buffer.write(f"trueup: {printable(message)}\n".encode())
        sys.stderr.buffer.flush()


class Progress:
    """A progress bar on standard error, which is shown only if that is a terminal."""

    def __init__(self, total: int) -> None:
        self._total, self._shown = total, ""
        self._first: tuple[float, int] | None = None

    def show(self, done: int) -> None:
        filled = _BAR * done // self._total
        self._write(f"[{'#' * filled:<{_BAR}}] {done}/{self._total} files{self._time_left(done)}")

    def clear(self) -> None:
        self._write("")

    def _time_left(self, done: int) -> str:
        """Estimate the time left from the first result on, since starting Blender says nothing about the pace."""
        if done and self._first is None:
            self._first = time.monotonic(), done
        if self._first is None or done == self._first[1]:
            return ""
        since, done_then = self._first
        minutes, seconds = divmod(round((time.monotonic() - since) / (done - done_then) * (self._total - done)), 60)
        return f", {minutes}:{seconds:02} left"

    def _write(self, line: str) -> None:
        if line != self._shown and sys.stderr.isatty():
            # The terminal may have been closed.
            with suppress(OSError):
                print(f"\r{line:<{len(self._shown)}}\r", end="", file=sys.stderr, flush=True)
            self._shown = line
