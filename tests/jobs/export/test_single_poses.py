"""Unity imports a take of no length as an empty clip, so a single pose is held for a frame."""

import bpy
import pytest

from support.clips import export_auto, lengths, position, shelved, slide
from support.new_projects import new_project
from support.scenes import add, add_mesh, key
from trueup.blender.state.clip_entries import store_clip_entries
from trueup.fbx.read.asset import read_fbx
from trueup.settings.clip_list import ClipEntry


@pytest.fixture
def door(scene):
    made = add_mesh("Door", parent=add("Frame"))
    key(made, "location", {5: (1.5, 0, 0)})
    shelved(made, "Ajar").use_cyclic = True
    return slide(made, "Open")


def test_a_pose_is_held_for_one_frame_in_the_file_and_in_the_meta(door, tmp_path):
    model = new_project(tmp_path / "Game") / "Door.fbx"
    bpy.data.actions["Ajar"].pose_markers.new("Creak").frame = 5
    export_auto(model)
    assert lengths(model)["Ajar"] == 1
    assert [position(model, "Ajar", frame, "Door") for frame in (0, 1)] == [1.5, 1.5]
    (clip,) = (clip for clip in read_fbx(model).clips if clip.name == "Ajar")
    assert {len(curve.seconds) for curve in clip.curves} == {2}
    entry = model.with_name("Door.fbx.meta").read_text().partition("takeName: Ajar")[2]
    assert entry.partition("lastFrame: ")[2].split()[0] == "1"
    written = model.read_bytes()
    export_auto(model)
    assert model.read_bytes() == written


def test_one_frame_of_a_moving_action_holds_still(scene, door, path):
    store_clip_entries(scene, [ClipEntry("Open", frames=(7, 7))])
    export_auto(path, clip_files=True)
    clip_file = path.with_stem(f"{path.stem}@Open")
    assert lengths(clip_file) == {"Open": 1}
    assert [position(clip_file, "Open", frame, "Door") for frame in (0, 1)] == [1, 1]


def test_an_old_take_of_no_length_stays_so_until_the_file_is_not_matched(door, path):
    bpy.ops.export_scene.fbx(filepath=str(path), apply_scale_options="FBX_SCALE_ALL")
    assert lengths(path)["Door|Ajar"] == 0
    result = export_auto(path)
    assert lengths(path)["Door|Ajar"] == 0
    (note,) = (finding for finding in result.findings if "Door|Ajar" in finding.message)
    assert "--no-match" in note.fix
    assert not export_auto(path, match=False, keep_safe=False).kept
    assert lengths(path)["Ajar"] == 1
