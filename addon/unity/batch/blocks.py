"""Works through long arrays a block of rows at a time.

A temporary array as long as a large mesh costs more in fresh memory than in arithmetic. That of a block is reused.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices

ROWS_IN_BLOCK = 1 << 14


def row_blocks(count: int) -> list[slice]:
    """Slices that divide `count` rows among them."""
    return [slice(start, min(start + ROWS_IN_BLOCK, count)) for start in range(0, count, ROWS_IN_BLOCK)]


def rows_at(values: NDArray[Any], indices: Indices) -> NDArray[Any]:
    """`values[indices]`, without the 64-bit copy that numpy makes of 32-bit indices."""
    if len(indices) <= ROWS_IN_BLOCK:
        return values.take(indices, axis=0)
    rows = np.empty((len(indices), *values.shape[1:]), values.dtype)
    for block in row_blocks(len(indices)):
        rows[block] = values.take(indices[block], axis=0)
    return rows


def first_places(indices: Indices, count: int) -> Indices:
    """Where each number below `count` first stands in `indices`, or their length for one that does not."""
    places = np.full(count, len(indices), np.int32)
    # Of several values for one place, numpy keeps the last.
    for block in reversed(row_blocks(len(indices))):
        places[indices[block][::-1].astype(np.intp)] = np.arange(block.stop - 1, block.start - 1, -1, dtype=np.int32)
    return places


def any_in_row(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`flags.any(axis=1)`, which numpy is slow at for rows of a few columns."""
    found: NDArray[np.bool_] = flags[:, 0].copy()
    for column in flags.T[1:]:
        found |= column
    return found
