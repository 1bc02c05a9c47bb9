"""What was written against an earlier release, or stored by one, keeps working. Those releases come from git."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
from io import BytesIO
from pathlib import Path

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import projects
from support.judges import read_with_ufbx
from support.rotations import degrees_apart
from support.scenes import add_camera, add_light, add_rig, add_skin, key, push_down, random_scene, save
from trueup import api
from trueup.settings import resolve

ROOT = Path(__file__).parents[2]
RELEASES = {"1.0": "b032f1c", "1.1": "1b6d88d", "2.0": "1e6f2d5"}
OPTION_SETS = [
    {},
    {"forward": "+Y", "clips": "actions", "leaf_bones": True},
    {"deform_only": True, "armature_node": False, "to_origin": True},
    {"split": "collection"},
]
# Each has its upgrade step in CHANGELOG.md.
CHANGED_DEFAULTS = {"clips": "'scene'", "keep_safe": "False", "match": "False", "meta": "False"}


def rigged():
    rig = add_rig("Rig", location=(1, 0, 0))
    rig.data.bones["Hand"].use_deform = False
    body = add_skin("Body", rig)
    body.vertex_groups["Hip"].add(range(4), 0.5, "ADD")
    body.data.materials.append(bpy.data.materials.new("Cloth"))
    body.shape_key_add(name="Basis")
    body.shape_key_add(name="Smile").data[1].co.z += 0.2
    add_light("Lamp", parent=add_camera("Camera"))
    for name, bone in (("Bow", "Hip"), ("Wave", "Arm")):
        key(rig.pose.bones[bone], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (0.8, 0.6, 0, 0)})
        push_down(rig, name)


SCENES = {
    "rigged": rigged,
    "random": lambda: random_scene(3, skew=False),
    "level": lambda: projects.level(20),
    "vehicle": projects.vehicle,
}


def from_git(*arguments):
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip("this copy of the project lacks the commits of its releases")
    return done.stdout


def run_script(name, *arguments, release=None, folder=None):
    """With this code, or with that of a release, which is unpacked in `folder`."""
    environment = {}
    if release:
        with tarfile.open(
            fileobj=BytesIO(from_git("archive", "--prefix=trueup/", f"{RELEASES[release]}:addon"))
        ) as files:
            files.extractall(folder / release, filter="data")
        environment["PYTHONPATH"] = str(folder / release)
    call = [sys.executable, "-P", Path(__file__).with_name(name), *arguments]
    done = subprocess.run(call, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def saved_scene(path, *builders):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = 12
    for build in builders:
        build()
    return save(path)


def assert_same_hierarchy(before, after, label):
    assert after["nodes"].keys() == before["nodes"].keys(), label
    for path, node in before["nodes"].items():
        now = after["nodes"][path]
        for name in ("materials", "shapes", "visible"):
            assert now.get(name) == node.get(name), (label, path)
        for name in ("translation", "scale", "vertices"):
            assert_allclose(now.get(name, 0), node.get(name, 0), atol=2e-4, err_msg=f"{label}: {path}")
        assert degrees_apart(np.array(now["rotation"]), node["rotation"]) < 0.01, (label, path)


def take_names(read):
    return [name for name, *_ in read["takes"]]


def test_a_program_for_release_1_finds_its_names_and_its_files_keep_their_form(tmp_path):
    scenes = [saved_scene(tmp_path / f"{name}.blend", build) for name, build in SCENES.items()]
    old, new = tmp_path / "old", tmp_path / "new"
    run_script("describe.py", old, json.dumps(OPTION_SETS), *scenes, release="1.1", folder=tmp_path)
    shutil.copytree(old, new)
    run_script("describe.py", new, json.dumps(OPTION_SETS), *scenes)

    old_names, new_names = (set(json.loads((side / "names.json").read_text())) for side in (old, new))
    assert len(old_names) > 500
    assert "export --preset" in new_names - old_names
    gone = [name.rpartition(" ")[0] for name in sorted(old_names - new_names)]
    assert gone == [f"operator export_fbx({name}={value})" for name, value in CHANGED_DEFAULTS.items()]
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert all(f"`{name}`" in changelog for name in CHANGED_DEFAULTS)

    files = sorted(path.name for path in old.glob("*.fbx"))
    assert files == sorted(path.name for path in new.glob("*.fbx"))
    assert len(files) > len(SCENES) * len(OPTION_SETS)
    for file in (file for file in files if "Zone" not in file or "Zone 9" in file):
        assert (old / file).read_bytes() != (new / file).read_bytes(), f"{file} was not replaced"
        before, after = read_with_ufbx(old / file), read_with_ufbx(new / file)
        assert after["takes"][: len(before["takes"])] == before["takes"], file
        assert_same_hierarchy(before, after, file)


def test_a_program_for_release_2_finds_its_names(tmp_path):
    (old := tmp_path / "old").mkdir()
    run_script("describe.py", old, "[]", release="2.0", folder=tmp_path)
    run_script("describe.py", tmp_path, "[]")
    old_names, new_names = (set(json.loads((side / "names.json").read_text())) for side in (old, tmp_path))
    assert len(old_names) > 500
    assert not old_names - new_names


@pytest.mark.parametrize("release", RELEASES)
def test_what_a_release_stored_keeps_its_meaning(release, tmp_path, addon):
    blend = saved_scene(tmp_path / "scene.blend", projects.vehicle, rigged)
    run_script("store.py", tmp_path / "stored", blend, release=release, folder=tmp_path)
    folders = sorted((tmp_path / "stored").iterdir())
    assert len(folders) == (4 if release == "1.0" else 7)
    for folder in folders:
        before = read_with_ufbx(fbx := folder / "Rig.fbx")
        fbx.unlink()
        bpy.ops.wm.open_mainfile(filepath=str(folder / "stored.blend"))
        if folder.name == "an_operator_preset":
            bpy.ops.trueup.export_fbx(filepath=str(fbx), **json.loads(fbx.with_suffix(".json").read_text()))
        else:
            bpy.ops.trueup.export_all()
        after = read_with_ufbx(fbx)
        assert after["nodes"].keys() >= {path for path in before["nodes"] if "Camera" not in path}, folder.name
        assert after["poses"][0].keys() & {"Barrel", "Hand"} == before["poses"][0].keys() & {"Barrel", "Hand"}
        assert_allclose(after["poses"][0]["Body"]["vertices"], before["poses"][0]["Body"]["vertices"], atol=1e-4)
        if folder.name in ("the_file_dialog", "an_asset_and_an_object_left_out"):
            # The artist chose no clips there, and so gets today's default.
            assert {"Bow", "Wave"} <= set(take_names(after))
            assert bpy.context.scene.trueup.match
        else:
            assert take_names(after) == take_names(before), folder.name
        if folder.name == "a_collection_exporter":
            assert_same_hierarchy(before, after, folder.name)

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "stored" / "options_and_a_dismissal" / "stored.blend"))
    remaining = api.check().findings
    del bpy.context.scene["trueup_settings"]
    assert len(api.check(clips="actions").findings) == len(remaining) + 1


@pytest.mark.parametrize("release", RELEASES)
def test_the_team_file_in_a_releases_manual_keeps_its_meaning(release, tmp_path):
    manual = from_git("show", f"{RELEASES[release]}:docs/command-line.md").decode()
    (text,) = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "trueup.toml").write_text(text, encoding="utf-8")
    settings, document = resolve({}, tmp_path / "a.blend"), tomllib.loads(text)
    written = document["export"] | document["thresholds"] | document["importer"]
    expected = {name: "" if value == [] else value for name, value in written.items()}
    expected |= {name: True for name in ("match", "keep_safe") if written.get(name) == "auto"}
    assert {name: getattr(settings, name) for name in written} == expected
    assert (settings.ignore, dict(settings.severity)) == (set(document["ignore"]), document["severity"])
