"""Combines the sources of settings."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .meta import find_meta, read_meta
from .options import checked, without_auto
from .presets import overlaid
from .resolved import Settings
from .stored import chosen_settings
from .team import nearest_team_file


def resolve(
    options: Mapping[str, object],
    model: Path | None,
    stored: object = None,
    source: Path | None = None,
    meta_values: Mapping[str, Any] | None = None,
) -> Settings:
    """The settings for `model`, which is exported from the `.blend` at `source`.

    `options` win, then the files of `from_files`, then the scene's `stored` text, then the defaults. An option that
    is None counts as not given. A caller that has already read the model's `.meta` passes its `meta_values`.
    """
    values = overlaid({}, chosen_settings(stored))
    for _, from_file in from_files(model, source, meta_values):
        values = overlaid(values, from_file)
    if model is not None and model.suffix.lower() == ".blend" and find_meta(model):
        values.setdefault("route", "blend")
    given = checked({name: value for name, value in options.items() if value is not None})
    values = without_auto(overlaid(values, given))
    return Settings(**values, chosen=frozenset(values))


def from_files(
    model: Path | None, source: Path | None = None, meta_values: Mapping[str, Any] | None = None
) -> list[tuple[Path, Mapping[str, Any]]]:
    """Files with their values: the `trueup.toml` above `source` or else `model`, then the `.meta`, which wins."""
    files: list[tuple[Path, Mapping[str, Any]]] = []
    if (start := source or model) and (team := nearest_team_file(plain_path(start).parent)):
        files.append((team.path, team.values))
    if model is not None and (meta := find_meta(model)):
        files.append((meta, read_meta(meta) if meta_values is None else meta_values))
    return files


def plain_path(path: Path) -> Path:
    """The path made absolute and without `..`. Symbolic links in it are not followed."""
    return Path(os.path.normpath(path.absolute()))
