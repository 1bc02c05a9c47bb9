"""Unpacks the arrays of numbers that a binary FBX holds."""

import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import FileError

MAX_ARRAY_BYTES = 1 << 29


class PackedArray(NamedTuple):
    """An array as a binary file holds it."""

    dtype: str
    length: int
    compressed: bool
    payload: bytes

    def unpack(self, most: int | None = None) -> NDArray[Any]:
        length = self.length if most is None else min(most, self.length)
        if not self.compressed:
            return np.frombuffer(self.payload, self.dtype, length)
        size = length * np.dtype(self.dtype).itemsize
        if size > MAX_ARRAY_BYTES:
            raise FileError(f"it holds an array larger than {MAX_ARRAY_BYTES >> 20} MB")
        return np.frombuffer(zlib.decompressobj().decompress(self.payload, size or 1), self.dtype, length)
