"""Writes PNG files that say what they were made from, so that an unchanged one need not be made again."""

import hashlib
import re
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOR_TYPES = {1: 0, 3: 2, 4: 6}
_UP_FILTER = 2
# The signature and the IHDR chunk, which every PNG starts with.
_HEAD_BYTES = 33
_COLOR_TYPE_AT = 25
_STAMP = re.compile(rb".{4}tEXtTrue Up\0(?P<recipe>[0-9a-f]+) (?P<checksum>[0-9a-f]{16}).{4}", re.DOTALL)


def encode_png(pixels: NDArray[np.uint8], recipe: str) -> bytes:
    """Encode (height, width, channels) pixels, bottom row first. `recipe` is a digest of what they were made from."""
    height, width, channels = pixels.shape
    rows = pixels[::-1].reshape(height, -1)
    filtered = np.full((height, 1 + width * channels), _UP_FILTER, np.uint8)
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    # On filtered pixels, run lengths pack nearly as well as a full search, in a fraction of the time.
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    head = _SIGNATURE + _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, _COLOR_TYPES[channels], 0, 0, 0))
    body = _chunk(b"IDAT", compressor.compress(filtered.data) + compressor.flush()) + _chunk(b"IEND", b"")
    return head + _chunk(b"tEXt", f"True Up\0{recipe} {_checksum(head, body)}".encode()) + body


def recipe_of(content: bytes) -> str | None:
    """The recipe that `encode_png` stored. None for any other file, and for one that has been edited since."""
    stamp = _STAMP.match(content, _HEAD_BYTES)
    if stamp and stamp["checksum"].decode() == _checksum(content[:_HEAD_BYTES], content[stamp.end() :]):
        return stamp["recipe"].decode()
    return None


def is_png_without_alpha(content: bytes) -> bool:
    """Whether it is a PNG that has neither an alpha channel nor a colour that stands for transparency."""
    if not content.startswith(_SIGNATURE) or len(content) < _HEAD_BYTES:
        return False
    return content[_COLOR_TYPE_AT] in (0, 2, 3) and b"tRNS" not in content.partition(b"IDAT")[0]


def _checksum(head: bytes, body: bytes) -> str:
    digest = hashlib.sha256(head)
    digest.update(body)
    return digest.hexdigest()[:16]


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(data, zlib.crc32(kind)))
