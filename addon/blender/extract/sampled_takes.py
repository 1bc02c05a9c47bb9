"""Keeps the samples of takes, so that the checks, the stretch leaves and the clips share one pass over the frames."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..animation.clips import Take
from ..animation.sampler import Rows
from ..data.objects import shape_key_set
from ..digest import Digests
from .known_frames import PackedRows
from .take_sampler import Moments, Run


class TakeSamples:
    """The runs of one take."""

    def __init__(self, moments: Moments) -> None:
        self.moments, self.frames = moments, moments.frames
        self._runs: list[tuple[slice, dict[Any, PackedRows]]] = []

    def add(self, run: Run) -> None:
        self._runs.append((run.part, {data_block: PackedRows(rows) for data_block, rows in run.samples.items()}))

    def runs(self, data_blocks: Iterable[Any] | None = None) -> Iterator[Run]:
        """The runs, with the samples of these data-blocks or of all."""
        for part, packed in self._runs:
            chosen = packed if data_blocks is None else filter(packed.__contains__, data_blocks)
            yield Run(part, {data_block: packed[data_block].rows() for data_block in chosen}, [])

    def at(self, watched: Any, frame: float) -> Rows | None:
        """The sample of an object that was watched, or None if that frame or that object was not sampled."""
        index = int(np.searchsorted(self.frames, frame))
        if index == len(self.frames) or self.frames[index] != frame:
            return None
        part, packed = self._runs[bisect_right(self._runs, index, key=lambda run: run[0].start) - 1]
        row = index - part.start
        return packed[watched].rows(slice(row, row + 1))[0] if watched in packed else None


@dataclass
class SampledTakes:
    """What the checks of an export have played, for its further steps. Those play a take that is missing themselves."""

    digests: Digests | None = None
    """Those of the export. With them, the checks pass over what is known to be as at an earlier export."""
    takes: Sequence[Take] = ()
    """All the takes of the export, if the checks have chosen them."""
    samples: dict[Take, TakeSamples] = field(default_factory=dict)
    """The samples of the exported objects `with_their_data`, and of their ancestors. They hold no instances."""


def with_their_data(objects: Collection[Any]) -> list[Any]:
    """These objects, and the cameras and the sets of shape keys whose changes can show in a file of them."""
    cameras = (obj.data for obj in objects if isinstance(obj.data, bpy.types.Camera))
    return [*objects, *cameras, *filter(None, map(shape_key_set, objects))]
