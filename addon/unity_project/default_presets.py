"""Tells whether a project sets up new models with a Preset of its own."""

import re
from contextlib import suppress
from pathlib import Path

from ..errors import SettingsError
from ..files.text_files import read_text

_MAX_BYTES = 1 << 20
# 1041 is the class of Unity's FBX importer. Its presets follow, up to the next class.
_MODEL_PRESET = re.compile(
    r"m_NativeTypeID:\s*1041\b(?:(?!m_NativeTypeID).)*?m_Preset:\s*\{fileID:\s*[-1-9]", re.DOTALL
)


def has_default_model_preset(project: Path) -> bool:
    """Unity applies such a Preset only to a model that has no `.meta` yet."""
    with suppress(SettingsError):
        return bool(_MODEL_PRESET.search(read_text(project / "ProjectSettings" / "PresetManager.asset", _MAX_BYTES)))
    return False
