"""What an exported file says about how it was made, so that the next export over it need not guess.

The record is a line of JSON in the comment of the FBX's header:

    True Up: {"options": {"rig": "game"}, "style": null, "accepted": ["Cape"]}
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...asset import Asset
from ...errors import FileError, SettingsError
from ...fbx.read.document import Document
from ...fbx.read.records import damage_named
from ...settings import Options, Settings
from ...settings.decoding import decoded
from ...settings.options import checked
from ...settings.resolved import StockStyle

CONVENTIONS = (
    "forward",
    "to_origin",
    "skip",
    "rig",
    "sockets",
    "bone_axis",
    "deform_only",
    "armature_node",
    "leaf_bones",
    "camera_leaves",
    "clip_files",
    "join",
)
"""The options that decide a file's axes, nodes and takes."""

_PREFIX = "True Up: "
_CREATOR_ENDING, _HEADER_BYTES = b" - True Up", 1024


class FileRecord(NamedTuple):
    options: Mapping[str, Any]
    """The CONVENTIONS that differ from the defaults."""
    style: StockStyle | None = None
    accepted: frozenset[str] = frozenset()
    """The objects whose unavoidable mismatch the artist accepted by overwriting the file."""
    parts: Mapping[str, tuple[str, ...]] = {}
    """For each part of a joined mesh, its materials that differ between objects. The FBX has no node that tells."""

    @classmethod
    def of(cls, settings: Settings, accepted: frozenset[str] = frozenset()) -> "FileRecord":
        values = {name: getattr(settings, name) for name in CONVENTIONS}
        options = {name: value for name, value in values.items() if value != getattr(Options, name)}
        return cls(options, settings.stock, accepted)

    def text(self) -> str:
        style = self.style and self.style._asdict()
        stored = {"options": self.options, "style": style, "accepted": sorted(self.accepted)}
        return _PREFIX + json.dumps(stored | {"parts": self.parts} if self.parts else stored)

    def with_parts_of(self, asset: Asset) -> "FileRecord":
        surfaces = {material.name: material.surface for material in asset.materials if material.surface}
        varying = {name for name, each in surfaces.items() if each.baked_for or each.fitted_to}
        varying.update(*({name, each.source} for name, each in surfaces.items() if each.source not in ("", name)))
        joined = (part for node in asset.nodes for part in node.joined)
        parts = {part.name: tuple(name for name in part.materials if name in varying) for part in joined}
        return self._replace(parts={name: materials for name, materials in parts.items() if materials})


def names_true_up_as_creator(content: bytes) -> bool:
    """Whether True Up wrote this FBX. It also knows the files of release 1, which have no record."""
    return _CREATOR_ENDING in content[:_HEADER_BYTES]


def record_in(document: Document) -> FileRecord | None:
    """None if the file has no record that this release can read."""
    try:
        with damage_named():
            header = document.root.child(b"FBXHeaderExtension")
            lines = header.child(b"SceneInfo").child(b"MetaData").text(b"Comment").split("\n")
            if (line := next((line for line in lines if line.startswith(_PREFIX)), None)) is None:
                return None
            stored = json.loads(line.removeprefix(_PREFIX))
            record = decoded(FileRecord, stored, "the record")
            if record.style:
                # The decoder would turn an axis of 1 into 1.0, and the next export would then change the file.
                record = record._replace(style=record.style._replace(axes=tuple(stored["style"]["axes"])))
            options = checked({name: value for name, value in record.options.items() if name in CONVENTIONS})
            return record._replace(options=options)
    except (FileError, SettingsError):
        return None
