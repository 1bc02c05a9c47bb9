"""What the benchmarks share."""

import time
from collections.abc import Callable
from typing import NamedTuple

import bpy


class Figure(NamedTuple):
    """Our time beside a peer's, in seconds, from one run."""

    what: str
    ours: float
    peer_name: str
    peer: float


def best_of(runs: int, work: Callable[[], object]) -> float:
    """The shortest time that `work` took, in seconds."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def empty_scene() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
