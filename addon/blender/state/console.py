"""Keeps what Blender itself prints out of the output of the program that called True Up."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path


@contextmanager
def console_silenced() -> Iterator[None]:
    """Discard standard output meanwhile. Cycles prints several lines for each bake, past Python's `sys.stdout`."""
    try:
        kept = os.dup(1)
    except OSError:
        # A program that was started without a console has no output to silence.
        yield
        return
    try:
        _flush()
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        # An operator's reports go through Python.
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        _flush()
        os.dup2(kept, 1)
        os.close(kept)


def _flush() -> None:
    """Write out what the C library holds back, so that it goes where the output led when it was printed."""
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
