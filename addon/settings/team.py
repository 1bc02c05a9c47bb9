"""Reads `trueup.toml`, in which a team keeps its settings."""

import difflib
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import SettingsError
from ..files import folded, read_text, version_of
from .option_types import Group
from .options import OPTIONS, checked

VERSION = 1
MAX_BYTES = 1 << 20

_NAMES = ("trueup.toml", "TrueUp.toml", "Trueup.toml", "trueup.TOML", "TRUEUP.TOML")
# What TOML makes of a Windows path in double quotes, such as "art\temp". No file name holds these.
_ESCAPES_AS_PATHS = str.maketrans({"\\": "/", "\t": "/t", "\n": "/n", "\r": "/r", "\b": "/b", "\f": "/f"})
_TABLES = {
    group.table: {name for name, option in OPTIONS.items() if option.group.table == group.table}
    for group in Group
    if group.table
}
_TOP_LEVEL = {*OPTIONS, *_TABLES, "exclude", "version"}


@dataclass(frozen=True)
class TeamFile:
    path: Path
    values: Mapping[str, Any]
    exclude: tuple[str, ...]

    def excludes(self, model: Path) -> bool:
        """Whether a pattern of `exclude` covers the model.

        A pattern with a slash is matched against the path from this file's folder. One without is matched against
        the name of the model and of each folder on the way.
        """
        relative = PurePosixPath(folded(model.relative_to(self.path.parent).as_posix()))
        prefixes = [str(path) for path in (relative, *relative.parents[:-1])]
        return any(
            text == spelling or fnmatchcase(text, spelling)
            for pattern in self.exclude
            for text in (prefixes if "/" in pattern else relative.parts)
            for spelling in (pattern.removeprefix("/"), pattern.removeprefix("/").replace("**/", ""))
        )


def nearest_team_file(folder: Path) -> TeamFile | None:
    """Read the `trueup.toml` in `folder`, an absolute path, or else in the nearest folder above that has one."""
    candidates = (above / name for above in (folder, *folder.parents) for name in _NAMES)
    path = next((path for path in candidates if path.is_file()), None)
    try:
        return None if path is None else _read(path, version_of(path))
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from error


@lru_cache(maxsize=64)
def _read(path: Path, _version: object) -> TeamFile:
    """`_version` is only part of the cache's key, so that a file that has changed is read again."""
    text = read_text(path, MAX_BYTES)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "; write paths with / in place of a backslash" if "\\" in text else ""
        raise SettingsError(f"it is not valid TOML: {error}{hint}") from error
    except RecursionError as error:
        raise SettingsError("it is nested too deeply") from error
    values: dict[str, Any] = {}
    for name, value in _entries(document, _TOP_LEVEL, ""):
        if values.setdefault(name, value) is not value and values[name] != value:
            raise SettingsError(f"{name} is given twice, with different values")
    if (version := values.pop("version", VERSION)) not in (VERSION, str(VERSION)):
        raise SettingsError(f"it has version {version!r}, and this True Up reads version {VERSION} only; update it")
    exclude = _patterns(values.pop("exclude", []))
    return TeamFile(path, checked(values), exclude)


def _entries(table: Mapping[str, Any], known: Iterable[str], prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield each key and its value, also from inside `[export]` and the other tables of options."""
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name not in known:
            raise SettingsError(f"unknown key {prefix + key!r}{_hint(name, known, prefix)}")
        if name not in _TABLES:
            yield name, value
        elif isinstance(value, dict):
            yield from _entries(value, _TABLES[name], f"{key}.")
        else:
            raise SettingsError(f"{key} must be a table, written [{key}]")


def _hint(name: str, known: Iterable[str], prefix: str) -> str:
    if prefix and name in _TOP_LEVEL:
        return "; move it above the first [table]"
    return "".join(f"; did you mean {match!r}?" for match in difflib.get_close_matches(name, known, n=1))


def _patterns(value: object) -> tuple[str, ...]:
    patterns = [value] if isinstance(value, str) else value
    if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
        raise SettingsError(f"exclude must be a list of paths, not {value!r}")
    slashed = (folded(pattern.translate(_ESCAPES_AS_PATHS).strip().rstrip("/")) for pattern in patterns)
    return tuple(pattern[1:] if pattern.startswith("./") else pattern for pattern in slashed)
