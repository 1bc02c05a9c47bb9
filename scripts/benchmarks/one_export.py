"""Runs in a process of its own: opens a `.blend`, exports it, and prints the time and the peak memory as JSON."""

import argparse
import json
import os
import re
import time
from pathlib import Path

import bpy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exporter", choices=("trueup", "blender"))
    parser.add_argument("blend", type=Path)
    parser.add_argument("fbx", type=Path)
    parser.add_argument("--split", default="none")
    parser.add_argument("--edit", choices=_EDITS, help="then edit this, and time Export Again too")
    arguments = parser.parse_args()
    bpy.ops.wm.open_mainfile(filepath=str(arguments.blend))
    if arguments.exporter == "blender":
        measured = {"seconds": _timed(bpy.ops.export_scene.fbx, filepath=str(arguments.fbx))}
    else:
        measured = _true_up(arguments.fbx, arguments.split, arguments.edit)
    # Unlike getrusage, this peak does not start from that of the parent process.
    kilobytes = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
    print("\n" + json.dumps(measured | {"peak": 1024 * int(kilobytes)}), flush=True)


def _true_up(path, split, edit):
    import trueup

    trueup.register()
    options = {} if split == "none" else {"split": split}
    measured = {"seconds": _timed(bpy.ops.trueup.export_fbx, filepath=str(path), remember=True, **options)}
    if edit:
        _EDITS[edit]()
        measured["seconds_again"] = _timed(bpy.ops.trueup.export_again)
    return measured


def _timed(operator, **properties):
    start = time.perf_counter()
    if operator(**properties) != {"FINISHED"}:
        raise RuntimeError("The export did not finish.")
    return time.perf_counter() - start


def _edit_clip():
    from trueup.blender.data.actions import all_curves

    for curve in all_curves(bpy.data.actions["Clip 7"]):
        if curve.data_path.endswith("rotation_quaternion") and curve.array_index == 1:
            curve.keyframe_points[2].co_ui.y += 0.01


def _edit_piece():
    mesh = bpy.data.objects["Piece 7"].data
    mesh.vertices[0].co.z += 0.1
    mesh.update()


_EDITS = {"clip": _edit_clip, "piece": _edit_piece}

if __name__ == "__main__":
    main()
    # The bpy module can hang as it shuts down.
    os._exit(0)
