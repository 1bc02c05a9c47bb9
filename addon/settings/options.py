"""Every setting, with its default and the values that it may take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, get_args

from ..errors import SettingsError
from .checking import Thresholds
from .exporting import ExportOptions
from .policy import Policy

Route = Literal["clean", "fbx", "blend", "gltf"]
Forward = Literal["-Y", "+Y"]

ROUTES: tuple[Route, ...] = get_args(Route)
FORWARDS: tuple[Forward, ...] = get_args(Forward)
IMPORTER_FIELDS = (
    "scale_factor",
    "convert_units",
    "bake_axis_conversion",
    "preserve_hierarchy",
    "import_cameras",
    "import_lights",
)

# Blender's own limit.
MAX_FRAME = 1_048_574


@dataclass(frozen=True)
class Settings(Thresholds, ExportOptions, Policy):
    """How a model reaches Unity, and how Unity's importer is set."""

    route: Route = "clean"
    forward: Forward = "-Y"
    scale_factor: float = 1.0
    convert_units: bool = True
    bake_axis_conversion: bool = False
    preserve_hierarchy: bool = False
    import_cameras: bool = True
    import_lights: bool = True


_TYPES: dict[str, Any] = {field.name: field.type for field in fields(Settings)}
FIELDS = frozenset(_TYPES)


def checked(values: Mapping[str, object]) -> dict[str, Any]:
    """`values` in their proper types. Raises SettingsError on an unknown name or an impossible value."""
    return {name: _checked(name, value) for name, value in values.items()}


def _checked(name: str, value: object) -> object:
    if name not in _TYPES:
        raise SettingsError(f"there is no setting called {name!r}")
    if choices := get_args(_TYPES[name]):
        for choice in choices:
            if str(value).strip().replace("−", "-").casefold() == choice.casefold():
                return choice
        raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    if _TYPES[name] is str:
        if not isinstance(value, str):
            raise SettingsError(f"{name} must be text, not {value!r}")
        return value
    if _TYPES[name] is bool:
        if value not in (True, False):
            raise SettingsError(f"{name} must be true or false, not {value!r}")
        return bool(value)
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise SettingsError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def checked_frame(frame: object) -> float:
    """A frame number that Blender can go to. Raises SettingsError for anything else."""
    if isinstance(frame, bool) or not isinstance(frame, Real) or not abs(float(frame)) <= MAX_FRAME:
        raise SettingsError(f"the frame must be a number between -{MAX_FRAME} and {MAX_FRAME}, not {frame!r}")
    return float(frame)
