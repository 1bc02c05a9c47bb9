"""The JSON text in which a scene keeps what the artist chose.

    {"version": 1, "settings": {"route": "fbx"}, "dismissed": [...], "export": {...}, "assets": [...]}

Only settings that were chosen are stored. Keys that this release does not know are ignored and kept.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..errors import SettingsError
from .options import FIELDS, checked

VERSION = 1
MAX_CHARACTERS = 16 << 20

_PLACE = "the True Up settings saved in the scene"
DAMAGED = f"{_PLACE} are damaged"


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
    return document


def chosen_settings(text: object) -> dict[str, Any]:
    """The stored settings by field name."""
    return dict(_chosen_in(text)) if isinstance(text, str) else _chosen_in.__wrapped__(text)


# An export asks once for each file, and the text grows with the list of assets.
@lru_cache(maxsize=2)
def _chosen_in(text: object) -> dict[str, Any]:
    known = {name: value for name, value in load(text)["settings"].items() if name in FIELDS}
    try:
        return checked(known)
    except SettingsError as error:
        raise SettingsError(f"{_PLACE}: {error}") from error


def with_settings(text: object, changes: Mapping[str, object]) -> str:
    """The document after `changes`."""
    document = load(text)
    document["settings"] |= checked(changes)
    return json.dumps(document)


def with_entry(text: object, key: str, value: object) -> str:
    """The document with one of its other parts replaced."""
    return json.dumps(load(text) | {key: value})
