"""Encodes FBX records straight into bytes."""

import struct
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...asset import Properties
from ...unity.batch.arrays import Floats
from ..binary import ARRAY_HEAD, LENGTH, MAGIC, NAME_END, NARROW_HEAD, NUMBER_TYPES
from .arrays import Packed, packed_array

VERSION = 7400

_NO_MORE_CHILDREN = bytes(NARROW_HEAD.size)
_ID = struct.Struct("<q")
# Three doubles, each after the letter of its type.
_VECTOR = np.dtype({"names": ["x", "y", "z"], "formats": ["<f8"] * 3, "offsets": [1, 10, 19]})
# Readers check these three against each other, so they are constants of the format, as is the footer's end.
FILE_ID = bytes.fromhex("28b32aebb624ccc2bfc8b02aa92bfcf1")
CREATION_TIME = "1970-01-01 10:00:00:000"
_FOOTER_ID = bytes.fromhex("fabcab09d0c8d466b176fb831cf7267e")
_FOOTER_END = bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")

# A property's type, its label, and the letters of its values.
PropertyType = tuple[str, str, str]
BOOL, ENUM, INTEGER = ("bool", "", "I"), ("enum", "", "I"), ("int", "Integer", "I")
DOUBLE, NUMBER, TIME = ("double", "Number", "D"), ("Number", "", "D"), ("KTime", "Time", "L")
VECTOR, VECTOR_3D = ("Vector", "", "DDD"), ("Vector3D", "Vector", "DDD")
COLOUR, COLOUR_RGB = ("Color", "", "DDD"), ("ColorRGB", "Color", "DDD")
TEXT, URL = ("KString", "", "S"), ("KString", "Url", "S")


class Mark(NamedTuple):
    """How far an Encoder had got."""

    offset: int
    last_id: int
    counts: Counter[str]
    connections: int


@dataclass(frozen=True)
class Excerpt:
    """Whole objects that an Encoder has written after `start`, with their connections."""

    start: Mark
    data: bytes
    last_id: int
    counts: Counter[str]
    connections: list[tuple[int, int, str]]

    def at(self, offset: int) -> bytes | bytearray:
        """Its bytes for a place in a file. Each record begins with the offset of its end, which has to follow."""
        if offset == self.start.offset:
            return self.data
        data = bytearray(self.data)
        ends: Any = np.ndarray(len(data) - LENGTH.size + 1, "<u4", data, strides=(1,))
        ends[self._heads] = ends[self._heads].astype(np.int64) + (offset - self.start.offset)
        return data

    @cached_property
    def _heads(self) -> NDArray[np.uint32]:
        """Where each record starts, at any depth."""
        heads, place, data, unpack, head_size = [], 0, self.data, NARROW_HEAD.unpack_from, NARROW_HEAD.size
        while place < len(data):
            end, _, values_size, name_size = unpack(data, place)
            if end:
                heads.append(place)
            place += head_size + name_size + values_size
        return np.array(heads, np.uint32)


class Encoder:
    """An FBX that is being written. Records written inside `with encoder.group(...)` are that group's children."""

    def __init__(self, start: bytes = MAGIC + LENGTH.pack(VERSION)) -> None:
        self._data = bytearray(start)
        self._open: list[int] = []
        self._blanks: list[int] = []
        self._last_id = 1000
        self.counts: Counter[str] = Counter()
        """How many objects of each type it has written."""
        self.connections: list[tuple[int, int, str]] = []

    def record(self, name: str, codes: str = "", *values: Any) -> None:
        """Write a record without children. `codes` has FBX's type letter for each value."""
        self._append(encoded_record(name, codes, *values))

    def records(self, encoded: Iterable[bytes]) -> None:
        """Write records without children, from `encoded_record`, `encoded_array` and `encoded_property`."""
        data = self._data
        for record in encoded:
            data += LENGTH.pack(len(data) + LENGTH.size + len(record))
            data += record

    def constant(self, name: str, codes: str = "", *values: Any) -> None:
        """Like `record`, but it caches the encoded bytes, which is quicker for values that recur."""
        self._append(_remembered_record(name, codes, *values))

    def recurring(self, write: Callable[..., None], *arguments: Hashable) -> None:
        """Like `write(self, *arguments)`, but cached. The records that it writes must depend on the arguments alone."""
        at_start, step, size, blanks = _movable_records(write, *arguments)
        offset = len(self._data)
        self._data += (at_start + step * offset).to_bytes(size, "little")
        for blank in blanks:
            self._blanks.append(offset + blank)

    def array(self, name: str, code: str, values: ArrayLike) -> None:
        self.packed(name, code, packed_array(values, code))

    def packed(self, name: str, code: str, array: Packed) -> None:
        """Write an array that is packed already."""
        length, compressed, payload = array
        head, data = _array_head(name, code, length, compressed, len(payload)), self._data
        data += LENGTH.pack(len(data) + LENGTH.size + len(head) + len(payload)) + head
        data += payload

    def property(self, name: str, kind: PropertyType, *values: Any, flags: str = "") -> None:
        """Write a row of Properties70."""
        self._append(encoded_property(name, kind, *values, flags=flags))

    def blank_vector(self, name: str, kind: PropertyType, flags: str = "") -> None:
        """Write a row of Properties70 whose three numbers `fill_vectors` sets later, so that it can be `recurring`."""
        self.property(name, kind, 0.0, 0.0, 0.0, flags=flags)
        self._blanks.append(len(self._data) - _VECTOR.itemsize)

    def fill_vectors(self, vectors: Floats) -> None:
        """Set the numbers of all blank vectors, in the order in which those were written."""
        at_each_offset: Any = np.ndarray(len(self._data) - _VECTOR.itemsize + 1, _VECTOR, self._data, strides=(1,))
        blanks, self._blanks = np.array(self._blanks, dtype=np.intp), []
        for axis, numbers in zip("xyz", vectors.reshape(-1, 3).T, strict=True):
            at_each_offset[axis][blanks] = numbers

    def group(self, name: str, codes: str = "", *values: Any) -> "Encoder":
        self._open.append(len(self._data))
        self._append(_remembered_record(name, codes, *values))
        return self

    def object(self, kind: str, name: str, group: str, subkind: str = "", number: int | None = None) -> int:
        """Open one of the file's objects, to be closed by `with encoder:`. Returns its number."""
        if number is None:
            self._last_id = number = self._last_id + 1
        self.counts[kind] += 1
        self._open.append(len(self._data))
        encoded = _utf8(name)
        before_number, before_name, after_name = _around_object(kind, len(encoded), group, subkind)
        self._data += before_number + _ID.pack(number) + before_name + encoded + after_name
        return number

    def connect(self, child: int, parent: int, to_property: str = "") -> None:
        self.connections.append((child, parent, to_property))

    def mark(self) -> Mark:
        return Mark(len(self._data), self._last_id, self.counts.copy(), len(self.connections))

    def since(self, start: Mark) -> Excerpt:
        """The objects written since a `mark`. They must have no blank vectors."""
        data, connections = bytes(self._data[start.offset :]), self.connections[start.connections :]
        return Excerpt(start, data, self._last_id, self.counts - start.counts, connections)

    def repeat(self, excerpt: Excerpt) -> bool:
        """Write an excerpt of another file, if its objects would get the same numbers here. Returns whether it did."""
        if excerpt.start.last_id != self._last_id:
            return False
        self._data += excerpt.at(len(self._data))
        self._last_id = excerpt.last_id
        self.counts += excerpt.counts
        self.connections += excerpt.connections
        return True

    def write_connections(self) -> None:
        data = self._data
        for child, parent, to_property in self.connections:
            form, before, after = _around_connection(to_property)
            data += form.pack(len(data) + form.size, before, child, b"L", parent, after)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: Any) -> None:
        self._data += _NO_MORE_CHILDREN
        LENGTH.pack_into(self._data, self._open.pop(), len(self._data))

    def reserve_count(self) -> int:
        """Write a Count whose value `fill_count` sets later, and return its offset."""
        self.constant("Count", "I", 0)
        return len(self._data) - LENGTH.size

    def fill_count(self, place: int, count: int) -> None:
        LENGTH.pack_into(self._data, place, count)

    def finished(self) -> bytes:
        data = self._data
        data += _NO_MORE_CHILDREN + _FOOTER_ID + bytes(4)
        data += bytes(16 - len(data) % 16) + LENGTH.pack(VERSION) + bytes(120) + _FOOTER_END
        return bytes(data)

    def _append(self, record: bytes) -> None:
        data = self._data
        data += LENGTH.pack(len(data) + LENGTH.size + len(record))
        data += record


def full_name(name: str, group: str) -> bytes:
    return _utf8(name) + NAME_END + group.encode()


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


_HEAD_AFTER_END = struct.Struct("<IIB")
_NUMBER_PACKERS = {
    chr(code): partial(struct.Struct(f"<B{number.format[1:]}").pack, code) for code, number in NUMBER_TYPES.items()
}


def _head(name: str, count: int, size: int) -> bytes:
    """The head of a record without its first field, which is the offset at which the record ends."""
    return _HEAD_AFTER_END.pack(count, size, len(name)) + name.encode()


@lru_cache(maxsize=1024)
def _array_head(name: str, code: str, length: int, compressed: bool, size: int) -> bytes:
    return _head(name, 1, 1 + ARRAY_HEAD.size + size) + code.encode() + ARRAY_HEAD.pack(length, compressed, size)


@lru_cache(maxsize=1024)
def _around_object(kind: str, name_size: int, group: str, subkind: str) -> tuple[bytes, bytes, bytes]:
    """The bytes of an object's record before its number, between that and its name, and after its name."""
    ending = full_name("", group)
    before_name, after_name = b"S" + LENGTH.pack(name_size + len(ending)), ending + _encoded_value("S", subkind)
    size = 1 + _ID.size + len(before_name) + name_size + len(after_name)
    return bytes(LENGTH.size) + _head(kind, 3, size) + b"L", before_name, after_name


@lru_cache(maxsize=1024)
def _around_connection(to_property: str) -> tuple[struct.Struct, bytes, bytes]:
    """The form of a connection's record, and its bytes before and after the two IDs."""
    kind = _encoded_value("S", "OP" if to_property else "OO")
    after = _encoded_value("S", to_property) if to_property else b""
    before = _head("C", 4 if to_property else 3, len(kind) + 2 * (1 + _ID.size) + len(after)) + kind + b"L"
    return struct.Struct(f"<I{len(before)}sqcq{len(after)}s"), before, after


def encoded_record(name: str, codes: str, *values: Any) -> bytes:
    """A record without the offset at which it ends, so that it fits any place."""
    encoded = b"".join(map(_encoded_value, codes, values))
    return _head(name, len(codes), len(encoded)) + encoded


def encoded_array(name: str, code: str, values: ArrayLike) -> bytes:
    length, compressed, payload = packed_array(values, code)
    return _array_head(name, code, length, compressed, len(payload)) + payload


def encoded_property(name: str, kind: PropertyType, *values: Any, flags: str = "") -> bytes:
    encoded = _property_label(name, kind, flags) + b"".join(map(_encoded_value, kind[2], values))
    return _head("P", 4 + len(values), len(encoded)) + encoded


@lru_cache(maxsize=1024)
def _movable_records(write: Callable[..., None], *arguments: Hashable) -> tuple[int, int, int, list[int]]:
    """Encode records so that they can be put at any offset of a file.

    Returns their bytes at offset 0 as one large integer, what each further byte of offset adds to that integer,
    their size, and the offsets of their blank vectors. Only the end offsets in the records' heads depend on the place,
    so moving them is one addition.
    """
    numbers = []
    for place in (1, 0):
        out = Encoder(bytes(place))
        write(out, *arguments)
        numbers.append(int.from_bytes(out._data[place:], "little"))
    return numbers[1], numbers[0] - numbers[1], len(out._data), out._blanks


_remembered_record = lru_cache(maxsize=1024)(encoded_record)


@lru_cache(maxsize=1024)
def _property_label(name: str, kind: PropertyType, flags: str) -> bytes:
    return b"".join(_encoded_value("S", text) for text in (name, kind[0], kind[1], flags))


def _encoded_value(code: str, value: Any) -> bytes:
    if number := _NUMBER_PACKERS.get(code):
        return number(value)
    data = _utf8(value) if isinstance(value, str) else value
    return code.encode() + LENGTH.pack(len(data)) + data


def write_custom_properties(out: Encoder, properties: Properties) -> None:
    """Write Blender's custom properties as user properties. Call it inside a Properties70 group."""
    for name, value in properties:
        if isinstance(value, tuple):
            out.property(name, VECTOR, *value, flags="A+U")
        elif isinstance(value, str):
            out.property(name, TEXT, value, flags="U")
        else:
            out.property(name, INTEGER if isinstance(value, int) else DOUBLE, value, flags="U")
