"""Parses the command line. It imports neither numpy nor bpy, so that `--help` and a wrong call answer at once."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import SettingsError
from ..settings.option_types import Angle, Group, OneOf, Option, PositiveNumber, SomeOf, Switch, WholeNumber
from ..settings.options import OPTIONS, checked, checked_frame, options_in

_COMMANDS = {
    "inspect": (
        "show the Position, Rotation and Scale that Unity will show",
        "trueup inspect door.blend --route fbx\n  trueup inspect Assets/ship.fbx --format json",
    ),
    "check": (
        "find gimbal lock, flips and other faults, across whole clips",
        "trueup check art/\n  trueup check art/ --format html --output report.html",
    ),
    "fix": ("apply the safe fixes", "trueup fix art/ --out-dir fixed/\n  trueup fix door.blend --in-place"),
    "export": (
        "write FBX files without a leftover turn or scale, and prove each",
        "trueup export art/ --out-dir Assets/Models\n  trueup export hero.blend --out-dir Assets --preset character",
    ),
    "diff": (
        "tell what would break in Unity if NEW took the place of OLD",
        "trueup diff Assets/tree.fbx new/tree.fbx\n  trueup diff Assets/tree.fbx art/tree.blend",
    ),
    "move": (
        "replace a .blend in Assets by an FBX with the same GUID, and move the .blend out",
        "trueup move Assets/Models/tree.blend\n  trueup move Assets --out-dir ../art",
    ),
}
_STATUS = "exit status: 0 fine; 1 a finding at or above --fail-on, or an old file kept; 2 a wrong call or a failed file"
_SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}


@dataclass(frozen=True)
class Call:
    arguments: Sequence[str]
    """The words of the command line, as they were typed."""
    command: str
    paths: list[str]
    options: dict[str, Any]
    """The options that flags gave, as they were typed."""
    format: str
    output: Path | None
    fail_on: str
    jobs: int | None
    timeout: float
    blender: str | None
    run_scripts: bool
    frame: float | None = None
    out_dir: Path | None = None
    in_place: bool = False
    upgrade: bool = False
    old: str | None = None
    """For `diff`: the file OLD. NEW is the only entry of `paths`."""


def parse(arguments: Sequence[str]) -> Call:
    """Read a command line. After `--help` or a wrong call this exits, as argparse does."""
    parser = _parser()
    given, later_paths = parser.parse_known_args(_with_negative_axes_joined(arguments))
    if unknown := [word for word in later_paths if word.startswith("-")]:
        parser.error(f"{given.command} has no option {unknown[0]}")
    if given.command == "diff" and later_paths:
        parser.error("diff takes two files, OLD and NEW")
    values = vars(given) | {"paths": given.paths + later_paths}
    options = {name: value for name in OPTIONS if (value := values.pop(name, None)) is not None}
    try:
        route = checked(options).get("route")
        if values.get("frame") is not None:
            checked_frame(values["frame"])
    except SettingsError as error:
        parser.error(str(error))
    if given.command == "export" and route == "gltf":
        parser.error("export writes FBX, so its route is clean, fbx or blend")
    return Call(arguments, options=options, **values)


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def default_of(option: Option) -> str:
    """Return an option's default as `--help` and the manual show it. It is empty where there is nothing to show."""
    match option.type.default:
        case bool(is_on):
            return "on" if is_on else ""
        case int(number) | float(number):
            return f"{number:g}"
        case str(text):
            return text
    return ""


def _with_negative_axes_joined(arguments: Sequence[str]) -> list[str]:
    """argparse would take the `-Y` of `--forward -Y` for an option."""
    choosing_flags = {flag_of(name) for name, option in OPTIONS.items() if isinstance(option.type, OneOf)}
    joined: list[str] = []
    for word in arguments:
        if joined and joined[-1] in choosing_flags and re.fullmatch(r"-[xyzXYZ]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _parser() -> argparse.ArgumentParser:
    common: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    examples = "\n  ".join(example.splitlines()[0] for _, example in _COMMANDS.values())
    parser = argparse.ArgumentParser(
        "trueup",
        description="See Unity's numbers for Blender files, fix bad rotations, and export with proof.",
        epilog=f"examples:\n  {examples}\n\n{_STATUS}",
        **common,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, example) in _COMMANDS.items():
        epilog = f"examples:\n  {example}\n\n{_STATUS}"
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=epilog, **common)
        if name == "diff":
            command.add_argument("old", metavar="OLD", help="an .fbx or a .blend")
            command.add_argument("paths", nargs=1, metavar="NEW", help="an .fbx or a .blend")
        else:
            command.add_argument("paths", nargs="*", metavar="PATH", help="files, or folders to search")
        _add_command_flags(command, name)
        _add_option_flags(command, name)
        _add_running_flags(command)
    return parser


def _add_command_flags(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    if name == "inspect":
        add("--frame", type=float, metavar="N", help="default: the pose that the imported model rests in")
    elif name == "fix":
        either = command.add_mutually_exclusive_group(required=True).add_argument
        either("--out-dir", type=Path, metavar="DIR", help="write every input here, changed or not")
        either("--in-place", action="store_true", help="overwrite the inputs that change")
        add("--upgrade", **_SWITCH, default=False, help="overwrite even a file from an older Blender series")
    elif name == "export":
        add("--out-dir", type=Path, metavar="DIR", help="art/a/b.blend becomes DIR/a/b.fbx; needed unless --saved")
    elif name == "move":
        add("--out-dir", type=Path, metavar="DIR", help="where the .blend files go; default: Blender, beside Assets")
        add("--upgrade", **_SWITCH, default=False, help="relink even a file from an older Blender series")


def _add_option_flags(command: argparse.ArgumentParser, command_name: str) -> None:
    """A flag that is not given stays None, so that the option can come from a file or from the scene."""
    for group in Group:
        add = command.add_argument_group(group.title).add_argument
        for name, option in options_in(group).items():
            if command_name in option.commands:
                add(flag_of(name), help=_help(option), **_value_arguments(option))


def _help(option: Option) -> str:
    sentences = [option.help]
    if isinstance(option.type, SomeOf):
        sentences.append(f"Any of {', '.join(choice.value for choice in option.type.choices)}")
    if default := default_of(option):
        sentences.append(f"Default: {default}")
    # argparse fills in a help text with the % operator.
    return ". ".join(sentences).replace("%", "%%")


def _value_arguments(option: Option) -> dict[str, Any]:
    if isinstance(option.type, Switch):
        return _SWITCH
    number_types: dict[type, type] = {WholeNumber: int, PositiveNumber: float, Angle: float}
    return {"type": number_types.get(type(option.type), str), "metavar": option.type.placeholder}


def _add_running_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the report").add_argument
    formats, levels = ("text", "json", "csv", "junit", "html"), ("note", "warning", "error", "never")
    add("--format", type=str.lower, choices=formats, default="text", help="default: text")
    add("--output", type=Path, metavar="FILE", help="write it here, not to standard output")
    add("--fail-on", type=str.lower, choices=levels, default="warning", help="default: warning")
    add = command.add_argument_group("running").add_argument
    add("--jobs", type=_above_zero(int), metavar="N", help="workers; default: one for each core, up to 8")
    add("--timeout", type=_above_zero(float), default=600.0, metavar="S", help="for one file; default 600")
    add("--blender", metavar="PATH", help="a Blender program to run the workers in")
    add("--run-scripts", **_SWITCH, default=False, help="let scripts in the files run; only if you trust them")


def _above_zero(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
        return value

    return number
