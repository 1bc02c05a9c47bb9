"""Combines the sources of settings."""

from collections.abc import Mapping
from pathlib import Path

from .meta import find_meta, read_meta
from .options import Settings, checked
from .stored import chosen_settings


def resolve(options: Mapping[str, object], model: Path | None, stored: object = None) -> Settings:
    """`options` win, then the `.meta` beside `model`, then the scene's `stored` text, then the defaults.

    An option that is None counts as not given.
    """
    values = chosen_settings(stored)
    if model is not None and (meta := find_meta(model)):
        values |= read_meta(meta)
        if model.suffix.lower() == ".blend":
            values.setdefault("route", "blend")
    given = {name: value for name, value in options.items() if value is not None}
    return Settings(**values | checked(given))
