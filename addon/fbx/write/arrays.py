"""Packs arrays of numbers as a binary FBX holds them."""

import zlib
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..binary import ARRAY_TYPES

# All sizes are in bytes.
_SMALLEST_COMPRESSED, _SMALLEST_LARGE, _SAMPLE = 1 << 10, 1 << 21, 1 << 15
_LARGEST_REMEMBERED = 1 << 18

_TYPES = {chr(code): np.dtype(name) for code, name in ARRAY_TYPES.items()}

# How many numbers there are, whether they are compressed, and their bytes.
Packed = tuple[int, bool, bytes]


def packed_array(values: ArrayLike, code: str) -> Packed:
    """`code` is FBX's letter for the type that the numbers are to have."""
    numbers = np.ascontiguousarray(values, _TYPES[code]).ravel()
    if numbers.nbytes < _SMALLEST_COMPRESSED or (numbers.nbytes >= _SMALLEST_LARGE and _is_noisy(numbers)):
        return numbers.size, False, numbers.tobytes()
    if numbers.nbytes <= _LARGEST_REMEMBERED:
        return numbers.size, True, _compressed(numbers.tobytes())
    return numbers.size, True, zlib.compress(numbers.data, 1)


def _is_noisy(numbers: NDArray[Any]) -> bool:
    """Whether zlib would not even halve them, as with the positions of a sculpt. It is slowest on just those."""
    sample = numbers[numbers.size // 2 :].view(np.uint8)[:_SAMPLE]
    return len(zlib.compress(sample.data, 1)) > _SAMPLE / 2


@lru_cache(maxsize=32)
def _compressed(data: bytes) -> bytes:
    """Copies of a mesh have most of their arrays in common, and the layers of one mesh often have their indices."""
    return zlib.compress(data, 1)
