"""Shares tasks among workers, without threads, which Blender's extensions may not start."""

import time
from collections import deque
from collections.abc import Callable, Sequence

from ..errors import UsageError
from ..report.run import INTERRUPTED
from ..results import FileResult
from .processes import on_stop_signal
from .task import Task
from .worker import Worker

# Seconds between looks at the workers: short while files come quickly.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.05


class Pool:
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
