"""An FBX as objects, their properties and the connections among them."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import FileError
from ..binary import MAGIC, NAME_END, TICKS_PER_SECOND
from .ascii import parse_ascii
from .records import Record, parse_binary

MAX_FILE_BYTES = 1 << 30

_NEW_TICKS_PER_SECOND = 141_120_000


class Element(NamedTuple):
    """One of the file's objects."""

    id: int
    name: str
    kind: bytes
    """What sort of Model, Geometry or Deformer it is."""
    record: Record


class Document:
    """Records are parsed as they are used, so create and use a Document within `damage_named`."""

    def __init__(self, root: Record) -> None:
        self.root = root

    @cached_property
    def elements(self) -> dict[int, Element]:
        elements = {}
        for record in self.root.child(b"Objects").children:
            key, name, kind = record.values[:3]
            elements[key] = Element(key, name.partition(NAME_END)[0].decode("utf-8", "replace"), kind, record)
        return elements

    @cached_property
    def _below(self) -> dict[int, dict[tuple[int, bytes], Element]]:
        """Order matters: it numbers a mesh's materials."""
        below: dict[int, dict[tuple[int, bytes], Element]] = defaultdict(dict)
        for form, child, parent, *rest in self.root.child(b"Connections").values_of_children():
            if form in (b"OO", b"OP") and (element := self.elements.get(child)):
                below[parent][child, rest[0] if rest else b""] = element
        return below

    @classmethod
    def read(cls, path: Path) -> "Document":
        return cls.of_bytes(fbx_bytes(path))

    @classmethod
    def of_bytes(cls, content: bytes) -> "Document":
        return cls(_parse(content))

    def all(self, name: bytes) -> list[Element]:
        return [element for element in self.elements.values() if element.record.name == name]

    def linked(self, parent: int) -> list[tuple[Element, bytes]]:
        """What is connected to `parent`, each with the property that it is connected to, if any."""
        return [(element, prop) for (_, prop), element in self._below.get(parent, {}).items()]

    def below(self, parent: int, name: bytes, kind: bytes | None = None) -> list[Element]:
        linked = self._below.get(parent, {}).values()
        return [element for element in linked if element.record.name == name and kind in (None, element.kind)]

    @cached_property
    def driven_by(self) -> dict[int, list[tuple[int, bytes]]]:
        """For each object, the properties of others that it is connected to."""
        found = defaultdict(list)
        for parent, links in self._below.items():
            for child, prop in links:
                if prop:
                    found[child].append((parent, prop))
        return found

    @cached_property
    def ticks_per_second(self) -> int:
        """Since FBX 2019.5 a file can opt into a coarser unit of time."""
        header = self.root.find(b"FBXHeaderExtension")
        flags = header and header.find(b"OtherFlags")
        definition = flags and flags.find(b"TCDefinition")
        return _NEW_TICKS_PER_SECOND if definition and definition.values[0] == 0 else TICKS_PER_SECOND

    def defaults(self, name: bytes) -> dict[bytes, list[Any]]:
        """The properties that objects of one type have unless they say otherwise."""
        definitions = self.root.find(b"Definitions")
        for record in definitions.children if definitions else ():
            if record.name == b"ObjectType" and record.label == name:
                return properties(record.find(b"PropertyTemplate"))
        return {}


def properties(record: Record | None, wanted: Collection[bytes] | None = None) -> dict[bytes, list[Any]]:
    return {} if record is None else record.properties(wanted)


def fbx_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FileError(f"it is too large: the limit for an FBX is {MAX_FILE_BYTES >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise FileError(f"cannot be read: {error.strerror}") from error


def _parse(data: bytes) -> Record:
    start = data[:1024]
    if not data:
        raise FileError("the file is empty")
    if start.startswith(b"version https://git-lfs"):
        raise FileError("it is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if MAGIC.startswith(start[: len(MAGIC)]):
        return parse_binary(data)
    if start.startswith(MAGIC[:18]):
        raise FileError("it is damaged, as a binary file is when it has been copied as text")
    if b"; FBX" in start or b"FBXHeaderExtension" in start:
        return parse_ascii(data.removeprefix(BOM_UTF8))
    raise FileError("it is not an FBX file")
