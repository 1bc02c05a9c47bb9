"""Work that can be spread over the pauses of Blender's interface: a generator that yields between its steps."""

from collections.abc import Generator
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
