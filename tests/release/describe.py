"""Writes down what programs and projects can rely on, for whichever release of trueup is on the path.

Arguments: a folder for the exports, a JSON list of option sets, and the .blend files to export with each.
"""

import dataclasses
import inspect
import json
import os
import re
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module
from io import StringIO
from pathlib import Path

import bpy

import trueup
from trueup import api, convert, findings, unity
from trueup.cli.arguments import parse
from trueup.unity import batch

# Releases up to 2.0 had the codes in `findings`.
CODES = getattr(findings, "CODES", None) or import_module("trueup.rules").CODES


def members(name, thing):
    """Its name, and those of its arguments, with their places and defaults, and of its members."""
    yield name
    if dataclasses.is_dataclass(thing):
        fields = [field.name for field in dataclasses.fields(thing) if not field.name.startswith("_")]
        yield from (f"{name}.{field} is field {place}" for place, field in enumerate(fields))
    if inspect.isclass(thing):
        for member in (member for member in dir(thing) if not member.startswith("_")):
            yield from members(f"{name}.{member}", getattr(thing, member, None))
    elif (inspect.isfunction(thing) or inspect.ismethod(thing)) and thing.__module__.startswith("trueup"):
        for place, argument in enumerate(inspect.signature(thing).parameters.values()):
            yield f"{name}({argument.name}) at {place if argument.kind is argument.POSITIONAL_OR_KEYWORD else 'any'}"
            if argument.default is not argument.empty:
                yield f"{name}({argument.name}={argument.default!r})"


def public_names():
    for module in (api, unity, batch, convert):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    yield from (f"code {code}" for code in CODES)
    for command in ("inspect", "check", "fix", "export", "diff"):
        with redirect_stdout(StringIO()) as text, suppress(SystemExit):
            parse([command, "--help"])
        yield from (
            f"{command} {flag}" for flag in re.findall(r"[\[ ](--[\w-]+)", text.getvalue().partition("\n\n")[0])
        )
    for name in (
        "check",
        "fix_all",
        "export_again",
        "export_all",
        "export_fbx",
        "inspect_fbx",
        "bake_slerp",
        "copy",
        "paste",
    ):
        for argument in getattr(bpy.ops.trueup, name).get_rna_type().properties:
            yield f"operator {name}({argument.identifier}={getattr(argument, 'default', None)!r}) {argument.type}"
            yield from (f"operator {name}({argument.identifier}) {item}" for item in choices(argument))


def choices(argument):
    return argument.enum_items.keys() if argument.type == "ENUM" else ()


def main():
    folder, option_sets, files = Path(sys.argv[1]), json.loads(sys.argv[2]), [Path(path) for path in sys.argv[3:]]
    trueup.register()
    for file in files:
        for number, options in enumerate(option_sets):
            bpy.ops.wm.open_mainfile(filepath=str(file))
            api.export(folder / f"{file.stem} {number}.fbx", **options)
    (folder / "names.json").write_text(json.dumps(sorted(set(public_names()))))
    os._exit(0)


if __name__ == "__main__":
    main()
