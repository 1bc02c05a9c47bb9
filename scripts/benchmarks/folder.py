"""A folder of small rigged files beside one process for each, and a worker's memory. Linux only."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bpy

from trueup.cli.task import Task
from trueup.cli.worker import Worker, worker_command

from .measure import Figure, best_of
from .scenes import skinned_rig

COUNT = 200


def run():
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.blend") for number in range(COUNT)]
        skinned_rig(10, 60, 400)
        bpy.ops.wm.save_as_mainfile(filepath=str(files[0]), copy=True)
        for file in files[1:]:
            shutil.copy(files[0], file)
        singly = 10 * best_of(1, lambda: [_check(file) for file in files[::10]])
        together = best_of(1, lambda: _check(folder))
        yield Figure(f"Check {COUNT} small rigged files", together, "One process a file, 20 timed × 10", singly)
        worker = Worker(worker_command(None))
        _wait_for(worker.is_ready)
        early, late = _memory_after(worker, files), _memory_after(worker, files * 9)
        worker.close()
        yield Figure("A worker's memory after 2,000 files", late, "After 200", early, True)


def _check(path):
    subprocess.run(
        [sys.executable, "-m", "trueup", "check", path, "--fail-on", "never"], check=True, capture_output=True
    )


def _wait_for(ask):
    while not (answer := ask()):
        time.sleep(0.001)
    return answer


def _memory_after(worker, files):
    for file in files:
        worker.give(Task("check", str(file)), 60)
        assert _wait_for(worker.result).error is None
    status = Path(f"/proc/{worker._process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmRSS:\s*(\d+)", status)[1])
