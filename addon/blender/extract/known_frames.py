"""Remembers the samples of frames that were played, so that sampling a take more finely plays only the new ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..animation.sampler import Rows


class PackedRows:
    """Rows of which a column that never changes is held only once. Most channels of a rig are such columns."""

    def __init__(self, rows: Rows) -> None:
        bits = rows.view(f"u{rows.itemsize}")
        self._first, self._changes = rows[0].copy(), (bits != bits[0]).any(axis=0)
        self._values = rows[:, self._changes]

    def rows(self, chosen: slice | list[int] = slice(None)) -> Rows:
        values = self._values[chosen]
        rows = np.tile(self._first, (len(values), 1))
        rows[:, self._changes] = values
        return rows


class KnownFrames:
    """Samples of one take, by frame. A data-block without a sample on a frame is in its `base` pose there."""

    def __init__(self, base: Mapping[Any, Rows]) -> None:
        self._base = base
        self._batches: list[dict[Any, PackedRows]] = []
        self._places: dict[float, tuple[int, int]] = {}
        """The batch and the row of each frame."""

    def __contains__(self, frame: float) -> bool:
        return frame in self._places

    def add(self, frames: Sequence[float], samples: Mapping[Any, Rows], chosen: Sequence[int]) -> None:
        """Remember the `chosen` ones of these frames."""
        if new := [index for index in chosen if frames[index] not in self._places]:
            self._places |= {frames[index]: (len(self._batches), row) for row, index in enumerate(new)}
            whole = ((data_block, self._filled(data_block, rows, len(frames))) for data_block, rows in samples.items())
            self._batches.append({data_block: PackedRows(rows[new]) for data_block, rows in whole})

    def completed(self, frames: Sequence[float], played: Sequence[int], samples: Mapping[Any, Rows]) -> dict[Any, Rows]:
        """Samples for all of `frames`. The given ones are of the frames at the indices `played`; the rest are known."""
        whole: dict[Any, Rows] = {}

        def put(data_block: Any, indices: Sequence[int], rows: Rows) -> None:
            if data_block not in whole:
                whole[data_block] = np.tile(self._base[data_block], (len(frames), 1))
            whole[data_block][list(indices[len(indices) - len(rows) :])] = rows

        by_batch: dict[int, dict[int, int]] = defaultdict(dict)
        for index in set(range(len(frames))).difference(played):
            batch, row = self._places[frames[index]]
            by_batch[batch][index] = row
        for batch, row_of in by_batch.items():
            for data_block, packed in self._batches[batch].items():
                put(data_block, list(row_of), packed.rows(list(row_of.values())))
        for data_block, rows in samples.items():
            put(data_block, played, rows)
        return whole

    def _filled(self, data_block: Any, rows: Rows, count: int) -> Rows:
        return np.concatenate([np.tile(self._base[data_block], (count - len(rows), 1)), rows])
