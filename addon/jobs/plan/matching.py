"""Gives an export the conventions, nodes and takes of the files that it replaces."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...blender.data.context import SceneContext
from ...blender.scope.split import Part
from ...findings import Finding
from ...settings import Options, Settings
from ...settings.resolved import OldFiles, OldNode
from .existing import ExistingFiles, any_stretches_bones, clip_files_of, outline_of
from .file_record import CONVENTIONS, FileRecord
from .old_conventions import Guesses, guess_findings, may_be_imported
from .old_takes import with_old_frame_rate, with_old_takes, with_route_takes
from .outlines import FbxOutline

# An artist who gives one of these options overrules the old file's axes or skeleton, unless they also give `match`.
_AXES_AND_NODES = ("route", "forward", "leaf_bones", "armature_node")
# These reshape the bones, which a file in the style of Blender's exporter cannot follow.
_BONE_OPTIONS = ("rig", "bone_axis")
_FIXED_IN_STOCK_STYLE = ("forward", "camera_leaves", *_BONE_OPTIONS)


class Matched(NamedTuple):
    settings: Settings
    """For the first old file, and for the parts of a split that have no old file."""
    findings: list[Finding]
    differing: dict[Path, Settings]
    """For the parts whose old files have other conventions than the first."""


def matched(
    scene_context: SceneContext,
    settings: Settings,
    parts_for: Callable[[Settings], Mapping[Path, Part]],
    existing: ExistingFiles,
) -> Matched:
    """The settings that match the old files. In them, `match` is on only if there is an old file that can be read.

    `parts_for` gives the files that an export with some settings would write.
    """
    if not (settings.match or settings.stock):
        return Matched(settings, [], {})
    parts = parts_for(settings)
    objects = objects_in(parts.values())
    old = _readable_files(parts, existing) if settings.match else {}
    if not old:
        return Matched(with_route_takes(scene_context, replace(settings, match=False), objects), [], {})
    settings = replace(settings, old_files=_contents_of(old))
    by_conventions: dict[Settings, dict[Path, FbxOutline]] = {}
    by_record: dict[str, dict[Path, FbxOutline]] = {}
    findings: list[Finding] = []
    guesses = Guesses(scene_context, settings, existing)
    has_rig = any(obj.pose for obj in objects)
    for path, outline in old.items():
        recorded = outline.record
        record = recorded or guesses.record_for(parts[path], path, outline)
        if recorded and not recorded.style and may_be_imported(parts[path]):
            guess = guesses.record_for(parts[path], path, outline)
            record = guess if guess.style else recorded
        if (text := record.text()) not in by_record:
            conventions = _in_conventions_of(record, settings, has_rig)
            # What is skipped decides which parts there are, so it must be the same for all of them.
            if by_conventions:
                conventions = replace(conventions, skip=next(iter(by_conventions)).skip)
            if conventions not in by_conventions and not recorded:
                findings += guess_findings(path, conventions)
            by_record[text] = by_conventions.setdefault(conventions, {})
        by_record[text][path] = outline

    def with_takes(conventions: Settings, group: Iterable[Part]) -> Settings:
        files = by_conventions[conventions]
        if conventions.clip_files:
            files = files | _readable_files((path for model in files for path in clip_files_of(model)), existing)
        conventions = with_old_frame_rate(scene_context, conventions, files, existing)
        animated = [asset for path, outline in files.items() if outline.takes and (asset := existing.fbx(path).asset)]
        poses = frozenset(clip.name for asset in animated for clip in asset.clips if clip.start == clip.stop)
        conventions = replace(conventions, takes_without_length=poses)
        return with_old_takes(scene_context, conventions, animated, objects_in(group))

    first, *later = by_conventions
    remaining = dict(parts_for(first))
    differing: dict[Path, Settings] = {}
    for conventions in later:
        group = {path: remaining.pop(path) for path in by_conventions[conventions] if path in remaining}
        differing |= dict.fromkeys(group, with_takes(conventions, group.values()))
    return Matched(with_takes(first, remaining.values()), findings, differing)


def as_recorded_at(path: Path, settings: Settings, has_rig: bool) -> Settings:
    """A quick `matched` for the panels. It follows the old file's objects and its record, but guesses nothing."""
    if not settings.match:
        return settings
    old_files, record = outline_of(path)
    settings = replace(settings, old_files=old_files)
    return _in_conventions_of(record, settings, has_rig) if record else settings


def would_match_better(settings: Settings) -> bool:
    """Whether giving `match` could bring an export with these settings closer to the old file."""
    if not settings.match:
        return True
    return "match" not in settings.chosen and not settings.chosen.isdisjoint(_AXES_AND_NODES + _BONE_OPTIONS)


def objects_in(parts: Iterable[Part]) -> list[Any]:
    """The objects of these parts, each once."""
    return list(dict.fromkeys(obj for part in parts for obj in part.objects))


def _in_conventions_of(record: FileRecord, settings: Settings, has_rig: bool) -> Settings:
    """The settings that write a file like the recorded one. An option that the artist gave wins.

    If the artist gave `match` itself, the file's axes, skeleton and takes win over those options too.
    """
    is_explicit = "match" in settings.chosen
    chosen = settings.chosen.difference(_AXES_AND_NODES if is_explicit else ())
    values: dict[str, Any] = {
        name: record.options.get(name, getattr(Options, name)) for name in CONVENTIONS if name not in chosen
    }
    if is_explicit and settings.clips == "scene":
        values["clips"] = "auto"
    reshapes_bones = any(getattr(settings, name) != getattr(Options, name) for name in _BONE_OPTIONS)
    if "route" in chosen:
        if settings.stock:
            values["forward"] = "-Y"
    elif record.style is None:
        values["stock"] = None
    elif (has_rig and reshapes_bones and not is_explicit) or ("forward" in chosen and settings.forward != "-Y"):
        values["leaf_bones"] = settings.leaf_bones
    else:
        values |= {"stock": record.style} | {name: getattr(Options, name) for name in _FIXED_IN_STOCK_STYLE}
    return replace(settings, **values)


def _readable_files(paths: Iterable[Path], existing: ExistingFiles) -> dict[Path, FbxOutline]:
    """A file that cannot be read is skipped here. It gets its finding when the new file is compared with it."""
    return {path: outline for path in paths if (outline := existing.fbx_outline(path)) is not None}


def _contents_of(outlines: Mapping[Path, FbxOutline]) -> OldFiles:
    objects: dict[str, OldNode] = {}
    bones: dict[str, str | None] = {}
    for outline in outlines.values():
        objects |= {name: node for name, node in outline.objects.items() if name not in objects}
        bones |= {name: parent for name, parent in outline.bones.items() if name not in bones}
    with_bones = [path for path, outline in outlines.items() if outline.bones]
    takes = tuple(dict.fromkeys(take for outline in outlines.values() for take in outline.takes))
    return OldFiles(objects, takes, bones, cache(lambda: any_stretches_bones(with_bones)))
