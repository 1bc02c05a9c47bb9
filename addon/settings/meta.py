"""Reads the settings of Unity's importer from the `.meta` file beside a model."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import SettingsError
from ..files import read_text, version_of
from ..files.meta_text import Entry, MetaText
from .options import IMPORTER_FIELDS, Options, checked


class AnimationType(IntEnum):
    """The Rig tab's Animation Type."""

    NONE = 0
    LEGACY = 1
    GENERIC = 2
    HUMANOID = 3


@dataclass(frozen=True)
class ImporterFacts:
    """Import settings that only a `.meta` can give. Each default is what a `.meta` means by leaving the key out."""

    import_animation: bool = True
    import_blend_shapes: bool = True
    import_visibility: bool = True
    animation_type: AnimationType = AnimationType.GENERIC
    avatar_setup: int | None = None
    """0 no avatar, 1 from this model, 2 copied. None in a file from before Unity 2019.3."""
    has_extra_root: bool | None = None
    """None in a file that is too old to say."""
    extra_root_needs_avatar: bool = False
    skin_weights_mode: int = 0
    max_bones_per_vertex: int = 4
    file_ids_generation: int = 1
    name_collision_strategy: int = 0

    @property
    def max_weights(self) -> int:
        """How many weights of a vertex Unity keeps."""
        return self.max_bones_per_vertex if self.skin_weights_mode == 1 else 4

    @property
    def is_humanoid(self) -> bool:
        return self.animation_type is AnimationType.HUMANOID

    @property
    def extra_root_ignored(self) -> bool:
        """Whether it asks for an extra root that, as users report, Unity leaves out for lack of an avatar."""
        return bool(self.has_extra_root) and self.extra_root_needs_avatar and self.avatar_setup == 0

    @property
    def adds_root(self) -> bool:
        """Whether Unity puts a root above a lone top node, of whatever kind."""
        if self.has_extra_root is None:
            return self.is_humanoid
        return self.has_extra_root and not self.extra_root_ignored


# The `.meta` of a rig with hundreds of clips has a few megabytes.
MAX_BYTES = 64 << 20

# The field for each section and key. The section matters, since other sections have keys of the same names.
_FIELD_OF_KEY = {
    ("meshes", "globalscale"): "scale_factor",
    ("meshes", "usefilescale"): "convert_units",
    ("meshes", "bakeaxisconversion"): "bake_axis_conversion",
    ("meshes", "preservehierarchy"): "preserve_hierarchy",
    ("meshes", "importcameras"): "import_cameras",
    ("meshes", "importlights"): "import_lights",
    ("meshes", "importblendshapes"): "import_blend_shapes",
    ("meshes", "importvisibility"): "import_visibility",
    ("meshes", "skinweightsmode"): "skin_weights_mode",
    ("meshes", "maxbonespervertex"): "max_bones_per_vertex",
    ("meshes", "fileidsgeneration"): "file_ids_generation",
    ("meshes", "nodenamecollisionstrategy"): "name_collision_strategy",
    ("humandescription", "hasextraroot"): "has_extra_root",
    ("modelimporter", "importanimation"): "import_animation",
    ("modelimporter", "animationtype"): "animation_type",
    ("modelimporter", "avatarsetup"): "avatar_setup",
    ("modelimporter", "addhumanoidextrarootonlywhenusingavatar"): "extra_root_needs_avatar",
}
_WHOLE_NUMBERS = {
    "animation_type": AnimationType,
    **dict.fromkeys(
        ("avatar_setup", "skin_weights_mode", "max_bones_per_vertex", "file_ids_generation", "name_collision_strategy"),
        int,
    ),
}
_SWITCHES = {"1": True, "true": True, "0": False, "false": False}


def find_meta(model: Path) -> Path | None:
    """The `.meta` beside `model`, if there is one."""
    candidates = (model.with_name(model.name + suffix) for suffix in (".meta", ".META", ".Meta"))
    # Unlike Path.is_file, this does not raise for a name that the suffix has made too long.
    return next(filter(os.path.isfile, candidates), None)


def read_meta(path: Path) -> dict[str, Any]:
    """Importer settings by field name. Empty if Unity has not imported the model yet."""
    try:
        return dict(_read(path, version_of(path)))
    except SettingsError as error:
        raise unreadable(path.name, error) from error


def unreadable(name: str, cause: SettingsError) -> SettingsError:
    """The error for a `.meta` that cannot be used. It must not be deleted, since it holds the model's GUID."""
    return SettingsError(f"{name}: {cause}. It was left as it is; mend it, or restore it from version control")


@lru_cache(maxsize=8)
def _read(path: Path, _version: object) -> Mapping[str, Any]:
    """The panels ask about the same file every second, so it is parsed again only when its version changes."""
    return importer_values(MetaText(read_text(path, MAX_BYTES), skips_lists=True))


def importer_values(document: MetaText) -> dict[str, Any]:
    """The importer's settings by field name. Raises SettingsError if the file is damaged or ambiguous."""
    found: dict[str, Any] = {}
    keys: set[str] = set()
    for section, entry in document.root.descendants():
        keys.add(entry.key.lower())
        _refuse_swallowed_keys(section, entry)
        if field := _FIELD_OF_KEY.get((section.key.lower(), entry.key.lower())):
            where = f"line {entry.line_number}: {entry.key}"
            setting = _setting(field, entry.text(), where)
            if found.setdefault(field, setting) != setting:
                raise SettingsError(f"{where} is given twice, with different values")
    if "scale_factor" in found:
        settings = {field: found.pop(field, getattr(Options, field)) for field in IMPORTER_FIELDS}
        return settings | {"importer_facts": ImporterFacts(**found)}
    if found or "globalscale" in keys or "modelimporter" in keys:
        raise SettingsError("it has no globalScale under `meshes:`; it is cut short or has lost its indentation")
    if (keys or document.root.lines) and "guid" not in keys:
        raise SettingsError("it is not a Unity .meta file")
    return {}


def _refuse_swallowed_keys(section: Entry, entry: Entry) -> None:
    """YAML takes a badly typed line for the rest of the value above it, so its setting would silently be missed."""
    for number, line in enumerate(entry.lines[1:], start=entry.line_number + 1):
        key = line.partition(":")[0].strip()
        if (section.key.lower(), key.lower()) in _FIELD_OF_KEY:
            raise SettingsError(f"line {number}: {key} is indented too far, or lacks a space after its colon")


def _setting(field: str, text: str, where: str) -> object:
    if field in _WHOLE_NUMBERS:
        try:
            return _WHOLE_NUMBERS[field](int(text))
        except ValueError as error:
            raise SettingsError(f"{where} must be a whole number that Unity knows, not {text!r}") from error
    if field != "scale_factor":
        if text.lower() not in _SWITCHES:
            raise SettingsError(f"{where} must be 0 or 1, not {text!r}")
        return _SWITCHES[text.lower()]
    try:
        return checked({field: float(text)})[field]
    except ValueError as error:
        raise SettingsError(f"{where} must be a number above 0, such as 0.01, not {text!r}") from error
