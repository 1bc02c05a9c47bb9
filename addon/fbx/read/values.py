"""Decodes the values of a binary FBX's records."""

import struct
from typing import Any, NamedTuple

from ..binary import ARRAY_HEAD, ARRAY_TYPES, LENGTH, NUMBER_TYPES
from .arrays import PackedArray

_LARGEST_REMEMBERED = 256
_MOST_LAYOUTS_OF_A_SIZE = 8


class _Layout(NamedTuple):
    """Where the values of a record lie. Each follows a mark: its type's letter and, for text, its length."""

    marks: tuple[bytes, ...]
    marks_and_values: struct.Struct


class ValueDecoder:
    """Most records of a file are laid out like an earlier one of their size, and are then decoded in one step."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._layouts: dict[int, list[_Layout]] = {}

    def values(self, start: int, stop: int) -> list[Any]:
        """The values that lie between two offsets."""
        for marks, marks_and_values in self._layouts.get(stop - start, ()):
            fields = marks_and_values.unpack_from(self._data, start)
            if fields[::2] == marks:
                return [*fields[1::2]]
        values, marks, forms = self._one_by_one(start, stop)
        if len(marks) == len(values) and stop - start <= _LARGEST_REMEMBERED:
            layouts = self._layouts.setdefault(stop - start, [])
            layouts.insert(0, _Layout(marks, struct.Struct(f"<{forms}")))
            del layouts[_MOST_LAYOUTS_OF_A_SIZE:]
        return values

    def first_value(self, start: int, stop: int) -> Any:
        if start < stop and (dtype := ARRAY_TYPES.get(self._data[start])):
            return self._array(dtype, start, stop)[0]
        return self.values(start, stop)[0]

    def _one_by_one(self, place: int, stop: int) -> tuple[list[Any], tuple[bytes, ...], str]:
        """The values, and the marks and the `struct` format of those that are no arrays."""
        data, values, marks, forms = self._data, [], [], []
        while place < stop:
            start, code = place, data[place]
            if code in b"SR":
                length = LENGTH.unpack_from(data, start + 1)[0]
                place += 5 + length
                value: Any = data[start + 5 : place]
                marks.append(data[start : start + 5])
                forms.append(f"5s{length}s")
            elif number := NUMBER_TYPES.get(code):
                place += 1 + number.size
                value = number.unpack_from(data, start + 1)[0]
                marks.append(data[start : start + 1])
                forms.append(f"1s{number.format[1:]}")
            else:
                value, place = self._array(ARRAY_TYPES[code], start, stop)
            values.append(value)
        if place > stop:
            raise ValueError("a value runs past its record")
        return values, tuple(marks), "".join(forms)

    def _array(self, dtype: str, start: int, stop: int) -> tuple[PackedArray, int]:
        """The array at an offset, and the offset of its end."""
        length, compressed, size = ARRAY_HEAD.unpack_from(self._data, start + 1)
        end = start + 1 + ARRAY_HEAD.size + size
        if end > stop:
            raise ValueError("an array runs past its record")
        return PackedArray(dtype, length, compressed, self._data[end - size : end]), end
