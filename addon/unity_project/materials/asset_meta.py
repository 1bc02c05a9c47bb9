"""The `.meta` of a material or an image, and the note in it by which True Up knows a file of its own.

The note is JSON in the importer's `userData`, which Unity keeps when it rewrites, moves or renames the asset. It
repeats the GUID, so a copy that someone made in Unity, which gets a new one, is theirs.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...errors import SettingsError
from ...files.meta_text import Entry, MetaText, quoted
from ...settings.decoding import decoded
from .mat_text import Values, is_same, unity_text

_NOTE_KEY = "trueup"
_NEW_MATERIAL_IMPORTER = """\
NativeFormatImporter:
  externalObjects: {}
  mainObjectFileID: 2100000
"""
_LAST_KEYS = "  userData: \n  assetBundleName: \n  assetBundleVariant: \n"


class AssetMeta:
    """A damaged file has neither a GUID nor a note."""

    def __init__(self, content: bytes) -> None:
        try:
            self.document = MetaText(unity_text(content))
        except SettingsError:
            self.document = MetaText("")
        guid = self.document.root.text("guid").lower()
        self.guid = guid if re.fullmatch("[0-9a-f]{32}", guid) else ""
        sections = (entry for entry in self.document.root.children if entry.key.endswith("Importer"))
        self.importer = next(sections, Entry("", 0))

    @classmethod
    def new(cls, guid: str, importer: str = _NEW_MATERIAL_IMPORTER) -> "AssetMeta":
        return cls(f"fileFormatVersion: 2\nguid: {guid}\n{importer}{_LAST_KEYS}".encode())

    def __bytes__(self) -> bytes:
        return str(self.document).encode(errors="surrogateescape")

    @property
    def note(self) -> dict[str, Any] | None:
        """None if True Up did not write this asset."""
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            note = json.loads(self.importer.text("userData"))[_NOTE_KEY]
            if note["guid"] == self.guid:
                return note
        return None

    def set_note(self, note: Mapping[str, object]) -> None:
        text = json.dumps({_NOTE_KEY: {**note, "guid": self.guid}}, separators=(",", ":"), sort_keys=True)
        # Unity breaks a long line at its spaces.
        self.document.set(self.importer, "userData", quoted(text.replace(" ", "\\u0020")))


class MaterialNote(NamedTuple):
    """What an export had for a `.mat`, by which the next one tells a change in Blender from a change in Unity."""

    material: str
    """Its name in Blender."""
    source: str
    """A digest of where it came from."""
    values: dict[str, Any]
    image_uses: dict[str, Any]
    """The `ImageUse` of each texture property, as a list."""

    @classmethod
    def of(cls, meta: AssetMeta) -> "MaterialNote | None":
        """None if True Up did not write the material."""
        try:
            note = decoded(cls, meta.note, "the note")
            values: Values = {}
            for key, value in note.values.items():
                values[key] = value if isinstance(value, str) else decoded(_kind_of(value), value, key)
        except SettingsError:
            return None
        return note._replace(values=values)

    def write_to(self, meta: AssetMeta) -> None:
        meta.set_note(self._asdict())

    def has_values_of(self, other: "MaterialNote") -> bool:
        keys = {*self.values, *other.values}
        is_equal = all(is_same(self.values.get(key), other.values.get(key)) for key in keys)
        return is_equal and self.material == other.material


def _kind_of(value: object) -> Any:
    return tuple[float, ...] if isinstance(value, list) else float
