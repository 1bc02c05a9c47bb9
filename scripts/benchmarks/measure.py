"""What the benchmarks share."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Figure(NamedTuple):
    """Our amount beside a peer's, from one run. Times are seconds."""

    what: str
    ours: float
    peer_name: str
    peer: float
    is_memory: bool = False


def best_of(runs: int, work: Callable[[], object]) -> float:
    """The shortest time that `work` took, in seconds."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
