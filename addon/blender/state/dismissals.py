"""Stores dismissals in a scene."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import bpy

from ...errors import SettingsError
from ...findings import Finding
from ...settings.dismissals import Dismissal, Dismissals
from .name_marks import mark_subjects
from .storage import dismissals_of, store_text, stored_text


def store_dismissals(scene: Any, findings: Sequence[Finding], dismissed: bool = True) -> None:
    """Dismiss these findings, or take them back."""
    store_current_names()
    store_text(scene, Dismissals(stored_text(scene)).text_with(findings, dismissed))
    _mark_dismissed()


def store_current_names() -> None:
    """Write the names that things have now into the dismissals of every scene, since all scenes share the marks."""
    for scene in _readable_scenes():
        if (current := dismissals_of(scene)).entries != Dismissals(stored_text(scene)).entries:
            store_text(scene, current.text_with([], dismissed=True))
    _mark_dismissed()


def _mark_dismissed() -> None:
    entries: list[Dismissal] = []
    for scene in _readable_scenes():
        entries += Dismissals(stored_text(scene)).entries
    mark_subjects(entries)


def _readable_scenes() -> list[Any]:
    """The panel reports a scene whose stored text is damaged. It must not stop the others from being saved."""
    scenes = []
    for scene in (scene for scene in bpy.data.scenes if scene.library is None):
        with suppress(SettingsError):
            Dismissals(stored_text(scene))
            scenes.append(scene)
    return scenes
