"""What the declaration of an option is made of, and how each type of option checks a value."""

import re
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from numbers import Real
from typing import Any, NamedTuple

from ..errors import SettingsError

ALL_COMMANDS = ("inspect", "check", "fix", "export", "diff")
ONLY_EXPORT = ("export",)


class Group(Enum):
    """Options that stand together in the panels, in `--help` and in the manual."""

    ROUTE = "Route into Unity", ""
    PRESET = "Preset", "export"
    FILES = "Files", "export", ONLY_EXPORT
    ANIMATION = "Animation", "export"
    SKELETON = "Skeleton", "export"
    LEFT_OUT = "Leave Out", "export"
    DATA = "Textures and Data", "export", ONLY_EXPORT
    PROJECT = "Unity Project", "export", ONLY_EXPORT
    OLDER = "Older Conventions", "export"
    IMPORTER = "Unity's Import Settings", "importer"
    THRESHOLDS = "Warning Thresholds", "thresholds", ("check", "fix", "export")
    FINDINGS = "Findings", ""

    def __init__(self, title: str, table: str, commands: tuple[str, ...] = ALL_COMMANDS) -> None:
        self.title, self.commands = title, commands
        # The table of trueup.toml that holds the group's keys. It is empty for the top level.
        self.table = table


class Choice(NamedTuple):
    value: str
    label: str
    help: str = ""


class OptionType:
    """The values that an option can take."""

    default: Any
    placeholder: str
    """What stands for the value after the flag, in `--help` and in the manual."""

    def checked(self, name: str, value: object) -> Any:
        """Return `value` in its standard form, or raise a SettingsError that says what `name` must be."""
        raise NotImplementedError

    def to_blender(self, value: Any) -> Any:
        """Return what a Blender property holds for `value`."""
        return value

    def from_blender(self, held: Any) -> Any:
        """Return the value for what a Blender property holds."""
        return held


@dataclass
class Switch(OptionType):
    default: bool | str = False
    takes_auto: bool = False
    """Whether it also takes `auto`, which restores the default. Such a switch does more when it is given outright."""
    menu: tuple[Choice, Choice, Choice] | None = None
    """The entries for auto, on and off, where the default is `auto`: a tick box cannot show three values."""

    def checked(self, name: str, value: object) -> bool | str:
        if value in (True, False):
            return bool(value)
        if not self.takes_auto:
            raise SettingsError(f"{name} must be true or false, not {value!r}")
        if str(value).strip().lower() != "auto":
            raise SettingsError(f"{name} must be true or false, or auto for the default, not {value!r}")
        return "auto"

    def to_blender(self, value: object) -> bool:
        return bool(value)


@dataclass
class PositiveNumber(OptionType):
    default: float
    least_in_panel: float
    placeholder: str = "X"

    def checked(self, name: str, value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, Real) or value <= 0 or not value < sys.float_info.max:
            raise SettingsError(f"{name} must be a number above 0, not {value!r}")
        return float(value)

    def from_blender(self, held: float) -> float:
        # Blender holds a 32-bit float, in which 0.01 is 0.009999999776.
        return float(f"{held:.7g}")


@dataclass
class Angle(PositiveNumber):
    least_in_panel: float = 0.1
    placeholder: str = "DEGREES"


@dataclass
class WholeNumber(OptionType):
    default: int
    least: int
    most: int
    most_when_dragged: int | None = None
    placeholder: str = "N"

    def checked(self, name: str, value: Any) -> int:
        if isinstance(value, bool) or value not in range(self.least, self.most + 1):
            raise SettingsError(f"{name} must be a whole number from {self.least} to {self.most}, not {value!r}")
        return int(value)


@dataclass
class Text(OptionType):
    default: Any = ""
    placeholder: str = "TEXT"
    parse: Callable[[str, object], Any] | None = None
    """Takes the place of `checked`, for text that must have a certain form."""

    def checked(self, name: str, value: object) -> Any:
        if self.parse:
            return self.parse(name, value)
        if not isinstance(value, str):
            raise SettingsError(f"{name} must be text, not {value!r}")
        return value


@dataclass
class OneOf(OptionType):
    default: str
    choices: Mapping[int, Choice]
    """By the number that a collection exporter saves in the `.blend`. A number must never change or be reused."""

    def __post_init__(self) -> None:
        self._numbers = {choice.value: number for number, choice in self.choices.items()}
        self.placeholder = "|".join(self._numbers)

    def checked(self, name: str, value: object) -> str:
        return one_of(name, value, self._numbers)

    def choice(self, value: str) -> Choice:
        return self.choices[self._numbers[value]]

    def to_blender(self, value: str) -> int:
        return self._numbers[value]

    def from_blender(self, held: int) -> str | int:
        """A number from a later release is returned as it is, and `checked` then refuses it."""
        return self.choices[held].value if held in self.choices else held


@dataclass
class SomeOf(OptionType):
    """Any number of the choices. The value is one text that lists them with commas."""

    choices: tuple[Choice, ...]
    default: str = ""
    placeholder: str = "KINDS"

    def checked(self, name: str, value: object) -> str:
        values = [choice.value for choice in self.choices]
        kinds = (one_of(f"a kind in {name}", word, values) for word in listed(name, value, ", "))
        return ",".join(dict.fromkeys(kinds))


class Option(NamedTuple):
    type: OptionType
    group: Group
    label: str
    help: str
    """The tooltip, which is also the text in `--help` and in the manual."""
    commands: tuple[str, ...]
    """The commands that have its flag. Unless the declaration names them, they are those of its group."""
    shown_if: Callable[[Any], bool] = lambda options: True
    """Whether its row is drawn, given the values of all options."""
    has_property: bool = True
    """Whether the scene has a Blender property for it, and the export operator too if it is an export option."""


def option(type: OptionType, group: Group, label: str, help: str, **details: Any) -> Any:
    """Declare a field of `Options`. The arguments are the fields of `Option`."""
    details.setdefault("commands", group.commands)
    return field(default=type.default, metadata={"option": Option(type, group, label, help, **details)})


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return the choice that `value` spells, in any case and with either dashes or underscores."""
    typed = str(value).strip().replace("−", "-").replace("_", "-").casefold()
    for choice in choices:
        if typed == choice.replace("_", "-").casefold():
            return choice
    raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def listed(name: str, value: object, separators: str, items: str = "names") -> list[str]:
    """Return the sorted words of a list, or of a text in which `separators` or semicolons divide them."""
    words = re.split(f"[{separators};]", value) if isinstance(value, str) else value
    if not isinstance(words, list | tuple | set | frozenset) or not all(isinstance(word, str) for word in words):
        raise SettingsError(f"{name} must be a list of {items}, not {value!r}")
    return sorted(word.strip() for word in words if word.strip())
