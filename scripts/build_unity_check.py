"""Builds a small Unity project of models that True Up exports, with a list of what Unity should show for them.

It does not run Unity. Open the project yourself and compare: see docs/check-in-unity.md.
"""

import argparse
import json
import re
import sys
from itertools import count
from pathlib import Path

import bpy
from unity_check import expected, scenes

from trueup import api
from trueup.unity_project.project import project_of
from trueup.version import VERSION

# Each model's name, the function that builds it, the one that says what to expect, and its export options.
MODELS = (
    ("Mirror", scenes.mirror, expected.mirror, {}),
    ("Shot", scenes.shot, expected.shot, {}),
    ("Hidden", scenes.hidden, expected.hidden, {}),
    ("Crate", scenes.crate, expected.crate, {}),
    ("Rock", scenes.rock, expected.rock, {}),
    ("Fence", scenes.fence, expected.fence, {}),
    ("Metal", scenes.metal, expected.metal, {"materials": "fbx"}),
    ("Signal", scenes.signal, expected.signal, {}),
    ("Figure", scenes.figure, expected.figure, {"preset": "humanoid"}),
)
MODULES = ("animation", "imgui", "physics")
SHEET = "CHECKS.txt"
INTRODUCTION = """\
What Unity should show

True Up {version} on Blender {blender} made this project for Unity {editor}.
It worked out these values from the files that it wrote. Unity was not run.

Open the project, and drag every model in Assets into the Hierarchy. Of Crate, drag the prefab.
For a value on a frame, unfold the model in the Project window and drag its clip onto the model in the Hierarchy.
Then open Window > Animation > Animation, turn on Preview and type the frame.

The last digit may differ, and an angle by 360. After "Seen", write what Unity shows if that is something else.
Send us this file, with any errors and warnings from the Console.

The Unity version that you used:
"""


def editor_version(text):
    if not re.fullmatch(r"\d{4}\.\d+\.\d+[abfp]\d+\w*", text, re.ASCII) or int(text[:4]) < 2020:
        raise argparse.ArgumentTypeError("give a version from 2020 on as Unity Hub lists it, such as 6000.0.55f1")
    return text


def refusal(folder):
    """Why the project must not be built there, if so."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        return f"{folder} is not an empty folder"
    if project := project_of(folder / SHEET):
        return f"{folder} lies inside the Unity project {project}"
    return None


def write_settings(folder, editor):
    """Write what Unity Hub needs to open the project. Unity makes the other settings itself."""
    for name in ("Assets", "Blender", "Packages", "ProjectSettings"):
        (folder / name).mkdir(parents=True)
    (folder / "ProjectSettings" / "ProjectVersion.txt").write_text(f"m_EditorVersion: {editor}\n")
    manifest = {"dependencies": {f"com.unity.modules.{module}": "1.0.0" for module in MODULES}}
    (folder / "Packages" / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")


def export_model(folder, name, build, options):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    build()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "Blender" / f"{name}.blend"))
    path = folder / "Assets" / f"{name}.fbx"
    result = api.export(path, **options)
    if faults := [finding.message for finding in result.findings if finding.severity != "note"]:
        sys.exit(f"The export of {name} is not clean, so it would prove nothing. Please report this: {faults[0]}")
    return expected.Model(path)


def build_project(folder, editor):
    write_settings(folder, editor)
    lines = [INTRODUCTION.format(version=VERSION, blender=bpy.app.version_string, editor=editor)]
    numbers = count(1)
    for name, build, checks_of, options in MODELS:
        lines.append(f"\n{name}\n{'-' * len(name)}")
        for check in checks_of(export_model(folder, name, build, options)):
            lines.append(f"{next(numbers)}. {check.where}")
            lines.append(f"   Should show: {check.value}\n   If not: {check.meaning}\n   Seen:\n")
    (folder / SHEET).write_text("\n".join(lines), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--unity", type=editor_version, default="6000.0.55f1", help="your Editor's version (default: %(default)s)"
    )
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    try:
        if reason := refusal(folder):
            parser.error(f"{reason}. Nothing was written; name a new folder")
        build_project(folder, arguments.unity)
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    print(f"Add {folder} in Unity Hub, and follow {folder / SHEET}.")


if __name__ == "__main__":
    main()
