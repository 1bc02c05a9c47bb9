"""The JSON text in which a scene keeps what the artist chose.

    {"version": 1, "settings": {"route": "fbx"}, "dismissed": [...], "export": {...}, "assets": [...]}

Only settings that were chosen are stored. Keys that this release does not know are ignored and kept.
"""

import json
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from ..errors import SettingsError
from .decoding import decoded
from .options import OPTIONS, checked, without_auto
from .presets import set_by

T = TypeVar("T")

VERSION = 1
MAX_CHARACTERS = 16 << 20

_PLACE = "the True Up settings saved in the scene"
DAMAGED = f"{_PLACE} are damaged"

# The file dialog of releases 1.0 and 1.1 stored all its options, touched or not. These were their defaults.
_UNTOUCHED_DATA_OPTIONS = {
    "path_mode": "AUTO",
    **dict.fromkeys(("embed_textures", "use_custom_props", "use_tspace", "use_triangles"), False),
}
_UNTOUCHED_OPTIONS = _UNTOUCHED_DATA_OPTIONS | {
    "forward": "-Y",
    "clips": "scene",
    "split": "none",
    "name": "{file}_{part}",
    "skip": "",
    "rig": "as-is",
    "sockets": "",
    "bone_axis": "Y",
    "max_weights": 0,
    "armature_node": True,
    **dict.fromkeys(("clip_files", "group_lods", "to_origin", "deform_only", "leaf_bones", "camera_leaves"), False),
    **dict.fromkeys(("linear_colors", "active_first", "meta", "match", "keep_safe"), False),
}
_ALL_CHOSEN = "all_chosen"


def load(text: object) -> dict[str, Any]:
    """The whole document. `text` is None for a scene that has none yet."""
    if text is None:
        return {"version": VERSION, "settings": {}}
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise SettingsError(DAMAGED)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingsError(DAMAGED) from error
    if not isinstance(document, dict) or not isinstance(document.get("version"), int):
        raise SettingsError(DAMAGED)
    if document["version"] > VERSION:
        raise SettingsError(f"{_PLACE} come from a newer True Up; update it")
    if not isinstance(document.setdefault("settings", {}), dict):
        raise SettingsError(DAMAGED)
    if _looks_stored_by_old_dialog(document) and not document.get(_ALL_CHOSEN):
        stored = document["settings"].items()
        document["settings"] = {
            name: value for name, value in stored if (name, value) not in _UNTOUCHED_OPTIONS.items()
        }
        document[_ALL_CHOSEN] = True
    return document


def _looks_stored_by_old_dialog(document: Mapping[str, Any]) -> bool:
    """Hardly anyone sets all the options for data by hand. One may be missing because `trueup.toml` gave it."""
    return len(_UNTOUCHED_DATA_OPTIONS.keys() - document["settings"].keys()) <= 1


def chosen_settings(text: object) -> dict[str, Any]:
    """The stored settings by field name."""
    return dict(_chosen_in(text)) if isinstance(text, str) else _chosen_in.__wrapped__(text)


# An export asks once for each file, and the text grows with the list of assets.
@lru_cache(maxsize=2)
def _chosen_in(text: object) -> dict[str, Any]:
    known = {name: value for name, value in load(text)["settings"].items() if name in OPTIONS}
    try:
        return checked(known)
    except SettingsError as error:
        raise SettingsError(f"{_PLACE}: {error}") from error


def with_settings(text: object, changes: Mapping[str, object], forgotten: Collection[str] = ()) -> str:
    """The document after `changes`. The `forgotten` settings, and those that a new preset decides, are removed."""
    document, changes = load(text), checked(changes)
    removed = {*forgotten, *set_by(changes)}
    kept = {name: value for name, value in document["settings"].items() if name not in removed}
    document["settings"] = kept | without_auto(changes)
    if _looks_stored_by_old_dialog(document):
        document[_ALL_CHOSEN] = True
    return json.dumps(document)


def stored_entry(text: object, key: str, kind: type[T]) -> T | None:
    """One of the document's other parts, read as a `kind`. None if the document lacks that part."""
    value = load(text).get(key)
    try:
        return None if value is None else decoded(kind, value, key)
    except SettingsError as error:
        raise SettingsError(f"{DAMAGED}: {error}") from error


def with_entry(text: object, key: str, value: object) -> str:
    """The document with one of its other parts replaced."""
    return json.dumps(load(text) | {key: value})
