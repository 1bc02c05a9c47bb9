"""What was written against the last release, or stored by it, keeps working. That release comes from git."""

import json
import os
import subprocess
import sys
import tarfile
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

RELEASE = "b032f1c"
OPTION_SETS = [
    {},
    {"forward": "+Y", "clips": "actions", "leaf_bones": True},
    {"deform_only": True, "armature_node": False, "to_origin": True},
    {"split": "collection"},
]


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


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Where `describe.py` has run on the release, and on this code."""
    root = tmp_path_factory.mktemp("release")
    call = ["git", "archive", "--prefix=trueup/", f"{RELEASE}:addon"]
    archive = subprocess.run(call, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy of the project lacks the commit {RELEASE}")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(root / "code", filter="data")
    for name, build in SCENES.items():
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.context.scene.frame_end = 12
        build()
        save(root / f"{name}.blend")
    script, scenes = Path(__file__).with_name("describe.py"), [root / f"{name}.blend" for name in SCENES]
    for side, environment in (("old", {"PYTHONPATH": str(root / "code")}), ("new", {})):
        call = [sys.executable, "-P", script, root / side, json.dumps(OPTION_SETS), *scenes]
        done = subprocess.run(call, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    return root / "old", root / "new"


def keeps_its_public_names(old, new):
    old_names, new_names = (set(json.loads((side / "names.json").read_text())) for side in (old, new))
    assert len(old_names) > 500
    assert "trueup.api.diff" in new_names - old_names
    assert sorted(old_names - new_names) == []


def exports_the_same_hierarchy(old, new):
    files = sorted(path.name for path in old.glob("*.fbx"))
    assert files == sorted(path.name for path in new.glob("*.fbx"))
    assert len(files) > len(SCENES) * len(OPTION_SETS)
    for file in (file for file in files if "Zone" not in file or "Zone 9" in file):
        before, after = read_with_ufbx(old / file), read_with_ufbx(new / file)
        assert after["takes"] == before["takes"], file
        assert after["nodes"].keys() == before["nodes"].keys(), file
        for path, node in before["nodes"].items():
            now = after["nodes"][path]
            for name in ("materials", "shapes", "visible"):
                assert now.get(name) == node.get(name), (file, path)
            for name in ("translation", "scale", "vertices"):
                assert_allclose(now.get(name, 0), node.get(name, 0), atol=2e-4, err_msg=f"{file}: {path}")
            assert degrees_apart(np.array(now["rotation"]), node["rotation"]) < 0.01, (file, path)


def opens_what_the_release_stored(old):
    bpy.ops.wm.open_mainfile(filepath=str(old / "stored.blend"))
    remaining = api.check().findings
    before = read_with_ufbx(old / "stored.fbx")
    (old / "stored.fbx").unlink()
    bpy.ops.trueup.export_again()
    after = read_with_ufbx(old / "stored.fbx")
    assert (after["takes"], after["nodes"].keys()) == (before["takes"], before["nodes"].keys())
    assert_allclose(after["poses"][0]["Barrel"]["vertices"], before["poses"][0]["Barrel"]["vertices"], atol=1e-4)
    del bpy.context.scene["trueup_settings"]
    assert len(api.check(clips="actions").findings) == len(remaining) + 1


def test_both_promises_hold(folders, addon):
    """One test, so that only one of pytest's workers runs the release."""
    keeps_its_public_names(*folders)
    exports_the_same_hierarchy(*folders)
    opens_what_the_release_stored(folders[0])
