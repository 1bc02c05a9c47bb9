"""The one task that runs between redraws, such as an export. The scene is in a temporary state until it ends."""

import time
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from .state import unsaved

Report = Callable[[Any, str], None]
"""An operator's `report`."""


@dataclass(eq=False)
class Task:
    steps: Generator[str, None, Any]
    """The work, which yields what it is doing. Closing it restores the scene."""
    on_done: Callable[[Any, Any, Report], None] | None = None
    """Called at the end with the context, what `steps` returned, and a function to report with."""
    doing: str = ""
    started: float = field(default_factory=time.monotonic)
    paused: float | None = None
    """When it last made way for a redraw."""
    cleanup: ExitStack = field(default_factory=ExitStack)


@dataclass
class _Running:
    task: Task | None = None


def current_task() -> Task | None:
    return unsaved[_Running].task


def begin(task: Task) -> None:
    stop()
    unsaved[_Running].task = task


def advance(context: Any, seconds: float, report: Report) -> None:
    """Take steps for about `seconds`, and at least one. The task ends with its last step, or with an error."""
    task, deadline = current_task(), time.monotonic() + seconds
    assert task is not None
    try:
        task.doing = next(task.steps)
        while time.monotonic() < deadline:
            task.doing = next(task.steps)
    except StopIteration as end:
        stop()
        if task.on_done:
            task.on_done(context, end.value, report)
    except BaseException:
        stop()
        raise


def stop() -> None:
    """End the task, if there is one, and restore the scene."""
    if (task := current_task()) is None:
        return
    with task.cleanup:
        try:
            task.steps.close()
        finally:
            unsaved[_Running].task = None
