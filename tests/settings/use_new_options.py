"""Gives the options `author` and `tile_size` in every way, and writes down what arrives.

It runs on a copy of the add-on that declares those two. Its argument is a folder for the results.
"""

import json
import os
import runpy
import sys
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import bpy

import trueup
from support.kits import add_collection, add_exporter
from support.panels import said
from support.scenes import add_mesh
from trueup import api
from trueup.blender.state.collection_exporters import collection_exporters
from trueup.blender.state.storage import settings_of
from trueup.cli.arguments import parse
from trueup.settings import resolve

VALUES = {"author": "Ann", "tile_size": 64}


def values_of(holder):
    return [getattr(holder, name) for name in VALUES]


def without_blender(folder):
    yield "flags", values_of(resolve(parse(["export", "--author", "Ann", "--tile-size", "64"]).options, None))
    (folder / "trueup.toml").write_text('[export]\nauthor = "Ann"\ntile_size = 64')
    yield "team file", values_of(resolve({}, folder / "a.blend"))
    (folder / "trueup.toml").unlink()
    with redirect_stdout(StringIO()) as text, suppress(SystemExit):
        parse(["export", "--help"])
    yield "help", text.getvalue()
    script = runpy.run_path(Path(__file__).parents[2] / "scripts" / "write_options_table.py")
    yield "manual", script["with_current_tables"](script["PAGE"].read_text(encoding="utf-8"))


def api_errors(folder):
    for wrong in ({"author": 3}, {"tile_size": "big"}):
        try:
            api.export(folder / "a.fbx", **wrong)
        except api.SettingsError as error:
            yield str(error)


def in_blender(folder):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    trueup.register()
    scene = bpy.context.scene
    add_mesh("Door")
    yield "errors", list(api_errors(folder))
    yield "panel", said("export_data")

    bpy.ops.trueup.export_fbx(filepath=str(folder / "a.fbx"), remember=True, **VALUES)
    yield "operator", values_of(settings_of(scene))

    scene.trueup.author, scene.trueup.tile_size = "Bob", 32
    scene.trueup_asset.options.author, scene.trueup_asset.options.tile_size = VALUES.values()
    yield "asset", list(json.loads(scene["trueup_settings"])["assets"][0]["options"].values())

    scene.trueup.author, scene.trueup.tile_size = VALUES.values()
    yield "scene", values_of(settings_of(scene))

    add_exporter(add_collection("Props"), folder / "props.fbx", **VALUES)
    yield "collection exporter", list(collection_exporters(scene).targets[0].options.values())


if __name__ == "__main__":
    results = Path(sys.argv[1])
    (results / "seen.json").write_text(json.dumps(dict([*without_blender(results), *in_blender(results)])))
    os._exit(0)
