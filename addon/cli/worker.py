"""Starts Blender processes as workers, shares tasks among them, and collects their results."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..errors import FileError, UsageError
from ..files.temporary_files import remove_leftovers
from ..report.run import INTERRUPTED
from ..results import FileResult, Result
from ..settings.options import checked
from .processes import ProcessTree, on_stop_signal
from .task import MARK, Task, decode, encode

_START_SECONDS = 180.0
_CLEANUP_SECONDS = 2.0
_TIMEOUT_SECONDS = 600.0
_PAUSE_SECONDS = 0.02
# Seconds between looks at the workers: short while files come quickly.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.05


def running_blender() -> Any:
    """The `bpy` module, if this process is a Blender."""
    return sys.modules.get("bpy")


def worker_command(blender: str | None) -> list[str]:
    """The command that starts a worker: in the given Blender, or else in the running one, or else on the bpy wheel."""
    boot = str(Path(__file__).with_name("boot.py"))
    if blender is not None:
        bundled = Path(blender, "Contents", "MacOS", "Blender")
        program = shutil.which(blender) or shutil.which(bundled)
        if program is None:
            raise UsageError(f"--blender {blender} is not a program that can be run")
    else:
        program = running_blender() and running_blender().app.binary_path
    if not program:
        return [sys.executable, "-P", boot]
    return [program, "--background", "--factory-startup", "--python-exit-code", "1", "--python", boot]


class Worker:
    """A Blender process that performs tasks. No method waits for it, so one loop can serve many workers.

    Its answers go to a file, since Windows cannot tell which of several pipes has something to read.
    """

    def __init__(self, command: list[str]) -> None:
        self.task: Task | None = None
        self.closed = False
        self.blender_version: str | None = None
        self._program = command[0]
        self._started, self._timeout = time.monotonic(), _START_SECONDS
        self._scratch = Path(tempfile.mkdtemp(prefix="trueup-"))
        scratch = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._scratch))
        # Our matrices are tiny, and idle BLAS threads spin on the other workers' cores.
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, **scratch}
        try:
            with (self._scratch / "answers").open("ab") as answers, (self._scratch / "log").open("ab") as log:
                self._process = ProcessTree(command, stdin=subprocess.PIPE, stdout=answers, stderr=log, env=environment)
        except OSError as error:
            _remove_folder(self._scratch)
            raise UsageError(f"{self._program} cannot be run: {error.strerror}") from error
        self._answers, self._bytes_read = (self._scratch / "answers").open("rb", buffering=0), 0

    @property
    def seconds(self) -> float:
        """The time since the worker was given its task."""
        return time.monotonic() - self._started

    def is_ready(self) -> bool:
        """Whether Blender has started. Raises UsageError if it never will."""
        if self.blender_version is None:
            is_over = self._is_over()
            self.blender_version = self._receive()
            if self.blender_version is None and is_over:
                said = (self._scratch / "log").read_text(errors="replace").strip().rpartition("\n")[2]
                cause = said or self._ending()
                self.close()
                raise UsageError(f"Blender did not start ({self._program}): {cause}")
        return self.blender_version is not None

    def give(self, task: Task, timeout: float) -> None:
        self.task, self._started, self._timeout = task, time.monotonic(), timeout
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.write(encode(task))
            self._process.stdin.flush()

    def result(self) -> FileResult | None:
        """The result of its task, or None while it is at work. A worker that has crashed or timed out is closed."""
        assert self.task is not None
        is_over = self._is_over()
        result = self._receive()
        if result is None and is_over:
            if self._process.returncode is None:
                result = self.task.failed(f"it timed out after {self._timeout:g} s; --timeout allows more")
            else:
                result = self.task.failed(f"Blender crashed on it ({self._ending()})")
            self.close()
        if result is not None:
            self.task = None
        return result

    def close(self) -> None:
        """Kill the worker and its children, since it may be a script that starts Blender, and remove its files."""
        if self.closed:
            return
        self.closed = True
        self._process.kill_all()
        with suppress(OSError), self._answers, self._process:
            pass
        if self.task and self.task.output:
            output = Path(self.task.output)
            for folder in {output.parent, Path(os.path.realpath(output)).parent}:
                remove_leftovers(folder)
                remove_leftovers(folder / "Textures")
        _remove_folder(self._scratch)

    def _is_over(self) -> bool:
        return self._process.poll() is not None or self.seconds > self._timeout

    def _receive(self) -> Any:
        """The next whole message, if there is one yet."""
        self._answers.seek(self._bytes_read)
        for line in self._answers.readall().split(b"\n")[:-1]:
            self._bytes_read += len(line) + 1
            if MARK in line:
                return decode(line)
        return None

    def _ending(self) -> str:
        if (status := self._process.returncode) is None:
            return f"no answer within {self._timeout:g} s"
        return f"exit status {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"


def _remove_folder(folder: Path) -> None:
    """Remove a folder, with retries: Windows releases a killed process's files only a moment after it has ended."""
    deadline = time.monotonic() + _CLEANUP_SECONDS
    shutil.rmtree(folder, ignore_errors=True)
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
        shutil.rmtree(folder, ignore_errors=True)


def diff_in_worker(old: Path, new: Path, options: Mapping[str, object]) -> Result:
    """Compare two files in a worker, since reading a `.blend` here would replace the artist's open file."""
    given = {name: value for name, value in options.items() if value is not None}
    # A wrong option is the caller's SettingsError, not the file's failure.
    checked(given)
    sendable = {name: sorted(value) if isinstance(value, set | frozenset) else value for name, value in given.items()}
    return perform_in_worker(Task("diff", str(new), sendable, old=str(old)))


def perform_in_worker(task: Task) -> Result:
    """Wait for one task to be done in a worker of its own. Raises FileError if it fails."""
    # A Pool is not used, since it would replace Blender's signal handlers for good.
    with closing(Worker(worker_command(None))) as worker:
        while not worker.is_ready():
            time.sleep(_PAUSE_SECONDS)
        worker.give(task, _TIMEOUT_SECONDS)
        while (file := worker.result()) is None:
            time.sleep(_PAUSE_SECONDS)
    if file.error is not None:
        raise FileError(file.error)
    return file.result


class Pool:
    """Shares tasks among workers. It uses no threads, which Blender's extensions may not start."""

    def __init__(self, tasks: Sequence[Task], command: list[str], timeout: float) -> None:
        self.seconds: dict[str, float] = {}
        """The time that each file took, by its path."""
        self.blender_version: str | None = None
        """The workers' version of Blender, which is known once one has started."""
        self._tasks, self._command, self._timeout = tasks, command, timeout
        self._results = {task.path: task.failed(task.refusal) for task in tasks if task.refusal}
        self._waiting = deque(task for task in tasks if not task.refusal)
        self._workers: list[Worker] = []
        self._interrupted = False
        self._start_error: UsageError | None = None

    def run(self, jobs: int, show_progress: Callable[[int], None]) -> list[FileResult]:
        """The results in the tasks' order. After Ctrl-C, the files that were not done have the error INTERRUPTED."""
        with on_stop_signal(self._interrupt):
            try:
                self._serve_all(jobs, show_progress)
            finally:
                for worker in self._workers:
                    worker.close()
        if self._start_error and not (self.blender_version or self._interrupted):
            raise self._start_error
        cause = INTERRUPTED if self._interrupted else str(self._start_error)
        return [self._results.get(task.path) or task.failed(cause) for task in self._tasks]

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True

    def _serve_all(self, jobs: int, show_progress: Callable[[int], None]) -> None:
        last_start = time.monotonic()
        while jobs and (self._waiting or self._workers):
            waiting = len(self._waiting)
            try:
                free = sum(worker.task is None for worker in self._workers)
                for _ in range(0 if self._interrupted else min(jobs - len(self._workers), waiting - free)):
                    self._workers.append(Worker(self._command))
                for worker in self._workers:
                    self._serve(worker)
            except UsageError as error:
                # A worker could not be started. Those that are running carry on, and no more are started.
                self._start_error, jobs = error, sum(not worker.closed for worker in self._workers)
            self._workers = [worker for worker in self._workers if not worker.closed]
            if self._interrupted:
                return
            show_progress(len(self._results))
            if len(self._waiting) < waiting:
                last_start = time.monotonic()
            time.sleep(min(_SHORTEST_PAUSE + (time.monotonic() - last_start) / 20, _LONGEST_PAUSE))

    def _serve(self, worker: Worker) -> None:
        """Collect a worker's result if it has one, and give it the next task if it is free."""
        if (task := worker.task) is not None:
            if (result := worker.result()) is None:
                return
            self._results[task.path], self.seconds[task.path] = result, worker.seconds
            # A file's scripts can leave anything behind in the process.
            if task.run_scripts:
                worker.close()
        if worker.closed or self._interrupted or not self._waiting:
            worker.close()
        elif worker.is_ready():
            self.blender_version = worker.blender_version
            worker.give(self._waiting.popleft(), self._timeout)
