"""Reads and stores a scene's clip list so that each entry follows its action through a renaming.

The JSON text can only name an action, so the scene also points at each one that has an entry.
"""

from collections.abc import Sequence
from typing import Any

import bpy

from ...settings.clip_list import ClipEntry, stored_clips, with_clips
from .storage import store_text, stored_text

_KEY = "_trueup_clip_actions"


def clip_entries(scene: Any) -> list[ClipEntry]:
    """Return the scene's clip entries, under the names that their actions have now.

    The entry of a deleted action is dropped if another action with an entry has taken its name.
    """
    names = {link["source"]: link["action"].name for link in scene.get(_KEY, ()) if link.get("action")}
    return [
        entry if entry.is_strip else entry._replace(source=names.get(entry.source, entry.source))
        for entry in stored_clips(stored_text(scene))
        if entry.is_strip or entry.source in names or entry.source not in names.values()
    ]


def store_clip_entries(scene: Any, entries: Sequence[ClipEntry]) -> None:
    store_text(scene, with_clips(stored_text(scene), entries))
    sources = dict.fromkeys(entry.source for entry in entries if not entry.is_strip)
    # A linked action cannot be renamed from here.
    actions: list[Any] = [bpy.data.actions.get((source, None)) for source in sources]
    scene.pop(_KEY, None)
    if links := [{"source": action.name, "action": action} for action in actions if action]:
        scene[_KEY] = links
