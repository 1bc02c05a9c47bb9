"""Shares tasks among workers. Results keep the tasks' order."""

import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from ..errors import UsageError
from ..results import FileResult
from .task import Task
from .worker import Worker

INTERRUPTED = "the run was interrupted before this file was done"


class Pool:
    def __init__(self, tasks: Sequence[Task], command: list[str], timeout: float) -> None:
        self._tasks, self._command, self._timeout = tasks, command, timeout
        self._results = {place: task.failed(task.refusal) for place, task in enumerate(tasks) if task.refusal}
        self._waiting = deque(place for place, task in enumerate(tasks) if not task.refusal)
        self._workers: set[Worker] = set()
        self._interrupted = self._any_started = False

    def run(self, jobs: int, show_progress: Callable[[int], None]) -> list[FileResult]:
        """After Ctrl-C, the files that were not done count as failed."""
        with self._interruptible(), ThreadPoolExecutor(jobs) as threads:
            feeders = [threads.submit(self._feed) for _ in range(min(jobs, len(self._waiting)))]
            while wait(feeders, timeout=0.1).not_done:
                show_progress(len(self._results))
                for worker in list(self._workers) if self._interrupted else ():
                    worker.kill()
        cause = INTERRUPTED
        for feeder in feeders:
            try:
                feeder.result()
            except UsageError as error:
                if not (self._any_started or self._interrupted):
                    raise
                cause = INTERRUPTED if self._interrupted else str(error)
        return [self._results.get(place) or task.failed(cause) for place, task in enumerate(self._tasks)]

    def _feed(self) -> None:
        while self._waiting and not self._interrupted:
            worker = Worker(self._command)
            self._workers.add(worker)
            try:
                worker.wait_until_ready()
                self._any_started = True
                self._feed_one(worker)
            finally:
                self._workers.remove(worker)
                worker.close()

    def _feed_one(self, worker: Worker) -> None:
        while worker.alive and not self._interrupted:
            try:
                place = self._waiting.popleft()
            except IndexError:
                return
            task = self._tasks[place]
            result = worker.perform(task, self._timeout)
            if result.error is None or worker.alive or not self._interrupted:
                self._results[place] = result
            # A file's scripts can leave anything behind in the process.
            if task.run_scripts:
                return

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        def interrupt(*_: object) -> None:
            self._interrupted = True

        before = {kind: signal.signal(kind, interrupt) for kind in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for kind, handler in before.items():
                # None stands for Blender's own handler, which Python cannot put back.
                signal.signal(kind, handler or signal.SIG_DFL)
