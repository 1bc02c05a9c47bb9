"""Reads the importer's settings from the `.meta` file that Unity keeps beside a model."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import SettingsError
from .options import IMPORTER_FIELDS, Settings, checked
from .text_files import read_text, version_of

# A rig with hundreds of clips makes a few megabytes.
MAX_BYTES = 64 << 20

_FIELD_OF_KEY = {
    "globalscale": "scale_factor",
    "usefilescale": "convert_units",
    "bakeaxisconversion": "bake_axis_conversion",
    "preservehierarchy": "preserve_hierarchy",
    "importcameras": "import_cameras",
    "importlights": "import_lights",
}
_SWITCHES = {"1": True, "true": True, "0": False, "false": False}


def find_meta(model: Path) -> Path | None:
    """The `.meta` beside `model`, if there is one."""
    candidates = (model.with_name(model.name + suffix) for suffix in (".meta", ".META", ".Meta"))
    return next((path for path in candidates if path.is_file()), None)


def read_meta(path: Path) -> dict[str, Any]:
    """Importer settings by field name. Empty if Unity has not imported the model yet."""
    try:
        return dict(_read(path, version_of(path)))
    except SettingsError as error:
        raise SettingsError(f"{path.name}: {error}") from error


@lru_cache(maxsize=8)
def _read(path: Path, _version: object) -> dict[str, Any]:
    """Cached because the panel keeps asking."""
    return parse_meta(read_text(path, MAX_BYTES))


def parse_meta(text: str) -> dict[str, Any]:
    """As `read_meta`. Only keys directly under `meshes:` count: others share their names."""
    found: dict[str, Any] = {}
    keys: set[str] = set()
    section_indent = member_indent = None
    for number, indent, key, value in _entries(text):
        keys.add(key.lower())
        if section_indent is not None and indent <= section_indent:
            section_indent = None
        if section_indent is None:
            if key.lower() == "meshes" and not value:
                section_indent, member_indent = indent, None
            continue
        member_indent = member_indent or indent
        if indent <= member_indent and (field := _FIELD_OF_KEY.get(key.lower())):
            setting = _setting(field, value, f"line {number}: {key}")
            if found.setdefault(field, setting) != setting:
                raise SettingsError(f"line {number}: {key} is given twice, with different values")
    if "scale_factor" in found:
        return {field: getattr(Settings, field) for field in IMPORTER_FIELDS} | found
    if found or "globalscale" in keys or "modelimporter" in keys:
        raise SettingsError("it has no globalScale under `meshes:`; it is cut short or has lost its indentation")
    if keys and "guid" not in keys:
        raise SettingsError("it is not a Unity .meta file")
    return {}


def _entries(text: str) -> Iterator[tuple[int, int, str, str]]:
    """The line number, indent, key and value of each line that says something."""
    for number, line in enumerate(text.splitlines(), start=1):
        if line.startswith("<<<<<<<"):
            raise SettingsError(f"line {number}: it has an unresolved merge conflict")
        if line.startswith("version https://git-lfs"):
            raise SettingsError("it is a Git LFS pointer; run `git lfs pull`")
        content = line.partition("#")[0].expandtabs(2).rstrip()
        if content:
            key, _, value = content.partition(":")
            yield number, len(content) - len(content.lstrip()), key.strip(), value.strip().strip("\"'")


def _setting(field: str, text: str, place: str) -> object:
    if field != "scale_factor":
        if text.lower() not in _SWITCHES:
            raise SettingsError(f"{place} must be 0 or 1, not {text!r}")
        return _SWITCHES[text.lower()]
    try:
        return checked({field: float(text)})[field]
    except ValueError as error:
        raise SettingsError(f"{place} must be a number above 0, such as 0.01, not {text!r}") from error
