"""Finds the arrays in many small records of a binary FBX at once, as a take has thousands of curves."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...errors import FileError
from ...unity.batch.arrays import Indices
from ..binary import ARRAY_HEAD, ARRAY_TYPES, NARROW_HEAD
from .arrays import PackedArray

RUNS_PAST_END = "the file is truncated or damaged: a record runs past its end"

_ARRAY_START = np.dtype([("code", "u1"), ("length", "<u4"), ("compressed", "<u4"), ("size", "<u4")])


def arrays_among_children(
    data: bytes, head: struct.Struct, spans: Sequence[tuple[int, int]], names: Sequence[bytes]
) -> list[list[PackedArray | None]]:
    """For each name, the array in the first child of that name of each record, or None if it has no such child.

    `spans` has the offsets between which the children of each record lie.
    """
    number = "<u4" if head.size == NARROW_HEAD.size else "<i8"
    heads = _at_each_offset(data, [("end", number), ("count", number), ("size", number), ("name_size", "u1")])
    offsets, stops = np.array(spans, dtype=np.intp).reshape(-1, 2).T
    # By name and record: the offsets at which the child's values start and end.
    found = np.zeros((len(names), 2, len(spans)), dtype=np.intp)
    records = np.arange(len(spans))
    # Each pass takes the next child of every record that has one more.
    while len(records := records[offsets[records] + head.size <= stops[records]]):
        records = records[heads[offsets[records]]["end"] != 0]
        children, name_starts = heads[offsets[records]], offsets[records] + head.size
        starts, ends, sizes = name_starts + children["name_size"], children["end"], children["size"]
        if ((ends > stops[records]) | (ends < starts) | (sizes < 0) | (sizes > ends - starts)).any():
            raise FileError(RUNS_PAST_END)
        for name, places in zip(names, found, strict=True):
            rows = np.flatnonzero((children["name_size"] == len(name)) & (places[0, records] == 0))
            rows = rows[_at_each_offset(data, f"S{len(name)}")[name_starts[rows]] == name]
            places[:, records[rows]] = starts[rows], starts[rows] + sizes[rows]
        offsets[records] = ends
    return [_arrays_at(data, *places) for places in found]


def _arrays_at(data: bytes, starts: Indices, stops: Indices) -> list[PackedArray | None]:
    """The array at each offset, or None for an offset of zero."""
    heads, payloads = _at_each_offset(data, _ARRAY_START)[starts], starts + 1 + ARRAY_HEAD.size
    ends = payloads + heads["size"]
    if ((ends > stops) & (starts > 0)).any():
        raise ValueError("an array runs past its record")
    return [
        PackedArray(ARRAY_TYPES[code], length, compressed, data[end - size : end]) if start else None
        for start, end, (code, length, compressed, size) in zip(
            starts.tolist(), ends.tolist(), heads.tolist(), strict=True
        )
    ]


def _at_each_offset(data: bytes, kind: DTypeLike) -> NDArray[Any]:
    """A view of the file whose item N is the value of this kind that starts at offset N."""
    dtype = np.dtype(kind)
    return np.ndarray(len(data) - dtype.itemsize + 1, dtype, data, strides=(1,))
