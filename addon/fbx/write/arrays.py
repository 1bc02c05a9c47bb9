"""Packs arrays of numbers as a binary FBX holds them."""

import zlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ..binary import ARRAY_TYPES
from .deflate import Bytes, RowDeflater

# All sizes are in bytes.
_SMALLEST_COMPRESSED = 1024
# From this size on, an array is packed in sections, each in the way that suits a sample from its middle.
_SMALLEST_SAMPLED, _SECTION, _SAMPLE = 1 << 18, 1 << 23, 48 << 10
# Small enough that the arrays of `RowDeflater` stay in the processor's cache.
_BLOCK = 1 << 17
# A section is stored if zlib would leave this share of it.
_STORED_FROM = 0.85
# zlib is slow where it leaves more than this share. Only there may `RowDeflater` make a section larger than zlib would.
_SLOW_FROM, _MOST_GROWTH = 0.25, 1.5

_TYPES = {chr(code): np.dtype(name) for code, name in ARRAY_TYPES.items()}
_ZLIB_HEADER, _EMPTY_LAST_BLOCK = b"\x78\x01", b"\x03\x00"


# How many numbers there are, whether they are compressed, and their bytes.
Packed = tuple[int, bool, bytes]


def packed_array(values: ArrayLike, code: str) -> Packed:
    """`code` is FBX's letter for the type that the numbers are to have."""
    array, dtype = np.asarray(values), _TYPES[code]
    size = array.size * dtype.itemsize
    if size < _SMALLEST_SAMPLED:
        data = array.astype(dtype, copy=False).tobytes()
        return (array.size, False, data) if size < _SMALLEST_COMPRESSED else (array.size, True, _compressed(data))
    parts, checksum = [_ZLIB_HEADER], zlib.adler32(b"")
    for numbers in np.array_split(array.ravel(), -(-size // _SECTION)):
        section = numbers.astype(dtype, copy=False).view(np.uint8)
        parts += _blocks(section, dtype.itemsize)
        checksum = zlib.adler32(section.data, checksum)
    return array.size, True, b"".join([*parts, _EMPTY_LAST_BLOCK, checksum.to_bytes(4, "big")])


@lru_cache(maxsize=32)
def _compressed(data: bytes) -> bytes:
    """Copies of a mesh have most of their arrays in common, and the layers of one mesh often have their indices."""
    return zlib.compress(data, 1)


def _blocks(section: Bytes, number_size: int) -> Iterator[bytes]:
    """Deflate blocks that hold the section."""
    sample = section[len(section) // 2 :][:_SAMPLE]
    by_zlib = len(_zlib_blocks(sample, level=1))
    allowed = by_zlib * _MOST_GROWTH if by_zlib > _SLOW_FROM * len(sample) else by_zlib
    if by_zlib >= _STORED_FROM * len(sample):
        yield _zlib_blocks(section, level=0)
    elif (deflater := RowDeflater(sample, number_size)).sample_size <= allowed:
        yield from (deflater.block(section[start : start + _BLOCK]) for start in range(0, len(section), _BLOCK))
    else:
        yield _zlib_blocks(section, level=1)


def _zlib_blocks(data: Bytes, level: int) -> bytes:
    compressor = zlib.compressobj(level, wbits=-zlib.MAX_WBITS)
    return compressor.compress(data.data) + compressor.flush(zlib.Z_SYNC_FLUSH)
