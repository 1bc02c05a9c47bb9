"""xxHash64 with seed 0, after its published specification."""

import struct

_P1 = 0x9E3779B185EBCA87
_P2 = 0xC2B2AE3D27D4EB4F
_P3 = 0x165667B19E3779F9
_P4 = 0x85EBCA77C2B2AE63
_P5 = 0x27D4EB2F165667C5
_MASK = (1 << 64) - 1


def xxhash64(data: bytes) -> int:
    striped = len(data) - len(data) % 32
    if striped:
        lanes = [_P1 + _P2, _P2, 0, -_P1]
        for stripe in struct.iter_unpack("<4Q", data[:striped]):
            lanes = list(map(_round, lanes, stripe))
        state = sum(map(_rotated, lanes, (1, 7, 12, 18)))
        for lane in lanes:
            state = ((state ^ _round(0, lane)) * _P1 + _P4) & _MASK
    else:
        state = _P5
    state += len(data)

    rest = data[striped:]
    while len(rest) >= 8:
        state, rest = _rotated(state ^ _round(0, int.from_bytes(rest[:8], "little")), 27) * _P1 + _P4, rest[8:]
    if len(rest) >= 4:
        state, rest = _rotated(state ^ int.from_bytes(rest[:4], "little") * _P1, 23) * _P2 + _P3, rest[4:]
    for byte in rest:
        state = _rotated(state ^ byte * _P5, 11) * _P1

    state &= _MASK
    state = (state ^ state >> 33) * _P2 & _MASK
    state = (state ^ state >> 29) * _P3 & _MASK
    return state ^ state >> 32


def _round(lane: int, word: int) -> int:
    return _rotated(lane + word * _P2, 31) * _P1 & _MASK


def _rotated(value: int, bits: int) -> int:
    value &= _MASK
    return (value << bits | value >> 64 - bits) & _MASK
