"""The JSON text in which a scene keeps what the artist chose.

    {"version": 1, "settings": {"route": "fbx"}, "dismissed": [...], "export": {...}, "assets": [...]}

Only the options that the artist set are stored. Keys that this release does not know are ignored and kept.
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
# This key marks a document whose options were all set on purpose, though they look like the old dialog's.
_ALL_CHOSEN = "all_chosen"


def load(text: object) -> dict[str, Any]:
    """Parse the whole document. `text` is None for a scene that has stored nothing yet."""
    if text is None:
        return {"version": VERSION, "settings": {}}
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise SettingsError(f"{DAMAGED}: they are not a text of at most {MAX_CHARACTERS:,} characters")
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{DAMAGED}: they are not valid JSON") from error
    document = _part(dict[str, Any], parsed, "the text")
    if _part(int, document.get("version"), "version") > VERSION:
        raise SettingsError(f"{_PLACE} come from a newer True Up; update it")
    document["settings"] = _part(dict[str, Any], document.get("settings", {}), "settings")
    if _looks_stored_by_old_dialog(document) and not document.get(_ALL_CHOSEN):
        stored = document["settings"].items()
        document["settings"] = {
            name: value for name, value in stored if (name, value) not in _UNTOUCHED_OPTIONS.items()
        }
        document[_ALL_CHOSEN] = True
    return document


def _part(kind: type[T], value: object, key: str) -> T:
    try:
        return decoded(kind, value, key)
    except SettingsError as error:
        raise SettingsError(f"{DAMAGED}: {error}") from error


def _looks_stored_by_old_dialog(document: Mapping[str, Any]) -> bool:
    """Whether the document holds the five options for textures and data, which hardly anyone sets all by hand.

    One of them may be missing, because the old dialog did not store an option that `trueup.toml` gave.
    """
    return len(_UNTOUCHED_DATA_OPTIONS.keys() - document["settings"].keys()) <= 1


def chosen_settings(text: object) -> dict[str, Any]:
    """Return the stored options by name."""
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
    """Return the text with `changes` stored. The `forgotten` options, and those that a new preset sets, go."""
    document, changes = load(text), checked(changes)
    removed = {*forgotten, *set_by(changes)}
    kept = {name: value for name, value in document["settings"].items() if name not in removed}
    document["settings"] = kept | without_auto(changes)
    if _looks_stored_by_old_dialog(document):
        document[_ALL_CHOSEN] = True
    return json.dumps(document)


def stored_entry(text: object, key: str, kind: type[T]) -> T | None:
    """Return a part of the document other than the options, read as a `kind`. None if there is no such part."""
    value = load(text).get(key)
    return None if value is None else _part(kind, value, key)


def with_entry(text: object, key: str, value: object) -> str:
    """Return the text with one part of the document replaced."""
    return json.dumps(load(text) | {key: value})


def stored_corrections(text: object) -> dict[str, str]:
    """Return the bone that the artist chose for each corrected part of Unity's Humanoid. Empty means no bone."""
    return stored_entry(text, "humanoid", dict[str, str]) or {}


def with_corrections(text: object, mapping: Mapping[str, str]) -> str:
    """Return the stored text with these corrections in place of the earlier ones."""
    return with_entry(text, "humanoid", dict(mapping))
