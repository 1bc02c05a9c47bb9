"""Parses an ASCII FBX 7 into the records that a binary one has."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import FileError
from ..binary import NAME_END
from .records import Record, refuse_old_version

MAX_NESTING = 100

_TOKEN = re.compile(
    rb"""[\s,]*+(?:
        ;[^\r\n]*
      | (?P<name>[A-Za-z_][\w|]*)[ \t]*:
      | "(?P<text>[^"]*)"
      | \*\d+\s*\{\s*(?:a\s*:)?(?P<array>[^}]*)\}
      | (?P<open>\{) | (?P<close>\})
      | (?P<word>[^\s,{}";]+)
      | (?P<end>\Z)
    )""",
    re.VERBOSE,
)
_CUT_SHORT = "it is an ASCII FBX that is truncated or damaged"


class _TextArray(NamedTuple):
    text: bytes

    @property
    def length(self) -> int:
        return len(self._words(None))

    def _words(self, most: int | None) -> list[bytes]:
        return re.sub(rb";[^\r\n]*", b"", self.text).replace(b",", b" ").split(maxsplit=-1 if most is None else most)

    def unpack(self, most: int | None = None) -> NDArray[Any]:
        words = self._words(most)
        try:
            return np.array(list(map(int, words[:most])), dtype=np.int64)
        except ValueError:
            return np.array(list(map(float, words[:most])))


class _TextRecord(Record):
    __slots__ = ("children", "values")

    def __init__(self, name: bytes) -> None:
        self.name = name
        self.values: list[Any] = []
        self.children: list[Record] = []


def parse_ascii(data: bytes) -> Record:
    """Parse an ASCII FBX, and return the root record that holds all others."""
    if version := re.search(rb"FBXVersion\s*:\s*(\d{1,9})", data):
        refuse_old_version(int(version[1]))
    current: Record = _TextRecord(b"")
    open_records, place = [current], 0
    while (token := _TOKEN.match(data, place)) and (kind := token.lastgroup) != "end":
        place = token.end()
        if kind == "name":
            open_records[-1].children.append(current := _TextRecord(token[kind]))
        elif kind == "text":
            current.values.append(token[kind].replace(b"&quot;", b'"'))
        elif kind == "array":
            current.values.append(_TextArray(token[kind]))
        elif kind == "word":
            current.values.append(_number(token[kind]))
        elif kind == "open":
            open_records.append(current)
            if len(open_records) > MAX_NESTING:
                raise FileError(f"its records are nested more than {MAX_NESTING} deep")
        elif kind == "close":
            if len(open_records) == 1:
                raise FileError(_CUT_SHORT)
            open_records.pop()
    root = open_records.pop()
    if token is None or open_records or root.find(b"Connections") is None:
        raise FileError(_CUT_SHORT)
    for record in root.child(b"Objects").children:
        group, _, name = record.values[1].partition(b"::")
        record.values[1] = name + NAME_END + group
    return root


def _number(word: bytes) -> int | float | bytes:
    """A bare word as a number. One that is no number, such as the Y of a switch, stays as it is."""
    for kind in (int, float):
        try:
            return kind(word)
        except ValueError:
            continue
    return word
