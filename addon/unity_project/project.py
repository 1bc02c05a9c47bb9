"""Finds the Unity project that a file lies in, and reads its Editor version and its default Presets."""

import re
from contextlib import suppress
from pathlib import Path

from ..errors import SettingsError
from ..files import read_text
from ..settings.precedence import plain_path

EditorVersion = tuple[int, int, int]

_MAX_BYTES = 1 << 20
_VERSION = re.compile(r"m_EditorVersion:\s*(\d{1,4})\.(\d{1,3})\.(\d{1,3})")
_MAX_PRESET_BYTES = 1 << 20
# 1041 is the class of Unity's FBX importer. Its presets follow, up to the next class.
_MODEL_PRESET = re.compile(
    r"m_NativeTypeID:\s*1041\b(?:(?!m_NativeTypeID).)*?m_Preset:\s*\{fileID:\s*[-1-9]", re.DOTALL
)


def project_of(path: Path) -> Path | None:
    """The folder that has `ProjectSettings`, and `path` below its `Assets` or `Packages`. `path` need not exist."""
    above = [*plain_path(path).parents, *path.resolve().parents]
    folders = (folder.parent for folder in above if folder.name.casefold() in ("assets", "packages"))
    return next((folder for folder in folders if (folder / "ProjectSettings").is_dir()), None)


def editor_version(project: Path) -> EditorVersion | None:
    """None if the project does not say. Of the two in a merge conflict it is the older, whose files both accept."""
    with suppress(SettingsError):
        found = _VERSION.findall(read_text(project / "ProjectSettings" / "ProjectVersion.txt", _MAX_BYTES))
        return min(((int(year), int(release), int(patch)) for year, release, patch in found), default=None)
    return None


def has_default_model_preset(project: Path) -> bool:
    """Unity applies such a Preset only to a model that has no `.meta` yet."""
    with suppress(SettingsError):
        return bool(
            _MODEL_PRESET.search(read_text(project / "ProjectSettings" / "PresetManager.asset", _MAX_PRESET_BYTES))
        )
    return False
