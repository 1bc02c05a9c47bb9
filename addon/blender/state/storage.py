"""What True Up keeps in a scene: one JSON string in a plain property, readable without the add-on."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import bpy

from ...errors import EditError, SettingsError
from ...findings import Finding
from ...settings import Settings, resolve
from ...settings.dismissals import Dismissals
from ...settings.stored import with_settings
from ..data.context import open_file
from .name_marks import NameMarks, mark_subjects

KEY = "trueup_settings"


def stored_text(scene: Any) -> object:
    return scene.get(KEY)


def store_text(scene: Any, text: str) -> None:
    if scene.library is not None:
        raise EditError(f"The scene {scene.name} is linked from another file, so nothing can be saved in it")
    scene[KEY] = text


def store_settings(scene: Any, changes: Mapping[str, object], forgotten: Collection[str] = ()) -> None:
    store_text(scene, with_settings(stored_text(scene), changes, forgotten))


def dismissals_of(scene: Any) -> Dismissals:
    """Return the scene's dismissals, under the names that their objects, bones and actions have now."""
    return Dismissals(stored_text(scene), NameMarks().followed)


def settings_of(scene: Any, options: Mapping[str, object] | None = None) -> Settings:
    """Return the settings in force for a scene of the open file."""
    return resolve(options or {}, open_file(), stored_text(scene))


def store_dismissals(scene: Any, findings: Sequence[Finding], dismissed: bool = True) -> None:
    """Dismiss these findings, or show them again."""
    store_current_names()
    store_text(scene, Dismissals(stored_text(scene)).text_with(findings, dismissed))
    _mark_dismissed()


def store_current_names() -> None:
    """Update the dismissals for objects, bones and actions that were renamed. All scenes share the name marks."""
    for scene in _readable_scenes():
        if (current := dismissals_of(scene)).entries != Dismissals(stored_text(scene)).entries:
            store_text(scene, current.text_with([], dismissed=True))
    _mark_dismissed()


def _mark_dismissed() -> None:
    mark_subjects([entry for scene in _readable_scenes() for entry in Dismissals(stored_text(scene)).entries])


def _readable_scenes() -> list[Any]:
    """Return the local scenes whose stored text can be read. A damaged one must not keep the file from saving."""
    scenes = []
    for scene in (scene for scene in bpy.data.scenes if scene.library is None):
        with suppress(SettingsError):
            Dismissals(stored_text(scene))
            scenes.append(scene)
    return scenes
