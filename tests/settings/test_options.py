"""One declaration gives an option its flag, key, keyword, properties, row and place in the manual."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import trueup
from trueup.cli.arguments import flag_of, parse
from trueup.errors import SettingsError
from trueup.settings import resolve
from trueup.settings.option_types import OneOf, Switch
from trueup.settings.options import OPTIONS, Options, checked

NEW_DECLARATIONS = """
    author: str = option(Text(), Group.DATA, "Author", "Who made 100% of the model")
    tile_size: int = option(WholeNumber(512, least=16, most=4096), Group.DATA, "Tile Size", "The size of a tile")
"""


def test_two_new_declarations_show_everywhere(tmp_path):
    package = shutil.copytree(Path(trueup.__file__).parent, tmp_path / "trueup")
    declarations = package / "settings" / "options.py"
    before, anchor, after = declarations.read_text(encoding="utf-8").partition("\n    def skips(")
    declarations.write_text(before + NEW_DECLARATIONS + anchor + after, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("use_new_options.py"), tmp_path],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(Path(__file__).parents[1])])},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads((tmp_path / "seen.json").read_text())
    for source in ("flags", "team file", "scene", "asset", "operator", "collection exporter"):
        assert seen[source] == ["Ann", 64], source
    assert seen["errors"] == [
        "author must be text, not 3",
        "tile_size must be a whole number from 16 to 4096, not 'big'",
    ]
    assert all(label in seen["panel"] for label in ("Author", "Tile Size"))
    assert "Who made 100% of the model" in seen["help"]
    assert "| `--tile-size N` | `tile_size` | Tile Size | `512` | The size of a tile. For `export`. |" in seen["manual"]


def test_the_choices_of_an_option_are_those_of_its_annotation():
    for name, annotation in get_type_hints(Options).items():
        if isinstance(kind := OPTIONS[name].type, OneOf):
            assert sorted(choice.value for choice in kind.choices.values()) == sorted(get_args(annotation)), name


@pytest.mark.parametrize("name", OPTIONS)
def test_every_value_of_a_switch_or_a_choice_can_be_given_as_a_flag(name):
    kind, flag = OPTIONS[name].type, flag_of(name)
    if isinstance(kind, Switch):
        calls = {True: [flag], False: [flag.replace("--", "--no-")]}
    elif isinstance(kind, OneOf):
        calls = {choice.value: [flag, choice.value.swapcase()] for choice in kind.choices.values()}
    elif name == "severity":
        calls = {(("gimbal-lock", "error"), ("loop-seam", "note")): [flag, "Gimbal-Lock=error, loop-seam = note"]}
    else:
        calls = {kind.default: [flag, str(kind.default) if name != "ignore" else ""]}
    for value, words in calls.items():
        assert checked(parse([OPTIONS[name].commands[0], "a.blend", *words]).options) == {name: value}


def test_a_flag_can_undo_a_stored_split():
    stored = json.dumps({"version": 1, "settings": {"split": "object"}})
    assert resolve(parse(["export", "--split", "none"]).options, None, stored).split == "none"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("check a.blend --split object", "check has no option --split"),
        ("export a.blend --route GLTF", "export writes FBX"),
        ("export a.blend --clips some", "clips must be one of auto, scene"),
        ("check a.blend --severity gimbal-lock", "such as gimbal-lock=error"),
        ("check a.blend --lock-angle 0", "lock_angle must be a number above 0"),
    ],
)
def test_a_wrong_flag_is_named(call, cause, capsys):
    with pytest.raises(SystemExit):
        parse(call.split())
    assert cause in capsys.readouterr().err


def test_an_unknown_keyword_is_named():
    with pytest.raises(SettingsError, match="no setting called 'leafbones'"):
        checked({"leafbones": True})


def test_the_help_needs_neither_numpy_nor_bpy_nor_a_unicode_terminal():
    code = """
import sys
from trueup.cli.arguments import parse
try:
    parse(["export", "--help"])
finally:
    assert not {"numpy", "bpy"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr, done.stdout.isascii()) == (0, b"", True)
