"""The parser. It imports nothing heavy."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args, get_type_hints

from ..errors import SettingsError
from ..settings.exporting import SKIPPABLE, ExportOptions
from ..settings.options import FIELDS, FORWARDS, ROUTES, checked, checked_frame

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
}
_STATUS = "exit status: 0 fine; 1 a finding at or above --fail-on, or an old file kept; 2 a wrong call or a failed file"
_SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}


@dataclass(frozen=True)
class Call:
    arguments: Sequence[str]
    """As they were typed."""
    command: str
    paths: list[str]
    options: dict[str, Any]
    """The settings that flags gave."""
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
    """What `diff` compares its one path with."""


def parse(arguments: Sequence[str]) -> Call:
    """Exits, as argparse does, after --help or a wrong call."""
    parser = _parser()
    given, later_paths = parser.parse_known_args(_with_forward_joined(arguments))
    if unknown := [word for word in later_paths if word.startswith("-")]:
        parser.error(f"{given.command} has no option {unknown[0]}")
    if given.command == "diff" and later_paths:
        parser.error("diff takes two files, OLD and NEW")
    values = vars(given) | {"paths": given.paths + later_paths}
    options = {name: value for name in FIELDS & set(values) if (value := values.pop(name)) is not None}
    try:
        checked(options)
        if values.get("frame") is not None:
            checked_frame(values["frame"])
    except SettingsError as error:
        parser.error(str(error))
    if given.command == "export" and options.get("route") == "gltf":
        parser.error("export writes FBX, so its route is clean, fbx or blend")
    return Call(arguments, options=options, **values)


def _with_forward_joined(arguments: Sequence[str]) -> list[str]:
    """argparse would take the `-Y` of `--forward -Y` for an option."""
    joined: list[str] = []
    for word in arguments:
        if joined[-1:] in (["--forward"], ["--bone-axis"]) and re.fullmatch(r"-\w", word):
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
        _add_own_options(command, name)
        _add_model_options(command)
        _add_running_options(command)
    return parser


def _add_own_options(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    if name == "inspect":
        add("--frame", type=float, metavar="N", help="default: the pose that the imported model rests in")
    elif name == "fix":
        either = command.add_mutually_exclusive_group(required=True).add_argument
        either("--out-dir", type=Path, metavar="DIR", help="write every input here, changed or not")
        either("--in-place", action="store_true", help="overwrite the inputs that change")
        add("--upgrade", **_SWITCH, default=False, help="overwrite even a file from an older Blender series")
    elif name == "diff":
        add("--match", **_SWITCH, help="read a NEW .blend as it would be exported over OLD; default: on")
    elif name == "export":
        add("--out-dir", type=Path, metavar="DIR", help="art/a/b.blend becomes DIR/a/b.fbx; needed unless --saved")
        add("--saved", **_SWITCH, help="write the saved assets and the collection exporters")
        add("--split", type=str.lower, choices=_choices_of("split"), help="a file for each top-level one")
        add("--to-origin", **_SWITCH, help="move what each file holds to the origin")
        add("--name", metavar="PATTERN", help="the file names of a split; default {file}_{part}")
        add("--group-lods", **_SWITCH, help="in a split, Rock_LOD0 and Rock_LOD1 are one file")
        add("--meta", **_SWITCH, help="create or update the .meta beside each file; default: in a Unity project")
        add("--match", **_SWITCH, help="keep the conventions of the file that is replaced; default: on")
        add("--keep-safe", **_SWITCH, help="keep the old file if the new one is off or breaks its users; default: on")


def _add_model_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the way into Unity").add_argument
    add("--preset", type=str.lower, choices=_choices_of("preset"), help="the usual options for a kind of asset")
    add("--route", type=str.lower, choices=ROUTES, help="default: clean, or blend beside a .meta")
    add("--forward", metavar="|".join(FORWARDS), help="the way the model faces in Blender; default -Y")
    add("--clips", type=str.lower, choices=_choices_of("clips"), help="the takes; default: auto")
    add("--clip-files", **_SWITCH, help="the model in one file, and each clip in one of its own")
    add("--rig", type=str.lower, choices=_choices_of("rig"), help="game: one tree of deforming bones; default as-is")
    add("--sockets", metavar="BONES", help="bones that a game rig keeps though they deform nothing, by commas")
    add("--bone-axis", metavar="|".join(_choices_of("bone_axis")), help="the axis along each bone; default Y")
    add("--max-weights", type=int, metavar="N", help="keep the N largest weights of a vertex")
    add("--skip", metavar="KINDS", help=f"any of {','.join(SKIPPABLE)}")
    add("--camera-leaves", **_SWITCH, help="put a camera or light that has children on a node of its own")
    add("--deform-only", **_SWITCH, help="leave out the bones that deform nothing")
    add("--armature-node", **_SWITCH, help="write the armature's own node above its bones; default: on")
    add("--leaf-bones", **_SWITCH, help="add a node at the tail of each last bone")
    add = command.add_argument_group("Unity's importer; by default as the .meta says").add_argument
    add("--bake-axis-conversion", **_SWITCH, help="Bake Axis Conversion is on")
    add("--scale-factor", type=float, metavar="X", help="Scale Factor")
    add("--convert-units", **_SWITCH, help="Convert Units is on")
    add("--preserve-hierarchy", **_SWITCH, help="Preserve Hierarchy is on")


def _add_running_options(command: argparse.ArgumentParser) -> None:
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


def _choices_of(setting: str) -> tuple[str, ...]:
    return get_args(get_type_hints(ExportOptions)[setting])


def _above_zero(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
        return value

    return number
