"""The settings that the panels follow, and which file dictates each."""

import time
from typing import Any, NamedTuple

import bpy

from ..errors import SettingsError
from ..scene.stage import open_file
from ..scene.storage import settings_of, stored_text
from ..settings import Settings
from ..settings.precedence import from_files
from .revision import Latest

# The files are looked at again this often, in seconds: they may be on a slow drive.
_FRESH_FOR = 1.0


class InForce(NamedTuple):
    settings: Settings
    dictated: dict[str, str]
    """For each setting that a `.meta` or `trueup.toml` gives, that file's name."""
    problem: str | None = None
    """Why the settings cannot be read. No number may be shown then."""


_latest: Latest[InForce] = Latest()


def in_force(scene: Any) -> InForce:
    key = (str(stored_text(scene)), bpy.data.filepath, time.monotonic() // _FRESH_FOR)
    return _latest.get(key, lambda: _read(scene))


def _read(scene: Any) -> InForce:
    try:
        dictated = {name: path.name for path, values in from_files(open_file()) for name in values}
        return InForce(settings_of(scene), dictated)
    except SettingsError as error:
        return InForce(Settings(), {}, str(error))
