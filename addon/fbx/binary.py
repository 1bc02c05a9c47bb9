"""The records of a binary FBX. They are parsed only when asked for, and copied as bytes when untouched."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import FileError

MAX_FILE_BYTES = 1 << 30
MAX_ARRAY_BYTES = 1 << 29

_MAGIC = b"Kaydara FBX Binary  \x00\x1a\x00"
_FIRST_RECORD = len(_MAGIC) + 4
# A record's end, its number of values, their length in bytes and the length of its name.
_NARROW, _WIDE = struct.Struct("<IIIB"), struct.Struct("<QQQB")
_NUMBERS = {ord(code): struct.Struct(f"<{form}") for code, form in zip("BCZYILFD", "?Bbhiqfd", strict=True)}
_ARRAYS = {ord("b"): "u1", ord("c"): "u1", ord("i"): "<i4", ord("l"): "<i8", ord("f"): "<f4", ord("d"): "<f8"}
_LENGTH, _ARRAY_HEAD = struct.Struct("<I"), struct.Struct("<III")
_SMALLEST_COMPRESSED = 1024
# The footer is an identifier and four zeros, then padding to 16 bytes, then these many bytes.
_FOOTER_HEAD, _FOOTER_TAIL = 20, 140


class Packed(NamedTuple):
    """An array as the file holds it."""

    dtype: str
    length: int
    compressed: bool
    payload: bytes

    def unpack(self, most: int | None = None) -> NDArray[Any]:
        length = self.length if most is None else min(most, self.length)
        size = length * np.dtype(self.dtype).itemsize
        if size > MAX_ARRAY_BYTES:
            raise FileError(f"it holds an array larger than {MAX_ARRAY_BYTES >> 20} MB")
        data = zlib.decompressobj().decompress(self.payload, size or 1) if self.compressed else self.payload
        return np.frombuffer(data, self.dtype, length)


class _Span(NamedTuple):
    data: bytes
    head: struct.Struct
    start: int
    end: int


class Record:
    """A name, some values and child records."""

    __slots__ = ("_children", "_count", "_encoded", "name")

    def __init__(self, name: bytes, count: int, encoded: bytes, children: "list[Record] | _Span | None"):
        self.name, self._count, self._encoded, self._children = name, count, encoded, children

    @classmethod
    def of(cls, name: bytes, codes: str = "", *values: Any, children: "list[Record] | None" = None) -> "Record":
        """`codes` has FBX's type letter for each value."""
        return cls(name, len(codes), b"".join(map(_encoded, codes.encode(), values)), children)

    @property
    def values(self) -> list[Any]:
        data, place, values = self._encoded, 0, []
        for _ in range(self._count):
            code = data[place]
            place += 1
            if number := _NUMBERS.get(code):
                values.append(number.unpack_from(data, place)[0])
                place += number.size
            elif code in b"SR":
                start = place + 4
                place = start + _LENGTH.unpack_from(data, place)[0]
                values.append(data[start:place])
            else:
                length, compressed, size = _ARRAY_HEAD.unpack_from(data, place)
                place += 12 + size
                values.append(Packed(_ARRAYS[code], length, bool(compressed), data[place - size : place]))
        return values

    def put(self, codes: str, *values: Any) -> None:
        self._count, self._encoded = len(codes), b"".join(map(_encoded, codes.encode(), values))

    @property
    def label(self) -> bytes:
        """Its first value, which must be text. Quicker than `values`."""
        return self._encoded[5 : 5 + _LENGTH.unpack_from(self._encoded, 1)[0]]

    @property
    def children(self) -> "list[Record]":
        if not isinstance(self._children, list):
            self._children = _parse(self._children)[0] if self._children else []
        return self._children

    def find(self, name: bytes) -> "Record | None":
        return next((child for child in self.children if child.name == name), None)

    def child(self, name: bytes) -> "Record":
        if (found := self.find(name)) is None:
            raise FileError(f"it is truncated or damaged: {name.decode()} is missing")
        return found

    def array(self, name: bytes, most: int | None = None) -> NDArray[Any]:
        """The array in a child, which is empty if there is no such child."""
        found = self.find(name)
        return np.empty(0, np.int32) if found is None else found.values[0].unpack(most)

    def put_array(self, name: bytes, code: str, values: ArrayLike) -> None:
        if found := self.find(name):
            found.put(code, values)
        else:
            self.children.append(Record.of(name, code, values))

    def content(self) -> tuple[object, ...]:
        """Equal for records whose children hold the same."""
        return tuple((child.name, child._encoded, child.content()) for child in self.children)

    def copy(self) -> "Record":
        children = self._children
        own = [child.copy() for child in children] if isinstance(children, list) else children
        return Record(self.name, self._count, self._encoded, own)


class Container(NamedTuple):
    version: int
    root: Record
    footer: bytes


@contextmanager
def damage_named() -> Iterator[None]:
    """Records are parsed late, so damage shows as any of these errors, wherever they are read."""
    try:
        yield
    except (struct.error, zlib.error, LookupError, ValueError, TypeError, AttributeError) as error:
        raise FileError("it is damaged: a record does not hold what FBX says it should") from error


def read_container(path: Path) -> Container:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FileError(f"it is too large: the limit for an FBX is {MAX_FILE_BYTES >> 20} MB")
        with path.open("rb") as file:
            version = _version(file.read(1024))
            file.seek(0)
            data = file.read()
    except OSError as error:
        raise FileError(f"cannot be read: {error.strerror}") from error
    records, end = _parse(_Span(data, _head(version), _FIRST_RECORD, len(data)))
    if len(data) - end < _FOOTER_TAIL:
        raise FileError("the file is truncated: its end is missing")
    return Container(version, Record.of(b"", children=records), data[end:])


def encode_container(container: Container) -> bytearray:
    out = bytearray(_MAGIC + _LENGTH.pack(container.version))
    _append(out, container.root.children, _head(container.version))
    out += container.footer[:_FOOTER_HEAD]
    out += bytes(16 - len(out) % 16) + container.footer[-_FOOTER_TAIL:]
    return out


def _version(start: bytes) -> int:
    if not start:
        raise FileError("the file is empty")
    if start.startswith(b"version https://git-lfs"):
        raise FileError("it is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if len(start) < _FIRST_RECORD and _MAGIC.startswith(start[: len(_MAGIC)]):
        raise FileError("the file is truncated: its end is missing")
    if not start.startswith(_MAGIC):
        is_ascii = b"; FBX" in start or b"FBXHeaderExtension" in start
        raise FileError("it is an ASCII FBX; export it as binary" if is_ascii else "it is not an FBX file")
    version: int = _LENGTH.unpack_from(start, len(_MAGIC))[0]
    if version < 7000:
        raise FileError(f"FBX version {version} is too old; export it as FBX 2011 or later")
    return version


def _head(version: int) -> struct.Struct:
    return _WIDE if version >= 7500 else _NARROW


def _parse(span: _Span) -> tuple[list[Record], int]:
    """The records of one level, and where they end."""
    data, head, place, stop = span
    records = []
    while place + head.size <= stop:
        end, count, length, name_length = head.unpack_from(data, place)
        place += head.size
        if not end:
            break
        values = place + name_length
        body = values + length
        if not body <= end <= stop:
            raise FileError("the file is truncated or damaged: a record runs past its end")
        inside = _Span(data, head, body, end) if body < end else None
        records.append(Record(data[place:values], count, data[values:body], inside))
        place = end
    return records, place


def _encoded(code: int, value: Any) -> bytes:
    if number := _NUMBERS.get(code):
        return b"%c%b" % (code, number.pack(value))
    if code in b"SR":
        return b"%c%b%b" % (code, _LENGTH.pack(len(value)), value)
    array = np.asarray(value, dtype=_ARRAYS[code])
    compressed = array.nbytes >= _SMALLEST_COMPRESSED
    payload = zlib.compress(array.tobytes(), 1) if compressed else array.tobytes()
    return b"%c%b%b" % (code, _ARRAY_HEAD.pack(array.size, compressed, len(payload)), payload)


def _append(out: bytearray, records: Iterable[Record], head: struct.Struct) -> None:
    blank = bytes(head.size)
    for record in records:
        start, children = len(out), record._children
        out += blank + record.name + record._encoded
        if isinstance(children, list):
            _append(out, children, head)
        elif children is not None:
            _append_moved(out, children)
        head.pack_into(out, start, len(out), record._count, len(record._encoded), len(record.name))
    out += blank


def _append_moved(out: bytearray, span: _Span) -> None:
    """Each record names its end as a place in the file, so a copy must shift them all."""
    head, place, shift = span.head, len(out), len(out) - span.start
    out += span.data[span.start : span.end]
    stop = len(out)
    while place < stop:
        end, count, length, name_length = head.unpack_from(out, place)
        if end:
            head.pack_into(out, place, end + shift, count, length, name_length)
        place += head.size + name_length + length
