"""Runs the command line as a user does."""

import json
import subprocess
import sys

import bpy

from .findings import about_z
from .scenes import add_mesh, key, save

TRUEUP = [sys.executable, "-m", "trueup"]


def trueup(*arguments, **options):
    return subprocess.run(
        [*TRUEUP, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=200, **options
    )


def report(*arguments, **options):
    """The exit status, and the JSON report's files by name."""
    done = trueup(*arguments, "--format", "json", **options)
    assert "Traceback" not in done.stderr
    files = json.loads(done.stdout)["files"]
    return done.returncode, {file["path"].replace("\\", "/").rpartition("/")[2]: file for file in files}


def codes(file):
    return [finding["code"] for finding in file["findings"]]


def new_door(flips=False):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    door = add_mesh("Door", location=(1, 2, 3))
    if flips:
        key(door, "rotation_euler", about_z(170, -170))
    return door


def save_door(path, flips=False, **options):
    new_door(flips)
    return save(path, **{"compress": False} | options)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
