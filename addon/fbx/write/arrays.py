"""Packs arrays of numbers as a binary FBX holds them."""

import zlib

import numpy as np
from numpy.typing import ArrayLike

from ..binary import ARRAY_TYPES

_SMALLEST_COMPRESSED = 1024


def packed_array(values: ArrayLike, code: str) -> tuple[int, bool, bytes]:
    """How many numbers there are, whether they are compressed, and their bytes. `code` is FBX's letter for the type."""
    array = np.asarray(values, ARRAY_TYPES[ord(code)])
    if array.nbytes < _SMALLEST_COMPRESSED:
        return array.size, False, array.tobytes()
    return array.size, True, zlib.compress(array.tobytes(), 1)
