"""The settings that the panels follow, and which of them a `.meta` or `trueup.toml` decides."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ...blender.data.context import open_file
from ...blender.state.storage import settings_of, stored_text
from ...errors import SettingsError
from ...jobs.plan.matching import as_recorded_at
from ...settings import Settings, resolve
from ...settings.precedence import from_files
from ...settings.presets import set_by
from ...settings.targets import Target, last_target
from .revision import Latest, files

# The `.meta` and `trueup.toml` are read again only after this many seconds, because they may be on a slow drive.
_FRESH_FOR = 1.0


class EffectiveSettings(NamedTuple):
    settings: Settings
    """What an export would use, including the conventions of the file that Export Again would replace."""
    given: Settings
    """The same without that file's conventions: what the scene, `trueup.toml` and the `.meta` say."""
    locked_by: dict[str, str]
    """For each setting that a `.meta` or `trueup.toml` gives, that file's name."""
    last_target: Target | None = None
    problem: str | None = None
    """Why the settings cannot be read. No number may be shown then."""


_settings = Latest[EffectiveSettings]()


def effective_settings(scene: Any) -> EffectiveSettings:
    key = (str(stored_text(scene)), bpy.data.filepath, files(), time.monotonic() // _FRESH_FOR)
    return _settings.get(key, lambda: _read(scene))


def usable_settings(scene: Any) -> Settings:
    """Read the settings afresh, for an operator. Raises SettingsError if they cannot be read."""
    _settings.clear()
    if (found := effective_settings(scene)).problem:
        raise SettingsError(found.problem)
    return found.settings


def _read(scene: Any) -> EffectiveSettings:
    """On route `clean` Unity imports the exported file, so the `.meta` that counts is the one beside it."""
    try:
        settings, model, target = settings_of(scene), open_file(), last_target(stored_text(scene))
        given = settings
        if settings.traits.written_by_true_up and target:
            model = Path(bpy.path.abspath(target.path))
            settings = given = resolve({}, model, stored_text(scene), open_file())
            if given.split == "none":
                without_route = replace(given, chosen=given.chosen - {"route"})
                settings = as_recorded_at(model, without_route, bool(bpy.data.armatures))
        locked_by = {name: path.name for path, values in from_files(model, open_file()) for name in set_by(values)}
    except (SettingsError, OSError) as error:
        return EffectiveSettings(Settings(), Settings(), {}, None, str(error))
    return EffectiveSettings(settings, given, locked_by, target)
