"""Finds the files that a call names."""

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
    """Its place below the folder that was named."""
    problem: str | None = None


def find_inputs(paths: Sequence[str], suffixes: Sequence[str], out_dir: Path | None) -> list[Input]:
    """Each file once, in the order named, and sorted within a folder."""
    found: dict[str, Input] = {}
    for path in map(Path, paths):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            inputs = sorted(_search(path, suffixes, out_dir))
            if not inputs:
                raise UsageError(f"{path} holds no {' or '.join(suffixes)} file, or trueup.toml excludes them all")
        else:
            inputs = [Input(path, Path(path.name))]
        for item in inputs:
            found.setdefault(os.path.realpath(item.path), item)
    return list(found.values())


def _search(root: Path, suffixes: Sequence[str], out_dir: Path | None) -> Iterator[Input]:
    errors: list[OSError] = []
    visited = {root.resolve(), *([out_dir.resolve()] if out_dir else [])}
    for name, subfolders, files in os.walk(root, onerror=errors.append, followlinks=True):
        folder = Path(name)
        team = _team_file(folder)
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


def _team_file(folder: Path) -> TeamFile | None:
    """A faulty one excludes nothing. Each file below it then fails with the cause."""
    try:
        return nearest_team_file(plain_path(folder))
    except (SettingsError, OSError):
        return None


def _is_wanted(path: Path, team: TeamFile | None) -> bool:
    return not path.name.startswith(".") and not (team and team.excludes(plain_path(path)))
