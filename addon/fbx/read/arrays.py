"""Unpacks the arrays of numbers that a binary FBX holds."""

import zlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import FileError

MAX_ARRAY_BYTES = 1 << 29

_STEP = 1 << 16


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
        is_small = max(size, len(self.payload)) <= _STEP
        data = _decompressed(self.payload, size) if is_small else self._in_steps(size)
        return np.frombuffer(data, self.dtype, length)

    def _in_steps(self, size: int) -> memoryview:
        """The first `size` bytes, or as many as there are. In one step, zlib would need twice the memory."""
        data, filled = np.empty(size, np.uint8).data, 0
        decompressor, payload = zlib.decompressobj(), memoryview(self.payload)
        for start in range(0, len(payload), _STEP):
            part = decompressor.decompress(payload[start : start + _STEP], size - filled)
            data[filled : filled + len(part)] = part
            filled += len(part)
            if filled == size or decompressor.eof:
                break
        return data[:filled]


@lru_cache(maxsize=32)
def _decompressed(payload: bytes, size: int) -> bytes:
    """Copies of a mesh have most of their arrays in common, and so share them in memory too."""
    return zlib.decompressobj().decompress(payload, size or 1)
