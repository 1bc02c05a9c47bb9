"""Gives an export the conventions, nodes and takes of the files that it replaces."""

import glob
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...asset import Asset
from ...blender.data.context import SceneContext
from ...blender.scope.split import Part
from ...errors import FileError
from ...fbx.read.asset import read_fbx
from ...findings import Finding
from ...settings import Settings
from .drop_in import in_conventions_of, old_files
from .file_record import read_record
from .old_conventions import Guesses, guess_findings, may_be_imported
from .old_takes import with_old_takes, with_route_takes

if TYPE_CHECKING:
    import bpy


class Matched(NamedTuple):
    settings: Settings
    """For the first old file, and for the parts of a split that have none."""
    findings: list[Finding]
    others: dict[Path, Settings]
    """For the parts whose old files have other conventions than the first."""


def matched(
    scene_context: SceneContext, settings: Settings, parts_for: Callable[[Settings], Mapping[Path, Part]]
) -> Matched:
    """`match` stays on only where there is an old file. `parts_for` gives the files that some settings would write."""
    if not (settings.match or settings.stock):
        return Matched(settings, [], {})
    parts = parts_for(settings)
    old = _readable_files(parts) if settings.match else {}
    if not old:
        return Matched(with_route_takes(scene_context, replace(settings, match=False), objects_of(parts)), [], {})
    settings = replace(settings, old_files=old_files(list(old.values())))
    by_conventions: dict[Settings, dict[Path, Asset]] = {}
    findings: list[Finding] = []
    guesses = Guesses(scene_context, settings)
    has_rig = any(obj.pose for obj in objects_of(parts))
    for path, asset in old.items():
        recorded = read_record(path)
        record = recorded or guesses.record_for(parts[path], path, asset)
        if recorded and not recorded.style and may_be_imported(parts[path]):
            guess = guesses.record_for(parts[path], path, asset)
            record = guess if guess.style else recorded
        own = in_conventions_of(record, settings, has_rig)
        # What is skipped decides which parts there are, so it is the same for all.
        own = replace(own, skip=next(iter(by_conventions), own).skip)
        if own not in by_conventions and not recorded:
            findings += guess_findings(path, own)
        by_conventions.setdefault(own, {})[path] = asset

    first, *later = by_conventions
    parts = dict(parts_for(first))
    others: dict[Path, Settings] = {}
    for own in later:
        own_parts = {path: parts.pop(path) for path in by_conventions[own] if path in parts}
        others |= dict.fromkeys(own_parts, _with_takes(scene_context, own, by_conventions[own], own_parts))
    return Matched(_with_takes(scene_context, first, by_conventions[first], parts), findings, others)


def _with_takes(
    scene_context: SceneContext, settings: Settings, old: dict[Path, Asset], parts: Mapping[Path, Part]
) -> Settings:
    clip_files = _readable_files(_clip_files_of(old)) if settings.clip_files else {}
    return with_old_takes(scene_context, settings, old | clip_files, objects_of(parts))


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
