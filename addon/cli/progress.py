"""A line on a terminal that shows how far a run is."""

import sys
import time
from contextlib import suppress

_BAR = 20


class Progress:
    """Silent unless standard error is a terminal."""

    def __init__(self, total: int) -> None:
        self._total, self._shown = total, ""
        self._first: tuple[float, int] | None = None

    def show(self, done: int) -> None:
        filled = _BAR * done // self._total
        self._write(f"[{'#' * filled:<{_BAR}}] {done}/{self._total} files{self._time_left(done)}")

    def clear(self) -> None:
        self._write("")

    def _time_left(self, done: int) -> str:
        """Counted from the first result, since starting Blender says nothing about the pace."""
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
