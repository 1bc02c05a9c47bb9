"""Times an export of the open scene as the first in a new process, which also gives its true peak memory."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import bpy


class Export(NamedTuple):
    seconds: float
    peak: int
    seconds_again: float | None = None


def exported(exporter: str, *flags: str, runs: int = 1) -> Export:
    """The least of each amount over `runs` processes. `exporter` and `flags` are those of `one_export.py`."""
    with tempfile.TemporaryDirectory() as folder:
        blend, measured = Path(folder, "scene.blend"), []
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), copy=True, compress=False)
        for run in range(runs):
            fbx = Path(tempfile.mkdtemp(str(run), dir=folder), "model.fbx")
            command = [sys.executable, Path(__file__).with_name("one_export.py"), exporter, blend, fbx, *flags]
            output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
            measured.append(json.loads(next(line for line in output.splitlines() if line.startswith('{"seconds"'))))
    return Export(**{key: min(each[key] for each in measured) for key in measured[0]})
