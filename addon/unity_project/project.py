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
# 1041 is the class of Unity's FBX importer. Its presets follow, up to the next class.
_MODEL_PRESET = re.compile(
    r"m_NativeTypeID:\s*1041\b(?:(?!m_NativeTypeID).)*?m_Preset:\s*\{fileID:\s*[-1-9]", re.DOTALL
)


def project_of(path: Path, may_lack_settings: bool = False) -> Path | None:
    """The folder that has `ProjectSettings`, and `path` below its `Assets` or `Packages`. `path` need not exist.

    A partial checkout may lack the settings. With `may_lack_settings`, the outermost folder with `Assets` counts then.
    """
    above = [*plain_path(path).parents, *path.resolve().parents]
    roots = [folder for folder in above if folder.name.casefold() in ("assets", "packages")]
    project = next((root.parent for root in roots if (root.parent / "ProjectSettings").is_dir()), None)
    if project or not may_lack_settings:
        return project
    folders = [root.parent for root in roots if root.name.istitle() and (root.parent / "Assets").is_dir()]
    return min(folders, key=lambda folder: len(folder.parts), default=None)


def editor_version(project: Path) -> EditorVersion | None:
    """The project's Unity version, if it states one. In a merge conflict it is the older, whose files both accept."""
    with suppress(SettingsError):
        found = _VERSION.findall(read_text(project / "ProjectSettings" / "ProjectVersion.txt", _MAX_BYTES))
        return min(((int(year), int(release), int(patch)) for year, release, patch in found), default=None)
    return None


def has_default_model_preset(project: Path) -> bool:
    """Whether the project has a default Preset for models. Unity applies it only to a model without a `.meta`."""
    with suppress(SettingsError):
        return bool(_MODEL_PRESET.search(read_text(project / "ProjectSettings" / "PresetManager.asset", _MAX_BYTES)))
    return False
