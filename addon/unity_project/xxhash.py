"""xxHash64 with seed 0, after its published specification."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_P1 = 0x9E3779B185EBCA87
_P2 = 0xC2B2AE3D27D4EB4F
_P3 = 0x165667B19E3779F9
_P4 = 0x85EBCA77C2B2AE63
_P5 = 0x27D4EB2F165667C5
_MASK = (1 << 64) - 1
# Fewer texts of one length than this are quicker to hash one by one.
_FEWEST_TOGETHER = 12


def xxhash64(data: bytes) -> int:
    return int(_digest(len(data), lambda start, size: int.from_bytes(data[start : start + size], "little")))


def xxhash64_of_each(texts: Sequence[bytes]) -> list[int]:
    by_length: dict[int, list[bytes]] = {}
    for text in texts:
        by_length.setdefault(len(text), []).append(text)
    digests = {
        length: iter(_digests(alike) if length and len(alike) >= _FEWEST_TOGETHER else map(xxhash64, alike))
        for length, alike in by_length.items()
    }
    return [next(digests[len(text)]) for text in texts]


def _digests(texts: Sequence[bytes]) -> list[int]:
    """Those of texts that have one length."""
    data, length = b"".join(texts), len(texts[0])

    def words(start: int, size: int) -> Any:
        return np.ndarray(len(texts), f"<u{size}", data, start, (length,)).astype(np.uint64)

    digests: list[int] = _digest(length, words).tolist()
    return digests


def _digest(length: int, word: Callable[[int, int], Any]) -> Any:
    """`word` gives the bytes from an offset on as a number, or as an array with a number for each of many texts."""
    start, state = length - length % 32, _P5
    if start:
        lanes = [(_P1 + _P2) & _MASK, _P2, 0, -_P1 & _MASK]
        for offset in range(0, start, 8):
            lanes[offset // 8 % 4] = _round(lanes[offset // 8 % 4], word(offset, 8))
        state = sum(map(_rotated, lanes, (1, 7, 12, 18)))
        for lane in lanes:
            state = ((state ^ _round(0, lane)) * _P1 + _P4) & _MASK
    state += length

    while length - start >= 8:
        state, start = _rotated(state ^ _round(0, word(start, 8)), 27) * _P1 + _P4, start + 8
    if length - start >= 4:
        state, start = _rotated(state ^ word(start, 4) * _P1, 23) * _P2 + _P3, start + 4
    for offset in range(start, length):
        state = _rotated(state ^ word(offset, 1) * _P5, 11) * _P1

    state &= _MASK
    state = (state ^ state >> 33) * _P2 & _MASK
    state = (state ^ state >> 29) * _P3 & _MASK
    return state ^ state >> 32


def _round(lane: Any, word: Any) -> Any:
    return _rotated(lane + word * _P2, 31) * _P1 & _MASK


def _rotated(value: Any, bits: int) -> Any:
    value = value & _MASK
    return (value << bits | value >> 64 - bits) & _MASK
