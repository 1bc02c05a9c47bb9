"""Edits a binary FBX record by record. Blender's own parser reads it."""

import struct
from dataclasses import dataclass, field

import numpy as np

from trueup.jobs.export import proof

_NUMBERS = dict(zip("BCZYILFD", "?cbhiqfd", strict=True))
_ARRAYS = {"b": "u1", "c": "u1", "i": "<i4", "l": "<i8", "f": "<f4", "d": "<f8"}


@dataclass
class Record:
    name: bytes
    codes: str = ""
    values: list = field(default_factory=list)
    children: list = field(default_factory=list)

    def all(self, name):
        """Every record of this name below it, at any depth."""
        return [found for child in self.children for found in [child] * (child.name == name) + child.all(name)]

    def named(self, kind, name):
        objects = self.all(b"Objects")[0].children
        return next(each for each in objects if each.name == kind and each.values[1].startswith(f"{name}\0".encode()))

    def put_properties(self, *rows):
        table = self.all(b"Properties70")[0]
        table.children = list({row.values[0]: row for row in (*table.children, *rows)}.values())

    def remove(self, record):
        self.children = [child for child in self.children if child is not record]
        for child in self.children:
            child.remove(record)


def numbers(name, kind, *values):
    return Record(b"P", "SSSS" + "D" * len(values), [name, kind, b"", b"A", *values])


def choice(name, value):
    return Record(b"P", "SSSSI", [name, b"enum", b"", b"", value])


def parsed(path):
    from io_scene_fbx import parse_fbx

    def converted(element):
        children = list(map(converted, element.elems))
        return Record(element.id, bytes(element.props_type).decode(), list(element.props), children)

    return converted(parse_fbx.parse(str(path))[0])


def edit(path, change, version=7400):
    """`change` gets the record that holds all others."""
    root, footer = parsed(path), path.read_bytes()[-160:]
    change(root)
    data = bytearray(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version))
    _append(data, root.children, struct.Struct("<QQQB" if version >= 7500 else "<IIIB"))
    path.write_bytes(data + footer)


def spoil_before_proof(monkeypatch, change):
    """Has each file that an export writes changed on disk, just before the proof reads it back."""
    read = proof.fbx_bytes
    monkeypatch.setattr(proof, "fbx_bytes", lambda path: edit(path, change) or read(path))


def _encoded(code, value):
    if code in "SR":
        return code.encode() + struct.pack("<I", len(value)) + value
    if code in _ARRAYS:
        array = np.asarray(value, dtype=_ARRAYS[code])
        return code.encode() + struct.pack("<III", array.size, 0, array.nbytes) + array.tobytes()
    return code.encode() + struct.pack(f"<{_NUMBERS[code]}", value)


def _append(data, records, head):
    for record in records:
        start, values = len(data), b"".join(map(_encoded, record.codes, record.values))
        data += bytes(head.size) + record.name + values
        if record.children:
            _append(data, record.children, head)
        head.pack_into(data, start, len(data), len(record.values), len(values), len(record.name))
    data += bytes(head.size)
