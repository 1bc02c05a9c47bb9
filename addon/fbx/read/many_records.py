"""Walks many small records of a binary FBX at once, as a take has thousands of curves."""

import struct
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...errors import FileError
from ...unity.batch.arrays import Flags, Indices
from ..binary import ARRAY_HEAD, ARRAY_TYPES, NARROW_HEAD
from .arrays import PackedArray

_RUNS_PAST_END = "the file is truncated or damaged: a record runs past its end"

# Fewer records than this are quicker to walk one by one.
_FEWEST_TOGETHER = 16


class Children(NamedTuple):
    """Where the children of some records lie. Those of one record are in the file's order."""

    parents: Indices
    """The index of each one's record."""
    name_sizes: Indices
    starts: Indices
    """Where its name ends and its values start."""
    bodies: Indices
    """Where its values end and its children start."""
    ends: Indices

    def taken(self, chosen: Indices | Flags) -> "Children":
        return Children(*(column[chosen] for column in self))

    def first_named(self, data: bytes, name: bytes) -> "Children":
        """The first child of this name of each record that has one."""
        named = self.taken(spells(data, self.starts - self.name_sizes, self.name_sizes, name))
        return named.taken(np.unique(named.parents, return_index=True)[1])


def records_between(data: bytes, head: struct.Struct, offset: int, stop: int) -> Iterator[tuple[bytes, int, int, int]]:
    """The name of each record between two offsets, and where its values start, its children start, and it ends."""
    unpack, head_size = head.unpack_from, head.size
    while (name_start := offset + head_size) <= stop:
        offset, _, length, name_length = unpack(data, offset)
        if not offset:
            return
        start = name_start + name_length
        if not (body := start + length) <= offset <= stop:
            raise FileError(_RUNS_PAST_END)
        yield data[name_start:start], start, body, offset


def children_in(data: bytes, head: struct.Struct, bodies: Indices, stops: Indices) -> Children:
    """The children of the records whose children lie between these offsets."""
    number = "<u4" if head.size == NARROW_HEAD.size else "<i8"
    heads = at_each_offset(data, [("end", number), ("count", number), ("size", number), ("name_size", "u1")])
    offsets, records, found = bodies.copy(), np.arange(len(bodies)), []
    # Each pass takes the next child of every record that has one more.
    while len(records := records[offsets[records] + head.size <= stops[records]]) >= _FEWEST_TOGETHER:
        children = heads[offsets[records]]
        records, children = records[children["end"] != 0], children[children["end"] != 0]
        starts, ends, sizes = offsets[records] + head.size + children["name_size"], children["end"], children["size"]
        if ((ends > stops[records]) | (ends < starts) | (sizes < 0) | (sizes > ends - starts)).any():
            raise FileError(_RUNS_PAST_END)
        found.append(np.array([records, children["name_size"], starts, starts + sizes, ends], dtype=np.intp))
        offsets[records] = ends
    rest = [
        (record, len(name), *places)
        for record in records.tolist()
        for name, *places in records_between(data, head, int(offsets[record]), int(stops[record]))
    ]
    return Children(*np.hstack([*found, np.array(rest, dtype=np.intp).reshape(-1, len(Children._fields)).T]))


def spells(data: bytes, starts: Indices, sizes: Indices, text: bytes) -> Flags:
    """Which of these stretches of the file are this text."""
    found: Flags = sizes == len(text)
    found[found] = at_each_offset(data, f"S{len(text)}")[starts[found]] == text
    return found


def arrays_among_children(
    data: bytes, head: struct.Struct, spans: Sequence[tuple[int, int]], names: Sequence[bytes]
) -> list[list[PackedArray | None]]:
    """For each name, the array in the first child of that name of each record, or None if it has no such child.

    `spans` has the offsets between which the children of each record lie.
    """
    children, found = children_in(data, head, *np.array(spans, dtype=np.intp).reshape(-1, 2).T), []
    # Most curves of a take have the very same times and flags.
    parsed = cache(_array_in)
    for name in names:
        named, places = children.first_named(data, name), np.zeros((2, len(spans)), dtype=np.intp)
        places[:, named.parents] = named.starts, named.bodies
        starts, stops = places.tolist()
        found.append([parsed(data[start:stop]) if start else None for start, stop in zip(starts, stops, strict=True)])
    return found


def _array_in(values: bytes) -> PackedArray:
    length, compressed, size = ARRAY_HEAD.unpack_from(values, 1)
    payload = values[1 + ARRAY_HEAD.size :][:size]
    if len(payload) < size:
        raise ValueError("an array runs past its record")
    return PackedArray(ARRAY_TYPES[values[0]], length, compressed, payload)


def at_each_offset(data: bytes, kind: DTypeLike) -> NDArray[Any]:
    """A view of the file whose item N is the value of this kind that starts at offset N."""
    dtype = np.dtype(kind)
    return np.ndarray(len(data) - dtype.itemsize + 1, dtype, data, strides=(1,))
