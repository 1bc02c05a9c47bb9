"""Makes a crate, a robot and a small Unity project, exports into it with no options, and tells what arrived."""

import argparse
import itertools
from pathlib import Path

import bpy
from demo_scenes import add_crate, add_robot

from trueup import api
from trueup.report import FORMATS, Run
from trueup.results import FileResult
from trueup.unity_project.model_meta import ModelMeta

SIDE_FILES = {".prefab": "the model with its collider: place this", ".mat": "a material", ".png": "a texture"}


def unused_folder(wanted):
    """`wanted` if it is new or empty, and else a new folder in it, so that nothing is ever overwritten."""
    if not wanted.exists() or not any(wanted.iterdir()):
        return wanted
    return next(folder for number in itertools.count(2) if not (folder := wanted / f"run-{number}").exists())


def make_project(folder):
    """The least that Unity opens as a project. Returns its Assets folder."""
    for name in ("Assets", "ProjectSettings"):
        (folder / name).mkdir(parents=True)
    (folder / "ProjectSettings" / "ProjectVersion.txt").write_text("m_EditorVersion: 2022.3.10f1\n", encoding="utf-8")
    return folder / "Assets"


def save_scene(add_model, path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    add_model()
    path.parent.mkdir(exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()))


def export(blend, assets):
    """Export the open scene. Returns the result, and lines that tell what is new in the project."""
    before, model = set(assets.rglob("*")), assets / f"{blend.stem}.fbx"
    result = api.export(model)
    rows = [(model.name, f"read back: at worst {result.proofs[0].millimetres:.3f} mm from Blender")]
    rows += [(f"  clip {entry.text('name')}", clip_text(entry)) for entry in ModelMeta.beside(model).clip_entries]
    new_files = sorted(path for path in set(assets.rglob("*")) - before if path.suffix in SIDE_FILES)
    rows += [(path.relative_to(assets).as_posix(), SIDE_FILES[path.suffix]) for path in new_files]
    lines = [f"\n{blend.name} arrived as", *(f"  {name:<21} {text}" for name, text in rows)]
    lines += [f"  {finding.severity.capitalize()}: {finding.message}" for finding in result.findings]
    return FileResult(str(blend), result), lines


def clip_text(entry):
    """What a clip's entry in the `.meta` tells Unity."""
    events = (
        f"calls {event.text('functionName')} at {float(event.text('time')):.0%}" for event in entry.items("events")
    )
    return ", ".join(["loops" if entry.text("loopTime") == "1" else "plays once", *events])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out-dir", type=Path, default=Path("demo"), help="default: demo/")
    wanted = parser.parse_args().out_dir
    try:
        folder = unused_folder(wanted)
        assets = make_project(folder / "Game")
    except OSError as error:
        parser.error(f"cannot write in {wanted}: {error.strerror}")
    files, lines = [], [f"\nExported with no options into {assets}."]
    for name, add_model in (("Crate", add_crate), ("Robot", add_robot)):
        save_scene(add_model, blend := folder / "art" / f"{name}.blend")
        file, arrived = export(blend, assets)
        files.append(file)
        lines += arrived
    report = folder / "report.html"
    report.write_text(FORMATS["html"](Run("export", files)), encoding="utf-8")
    print(*lines, sep="\n")
    print(f"\nThat flip is there on purpose. To mend it, open {blend} in Blender and press Fix All.")
    print(f"Open {report} in a browser to see it plotted, and {assets.parent} in Unity to see the models.")


if __name__ == "__main__":
    main()
