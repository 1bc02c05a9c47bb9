"""An FBX as objects, their properties and the connections among them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from .binary import Container, Record, encode_container, read_container

ROOT = 0
TICKS_PER_SECOND = 46_186_158_000

_NAME_END = b"\x00\x01"


class Element(NamedTuple):
    """One of the file's objects."""

    id: int
    name: str
    kind: bytes
    """What sort of Model, Geometry or Deformer it is."""
    record: Record


class Document:
    def __init__(self, container: Container) -> None:
        self._container = container
        self.root = container.root
        self.elements: dict[int, Element] = {}
        for record in self.root.child(b"Objects").children:
            key, name, kind = record.values[:3]
            self.elements[key] = Element(key, name.partition(_NAME_END)[0].decode(errors="replace"), kind, record)
        self._last_id = max(self.elements, default=0)
        # Order matters: it numbers a mesh's materials.
        self._below: dict[int, dict[tuple[int, bytes], Record]] = defaultdict(dict)
        for record in self.root.child(b"Connections").children:
            form, child, parent, *rest = record.values
            if form in (b"OO", b"OP"):
                self._below[parent][child, rest[0] if rest else b""] = record

    @classmethod
    def read(cls, path: Path) -> "Document":
        return cls(read_container(path))

    def all(self, name: bytes) -> list[Element]:
        return [element for element in self.elements.values() if element.record.name == name]

    def linked(self, parent: int) -> Iterator[tuple[Element, bytes]]:
        """What is connected to `parent`, each with the property that it is connected to, if any."""
        pairs = list(self._below.get(parent, ()))
        return ((self.elements[child], prop) for child, prop in pairs if child in self.elements)

    def below(self, parent: int, name: bytes, kind: bytes | None = None) -> list[Element]:
        found = (element for element, _ in self.linked(parent) if element.record.name == name)
        return [element for element in found if kind in (None, element.kind)]

    @cached_property
    def driven_by(self) -> dict[int, list[tuple[int, bytes]]]:
        """For each object, the properties of others that it is connected to, as first read."""
        found = defaultdict(list)
        for parent, links in self._below.items():
            for child, prop in links:
                if prop:
                    found[child].append((parent, prop))
        return found

    def defaults(self, name: bytes) -> dict[bytes, list[Any]]:
        """The properties that objects of one type have unless they say otherwise."""
        definitions = self.root.find(b"Definitions")
        for record in definitions.children if definitions else ():
            if record.name == b"ObjectType" and record.label == name:
                return properties(record.find(b"PropertyTemplate"))
        return {}

    def add(self, record: Record, name: str, group: bytes, kind: bytes = b"") -> Element:
        """Make `record` a new object."""
        self._last_id += 1
        return self.put(Element(self._last_id, name, kind, record), group)

    def add_copy(self, element: Element) -> Element:
        group = element.record.values[1].partition(_NAME_END)[2]
        return self.add(element.record.copy(), element.name, group, element.kind)

    def put(self, element: Element, group: bytes) -> Element:
        element.record.put("LSS", element.id, element.name.encode() + _NAME_END + group, element.kind)
        self.elements[element.id] = element
        return element

    def connect(self, child: int, parent: int, prop: bytes = b"") -> None:
        values = ("SLLS", b"OP", child, parent, prop) if prop else ("SLL", b"OO", child, parent)
        self._below[parent][child, prop] = Record.of(b"C", *values)

    def disconnect(self, child: int, parent: int) -> None:
        del self._below[parent][child, b""]

    def keep_only_what_hangs_from(self, roots: Collection[int]) -> None:
        reached, pending = {ROOT, *roots}, [ROOT, *roots]
        while pending:
            found = {child for child, _ in self._below.get(pending.pop(), ())} - reached
            reached |= found
            pending += found
        self.elements = {key: element for key, element in self.elements.items() if key in reached}

    def write(self, path: Path) -> None:
        kept = self.elements.keys() | {ROOT}
        self.root.child(b"Objects").children[:] = [element.record for element in self.elements.values()]
        self.root.child(b"Connections").children[:] = [
            record
            for parent, links in self._below.items()
            for (child, _), record in links.items()
            if parent in kept and child in kept
        ]
        self._count_definitions()
        path.write_bytes(encode_container(self._container))

    def _count_definitions(self) -> None:
        counts = Counter([b"GlobalSettings", *(element.record.name for element in self.elements.values())])
        definitions = self.root.child(b"Definitions")
        definitions.child(b"Count").put("I", counts.total())
        for record in definitions.children:
            if record.name == b"ObjectType":
                record.child(b"Count").put("I", counts.pop(record.label, 0))
        definitions.children.extend(
            Record.of(b"ObjectType", "S", name, children=[Record.of(b"Count", "I", count)])
            for name, count in counts.items()
        )


def properties(record: Record | None, wanted: Collection[bytes] | None = None) -> dict[bytes, list[Any]]:
    table = record and record.find(b"Properties70")
    rows = table.children if table else ()
    return {row.label: row.values[4:] for row in rows if wanted is None or row.label in wanted}


def number_property(name: bytes, kind: bytes, *values: float, flags: bytes = b"A") -> Record:
    label = b"Number" if kind == b"double" else b""
    return Record.of(b"P", "SSSS" + "D" * len(values), name, kind, label, flags, *values)


def put_properties(record: Record, *rows: Record) -> None:
    """Add these, each in the place of the one with its name."""
    table = record.child(b"Properties70").children
    table[:] = {row.label: row for row in (*table, *rows)}.values()
