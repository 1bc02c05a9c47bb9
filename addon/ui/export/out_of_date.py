"""Tells whether a scene's exported files are older than the work in it.

Dates alone would mislead: an export does not touch a file that stays the same, and most artists save after exporting.
"""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ...blender.data.context import SceneContext
from ...blender.state.storage import stored_text
from ...errors import SettingsError
from ...jobs.export.on_save import destinations, is_complete, saved_version
from ...results import Result
from ...settings.stored import chosen_settings
from ..common import revision
from ..common.effective import effective_settings
from ..common.events import DISABLED, on
from ..common.state import unsaved
from .on_save import is_the_artists_save, record_of

# A checkout writes the `.blend` and its FBX in any order, within about this many seconds.
_SAME_MOMENT = 5.0


class _Moment(NamedTuple):
    """The last time that a scene was opened, saved or exported."""

    stamp: tuple[Hashable, ...]
    was_exported: bool


@dataclass
class _Work:
    moments: dict[int, _Moment] = field(default_factory=dict)
    """By the scene's session UID."""
    exported_at_save: set[int] = field(default_factory=set)


def has_new_edits(scene: Any) -> bool:
    """Whether Blender has reported an edit since the last save or export. It is quick enough for every redraw."""
    moment = unsaved[_Work].moments.get(scene.session_uid)
    return moment is not None and moment.stamp[0] != revision.work()


def _stamp(scene: Any) -> tuple[Hashable, ...]:
    """A value that changes with each edit that may change an exported file."""
    timeline = scene.frame_start, scene.frame_end, scene.render.fps, scene.unit_settings.scale_length
    settings = ""
    with suppress(SettingsError):
        settings = str(chosen_settings(stored_text(scene)))
    # Blender reports no update for a marker.
    holders = scene.timeline_markers, *(action.pose_markers for action in bpy.data.actions)
    markers = tuple((marker.name, marker.frame) for holder in holders for marker in holder)
    return revision.work(), hash(tuple(scene.objects.keys())), timeline, settings, markers


def older_files(scene: Any) -> list[Path]:
    """The scene's exported files, if it has been edited since they were written or found unchanged."""
    files = _exported_files(scene)
    if moment := unsaved[_Work].moments.get(scene.session_uid):
        if moment.stamp != _stamp(scene):
            return files
        if moment.was_exported:
            return []
    if not files or (record := record_of(scene)) is None or record.is_exported():
        return []
    with suppress(OSError):
        if max(file.stat().st_mtime for file in files) + _SAME_MOMENT < record.blend.stat().st_mtime:
            return files
    return []


def _exported_files(scene: Any) -> list[Path]:
    with suppress(SettingsError, OSError):
        paths = destinations(scene)
        if files := [path for path in paths if path.is_file()]:
            return files
        if paths and effective_settings(scene).settings.split != "none":
            return list(paths[0].parent.glob("*.fbx"))
    return []


def after_export_by_hand(context: Any, result: Result) -> None:
    scene = context.scene
    with suppress(SettingsError):
        if (paths := destinations(scene)) and is_complete(result, paths):
            SceneContext.of(context).view_layer.update()
            before, stamp = unsaved[_Work].moments.get(scene.session_uid), _stamp(scene)
            unsaved[_Work].moments[scene.session_uid] = _Moment(stamp, True)
            is_as_saved = before is not None and before == _Moment(stamp, False)
            if (is_as_saved or not bpy.data.is_dirty) and (record := record_of(scene)):
                record.set_exported(saved_version(record.blend))


def note_before_saving() -> None:
    work = unsaved[_Work]
    # A save after edits, which is the usual one, reads no file here.
    unedited = (
        scene
        for scene in bpy.data.scenes
        if (moment := work.moments.get(scene.session_uid)) and moment.stamp == _stamp(scene)
    )
    work.exported_at_save = {
        scene.session_uid for scene in unedited if _exported_files(scene) and not older_files(scene)
    }


def note_after_saving() -> None:
    """A save of a scene that is exported as it is must not make its files seem older, nor once it is opened again."""
    for scene in bpy.data.scenes:
        if scene.session_uid in unsaved[_Work].exported_at_save and (record := record_of(scene)):
            record.set_exported(saved_version(record.blend))
    note_as_on_disk()


def note_as_on_disk() -> None:
    unsaved[_Work].moments = {scene.session_uid: _Moment(_stamp(scene), False) for scene in bpy.data.scenes}


@on("save_pre")
def _before_saving(*_: object) -> None:
    if not bpy.app.background:
        note_before_saving()


@on("save_post")
def _after_saving(saved_as: str, *_: object) -> None:
    if is_the_artists_save(saved_as):
        note_after_saving()
        _note_once_evaluated()


@on("load_post")
def _after_loading(*_: object) -> None:
    unsaved[_Work].moments.clear()
    _note_once_evaluated()


def _note_once_evaluated() -> None:
    """Blender evaluates the scene after opening it, and after saving in Edit Mode. That is no edit."""
    if not bpy.app.timers.is_registered(_evaluate_and_note):
        bpy.app.timers.register(_evaluate_and_note)


def _evaluate_and_note() -> None:
    SceneContext.of().view_layer.update()
    note_as_on_disk()


@on(DISABLED)
def _stop_timer() -> None:
    if bpy.app.timers.is_registered(_evaluate_and_note):
        bpy.app.timers.unregister(_evaluate_and_note)
