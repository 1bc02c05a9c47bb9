"""The clip list that a scene stores. It holds only what the artist changed; the rest follows the actions."""

from collections.abc import Iterable
from typing import NamedTuple

from .stored import stored_entry, with_entry

# What the exporter of Blender 2.7 called the timeline. That take starts at time zero, unlike today's.
OLD_TIMELINE_NAME = "Default Take"
# The frame on which Blender's importer puts a file's time zero.
IMPORTED_ZERO = 1


class ClipEntry(NamedTuple):
    """What the artist set for one clip."""

    source: str
    """The name of an action, or of NLA strips."""
    is_strip: bool = False
    enabled: bool = True
    name: str = ""
    """The clip's name. If it is empty, the clip is named after its action or strip."""
    frames: tuple[int, int] | None = None
    loop: bool | None = None
    """Where this or `frames` is None, it follows the action or the strip."""
    root_motion: bool = False


def stored_clips(text: object) -> list[ClipEntry]:
    entries = stored_entry(text, "clips", list[ClipEntry]) or []
    return [entry._replace(frames=entry.frames and (min(entry.frames), max(entry.frames))) for entry in entries]


def with_clips(text: object, entries: Iterable[ClipEntry]) -> str:
    """Return the stored text with this clip list."""
    return with_entry(text, "clips", [entry._asdict() for entry in entries])
