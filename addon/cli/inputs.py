"""Finds the files that a call names."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import SettingsError, UsageError
from ..settings.precedence import plain_path
from ..settings.team import TeamFile, nearest_team_file


class Input(NamedTuple):
    path: Path
    relative: Path
    """Its path below the folder that was named."""
    problem: str | None = None


def find_inputs(paths: Sequence[str], suffixes: Sequence[str], out_dir: Path | None) -> list[Input]:
    """Each file once, in the order named, and sorted within a folder."""
    found: dict[str, Input] = {}
    for path in (path for typed in paths for path in _expanded(typed, suffixes)):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            inputs = sorted(_search(path, suffixes, out_dir))
            if not inputs:
                raise UsageError(f"{path} holds no {' or '.join(suffixes)} file, or trueup.toml excludes them all")
        else:
            inputs = [Input(path, Path(path.name))]
        for item in inputs:
            found.setdefault(os.path.realpath(item.path), item)
    return list(found.values())


def _expanded(typed: str, suffixes: Sequence[str]) -> list[Path]:
    """Windows leaves `*` and `?` to the program. Brackets are common in names, so they stay as they are."""
    if os.path.lexists(typed) or not ("*" in typed or "?" in typed):
        return [Path(typed)]
    matches = sorted(map(Path, glob.glob(typed.replace("[", "[[]"), recursive=True)))  # noqa: PTH207 (it may be absolute)
    holds_models = (path for path in matches if path.is_dir() and any(_search(path, suffixes, None)))
    return [*(path for path in matches if path.suffix.lower() in suffixes), *holds_models] or [Path(typed)]


def _search(root: Path, suffixes: Sequence[str], out_dir: Path | None) -> Iterator[Input]:
    errors: list[OSError] = []
    visited = {root.resolve(), *([out_dir.resolve()] if out_dir else [])}
    for name, subfolders, files in os.walk(root, onerror=errors.append, followlinks=True):
        folder = Path(name)
        team = team_file_for(folder)
        entered = []
        for subfolder in sorted(subfolders):
            if _is_wanted(folder / subfolder, team) and (real := (folder / subfolder).resolve()) not in visited:
                visited.add(real)
                entered.append(subfolder)
        subfolders[:] = entered
        for path in (folder / file for file in files):
            if path.suffix.lower() in suffixes and _is_wanted(path, team):
                yield Input(path, path.relative_to(root))
    for error in errors:
        yield Input(Path(error.filename), Path(), f"the folder cannot be read: {error.strerror}")


def team_file_for(folder: Path) -> TeamFile | None:
    """A faulty one excludes nothing. Each file below it then fails with the cause."""
    try:
        return nearest_team_file(plain_path(folder))
    except (SettingsError, OSError):
        return None


def _is_wanted(path: Path, team: TeamFile | None) -> bool:
    return not path.name.startswith(".") and not (team and team.excludes(plain_path(path)))
