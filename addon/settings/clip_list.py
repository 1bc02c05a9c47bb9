"""The clip list that a scene stores. It holds only what the artist changed; the rest follows the actions."""

from collections.abc import Iterable
from typing import NamedTuple

from ..errors import SettingsError
from .stored import DAMAGED, load, with_entry

# What the exporter of Blender 2.7 called the timeline. That take starts at time zero, unlike today's.
OLD_TIMELINE_NAME = "Default Take"
# The frame on which Blender's importer puts a file's time zero.
IMPORTED_ZERO = 1


class ClipEntry(NamedTuple):
    source: str
    """The name of an action, or of NLA strips."""
    is_strip: bool = False
    enabled: bool = True
    name: str = ""
    """The clip's name, unless it is that of its source."""
    frames: tuple[int, int] | None = None
    loop: bool | None = None
    root_motion: bool = False


def stored_clips(text: object) -> list[ClipEntry]:
    entries = load(text).get("clips", [])
    if not isinstance(entries, list):
        raise SettingsError(DAMAGED)
    return [_entry(entry) for entry in entries]


def with_clips(text: object, entries: Iterable[ClipEntry]) -> str:
    """The stored text with this clip list."""
    return with_entry(text, "clips", [entry._asdict() for entry in entries])


def _entry(stored: object) -> ClipEntry:
    match stored:
        case {
            "source": str(source),
            "is_strip": bool(is_strip),
            "enabled": bool(enabled),
            "name": str(name),
            "frames": None | [int(), int()] as frames,
            "loop": None | bool() as loop,
            "root_motion": bool(root_motion),
        }:
            span = None if frames is None else (min(frames), max(frames))
            return ClipEntry(source, is_strip, enabled, name, span, loop, root_motion)
    raise SettingsError(DAMAGED)
