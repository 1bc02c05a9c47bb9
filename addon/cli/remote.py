"""Runs one job in a worker, for a caller whose open file must stay as it is."""

import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from ..errors import FileError
from ..results import Result
from ..settings.options import checked
from .task import Task
from .worker import Worker, worker_command

_TIMEOUT_SECONDS = 600.0
_PAUSE_SECONDS = 0.02


def diff_in_worker(old: Path, new: Path, options: Mapping[str, object]) -> Result:
    given = {name: value for name, value in options.items() if value is not None}
    # A wrong option is the caller's SettingsError, not the file's failure.
    checked(given)
    sendable = {name: sorted(value) if isinstance(value, set | frozenset) else value for name, value in given.items()}
    task = Task("diff", str(new), sendable, old=str(old))
    # No Pool, which would replace Blender's own signal handlers for good.
    with closing(Worker(worker_command(None))) as worker:
        while not worker.is_ready():
            time.sleep(_PAUSE_SECONDS)
        worker.give(task, _TIMEOUT_SECONDS)
        while (file := worker.result()) is None:
            time.sleep(_PAUSE_SECONDS)
    if file.error is not None:
        raise FileError(file.error)
    return file.result
