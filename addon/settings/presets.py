"""Sets of export options for the usual kinds of asset."""

from collections.abc import Mapping
from typing import Any

from .options import Options

_MODELS_ONLY = {"route": "clean", "skip": "cameras,lights"}
_CHARACTER = _MODELS_ONLY | {"rig": "game", "clips": "auto"}

PRESETS: dict[str, dict[str, Any]] = {
    "prop": _MODELS_ONLY | {"to_origin": True},
    "kit": _MODELS_ONLY | {"to_origin": True, "split": "object", "group_lods": True, "lightmap_uvs": True},
    "character": _CHARACTER,
    # Only a `.meta` can tell Unity that a model is a Humanoid.
    "humanoid": _CHARACTER | {"rig": "humanoid", "meta": True},
}
DISTINGUISHING = ("skip", "to_origin", "split", "group_lods", "lightmap_uvs", "rig")
"""The options in which the presets differ from each other and from the defaults."""


def overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Combine the options of two sources, such as the scene and `trueup.toml`. `above` wins.

    A preset in `above` first clears the options in `below` that describe a kind of asset. Other options in `above`
    win over that preset.
    """
    if "preset" not in above:
        return {**below, **above}
    replaced = {*DISTINGUISHING, *PRESETS.get(below.get("preset", ""), ())}
    kept = {name: value for name, value in below.items() if name not in replaced}
    return {**kept, **PRESETS.get(above["preset"], {}), **above}


def set_by(values: Mapping[str, Any]) -> set[str]:
    """Return the names of the options that a source decides, directly or through its preset."""
    if "preset" not in values:
        return set(values)
    return {*values, *DISTINGUISHING, *PRESETS.get(values["preset"], ())}


def preset_of(options: Options) -> str:
    """Return the preset that these options amount to, or `none`. A kit is one with lightmap UVs or without."""
    names = [name for name in DISTINGUISHING if name != "lightmap_uvs"]
    for preset, values in PRESETS.items():
        if all(getattr(options, name) == values.get(name, getattr(Options, name)) for name in names):
            return preset
    return "none"
