"""The records of an FBX. Those of a binary file are parsed only when asked for."""

import struct
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import FileError
from ..binary import LENGTH, MAGIC, NARROW_HEAD, WIDE_HEAD
from .many_properties import properties_among
from .many_records import arrays_among_children, records_between
from .values import ValueDecoder

TRUNCATED = "the file is truncated: its end is missing"

_FIRST_RECORD = len(MAGIC) + LENGTH.size
_FOOTER_BYTES = 140
# The properties of fewer records are quicker to read one by one.
_FEWEST_IN_BULK = 40


class Record:
    """A name, some values and child records."""

    __slots__ = ("name",)
    name: bytes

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

    def children_named(self, names: Collection[bytes]) -> "list[Record]":
        return [child for child in self.children if child.name in names]

    def values_of_children(self) -> Iterator[list[Any]]:
        return (child.values for child in self.children)

    def properties(self, wanted: Collection[bytes] | None = None) -> dict[bytes, list[Any]]:
        """The values of its rows of Properties70, or of the `wanted` ones, by their labels."""
        table = self.find(b"Properties70")
        rows = table.values_of_children() if table else ()
        return {row[0]: row[4:] for row in rows if wanted is None or row[0] in wanted}

    def find(self, name: bytes) -> "Record | None":
        return next((child for child in self.children if child.name == name), None)

    def child(self, name: bytes) -> "Record":
        if (found := self.find(name)) is None:
            raise FileError(f"it is truncated or damaged: {name.decode()} is missing")
        return found

    def value(self, name: bytes) -> Any:
        """The first value of a child, or None if there is no such child."""
        found = self.find(name)
        return None if found is None else found.values[0]

    def text(self, name: bytes) -> str:
        """The text in a child, which is empty if there is no such child."""
        found = self.value(name)
        return "" if found is None else found.decode(errors="replace")

    def array(self, name: bytes, most: int | None = None) -> NDArray[Any]:
        """The first `most` numbers of the array in a child, which is empty if there is no such child."""
        found = self.value(name)
        return np.empty(0, np.int32) if found is None else found.unpack(most)

    def arrays_in(self, records: Sequence[Any], names: Sequence[bytes]) -> list[list[Any]]:
        """For each name, its `value` in each of many records of this file. Each is an array to `unpack`, or None."""
        return [[record.value(name) for record in records] for name in names]

    def properties_in(self, records: Sequence[Any], labels: Collection[bytes]) -> dict[bytes, dict[int, list[Any]]]:
        """For each label, that one of the `properties` of many records of this file, by their indices."""
        found: dict[bytes, dict[int, list[Any]]] = {label: {} for label in labels}
        for index, record in enumerate(records):
            for label, values in record.properties(labels).items():
                found[label][index] = values
        return found


# A record's name, and the offsets at which its values start, its children start, and it ends.
_Place = tuple[bytes, int, int, int]
_NOT_LISTED: Mapping[bytes, _Place] = {}


class _BinaryFile(NamedTuple):
    data: bytes
    head: struct.Struct
    decoder: ValueDecoder

    def places(self, offset: int, stop: int) -> Iterator[_Place]:
        """The records that follow each other between two offsets."""
        return records_between(self.data, self.head, offset, stop)


class _BinaryRecord(Record):
    """It keeps no child records, which would take several times the memory of the file."""

    __slots__ = ("_body", "_by_name", "_end", "_file", "_start")

    def __init__(self, file: _BinaryFile, place: _Place) -> None:
        self._file = file
        self.name, self._start, self._body, self._end = place
        self._by_name = _NOT_LISTED

    @property
    def values(self) -> list[Any]:
        return self._file.decoder.values(self._start, self._body)

    @property
    def children(self) -> list[Record]:
        file = self._file
        return [_BinaryRecord(file, place) for place in file.places(self._body, self._end)]

    def children_named(self, names: Collection[bytes]) -> list[Record]:
        return [_BinaryRecord(self._file, place) for place in self._list_children() if place[0] in names]

    def values_of_children(self) -> Iterator[list[Any]]:
        values = self._file.decoder.values
        return (values(start, body) for _, start, body, _ in self._file.places(self._body, self._end))

    def find(self, name: bytes) -> Record | None:
        if not self._by_name:
            self._list_children()
        place = self._by_name.get(name)
        return None if place is None else _BinaryRecord(self._file, place)

    def value(self, name: bytes) -> Any:
        if not self._by_name:
            self._list_children()
        place = self._by_name.get(name)
        return None if place is None else self._file.decoder.first_value(place[1], place[2])

    def arrays_in(self, records: "Sequence[_BinaryRecord]", names: Sequence[bytes]) -> list[list[Any]]:
        spans = [(record._body, record._end) for record in records]
        return arrays_among_children(self._file.data, self._file.head, spans, names)

    def properties_in(
        self, records: "Sequence[_BinaryRecord]", labels: Collection[bytes]
    ) -> dict[bytes, dict[int, list[Any]]]:
        if len(records) < _FEWEST_IN_BULK:
            return super().properties_in(records, labels)
        spans = [(record._body, record._end) for record in records]
        return properties_among(self._file.data, self._file.head, spans, labels)

    def _list_children(self) -> list[_Place]:
        """Where the children lie. The first of each name is remembered."""
        places = [*self._file.places(self._body, self._end)]
        self._by_name = {place[0]: place for place in reversed(places)}
        return places


def parse_binary(data: bytes) -> Record:
    """Parse a binary FBX, and return the root record that holds all others."""
    if len(data) < _FIRST_RECORD:
        raise FileError(TRUNCATED)
    version = LENGTH.unpack_from(data, len(MAGIC))[0]
    refuse_old_version(version)
    file = _BinaryFile(data, WIDE_HEAD if version >= 7500 else NARROW_HEAD, ValueDecoder(data))
    last_end = max((end for *_, end in file.places(_FIRST_RECORD, len(data))), default=_FIRST_RECORD)
    if len(data) - last_end < file.head.size + _FOOTER_BYTES:
        raise FileError(TRUNCATED)
    return _BinaryRecord(file, (b"", _FIRST_RECORD, _FIRST_RECORD, len(data)))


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
