"""A long-lived Blender process, seen from outside."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..results import FileResult
from .task import MARK, Task, decode, encode

_START_SECONDS = 180.0


def worker_command(blender: str | None) -> list[str]:
    """In the given Blender program, or else in the running one, or else on the bpy wheel."""
    boot = str(Path(__file__).with_name("boot.py"))
    if blender is not None:
        bundled = Path(blender, "Contents", "MacOS", "Blender")
        program = shutil.which(blender) or shutil.which(bundled)
        if program is None:
            raise UsageError(f"--blender {blender} is not a program that can be run")
    else:
        program = sys.modules["bpy"].app.binary_path if "bpy" in sys.modules else None
    if not program:
        return [sys.executable, "-P", boot]
    return [program, "--background", "--factory-startup", "--python-exit-code", "1", "--python", boot]


class Worker:
    """One thread gives it tasks. Any thread may `kill` it."""

    def __init__(self, command: list[str]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="trueup-", ignore_cleanup_errors=True)
        self._log = Path(self._scratch.name, "log")
        self._blender_pid: int | None = None
        self._timed_out = False
        scratch = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self._scratch.name)
        # Our matrices are tiny, and idle BLAS threads spin on the other workers' cores.
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, **scratch}
        with self._log.open("wb") as log:
            try:
                self._process: Any = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=environment,
                    start_new_session=True,
                )
            except OSError as error:
                raise UsageError(f"{command[0]} cannot be run: {error.strerror}") from error

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait_until_ready(self) -> None:
        self._blender_pid = self._receive(_START_SECONDS)
        if self._blender_pid is None:
            said = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise UsageError(f"Blender did not start ({self._process.args[0]}): {said or self._ending()}")

    def perform(self, task: Task, timeout: float) -> FileResult:
        with suppress(OSError):
            self._process.stdin.write(encode(task))
            self._process.stdin.flush()
        if (result := self._receive(timeout)) is not None:
            return result
        if task.output is not None:
            for leftover in Path(task.output).resolve().parent.glob(f"*.trueup-{self._blender_pid}~*"):
                leftover.unlink(missing_ok=True)
        if self._timed_out:
            return task.failed(f"it timed out after {timeout:g} s; --timeout allows more")
        return task.failed(f"Blender crashed on it ({self._ending()})")

    def kill(self) -> None:
        """With its children: the program may be a script that starts Blender."""
        if self._process.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:
            pass
        self._scratch.cleanup()

    def _receive(self, timeout: float) -> Any:
        """The next message, or None once the process is gone."""
        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), self._time_out)
        timer.start()
        try:
            line = next((line for line in self._process.stdout if MARK in line and line.endswith(b"\n")), None)
            if line is None:
                self._process.wait()
        finally:
            timer.cancel()
            timer.join()
        if self._timed_out:
            self._process.wait()
        return line and decode(line)

    def _time_out(self) -> None:
        self._timed_out = True
        self.kill()

    def _ending(self) -> str:
        status = self._process.returncode
        return f"exit status {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"
