"""Finds the prefabs, scenes, controllers and other assets of a Unity project that refer to a model. It only reads."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..files.meta_text import MetaText
from .asset_index import imported_files
from .project import project_of

# Unity writes these as text unless a project asks otherwise.
_ALWAYS_TEXT = (".prefab", ".unity", ".controller", ".overridecontroller", ".playable", ".fbx.meta", ".blend.meta")
# Some of these are binary in any project, such as terrains and lighting data.
_MAYBE_TEXT = (".asset", ".preset", ".vfx", ".anim")
_FOLDERS = ("Assets", "Packages", "ProjectSettings")
_REFERENCE = re.compile(rb"fileID:\s*(-?\d{1,20})\s*,\s*guid:\s*([0-9a-fA-F]{32})")
_ANIMATED_PATH = re.compile(rb"(?<= )path: [^\r\n]+")
_CONFLICT = re.compile(rb"[\r\n]<<<<<<< ")


class _Scan(NamedTuple):
    """What was found in one file."""

    version: tuple[int, int]
    references: frozenset[tuple[str, int]]
    """Pairs of a GUID and a file ID."""
    fault: str | None
    """Why the file could not be searched."""
    paths: frozenset[str] = frozenset()
    """For an animation clip: the paths of the objects that it moves."""


# By path. A process that exports many models reads each file of the project once, and again only if it changes.
_scans: dict[str, _Scan] = {}


class Project:
    """The references in a project, which are read once, when first needed. Paths are relative to its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def users(self, guid: str, file_ids: Collection[int] | None = None) -> list[str]:
        """The files that refer to these objects of a model, or without `file_ids` to any."""
        by_id = self._users.get(guid, {})
        return sorted(
            {path for file_id in (by_id if file_ids is None else file_ids) for path in by_id.get(file_id, ())}
        )

    def used_ids(self, guid: str) -> set[int]:
        """The file IDs of the objects in an asset that any file refers to."""
        return set(self._users.get(guid, ()))

    def clips_that_move(self, paths: Collection[str]) -> list[str]:
        """The `.anim` files that animate any of these paths. Such a clip names no model, only paths."""
        return [path for path, scan in self._scanned.items() if not scan.paths.isdisjoint(paths)]

    @property
    def skipped(self) -> dict[str, str]:
        """The files that could not be searched, each with the reason."""
        return {path: scan.fault for path, scan in self._scanned.items() if scan.fault}

    @cached_property
    def _users(self) -> dict[str, dict[int, list[str]]]:
        users: dict[str, dict[int, list[str]]] = {}
        for path, scan in self._scanned.items():
            for guid, file_id in scan.references:
                users.setdefault(guid, {}).setdefault(file_id, []).append(path)
        return users

    @cached_property
    def _scanned(self) -> dict[str, _Scan]:
        return {path.relative_to(self.folder).as_posix(): _scan(path) for path in sorted(self._files())}

    def _files(self) -> Iterator[Path]:
        files = imported_files(self.folder, _FOLDERS)
        return (Path(folder, name) for folder, name in files if name.lower().endswith(_ALWAYS_TEXT + _MAYBE_TEXT))


class Projects:
    """The projects that one run has looked at. Share it among all the files of an export."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, Project] = {}

    def holding(self, model: Path) -> Project | None:
        """The project in which to look for what refers to `model`, even if it is only a partial checkout."""
        folder = project_of(model, may_lack_settings=True)
        return None if folder is None else self._by_folder.setdefault(folder, Project(folder))


def _scan(path: Path) -> _Scan:
    try:
        status = path.stat()
        version = status.st_mtime_ns, status.st_size
        if (known := _scans.get(str(path))) is None or known.version != version:
            known = _scans[str(path)] = _read(path, version)
    except OSError as error:
        return _Scan((0, 0), frozenset(), f"it cannot be read ({error.strerror})")
    return known


def _read(path: Path, version: tuple[int, int]) -> _Scan:
    with path.open("rb") as file:
        start = file.read(64)
        is_text = start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"%YAML", b"fileFormatVersion", b"<<<<<<<"))
        content = start + file.read() if is_text else start
    if start.startswith(b"version https://git-lfs"):
        fault = "it is a Git LFS pointer"
    elif not is_text or b"\0" in content:
        fault = "it is binary or damaged"
    elif content.startswith(b"<<<<<<<") or (b"<<<<<<< " in content and _CONFLICT.search(content)):
        fault = "it has an unresolved merge conflict"
    elif content.rfind(b"{fileID") > content.rfind(b"}"):
        fault = "it is cut short"
    else:
        pairs = set(_REFERENCE.findall(content))
        references = frozenset((guid.decode().lower(), int(file_id)) for file_id, guid in pairs)
        lines = set(_ANIMATED_PATH.findall(content)) if path.suffix.lower() == ".anim" else ()
        paths = (MetaText(line.decode(errors="replace")).root.text("path") for line in lines)
        return _Scan(version, references, None, frozenset(paths))
    return _Scan(version, frozenset(), fault if is_text or path.name.lower().endswith(_ALWAYS_TEXT) else None)
