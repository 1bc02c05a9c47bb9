"""Work that can be spread over the pauses of Blender's interface: a generator that yields between its steps."""

import gc
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

T = TypeVar("T")

NextStep = Literal["short", "long"]
"""A short step takes a few milliseconds. A long one is a single call into Blender that may fill a slice of time."""

Steps = Generator[NextStep, None, T]


def run_to_end(steps: Generator[Any, None, T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """An export's many small objects set off collections that take a third of the time and free nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
