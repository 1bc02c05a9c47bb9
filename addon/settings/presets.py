"""Sets of export options for the usual kinds of asset."""

from collections.abc import Mapping
from typing import Any

from .options import Options

_NO_STUDIO = {"route": "clean", "skip": "cameras,lights"}
_CHARACTER = _NO_STUDIO | {"rig": "game", "clips": "auto"}

PRESETS: dict[str, dict[str, Any]] = {
    "prop": _NO_STUDIO | {"to_origin": True},
    "kit": _NO_STUDIO | {"to_origin": True, "split": "object", "group_lods": True},
    "character": _CHARACTER,
    # Only a `.meta` can tell Unity that a model is a Humanoid.
    "humanoid": _CHARACTER | {"rig": "humanoid", "meta": True},
}
DISTINGUISHING = ("skip", "to_origin", "split", "group_lods", "rig")
"""The options in which the presets differ from each other and from the defaults."""


def overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of two sources, of which `above` wins.

    A preset replaces the kind of asset that the sources below it describe, and yields to the options beside it.
    """
    if "preset" not in above:
        return {**below, **above}
    replaced = {*DISTINGUISHING, *PRESETS.get(below.get("preset", ""), ())}
    kept = {name: value for name, value in below.items() if name not in replaced}
    return {**kept, **PRESETS.get(above["preset"], {}), **above}


def set_by(values: Mapping[str, Any]) -> set[str]:
    """The names of the settings that a source decides, itself or through its preset."""
    return {*values, *DISTINGUISHING, *PRESETS.get(values["preset"], ())} if "preset" in values else set(values)


def preset_of(settings: Options) -> str:
    """The preset that these settings follow, or `none`."""
    for preset, values in PRESETS.items():
        if all(getattr(settings, name) == values.get(name, getattr(Options, name)) for name in DISTINGUISHING):
            return preset
    return "none"
