"""Over an existing file, its takes keep their names, lengths and contents, and new clips are added."""

import bpy
import pytest
from numpy.testing import assert_allclose

from support.clips import export_auto, lengths, position, shelved, slide, swing
from support.judges import read_with_ufbx
from support.scenes import add, add_mesh, add_rig, add_skin, key, save
from trueup import api
from trueup.blender.state.clip_entries import store_clip_entries
from trueup.settings.clip_list import ClipEntry


@pytest.fixture
def rig(scene, path):
    scene.frame_end = 25
    add("Ground")
    add_skin("Body", made := add_rig("Rig"))
    return made


def stock_export(path, **options):
    bpy.ops.export_scene.fbx(
        filepath=str(path), apply_scale_options="FBX_SCALE_ALL", bake_anim_simplify_factor=0, **options
    )


def replaced(path, **options):
    """The lengths of the takes after an export that broke nothing, and that a second one leaves as it is."""
    result = export_auto(path, **options)
    assert [found.message for found in result.findings if found.code == "breaks-references"] == []
    written = path.read_bytes()
    export_auto(path, **options)
    assert path.read_bytes() == written
    return lengths(path)


def vertices(path, take, name="Body"):
    return read_with_ufbx(path, [(take, 0.25)])["poses"][0][name]["vertices"]


def test_blenders_takes_stay_and_a_new_action_is_added_once(rig, path):
    shelved(swing(rig, "Hip", last=30), "Bow")
    swing(rig, "Arm", name="Wave")
    slide(add_mesh("Door"), "Open")
    stock_export(path)
    old = lengths(path)
    assert replaced(path) == old
    wave = shelved(rig, "Wave")
    shelved(swing(rig, "Hand", last=7), "Flick")
    rig.animation_data.action = wave
    assert replaced(path) == old | {"Flick": 6}


def test_blenders_take_keeps_the_shapes_that_played_along(rig, path):
    body = rig.children[0]
    body.shape_key_add()
    smile = body.shape_key_add(name="Smile")
    smile.data[0].co.z = 1
    key(smile, "value", {1: 0, 13: 1})
    swing(rig, "Arm", name="Wave")
    stock_export(path)
    old = vertices(path, "Rig|Wave")
    assert replaced(path)["Rig|Wave"] == 12
    assert_allclose(vertices(path, "Rig|Wave"), old, atol=1e-4)


def test_a_timeline_take_stays_and_is_not_repeated_until_there_are_more_actions(scene, rig, path):
    swing(rig, "Arm", name="Wave")
    api.export(path, clips="scene")
    old = vertices(path, "Scene")
    scene.name = "Renamed"
    assert replaced(path) == {"Scene": 24}
    wave = shelved(rig, "Wave")
    shelved(swing(rig, "Hand"), "Flick")
    rig.pose.bones["Hand"].rotation_quaternion, rig.animation_data.action = (1, 0, 0, 0), wave
    assert list(replaced(path).items()) == [("Scene", 24), ("Flick", 12), ("Wave", 12)]
    assert_allclose(vertices(path, "Scene"), old, atol=1e-4)


def test_a_first_clip_does_not_shift_a_prop_that_is_in_use(rig, path):
    shelved(slide(door := add_mesh("Door")), "Open")
    door.location.x = 1
    api.export(path, clips="scene")
    assert list(replaced(path)) == ["Bind Pose", "Open"]
    assert position(path, "Bind Pose", 0, "Door") == position(path, None, 0, "Door") == 1


def test_a_renamed_action_is_not_taken_for_the_timeline(rig, path):
    swing(rig, "Arm", name="Wave")
    export_auto(path)
    rig.animation_data.action.name = "Greet"
    assert [clip.name for clip in export_auto(path, keep_safe=False).clips] == ["Greet"]


def test_a_clip_stays_though_the_timeline_now_plays_its_action_whole(scene, rig, path):
    slide(add_mesh("Door"), "Open", last=40)
    export_auto(path)
    scene.frame_end = 40
    assert replaced(path) == {"Open": 39}


def test_the_artists_choice_wins_over_the_old_file(scene, rig, path):
    for name in ("Bow", "Nod", "Wave"):
        shelved(swing(rig, "Arm"), name)
    stock_export(path)
    old = path.read_bytes()
    store_clip_entries(
        scene, [ClipEntry("Bow", name="Kneel"), ClipEntry("Nod", enabled=False), ClipEntry("Wave", frames=(1, 5))]
    )
    export_auto(path, keep_safe=False)
    assert lengths(path) == {"Rig|Wave": 4, "Kneel": 12}
    path.write_bytes(old)
    slide(add_mesh("Door"))
    api.export(path, clips="scene", keep_safe=False)
    assert lengths(path) == {"Scene": 24}


def test_old_clip_files_keep_their_takes(rig, path):
    swing(rig, "Arm", name="Wave")
    first = api.export(path, clips="scene", clip_files=True).outputs
    assert export_auto(path, clip_files=True).outputs == first


@pytest.mark.parametrize("name", ["Take 001", "A take whose name is so long that Blender 4 cuts its actions"])
def test_a_file_that_was_imported_gets_its_take_back(scene, path, name):
    scene.frame_end, scene.name = 13, name
    slide(add_mesh("Door"))
    slide(add_mesh("Bolt"))
    stock_export(path, bake_anim_use_nla_strips=False, bake_anim_use_all_actions=False)
    old = lengths(path)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path))
    assert replaced(path) == old
    assert [position(path, *old, 12, node) for node in ("Door", "Bolt")] == pytest.approx([2, 2])


def test_an_imported_take_keeps_its_span_until_its_keys_are_changed(scene, path):
    scene.frame_start, scene.frame_end = 3, 30
    slide(add_mesh("Door", parent=add("Frame")), first=5)
    stock_export(path, bake_anim_use_nla_strips=False, bake_anim_use_all_actions=False)
    old = read_with_ufbx(path)["takes"]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path))
    for action in bpy.data.actions:
        action.use_frame_range, action.frame_start, action.frame_end = True, 6, 14
    replaced(path)
    assert read_with_ufbx(path)["takes"] == old
    assert position(path, "Scene", 6, "Door") == pytest.approx(1)
    for action in bpy.data.actions:
        action.frame_end = 10
    assert replaced(path) == {"Scene": 4}


def test_route_blend_gives_the_takes_that_the_meta_of_the_blend_lists(rig, path):
    shelved(swing(rig, "Hip", last=40), "Bow")
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 3: (1, 0, 0, 0), 4: (0.3, 0.9, 0, 0)}, "LINEAR")
    shelved(rig, "Snap")
    blend = save(path.with_suffix(".blend"))
    entries = "".join(f"    - name: {name}\n      takeName: {name}\n" for name in ("Default Take", "Bow", "Snap"))
    blend.with_suffix(".blend.meta").write_text(
        f"fileFormatVersion: 2\nguid: {'a' * 32}\nModelImporter:\n  serializedVersion: 19\n"
        f"  animations:\n    clipAnimations:\n{entries}  meshes:\n    globalScale: 1\n"
    )
    export_auto(path, route="blend")
    takes = {name: (round(24 * start), round(24 * stop)) for name, start, stop in read_with_ufbx(path)["takes"]}
    assert (takes, read_with_ufbx(path)["fps"]) == ({"Default Take": (0, 24), "Bow": (0, 39), "Snap": (0, 3)}, 24)
