"""Remembers where an export went and what it was made from, and tells when the next would be of something else."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

import bpy
from bpy.app.handlers import persistent

from ...blender.state.storage import store_text, stored_text
from ...errors import SettingsError
from ...files import folded
from ...findings import names_text
from ...settings.destination import Destination, Origin, stored_destination
from ...settings.stored import with_settings
from ...settings.targets import Target, stored_targets

_MOST_NAMES = 3


def remember(context: bpy.types.Context, destination: Destination, settings: Mapping[str, object]) -> None:
    """A change is an undo step, which also marks the file as changed. A linked scene can store nothing."""
    scene = context.scene
    assert scene is not None
    destination = destination._replace(path=portable(destination.path), origin=_origin_now(context, destination))
    text = destination.stored_in(with_settings(stored_text(scene), settings))
    if scene.library is None and text != stored_text(scene):
        store_text(scene, text)
        bpy.ops.ed.undo_push(message="Remember Export")


def difference(context: bpy.types.Context, destination: Destination) -> str | None:
    """A sentence on how an export to `destination` would now be of something else than the last."""
    then, now = destination.origin, _origin_now(context, destination)
    name = bpy.path.basename(destination.path)
    if then.file and now.file and folded(then.file) != folded(now.file):
        old, new = PurePosixPath(then.file).name, PurePosixPath(now.file).name
        return f"{name} was exported from {old}{' in another folder' * (old == new)}, and this is {new}."
    if then.scene not in (None, now.scene):
        return f"{name} was exported from the scene {then.scene}, and this is {now.scene}."
    if _is_listed_otherwise(context, destination):
        return f"{name} is among the assets with other objects, another pivot or other options, which Export All uses."
    if then.selected is None or not now.selected or then.selected == now.selected:
        return None
    lost = names_text(sorted(set(then.selected) - set(now.selected)), _MOST_NAMES)
    gained = names_text(sorted(set(now.selected) - set(then.selected)), _MOST_NAMES)
    changes = " and ".join(filter(None, (lost and f"lose {lost}", gained and f"gain {gained}")))
    return f"The selection has changed, so {name} would {changes}."


def suggested_path(context: bpy.types.Context, destination: Destination) -> str:
    """For the file browser: the last path, or a name of its own in that folder for what is something else."""
    path = bpy.path.abspath(destination.path)
    if difference(context, destination) is None:
        return path
    selected = _origin_now(context, destination).selected
    stem = bpy.path.clean_name(selected[0]) if selected else Path(bpy.data.filepath or path).stem
    return str(Path(path).with_name(f"{stem}.fbx"))


def _is_listed_otherwise(context: bpy.types.Context, destination: Destination) -> bool:
    own = Target.of_destination(destination)
    with suppress(SettingsError):
        for asset in stored_targets(stored_text(context.scene)):
            if folded(asset.folder + asset.file_name) == folded(own.folder + own.file_name):
                return asset._replace(path=own.path) != own
    return False


def _origin_now(context: bpy.types.Context, destination: Destination) -> Origin:
    assert context.scene is not None
    assert context.view_layer is not None
    selected = tuple(sorted(context.view_layer.objects.selected.keys())) if destination.selection else None
    return Origin(_seen_from(destination, bpy.data.filepath), context.scene.name, selected)


def _seen_from(destination: Destination, blend: str) -> str | None:
    if not blend:
        return None
    folder = Path(bpy.path.abspath(destination.path, start=str(Path(blend).parent))).parent
    with suppress(ValueError):
        blend = os.path.relpath(blend, folder)
    return Path(blend).as_posix()


def portable(path: str, blend: str = "") -> str:
    """Relative to the `.blend`, so that it holds in a colleague's checkout. Another drive has no such path."""
    with suppress(ValueError):
        if (blend := blend or bpy.data.filepath) and not path.startswith("//"):
            return f"//{Path(os.path.relpath(path, Path(blend).parent)).as_posix()}"
    return path


@persistent
def _name_unknown_origins(saved_as: str, *_: object) -> None:
    """An export that names no file, as from one not saved yet, belongs to the name before any Save As."""
    for scene in bpy.data.scenes:
        with suppress(SettingsError):
            destination = stored_destination(stored_text(scene))
            if destination and destination.origin.file is None and scene.library is None:
                origin = destination.origin._replace(file=_seen_from(destination, bpy.data.filepath or saved_as))
                store_text(scene, destination._replace(origin=origin).stored_in(stored_text(scene)))


def register() -> None:
    bpy.app.handlers.save_pre.append(_name_unknown_origins)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_name_unknown_origins)
