"""Which clips a file has, and what each holds."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.autodesk import AutodeskScene, farthest_from
from support.exports import problems, shown
from support.fbx_edits import parsed
from support.judges import assert_same_nodes, read_with_ufbx
from support.projects import primitive
from support.scenes import add, add_mesh, add_rig, add_skin, drive, key, push_down, select, state
from trueup import api
from trueup.blender.state.storage import store_text
from trueup.jobs.inspect_fbx import inspect_fbx
from trueup.settings.clip_list import ClipEntry, with_clips

BENT = (0.8, 0.6, 0, 0)


def exported(path, **options):
    before, result = state(), api.export(path, **options)
    assert state() == before
    assert not problems(result)
    return result


def codes(result):
    return [found.code for found in result.findings if found.severity != "note"]


def takes(path):
    return {name: (round(24 * start), round(24 * stop)) for name, start, stop in read_with_ufbx(path)["takes"]}


def keyed_channels(path):
    """The names of nodes with the properties that curves are connected to."""
    root = parsed(path)
    names = {model.values[0]: model.values[1].partition(b"\0")[0].decode() for model in root.all(b"Model")}
    return {
        (names[link.values[2]], link.values[3].decode())
        for link in root.all(b"C")
        if link.values[0] == b"OP" and link.values[2] in names
    }


def keep_by_fake_user(obj, name):
    action = obj.animation_data.action
    action.name, action.use_fake_user, obj.animation_data.action = name, True, None
    return action


@pytest.fixture
def rig(scene):
    scene.frame_end = 13
    made = add_rig("Rig")
    add_skin("Body", made)
    return made


def bend(rig, bone, first=1):
    """Key a bone, and return the body's vertices six frames in."""
    posed = rig.pose.bones[bone]
    key(posed, "rotation_quaternion", {first: (1, 0.2, 0, 0), first + 12: BENT})
    bpy.context.scene.frame_set(first + 6)
    return shown()["Body"][0]


def test_every_action_that_fits_is_a_clip(rig, path):
    wanted = {}
    for name, bone in (("Walk", "Hip"), ("Aim", "Arm"), ("Wave", "Hand")):
        wanted[name] = bend(rig, bone)
        keep_by_fake_user(rig, name)
        rig.pose.bones[bone].rotation_quaternion = (1, 0, 0, 0)
    rig.animation_data_clear()
    rig.pose.bones["Hip"].rotation_quaternion = BENT
    (finding,) = exported(path, clips="scene").findings
    assert finding.code == "clip-left-out"
    path.unlink()
    result = exported(path, **dict(finding._settings))
    assert (result.findings, [clip.name for clip in result.clips]) == ([], sorted(wanted))
    for pose, points in zip(
        read_with_ufbx(path, [(name, 0.25) for name in wanted])["poses"], wanted.values(), strict=True
    ):
        assert_allclose(pose["Body"]["vertices"], points, atol=1e-4)
    assert_same_nodes(inspect_fbx(path, {}).nodes, api.inspect().nodes)


@pytest.mark.parametrize("other", ["Attack", "Zoom"])
@pytest.mark.parametrize("clips", ["actions", "all", "nla"])
def test_a_clip_does_not_depend_on_the_others(rig, path, other, clips):
    body = rig.children[0]
    body.shape_key_add()
    smile = body.shape_key_add(name="Smile")
    smile.data[0].co.z, smile.value, rig["reach"] = 1, 0, 0.0
    drive(rig.pose.bones["Hand"], "location", 0, "reach", reach=(rig, '["reach"]'))
    wanted = bend(rig, "Arm")
    push_down(rig, "Walk", mute=True)
    key(rig, "location", {1: (5, 0, 0), 13: (6, 0, 0)})
    rig["reach"] = 2.0
    rig.keyframe_insert('["reach"]', frame=1)
    push_down(rig, other, mute=True)
    rig.location, rig["reach"] = (0, 0, 0), 0.0
    key(smile, "value", {1: 1, 13: 0.5})
    push_down(body.data.shape_keys, f"{other} Face")
    exported(path, clips=clips)
    assert_allclose(read_with_ufbx(path, [("Walk", 0.25)])["poses"][0]["Body"]["vertices"], wanted, atol=1e-4)


@pytest.mark.parametrize("clips", ["scene", "actions"])
def test_a_rig_left_in_rest_position_still_moves(rig, path, clips):
    wanted = bend(rig, "Arm")
    rig.data.pose_position = "REST"
    (clip,) = exported(path, clips=clips).clips
    assert_allclose(read_with_ufbx(path, [(clip.name, 0.25)])["poses"][0]["Body"]["vertices"], wanted, atol=1e-4)
    assert rig.data.pose_position == "REST"


def test_an_object_moves_on_while_its_keys_hide_it(scene, path):
    scene.frame_end = 13
    ghost = add_mesh("Ghost", parent=add("Top"))
    key(ghost, "location", {1: (0, 0, 0), 13: (12, 0, 0)}, "LINEAR")
    key(ghost, "hide_viewport", {1: True, 10: False})
    assert not exported(path).findings
    node = read_with_ufbx(path, [("Scene", 0.25)])["poses"][0]["Ghost"]
    assert (node["translation"][0], node["visible"]) == (pytest.approx(6), False)


def test_an_action_keys_its_still_bones_too(rig, path):
    bend(rig, "Hand")
    exported(path, clips="actions")
    assert {name for name, _ in keyed_channels(path)} == {"Hip", "Arm", "Hand"}


@pytest.mark.parametrize("clips", ["scene", "actions"])
def test_a_lone_top_node_gets_only_the_curves_that_it_needs(scene, path, clips):
    scene.frame_end = 13
    fan = add_mesh("Fan", location=(1, 2, 3))
    # A new file would give a moving node a root of its own.
    api.export(path)
    key(fan, "rotation_euler", {1: (0, 0, 0), 13: (0, 0, 60)})
    assert codes(exported(path, clips=clips)) == []
    assert keyed_channels(path) == {("Fan", "Lcl Rotation")}
    key(fan, "location", {1: (1, 2, 3), 13: (2, 2, 3)})
    assert codes(exported(path, clips=clips)) == ["root-moves"]
    assert codes(exported(path, clips=clips, preserve_hierarchy=True)) == []
    fan.parent = add("Top")
    assert codes(exported(path.with_stem("parented"), clips=clips)) == []


def test_strips_keep_their_trim_and_scale_and_are_one_clip_by_name(scene, rig, path):
    bend(rig, "Arm")
    strip = push_down(rig, "Long", start=10)
    strip.name, strip.action_frame_start, strip.scale = "Raise", 4, 2
    key(hat := add_mesh("Hat"), "location", {1: (0, 0, 0), 7: (0, 0, 1)})
    push_down(hat, "Hop", start=int(strip.frame_start)).name = "Raise"
    scene.frame_set(int(strip.frame_start) + 4)
    wanted = shown()
    bend(rig, "Hip")
    exported(path, clips="nla")
    assert takes(path) == {"Raise": (0, 18)}
    pose = read_with_ufbx(path, [("Raise", 4 / 24)])["poses"][0]
    for name in ("Body", "Hat"):
        assert_allclose(pose[name]["vertices"], wanted[name][0], atol=1e-4)


@pytest.mark.parametrize("silenced_by", ["its track", "itself", "a solo track", "the NLA switch"])
def test_a_strip_that_is_silent_on_the_timeline_still_moves(scene, rig, path, silenced_by):
    wanted = bend(rig, "Arm")
    strip = push_down(rig, "Raise")
    bend(rig, "Hip")
    push_down(rig, "Bow")
    animation = rig.animation_data
    strip.mute, animation.use_nla = silenced_by == "itself", silenced_by != "the NLA switch"
    for track in animation.nla_tracks:
        track.mute = silenced_by == "its track"
    animation.nla_tracks[1].is_solo = silenced_by == "a solo track"
    rig.pose.bones["Hip"].rotation_quaternion = (1, 0, 0, 0)
    scene.frame_set(7)
    on_the_timeline = shown()["Body"][0]
    scene.frame_set(1)
    exported(path, clips="nla")
    assert_allclose(read_with_ufbx(path, [("Raise", 0.25)])["poses"][0]["Body"]["vertices"], wanted, atol=1e-4)
    scene.frame_set(7)
    assert_allclose(shown()["Body"][0], on_the_timeline, atol=1e-4)


def test_the_stored_list_names_trims_and_unticks(scene, rig, path):
    for name in ("Walk", "Test", "New"):
        wanted = bend(rig, "Arm")
        keep_by_fake_user(rig, name)
    store_text(
        scene,
        with_clips(
            None, [ClipEntry("Walk", name="Stroll", frames=(4, 10), loop=True), ClipEntry("Test", enabled=False)]
        ),
    )
    result = exported(path, clips="list")
    assert [(clip.name, clip.first_frame, clip.loop) for clip in result.clips] == [
        ("New", 1, False),
        ("Stroll", 4, True),
    ]
    assert [(item.kind, item.name) for item in result.left_out] == [("action", "Test")]
    assert takes(path) == {"Stroll": (0, 6), "New": (0, 12)}
    assert_allclose(read_with_ufbx(path, [("Stroll", 3 / 24)])["poses"][0]["Body"]["vertices"], wanted, atol=1e-4)


def test_without_clips_an_animated_rig_is_in_its_bind_pose(rig, path):
    at_rest = shown()["Body"][0]
    bend(rig, "Arm")
    assert codes(exported(path, clips="none")) == []
    read = read_with_ufbx(path)
    assert read["takes"] == []
    assert_allclose(read["poses"][0]["Body"]["vertices"], at_rest, atol=1e-4)


def test_a_file_for_each_clip(rig, path):
    at_rest, wanted = shown()["Body"][0], {}
    for name, bone in (("Run", "Hip"), ("Aim/Left", "Arm")):
        bend(rig, bone)
        wanted[name] = rig.pose.bones["Hand"].head.copy()
        keep_by_fake_user(rig, name)
        rig.pose.bones[bone].rotation_quaternion = (1, 0, 0, 0)
    result = exported(path, clips="all", clip_files=True)
    assert result.outputs == [str(path.with_stem(stem)) for stem in ("model", "model@Aim_Left", "model@Run")]
    model = read_with_ufbx(path)
    assert model["takes"] == []
    assert_allclose(model["poses"][0]["Body"]["vertices"], at_rest, atol=1e-4)
    for clip in result.clips:
        read = read_with_ufbx(clip.path, [(clip.name, 0.25)])
        assert ([take[0] for take in read["takes"]], read["nodes"].keys()) == ([clip.name], model["nodes"].keys())
        assert not any("vertices" in node for node in read["nodes"].values())
        head = wanted[clip.name]
        assert_allclose(np.array(read["poses"][0]["Hand"]["world"])[:3, 3], (head.x, head.z, -head.y), atol=1e-4)


def test_a_rig_that_follows_another_gets_its_actions(rig, path):
    control = add_rig("Control")
    for bone in rig.pose.bones:
        follow = bone.constraints.new("COPY_TRANSFORMS")
        follow.target, follow.subtarget = control, bone.name
    wanted = bend(control, "Arm")
    keep_by_fake_user(control, "Wave")
    select(rig, *rig.children)
    exported(path, selection=True, clips="all")
    read = read_with_ufbx(path, [("Wave", 0.25)])
    assert "Control" not in read["nodes"]
    assert_allclose(read["poses"][0]["Body"]["vertices"], wanted, atol=1e-4)


def test_stepped_keys_stay_steps(scene, path):
    scene.frame_end = 13
    flag = add_mesh("Flag", parent=add("Pole"))
    key(flag, "rotation_euler", {1: (0, 0, 0), 5: (0, 30, 40), 6: (10, 0, 80), 13: (0, 0, 0)}, "CONSTANT")
    key(flag, "location", {1: (0, 0, 0), 13: (1, 0, 0)}, "LINEAR")
    exported(path)
    times = (1.5, 3.9, 4.0, 4.5, 5.2, 11.9)
    for time, pose in zip(times, read_with_ufbx(path, [("Scene", time / 24) for time in times])["poses"], strict=True):
        scene.frame_set(1 + int(time), subframe=time % 1)
        assert_allclose(pose["Flag"]["vertices"], shown()["Flag"][0], atol=1e-4)
    scene.frame_set(8)
    assert farthest_from(AutodeskScene(path).vertices("Scene", 7 / 24)["Flag"], shown()["Flag"][0]) < 1e-4


def test_keys_that_add_nothing_are_dropped(scene, rig, path):
    scene.frame_end = 200
    key(rig.pose.bones["Hip"], "location", {1: (0, 0, 0), 100: (1, 0, 0), 200: (1, 2, 0)}, "LINEAR")
    assert exported(path).proofs[0].millimetres < 0.05
    assert max(len(times.values[0]) for times in parsed(path).all(b"KeyTime")) == 3


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("  meshes:\n    globalScale: 1\n    bakeAxisConversion: 1\n", "backward"),
        ("  meshes:\n    globalScale: 0.01\n", "Scale Factor of 0.01"),
        ("  meshes:\n    globalScale: 1\n    importBlendShapes: 0\n", "shape keys"),
        ("  meshes:\n    globalScale: 1\n  importAnimation: 0\n", "Import Animation"),
        ("  meshes:\n    globalScale: 1\n  animationType: 0\n", "Animation Type"),
    ],
)
def test_a_meta_that_spoils_this_file_is_a_warning(rig, path, lines, words):
    meta = path.with_suffix(".fbx.meta")
    meta.write_text(f"fileFormatVersion: 2\nguid: {'a' * 32}\nModelImporter:\n  serializedVersion: 22200\n{lines}")
    select(add_mesh("Crate"))
    assert codes(exported(path, selection=True)) == ["importer-setting"] * ("Factor" in words or "backward" in words)
    path.unlink()
    bend(rig, "Arm")
    rig.children[0].shape_key_add()
    rig.children[0].shape_key_add(name="Smile")
    (finding,) = exported(path).findings
    assert (finding.code, words in finding.message) == ("importer-setting", True)
    assert exported(path, **dict(finding._settings)).findings == []
    assert exported(path).findings == []


@pytest.mark.parametrize("beside_a_rig", [False, True])
def test_unbaked_rigid_bodies_fall_as_blender_plays_them(scene, path, beside_a_rig):
    scene.frame_end = 20
    if beside_a_rig:
        add_skin("Body", rig := add_rig("Rig"))
        bend(rig, "Arm", first=5)
    for name, kind, height in (("Floor", "PASSIVE", 0), ("Crate", "ACTIVE", 3)):
        primitive("cube", name, location=(0.7 * bool(height), 0, height), rotation_euler=(0, 0.2 * height, 0))
        bpy.ops.rigidbody.object_add(type=kind)
    scene.frame_set(15)
    assert "unbaked-simulation" in codes(exported(path))
    for frame, pose in enumerate(read_with_ufbx(path, [("Scene", step / 24) for step in range(20)])["poses"], 1):
        scene.frame_set(frame)
        assert_allclose(pose["Crate"]["vertices"], shown()["Crate"][0], atol=1e-3)
    assert pose["Crate"]["translation"][1] < 2.5


def test_an_action_that_nothing_owns_is_named(scene, path):
    door = add_mesh("Door")
    key(door, "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 90)})
    keep_by_fake_user(door, "Open")
    door.animation_data_clear()
    add_mesh("Wall")
    result = exported(path, clips="all")
    assert "Open" in [clip.name for clip in result.clips] + [item.name for item in result.left_out]
