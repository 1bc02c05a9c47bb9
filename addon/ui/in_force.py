"""The settings that the panels follow, and which file dictates each."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..errors import SettingsError
from ..scene.stage import open_file
from ..scene.storage import settings_of, stored_text
from ..settings import Settings, resolve
from ..settings.destination import Destination, stored_destination
from ..settings.precedence import from_files
from .revision import Latest, files

# The files are looked at again this often, in seconds: they may be on a slow drive.
_FRESH_FOR = 1.0


class InForce(NamedTuple):
    settings: Settings
    dictated: dict[str, str]
    """For each setting that a `.meta` or `trueup.toml` gives, that file's name."""
    destination: Destination | None = None
    problem: str | None = None
    """Why the settings cannot be read. No number may be shown then."""


_latest: Latest[InForce] = Latest()


def in_force(scene: Any) -> InForce:
    key = (str(stored_text(scene)), bpy.data.filepath, files(), time.monotonic() // _FRESH_FOR)
    return _latest.get(key, lambda: _read(scene))


def usable_settings(scene: Any) -> Settings:
    """Raises SettingsError where they cannot be read."""
    _latest.clear()
    if (found := in_force(scene)).problem:
        raise SettingsError(found.problem)
    return found.settings


def _read(scene: Any) -> InForce:
    """On route `clean` Unity imports the exported file, so the `.meta` that counts is the one beside it."""
    try:
        settings, model, destination = settings_of(scene), open_file(), stored_destination(stored_text(scene))
        if settings.route == "clean" and destination:
            model = Path(bpy.path.abspath(destination.path))
            settings = resolve({}, model, stored_text(scene), open_file())
        dictated = {name: path.name for path, values in from_files(model, open_file()) for name in values}
    except (SettingsError, OSError) as error:
        return InForce(Settings(), {}, None, str(error))
    return InForce(settings, dictated, destination)
