"""What True Up keeps in a scene: one JSON string in a plain property, readable without the add-on."""

from collections.abc import Collection, Mapping
from typing import Any

from ...errors import EditError
from ...settings import Settings, resolve
from ...settings.dismissals import Dismissals
from ...settings.stored import with_settings
from ..data.context import open_file
from .name_marks import NameMarks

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
    """With the names that their objects, bones and actions have now."""
    return Dismissals(stored_text(scene), NameMarks().followed)


def settings_of(scene: Any, options: Mapping[str, object] | None = None) -> Settings:
    """The settings in force for a scene of the open file."""
    return resolve(options or {}, open_file(), stored_text(scene))
