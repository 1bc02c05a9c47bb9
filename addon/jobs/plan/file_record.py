"""What an exported file says about how it was made, so that the next export over it need not guess.

It is a line of the comment in the FBX's header, as JSON:

    True Up: {"options": {"rig": "game"}, "style": null, "accepted": ["Cape"]}
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import FileError, SettingsError
from ...fbx.read.records import damage_named, parse_binary
from ...files import version_of
from ...settings import Settings
from ...settings.drop_in import StockStyle
from ...settings.options import checked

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

    @classmethod
    def of(cls, settings: Settings, accepted: frozenset[str] = frozenset()) -> "FileRecord":
        values = {name: getattr(settings, name) for name in CONVENTIONS}
        options = {name: value for name, value in values.items() if value != getattr(Settings, name)}
        return cls(options, settings.stock, accepted)

    def text(self) -> str:
        style = self.style and self.style._asdict()
        return _PREFIX + json.dumps({"options": self.options, "style": style, "accepted": sorted(self.accepted)})


def is_written_by_true_up(path: Path) -> bool:
    """Also for the files of releases that left no record."""
    with suppress(OSError), path.open("rb") as file:
        return _CREATOR_ENDING in file.read(_HEADER_BYTES)
    return False


def read_record(path: Path) -> FileRecord | None:
    """None where there is no file, or where it has no record that this release can read."""
    try:
        return _read(path, version_of(path))
    except (OSError, FileError, SettingsError):
        return None


@lru_cache(maxsize=1024)
def _read(path: Path, _version: object) -> FileRecord | None:
    with damage_named():
        header = parse_binary(path.read_bytes()).child(b"FBXHeaderExtension")
        lines = header.child(b"SceneInfo").child(b"MetaData").text(b"Comment").split("\n")
        if (line := next((line for line in lines if line.startswith(_PREFIX)), None)) is None:
            return None
        stored = json.loads(line.removeprefix(_PREFIX))
        options = checked({name: value for name, value in stored["options"].items() if name in CONVENTIONS})
        style = stored["style"] and StockStyle(**stored["style"] | {"axes": tuple(stored["style"]["axes"])})
        return FileRecord(options, style, frozenset(stored["accepted"]))
