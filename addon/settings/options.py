"""Every setting, with its default and the values that it may take."""

import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal, get_args

from ..errors import SettingsError
from ..findings import CODES, MILDEST_FIRST
from .checking import Thresholds
from .drop_in import NamedTake, OldFiles, StockStyle
from .exporting import MOST_WEIGHTS, SKIPPABLE, ExportOptions
from .importer import ImporterFacts
from .policy import ALWAYS_AN_ERROR, Policy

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
AUTOMATIC_SWITCHES = ("meta", "match", "keep_safe")
"""They do more when given than by default, so they also take `auto`, which restores the default."""

# Blender's own limit.
MAX_FRAME = 1_048_574


@dataclass(frozen=True)
class Options(Thresholds, ExportOptions, Policy):
    """How a model reaches Unity, and how Unity's importer is set."""

    route: Route = "clean"
    forward: Forward = "-Y"
    scale_factor: float = 1.0
    convert_units: bool = True
    bake_axis_conversion: bool = False
    preserve_hierarchy: bool = False
    import_cameras: bool = True
    import_lights: bool = True


@dataclass(frozen=True)
class Settings(Options):
    """What the steps of a job read."""

    importer_facts: ImporterFacts | None = None
    """From a `.meta` alone: it is no option."""
    stock: StockStyle | None = None
    named_takes: tuple[NamedTake, ...] = ()
    old_files: OldFiles | None = None
    """An export works these three out from its route or from the file that it replaces. They are no options."""
    samples_per_frame: tuple[int, ...] = (1, 2, 4, 8, 16)
    """The export takes the first of these at which Unity plays its clips as Blender does. It is no option."""
    chosen: frozenset[str] = field(default=frozenset(), compare=False)
    """The names of the options that the artist gave. They win over the file that is replaced."""


_TYPES: dict[str, Any] = {own.name: own.type for own in fields(Options)}
FIELDS = frozenset(_TYPES)


def checked(values: Mapping[str, object]) -> dict[str, Any]:
    """`values` in their proper types. Raises SettingsError on an unknown name or an impossible value."""
    return {name: _checked(name, value) for name, value in values.items()}


def without_auto(values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` without the switches that are set back to their default."""
    return {name: value for name, value in values.items() if name not in AUTOMATIC_SWITCHES or value != "auto"}


def _checked(name: str, value: object) -> object:
    if name not in _TYPES:
        raise SettingsError(f"there is no setting called {name!r}")
    if name == "ignore":
        return _ignored_codes(value)
    if name == "severity":
        return _severities(value)
    if name == "skip":
        return ",".join(dict.fromkeys(_choice("a kind in skip", kind, SKIPPABLE) for kind in _words(name, value, ", ")))
    if name == "sockets":
        return ", ".join(_words(name, value, ","))
    if name == "name":
        return _name_pattern(value)
    if name == "max_weights":
        if isinstance(value, bool) or value not in range(MOST_WEIGHTS + 1):
            raise SettingsError(f"{name} must be a whole number up to {MOST_WEIGHTS}, or 0 for all, not {value!r}")
        return int(value)  # type: ignore[call-overload]
    if name in AUTOMATIC_SWITCHES:
        if value not in (True, False) and str(value).strip().lower() != "auto":
            raise SettingsError(f"{name} must be true or false, or auto for the default, not {value!r}")
        return "auto" if isinstance(value, str) else bool(value)
    if choices := get_args(_TYPES[name]):
        return _choice(name, value, choices)
    if _TYPES[name] is bool:
        if value not in (True, False):
            raise SettingsError(f"{name} must be true or false, not {value!r}")
        return bool(value)
    if isinstance(value, bool) or not isinstance(value, Real) or value <= 0 or not value < sys.float_info.max:
        raise SettingsError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def _choice(name: str, value: object, choices: Collection[str]) -> str:
    typed = str(value).strip().replace("−", "-").replace("_", "-").casefold()
    for choice in choices:
        if typed == choice.replace("_", "-").casefold():
            return choice
    raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _words(name: str, value: object, separators: str) -> list[str]:
    """The items of a list, or of a text that lists them."""
    words = re.split(f"[{separators};]", value) if isinstance(value, str) else value
    if not isinstance(words, list | tuple | set | frozenset) or not all(isinstance(word, str) for word in words):
        raise SettingsError(f"{name} must be a list of names, not {value!r}")
    return sorted(word.strip() for word in words if word.strip())


def _name_pattern(value: object) -> str:
    pattern = re.sub(r"\{(file|part)\}", lambda match: match[0].lower(), str(value).strip(), flags=re.IGNORECASE)
    pattern = re.sub(r"\.fbx$", "", pattern, flags=re.IGNORECASE)
    if "{part}" not in pattern or re.search(r'[{}<>:"/\\|?*\x00-\x1f]', re.sub(r"\{(file|part)\}", "", pattern)):
        raise SettingsError(f"name must be a file name that holds {{part}}, and may hold {{file}}, not {value!r}")
    return pattern


def _code(name: str, value: object) -> str:
    code = _choice(f"a code in {name}", value, sorted(CODES))
    if code == ALWAYS_AN_ERROR:
        raise SettingsError(f"{code} is always an error, so it cannot stand in {name}")
    return code


def _ignored_codes(value: object) -> frozenset[str]:
    codes = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(codes, list | tuple | set | frozenset):
        raise SettingsError(f"ignore must be a list of finding codes, not {value!r}")
    return frozenset(_code("ignore", code) for code in codes)


def _severities(value: object) -> tuple[tuple[str, str], ...]:
    if not isinstance(value, Mapping):
        raise SettingsError(f"severity must be a table of finding codes, not {value!r}")
    pairs = value.items()
    return tuple((_code("severity", code), _choice(f"severity.{code}", level, MILDEST_FIRST)) for code, level in pairs)


def checked_frame(frame: object) -> float:
    """A frame number that Blender can go to. Raises SettingsError for anything else."""
    if isinstance(frame, bool) or not isinstance(frame, Real) or frame < -MAX_FRAME or not frame <= MAX_FRAME:
        raise SettingsError(f"the frame must be a number between -{MAX_FRAME} and {MAX_FRAME}, not {frame!r}")
    return float(frame)
