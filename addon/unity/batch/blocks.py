"""Works through long arrays a block of rows at a time.

A temporary array as long as a large mesh costs more in fresh memory than in arithmetic. That of a block is reused.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats, Indices

ROWS_IN_BLOCK = 1 << 14
_FEW_ROWS = 200

MESH_INDEX: type = np.int32
"""The type that Blender has for a mesh's indices. It takes half the memory of numpy's."""


def row_blocks(count: int) -> list[slice]:
    """Slices that divide `count` rows among them."""
    if 0 < count <= ROWS_IN_BLOCK:
        return [slice(0, count)]
    return [slice(start, min(start + ROWS_IN_BLOCK, count)) for start in range(0, count, ROWS_IN_BLOCK)]


def rows_at(values: NDArray[Any], indices: Indices) -> NDArray[Any]:
    """`values[indices]`, without the 64-bit copy that numpy makes of 32-bit indices."""
    if len(indices) <= ROWS_IN_BLOCK:
        return values.take(indices, axis=0)
    rows = np.empty((len(indices), *values.shape[1:]), values.dtype)
    for block in row_blocks(len(indices)):
        rows[block] = values.take(indices[block], axis=0)
    return rows


def first_occurrences(indices: Indices, count: int) -> Flags:
    """Which of these indices, all below `count`, are the first with their value."""
    # The last flag takes the values that do not occur.
    is_first, places = np.zeros(len(indices) + 1, np.bool_), np.empty(count, np.intp)
    places.fill(len(indices))
    # Of several values for one place, numpy keeps the last.
    for block in reversed(row_blocks(len(indices))):
        places[indices[block][::-1].astype(np.intp)] = np.arange(block.stop - 1, block.start - 1, -1)
    is_first[places] = True
    return is_first[:-1]


def any_in_row(flags: Flags) -> Flags:
    """`flags.any(axis=1)`, which numpy is slow at for rows of a few columns."""
    found: Flags = flags[:, 0].copy()
    for column in flags.T[1:]:
        found |= column
    return found


def extent(points: Floats) -> Floats:
    """`np.ptp(points, axis=0)`, which numpy is slow at for many rows of a few columns."""
    if len(points) <= _FEW_ROWS:
        return np.asarray(np.ptp(points, axis=0))
    return np.array([np.ptp(column) for column in points.T])
