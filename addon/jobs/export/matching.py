"""Gives an export the conventions, nodes and takes of the files that it replaces."""

import glob
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...asset import Asset
from ...blender.extract.scope.split import Part
from ...blender.state.context import SceneContext
from ...errors import FileError
from ...fbx.read.asset import read_fbx
from ...findings import Finding
from ...settings import Settings
from .drop_in import in_conventions_of, old_files
from .file_record import read_record
from .old_conventions import guess_findings, guessed_record
from .old_takes import with_old_takes, with_route_takes

if TYPE_CHECKING:
    import bpy


class Matched(NamedTuple):
    settings: Settings
    findings: list[Finding]


def matched(
    scene_context: SceneContext, settings: Settings, parts_for: Callable[[Settings], Mapping[Path, Part]]
) -> Matched:
    """The conventions are those of the first old file, so that new parts of a kit take them too.

    `match` stays on only where there is an old file. `parts_for` gives the files that some settings would write.
    """
    if not (settings.match or settings.stock):
        return Matched(settings, [])
    parts = parts_for(settings)
    old = _readable_files(parts) if settings.match else {}
    if not old:
        return Matched(with_route_takes(scene_context, replace(settings, match=False), objects_of(parts)), [])
    settings, first = replace(settings, old_files=old_files(list(old.values()))), next(iter(old))
    has_rig = any(obj.pose for obj in objects_of(parts))
    if record := read_record(first):
        settings, findings = in_conventions_of(record, settings, has_rig), []
    else:
        guess = guessed_record(scene_context, settings, parts[first], first, old[first])
        settings = in_conventions_of(guess, settings, has_rig)
        findings = list(guess_findings(first, settings))
    old |= _readable_files(_clip_files_of(old)) if settings.clip_files else {}
    return Matched(with_old_takes(scene_context, settings, old, objects_of(parts_for(settings))), findings)


def objects_of(parts: Mapping[Path, Part]) -> "list[bpy.types.Object]":
    return list(dict.fromkeys(obj for part in parts.values() for obj in part.objects))


def _clip_files_of(models: Iterable[Path]) -> list[Path]:
    return [path for model in models for path in sorted(model.parent.glob(f"{glob.escape(model.stem)}@*.fbx"))]


def _readable_files(paths: Iterable[Path]) -> dict[Path, Asset]:
    """A file that cannot be read gets its finding where the new one is compared with it."""
    files = {}
    for path in paths:
        with suppress(FileError):
            files[path] = read_fbx(path)
    return files
