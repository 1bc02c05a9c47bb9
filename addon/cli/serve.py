"""The main loop of a worker: it reads tasks from standard input, and writes results to standard output."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from .task import decode, encode


def serve() -> None:
    # Blender and the scripts in a file get other streams, so they cannot disturb ours.
    tasks, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(message: object) -> None:
        results.write(encode(message))
        results.flush()

    import bpy

    if bpy.app.version < (4, 2, 0):
        sys.exit(f"True Up needs Blender 4.2 or later, not {bpy.app.version_string}")
    from .perform import perform

    send(bpy.app.version_string)
    for line in tasks:
        send(perform(decode(line)))
    # After a file's scripts have run, the bpy wheel can hang on its way out, and nobody may be left to kill it.
    with suppress(OSError):
        Path(bpy.app.tempdir).rmdir()
    os._exit(0)
