"""Remembers the last export for Export Again, and tells when repeating it would write something else to its file."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

import bpy

from ...blender.state.storage import store_text, stored_text
from ...errors import SettingsError
from ...files import folded
from ...findings import names_text
from ...settings.stored import with_settings
from ...settings.targets import (
    Origin,
    Target,
    last_export_as_saved,
    last_origin,
    last_target,
    stored_targets,
    with_last_export,
)
from ..common.events import on

_MOST_NAMES = 3


def remember(context: bpy.types.Context, target: Target, settings: Mapping[str, object]) -> None:
    """Store the target and the settings in the scene, unless the scene is linked from another file.

    A change is an undo step, which also marks the `.blend` as modified.
    """
    scene = context.scene
    assert scene is not None
    text = with_settings(stored_text(scene), settings)
    text = with_last_export(text, target._replace(path=portable(target.path)), _origin_now(context, target))
    if scene.library is None and text != stored_text(scene):
        store_text(scene, text)
        bpy.ops.ed.undo_push(message="Remember Export")


def difference(context: bpy.types.Context, last: Target) -> str | None:
    """A sentence on how repeating the last export would now write something else, or None if it would not."""
    then, now = last_origin(stored_text(context.scene)), _origin_now(context, last)
    name = bpy.path.basename(last.path)
    if then.file and now.file and folded(then.file) != folded(now.file):
        old, new = PurePosixPath(then.file).name, PurePosixPath(now.file).name
        where = " in another folder" if old == new else ""
        return f"{name} was exported from {old}{where}, and this is {new}."
    if then.scene not in (None, now.scene):
        return f"{name} was exported from the scene {then.scene}, and this is {now.scene}."
    if _differs_from_saved_target(stored_text(context.scene)):
        return f"{name} is among the assets with other objects, another pivot or other options, which Export All uses."
    if then.selected is None or not now.selected or then.selected == now.selected:
        return None
    lost = names_text(sorted(set(then.selected) - set(now.selected)), _MOST_NAMES)
    gained = names_text(sorted(set(now.selected) - set(then.selected)), _MOST_NAMES)
    changes = " and ".join(filter(None, (lost and f"lose {lost}", gained and f"gain {gained}")))
    return f"The selection has changed, so {name} would {changes}."


def suggested_path(context: bpy.types.Context, last: Target) -> str:
    """The path for the file browser: the last one, or a new name in its folder if the export is of something else."""
    path = bpy.path.abspath(last.path)
    if difference(context, last) is None:
        return path
    selected = _origin_now(context, last).selected
    stem = bpy.path.clean_name(selected[0]) if selected else Path(bpy.data.filepath or path).stem
    return str(Path(path).with_name(f"{stem}.fbx"))


def _differs_from_saved_target(text: object) -> bool:
    """Whether Export All writes the file of the last export in another way."""
    with suppress(SettingsError):
        last = last_export_as_saved(text)
        for saved in stored_targets(text):
            if last and folded(saved.folder + saved.file_name) == folded(last.folder + last.file_name):
                return saved._replace(path=last.path) != last
    return False


def _origin_now(context: bpy.types.Context, target: Target) -> Origin:
    assert context.scene is not None
    assert context.view_layer is not None
    selected = tuple(sorted(context.view_layer.objects.selected.keys())) if target.selection else None
    return Origin(_seen_from(target, bpy.data.filepath), context.scene.name, selected)


def _seen_from(target: Target, blend: str) -> str | None:
    """The path of a `.blend`, relative to the target's folder if both are on one drive."""
    if not blend:
        return None
    folder = Path(bpy.path.abspath(target.path, start=str(Path(blend).parent))).parent
    with suppress(ValueError):
        blend = os.path.relpath(blend, folder)
    return Path(blend).as_posix()


def portable(path: str, blend: str = "") -> str:
    """Make a path relative to the `.blend`, so that it holds in a colleague's checkout. One on another drive stays."""
    with suppress(ValueError):
        if (blend := blend or bpy.data.filepath) and not path.startswith("//"):
            return f"//{Path(os.path.relpath(path, Path(blend).parent)).as_posix()}"
    return path


@on("save_pre")
def _record_origin_before_saving(saved_as: str, *_: object) -> None:
    """Record this `.blend` as the origin of a last export that has none, such as one made before the first save.

    On Save As it records the old name, so that the copy asks before it overwrites the original's FBX.
    """
    for scene in bpy.data.scenes:
        with suppress(SettingsError):
            text = stored_text(scene)
            target, origin = last_target(text), last_origin(text)
            if target and origin.file is None and scene.library is None:
                origin = origin._replace(file=_seen_from(target, bpy.data.filepath or saved_as))
                store_text(scene, with_last_export(text, target, origin))
