"""Reads which Unity Editor a project was last opened with."""

import re
from contextlib import suppress
from pathlib import Path

from ..errors import SettingsError
from ..files.text_files import read_text

EditorVersion = tuple[int, int, int]

_MAX_BYTES = 1 << 20
_VERSION = re.compile(r"m_EditorVersion:\s*(\d{1,4})\.(\d{1,3})\.(\d{1,3})")


def editor_version(project: Path) -> EditorVersion | None:
    """None if the project does not say. Of the two in a merge conflict it is the older, whose files both accept."""
    with suppress(SettingsError):
        found = _VERSION.findall(read_text(project / "ProjectSettings" / "ProjectVersion.txt", _MAX_BYTES))
        return min(((int(year), int(release), int(patch)) for year, release, patch in found), default=None)
    return None
