"""Keeps the encoded records of a file's takes, so that a later version of that file encodes only those that differ."""

from collections.abc import Callable
from operator import is_
from typing import NamedTuple

from ...asset import Clip
from .encoder import Encoder, Excerpt

_BYTES_PER_CONNECTION = 120


class _KeptTake(NamedTuple):
    clip: Clip
    targets: object
    excerpt: Excerpt


class KeptTakes:
    """The takes of one file. A clip counts as the same if it is made of the very same curves."""

    def __init__(self, earlier: "KeptTakes | None" = None) -> None:
        self._earlier: dict[str, _KeptTake] = dict(earlier._takes) if earlier else {}
        self._takes: dict[str, _KeptTake] = {}

    @property
    def size(self) -> int:
        """About how many bytes they take."""
        excerpts = [take.excerpt for take in self._takes.values()]
        return sum(len(each.data) + _BYTES_PER_CONNECTION * len(each.connections) for each in excerpts)

    def write(self, out: Encoder, clip: Clip, targets: object, encode: Callable[[], bool]) -> None:
        """Write a take from before, or else by `encode`, which returns whether it may be kept.

        `targets` must be equal only if the curves' targets have the same IDs in the file.
        """
        kept = self._earlier.pop(clip.name, None)
        if kept and kept.targets == targets and _is_same(kept.clip, clip) and out.repeat(kept.excerpt):
            self._takes[clip.name] = kept
            return
        start = out.mark()
        if encode():
            self._takes[clip.name] = _KeptTake(clip, targets, out.since(start))


def _is_same(first: Clip, second: Clip) -> bool:
    pairs = (first.curves, second.curves), (first.appearance, second.appearance)
    are_curves_same = all(len(one) == len(other) and all(map(is_, one, other)) for one, other in pairs)
    return are_curves_same and (first.start, first.stop) == (second.start, second.stop)
