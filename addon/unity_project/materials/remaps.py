"""Reads and writes the rows of a model's `.meta` that put a `.mat` in the place of one of its materials."""

import re
from collections.abc import Collection, Mapping

from ...files.meta_text import Entry, quoted
from ..model_meta import ModelMeta

_ROW = """\
- first:
    type: UnityEngine:Material
    assembly: UnityEngine.CoreModule
    name: {name}
  second: {{fileID: 0}}"""
_GUID = re.compile(r"guid:\s*([0-9a-fA-F]{32})")
# The first `serializedVersion` whose models hold their own materials.
_FIRST_WITH_REMAPS = 22


def remaps_of(meta: ModelMeta) -> dict[str, str]:
    """The GUID of the `.mat` for each material's name. It is empty in a row that refers to nothing."""
    found = {name: _GUID.search(row.text("second")) for name, row in _rows(meta).items()}
    return {name: guid[1].lower() if guid else "" for name, guid in found.items()}


def with_remaps(content: bytes, remaps: Mapping[str, str]) -> bytes:
    """The `.meta` with these rows added or changed. All its other lines stay."""
    meta = ModelMeta.of_bytes(content)
    old, rows = remaps_of(meta), _rows(meta)
    for name, guid in sorted(remaps.items()):
        if old.get(name) != guid:
            row = rows.get(name) or meta.document.append(
                meta.importer, "externalObjects", _ROW.format(name=quoted(name))
            )
            meta.document.set(row, "second", f"{{fileID: 2100000, guid: {guid}, type: 2}}")
    return str(meta.document).encode()


def without_remaps(meta: ModelMeta, names: Collection[str]) -> ModelMeta:
    """The `.meta` as it would be without the rows for these materials."""
    copy = ModelMeta(str(meta.document))
    dropped = [row for name, row in _rows(copy).items() if name in names]
    kept = [row for row in copy.importer.items("externalObjects") if row not in dropped]
    copy.document.set_items(copy.importer, "externalObjects", kept)
    return copy.as_edited()


def uses_legacy_materials(meta: ModelMeta) -> bool:
    """Whether Unity finds or makes a `.mat` for each of the model's materials by its name."""
    location = meta.importer.text("materials/materialLocation")
    return location == "0" if location else meta.version < _FIRST_WITH_REMAPS


def _rows(meta: ModelMeta) -> dict[str, Entry]:
    rows = meta.importer.items("externalObjects")
    return {row.text("first/name"): row for row in rows if row.text("first/type").endswith(":Material")}
