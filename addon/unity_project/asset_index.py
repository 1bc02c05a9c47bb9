"""Finds the assets of a Unity project by their GUIDs, wherever they have been moved. It only reads."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path, PurePath

_GUID = re.compile(rb"(?m)^guid:[ \t]*([0-9a-fA-F]{32})\b")
_GUID_WITHIN_BYTES = 256

# A process that exports many files searches for each asset once, and again only if it has moved.
_found_before: dict[tuple[Path, str], Path] = {}


class AssetIndex:
    """One look at a project's `.meta` files, taken when it is first needed."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self._by_suffix: dict[str, dict[str, Path]] = {}

    def with_suffix(self, suffix: str) -> list[Path]:
        """The assets of one kind, such as `.mat`, that have a `.meta`."""
        return [Path(folder, name) for folder, name in self._assets.get(suffix.lower(), ())]

    def path_of(self, guid: str, suffix: str) -> Path | None:
        """Where the asset belongs whose `.meta` has this GUID. The asset itself may have been deleted."""
        if (known := _found_before.get((self.project, guid))) and guid_of(known) == guid:
            return known
        if suffix not in self._by_suffix:
            self._by_suffix[suffix] = {guid_of(path): path for path in self.with_suffix(suffix)}
        if found := self._by_suffix[suffix].get(guid):
            _found_before[self.project, guid] = found
        return found

    def new_guid(self, path: Path, content_digest: str) -> str:
        """A GUID that no asset has. Two exports that add the same file at once, or in two checkouts, agree on it."""
        place = PurePath(os.path.relpath(path, self.project)).as_posix()
        seeds = (f"{place}|{content_digest}|{attempt}".encode(errors="replace") for attempt in count())
        guids = (hashlib.sha256(seed).hexdigest()[:32] for seed in seeds)
        return next(guid for guid in guids if self.path_of(guid, path.suffix) in (None, path))

    @cached_property
    def _assets(self) -> dict[str, list[tuple[str, str]]]:
        """The folder and the name of each asset, by its suffix."""
        assets: dict[str, list[tuple[str, str]]] = {}
        for folder, name in imported_files(self.project, ("Assets", "Packages")):
            if (asset := name.removesuffix(".meta")) != name:
                assets.setdefault(f".{asset.rpartition('.')[2].lower()}", []).append((folder, asset))
        return assets


def imported_files(project: Path, top_folders: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The folder and the name of each file that Unity does not ignore."""
    visited = set()
    for top in top_folders:
        for folder, subfolders, names in os.walk(project / top, followlinks=True):
            if (real := os.path.realpath(folder)) in visited:
                subfolders.clear()
                continue
            visited.add(real)
            subfolders[:] = sorted(filter(_is_imported, subfolders))
            yield from ((folder, name) for name in sorted(names) if _is_imported(name))


def meta_of(asset: Path) -> Path:
    return asset.with_name(f"{asset.name}.meta")


def guid_of(asset: Path) -> str:
    """Empty if the asset has no `.meta` that gives one."""
    with suppress(OSError), meta_of(asset).open("rb") as file:
        if found := _GUID.search(file.read(_GUID_WITHIN_BYTES).replace(b"\r", b"\n")):
            return found[1].decode().lower()
    return ""


def _is_imported(name: str) -> bool:
    return not name.startswith(".") and not name.endswith("~")
