"""Sets of export options for the usual kinds of asset."""

from typing import Any

from .options import Settings

_NO_STUDIO = {"route": "clean", "skip": "cameras,lights"}
_CHARACTER = _NO_STUDIO | {
    "clips": "list",
    "rig": "game",
    "meta": True,
    "deform_only": False,
    "armature_node": True,
    "leaf_bones": False,
}
_CHOICES: dict[str, dict[str, Any]] = {
    "Prop": _NO_STUDIO | {"to_origin": True},
    "Kit": _NO_STUDIO | {"to_origin": True, "split": "object", "group_lods": True},
    "Character": _CHARACTER,
    "Humanoid": _CHARACTER | {"rig": "humanoid"},
}
_DEFAULTS = {name: getattr(Settings, name) for choices in _CHOICES.values() for name in choices}

PRESETS = {preset: _DEFAULTS | choices for preset, choices in _CHOICES.items()}
"""All set the same options, so that nothing is left of the preset before."""


def preset_of(settings: Settings) -> str | None:
    """The preset that these settings follow."""
    for preset, values in PRESETS.items():
        if all(getattr(settings, name) == value for name, value in values.items()):
            return preset
    return None
