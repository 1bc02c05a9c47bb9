"""The records of an FBX. Those of a binary file are parsed only when asked for."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import FileError
from ..binary import ARRAY_HEAD, ARRAY_TYPES, LENGTH, MAGIC, NARROW_HEAD, NUMBER_TYPES, WIDE_HEAD
from .arrays import PackedArray

TRUNCATED = "the file is truncated: its end is missing"

_FIRST_RECORD = len(MAGIC) + LENGTH.size
_FOOTER_BYTES = 140


class Record:
    """A name, some values and child records."""

    __slots__ = ("_by_label", "name")
    name: bytes
    _by_label: "dict[bytes, Record]"

    @property
    def values(self) -> list[Any]:
        raise NotImplementedError

    @property
    def children(self) -> "list[Record]":
        raise NotImplementedError

    @property
    def label(self) -> bytes:
        """The record's first value, which must be text."""
        return self.values[0]

    @property
    def children_by_label(self) -> "dict[bytes, Record]":
        if not hasattr(self, "_by_label"):
            self._by_label = {child.label: child for child in self.children}
        return self._by_label

    def find(self, name: bytes) -> "Record | None":
        for child in self.children:
            if child.name == name:
                return child
        return None

    def child(self, name: bytes) -> "Record":
        if (found := self.find(name)) is None:
            raise FileError(f"it is truncated or damaged: {name.decode()} is missing")
        return found

    def text(self, name: bytes) -> str:
        """The text in a child, which is empty if there is no such child."""
        found = self.find(name)
        return "" if found is None else found.label.decode(errors="replace")

    def array(self, name: bytes, most: int | None = None) -> NDArray[Any]:
        """The first `most` numbers of the array in a child, which is empty if there is no such child."""
        found = self.find(name)
        return np.empty(0, np.int32) if found is None else found.values[0].unpack(most)


class _BinaryRecord(Record):
    __slots__ = ("_body", "_children", "_data", "_end", "_head", "_start")

    def __init__(self, name: bytes, data: bytes, head: struct.Struct, start: int, body: int, end: int) -> None:
        """Its values lie in `data` from `start` to `body`, and its children from there to `end`."""
        self.name, self._data, self._head, self._start, self._body, self._end = name, data, head, start, body, end
        self._children: list[Record] | None = None

    @property
    def values(self) -> list[Any]:
        data, place, stop = self._data, self._start, self._body
        values: list[Any] = []
        while place < stop:
            code = data[place]
            place += 1
            if code in b"SR":
                start = place + 4
                place = start + LENGTH.unpack_from(data, place)[0]
                values.append(data[start:place])
            elif number := NUMBER_TYPES.get(code):
                values.append(number.unpack_from(data, place)[0])
                place += number.size
            else:
                length, compressed, size = ARRAY_HEAD.unpack_from(data, place)
                place += ARRAY_HEAD.size + size
                values.append(PackedArray(ARRAY_TYPES[code], length, compressed, data[place - size : place]))
        if place > stop:
            raise ValueError("a value runs past its record")
        return values

    @property
    def label(self) -> bytes:
        start = self._start + 5
        return self._data[start : start + LENGTH.unpack_from(self._data, start - 4)[0]]

    @property
    def children(self) -> list[Record]:
        if self._children is None:
            self._children = self.parse_children()[0]
        return self._children

    def parse_children(self) -> tuple[list[Record], int]:
        """The child records, and the place where they end."""
        data, head, place, stop = self._data, self._head, self._body, self._end
        unpack, head_size = head.unpack_from, head.size
        records: list[Record] = []
        while place + head_size <= stop:
            end, _, length, name_length = unpack(data, place)
            place += head_size
            if not end:
                break
            start = place + name_length
            if not start + length <= end <= stop:
                raise FileError("the file is truncated or damaged: a record runs past its end")
            records.append(_BinaryRecord(data[place:start], data, head, start, start + length, end))
            place = end
        return records, place


def parse_binary(data: bytes) -> Record:
    """Parse a binary FBX, and return the root record that holds all others."""
    if len(data) < _FIRST_RECORD:
        raise FileError(TRUNCATED)
    version = LENGTH.unpack_from(data, len(MAGIC))[0]
    refuse_old_version(version)
    root = _BinaryRecord(b"", data, WIDE_HEAD if version >= 7500 else NARROW_HEAD, 0, _FIRST_RECORD, len(data))
    if len(data) - root.parse_children()[1] < _FOOTER_BYTES:
        raise FileError(TRUNCATED)
    return root


def refuse_old_version(version: int) -> None:
    if version < 7000:
        raise FileError(f"FBX version {version} is too old; export it as FBX 2011 or later")


@contextmanager
def damage_named() -> Iterator[None]:
    """Turn the errors of a damaged file into a FileError. They can arise anywhere, since records are parsed lazily."""
    try:
        yield
    except (struct.error, zlib.error, LookupError, ValueError, TypeError, AttributeError, OverflowError) as error:
        raise FileError("it is damaged: a record does not hold what FBX says it should") from error
