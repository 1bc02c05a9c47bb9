"""Following each finding's advice ends the finding, and leaves the motion."""

import math
import re

import bmesh
import bpy
import numpy as np
import pytest

from support.findings import about_z, of_code, quaternions, shelve, warned
from support.rigs import hinge_arm, rigify_rig
from support.rotations import degrees_apart, poses, travel
from support.scenes import add, add_camera, add_mesh, add_rig, add_skin, key, save, select, state
from trueup import api
from trueup.blender.data.actions import assign, curves_of
from trueup.ui.checking.rows import check

pytestmark = pytest.mark.usefixtures("addon")


def advice(code, **options):
    (finding,) = of_code(code, **options)
    return finding.fix


def press(code, operator="fix", **properties):
    index = [finding.code for finding in check(bpy.context)].index(code)
    getattr(bpy.ops.trueup, operator)(index=index, **properties)


def motion(*meshes, frames=(1, 6, 11)):
    """Where Blender shows every vertex."""
    points = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        for mesh in (obj.evaluated_get(bpy.context.evaluated_depsgraph_get()) for obj in meshes):
            points += [mesh.matrix_world @ vertex.co for vertex in mesh.data.vertices]
    return pytest.approx(np.array(points), abs=1e-4)


def stays(before, *meshes, **options):
    return motion(*meshes, **options).expected == before


def apply_scale(obj):
    select(obj)
    bpy.ops.object.transform_apply(location=False, rotation=False, scale=True)


def retime(obj, factor):
    for fcurve in curves_of(obj.animation_data):
        for point in fcurve.keyframe_points:
            point.co.x = 1 + factor * (point.co.x - 1)
        fcurve.update()


@pytest.mark.parametrize(
    ("code", "path", "keys", "button"),
    [
        ("euler-flip", "rotation_euler", about_z(170, -170), {}),
        ("quaternion-flip", "rotation_quaternion", quaternions(0, 340), {}),
        ("gimbal-lock", "rotation_euler", {1: (0, 60, 0), 11: (30, 120, 45)}, {"mode": "QUATERNION"}),
    ],
)
def test_the_buttons_for_rotation_keys(target, code, path, keys, button):
    target.rotation_mode = "XYZ" if "euler" in path else "QUATERNION"
    key(target, path, keys)
    before = poses(target, (1, 11))
    press(code, "change_mode" if button else "fix", **button)
    assert (warned(), degrees_apart(poses(target, (1, 11)), before) < 0.01) == ([], True)


@pytest.mark.parametrize(
    ("code", "keys"),
    [("fast-spin", about_z(0, 200, every=1)), ("playback-drift", about_z(0, 0, 0, 40, 0, every=0.5))],
)
def test_spreading_a_move_over_more_frames(target, code, keys):
    key(target, "rotation_euler", keys)
    assert "over more frames" in advice(code, route="fbx")
    before = poses(target, keys)
    retime(target.id_data, 8)
    assert warned(route="fbx") == []
    assert degrees_apart(poses(target, [8 * frame - 7 for frame in keys]), before) < 0.01


def test_deleting_the_keys_of_a_baked_jump(target):
    key(target, "rotation_euler", about_z(*(step + 40 * (step == 9) for step in range(20)), every=1))
    assert "Delete the keys" in advice("rotation-jump")
    target.keyframe_delete("rotation_euler", frame=10)
    assert (warned(), travel(target, 1, 20)) == ([], pytest.approx(19, abs=0.1))


def test_a_pole_and_a_bend_end_an_ik_jump(scene):
    rig, solver = hinge_arm()
    assert "pole target" in advice("rotation-jump")
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["Upper"].tail.x = rig.data.edit_bones["Lower"].head.x = 0.05
    for bone in rig.data.edit_bones:
        bone.align_roll((0, -1, 0))
    bpy.ops.object.mode_set(mode="OBJECT")
    solver.pole_target = add("Pole", location=(5, 0, 0))
    assert warned() == []
    scene.frame_set(30)
    assert (rig.pose.bones["Lower"].tail - solver.target.location).length < 0.01


def test_a_pole_in_front_of_the_joint_ends_an_ik_jump(scene):
    rig, solver = hinge_arm()
    for bone in rig.pose.bones:
        bone.lock_ik_x = bone.lock_ik_y = False
    rig.pose.bones["Lower"].rotation_quaternion = (1, 0.1, 0, 0)
    solver.pole_target = add("Pole", location=(0, 0.01, 5))
    assert "in front of the joint" in advice("rotation-jump")
    solver.pole_target.location = (0, 5, 1)
    assert warned() == []
    scene.frame_set(30)
    assert (rig.pose.bones["Lower"].tail - solver.target.location).length < 0.01


def test_an_aim_does_not_jump_once_its_target_keeps_clear_of_the_up_axis(scene):
    scene.frame_end = 100
    aim = add_mesh("Turret").constraints.new("TRACK_TO")
    aim.target = add("Bird")
    key(aim.target, "location", {1: (5, 0.001, 5), 100: (-5, 0.001, 5)}, "LINEAR")
    assert "clear of that line" in advice("rotation-jump")
    aim.target.delta_location.y = 3
    assert warned() == []


@pytest.mark.parametrize("button", ["fix", "convert_keys"])
@pytest.mark.parametrize(("keyed", "now"), [("QUATERNION", "ZXY"), ("XYZ", "QUATERNION"), ("XYZ", "AXIS_ANGLE")])
def test_unplayed_keys_play_again(target, button, keyed, now):
    obj, paths = target.id_data, {"QUATERNION": "rotation_quaternion", "XYZ": "rotation_euler"}
    target.rotation_mode = keyed
    key(target, paths[keyed], about_z(10, 80, 200) if keyed == "XYZ" else quaternions(10, 80, 200))
    before, action = poses(target, (1, 11, 21)), obj.animation_data.action
    target.rotation_mode = now
    assert "ThingAction" in of_code("unplayed-keys")[0].message
    press("unplayed-keys", button)
    assert (target.rotation_mode, obj.animation_data.action) == (keyed if button == "fix" else now, action)
    assert (warned(), degrees_apart(poses(target, (1, 11, 21)), before) < 0.01) == ([], True)


def test_switching_back_converts_what_was_keyed_since():
    rig = add_rig("Rig")
    arm = rig.pose.bones["Arm"]
    key(arm, "rotation_quaternion", quaternions(0, 70))
    old = shelve(rig, "Old")
    arm.rotation_mode = "XYZ"
    key(arm, "rotation_euler", about_z(0, 30))
    press("unplayed-keys")
    assert (warned(clips="all"), travel(arm, 1, 11)) == ([], pytest.approx(30, abs=0.1))
    shelve(rig, "New")
    assign(rig.animation_data, old)
    assert travel(arm, 1, 11) == pytest.approx(70, abs=0.1)


def test_leftover_keys_for_another_mode_lose_nothing(target):
    key(target, "rotation_quaternion", quaternions(0, 0))
    assert warned() == []
    key(target, "rotation_quaternion", quaternions(0, 50))
    key(target, "rotation_euler", about_z(0, 50))
    assert warned() == []


def test_copying_the_first_keys_closes_a_loop(target):
    key(target, "rotation_euler", about_z(0, 50, 10))
    action = target.id_data.animation_data.action
    action.use_frame_range, action.frame_start, action.frame_end, action.use_cyclic = True, 1, 21, True
    assert "frame 1 to frame 21" in advice("loop-seam")
    key(target, "rotation_euler", {21: (0, 0, 0)})
    assert warned() == []


@pytest.mark.parametrize("code", ["clip-left-out", "clip-cut-short"])
def test_the_buttons_for_clips(scene, code):
    key(cart := add_mesh("Cart"), "location", {1: (0, 0, 0), 600: (1, 0, 0)})
    if code == "clip-left-out":
        shelve(cart, "Roll")
    objects, scene.trueup.clips = state()["objects"], "scene"
    press(code)
    assert (warned(), state()["objects"]) == ([], objects)
    assert scene.frame_end == (600 if code == "clip-cut-short" else 250)


def test_a_setting_that_the_team_file_gives_is_not_stored_in_vain(tmp_path):
    key(cart := add_mesh("Cart"), "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    shelve(cart, "Roll")
    (tmp_path / "trueup.toml").write_text('clips = "scene"')
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "cart.blend"))
    with pytest.raises(RuntimeError, match="toml sets clips"):
        press("clip-left-out")


def test_a_rigs_scale_is_applied_with_its_keys():
    rig = add_rig("Rig", scale=(0.01,) * 3, degrees=(90, 0, 0), location=(1, 2, 3))
    hip, skin = rig.pose.bones["Hip"], add_skin("Skin", rig, location=(5, 0, 0))
    sword = add_mesh("Sword", parent=rig, parent_type="BONE", parent_bone="Hand")
    key(sword, "location", {1: (0, 0, 0), 11: (30, 0, 0)})
    key(hip, "location", {1: (0, 0, 0), 11: (0, 50, 0)})
    jump, in_jump = rig.animation_data.action, motion(skin, sword)
    shelve(rig, "Jump")
    key(rig, "scale", {1: (0.01,) * 3})
    key(hip, "location", {1: (0, 0, 0), 11: (0, 0, 165)})
    before = motion(skin, sword)
    assert "Apply" not in advice("unapplied-scale")
    press("unapplied-scale")
    assert (of_code("unapplied-scale"), stays(before, skin, sword)) == ([], True)
    assert skin.matrix_world.to_scale()[:] == pytest.approx((1, 1, 1), abs=1e-5)
    assign(rig.animation_data, jump)
    assert stays(in_jump, skin, sword)


def test_the_advice_for_a_mirror_leaves_the_mesh_right_side_out():
    scale = (-1, 1, 1)
    crate = add_mesh("Crate", scale=scale)
    add("Twin", crate.data)
    key(crate, "scale", {1: scale})
    key(crate, "rotation_euler", about_z(0, 40))
    before = motion(crate)
    steps = advice("negative-scale")
    assert re.search("delete its scale keys.*Single User.*Apply > Scale", steps)
    crate.keyframe_delete("scale", frame=1)
    crate.data = crate.data.copy()
    apply_scale(crate)
    if "Normals > Flip" in steps:
        assert warned() == ["inside-out"]
        crate.data.flip_normals()
    mesh = bmesh.new()
    mesh.from_mesh(crate.data)
    assert (api.check().findings, stays(before, crate), mesh.calc_volume(signed=True) > 0) == ([], True, True)
    mesh.free()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda crate: crate.modifiers.new("Thick", "SOLIDIFY"),
        lambda crate: key(add_mesh("Lid", parent=crate), "location", {1: (0, 0, 0), 11: (0, 0, 1)}),
    ],
)
def test_apply_scale_is_advised_only_where_it_moves_nothing(scene, spoil):
    spoil(crate := add_mesh("Crate", scale=(-2, 2, 2)))
    before, advised = motion(*scene.objects), "Apply > Scale" in advice("negative-scale")
    apply_scale(crate)
    assert advised == stays(before, *scene.objects)


def door_in_a_frame():
    frame = add_mesh("Frame", scale=(2, 0.2, 3))
    return frame, add_mesh("Door", parent=frame, matrix_parent_inverse=frame.matrix_world.inverted())


def test_applying_the_frames_scale_lets_a_door_turn():
    frame, door = door_in_a_frame()
    (note,) = of_code("shear-when-turned")
    assert (note.object, note.severity, "Scale on Frame" in note.fix) == ("Door", "note", True)
    before = motion(door)
    apply_scale(frame)
    assert (api.check().findings, stays(before, door)) == ([], True)


def test_empties_end_the_shear_of_a_keyed_door(scene):
    scene.trueup.route = "fbx"
    _, door = door_in_a_frame()
    key(door, "rotation_euler", about_z(0, 90))
    before = motion(door)
    assert of_code("shear-when-turned") == []
    press("shear")
    assert (warned(), of_code("shear-when-turned"), stays(before, door)) == ([], [], True)


def test_the_advice_for_shear_works_on_rigify(scene):
    scene.trueup.route = "fbx"
    scene.frame_end = 4
    rig = rigify_rig()
    key(rig.pose.bones["torso"], "location", {1: (0, 0, 0), 4: (0, 0, -0.2)})

    def ends():
        scene.frame_set(4)
        return np.array([rig.pose.bones[name].head for name in ("DEF-toe.L", "DEF-hand.R", "DEF-spine.006")])

    before = ends()
    press("shear")
    assert (of_code("shear", route="fbx"), ends()) == ([], pytest.approx(before, abs=1e-3))
    key(rig.pose.bones["foot_ik.L"], "location", {1: (0, 0, 0), 4: (0, -0.8, 0.1)})
    before = ends()
    assert "clear the parent of DEF-toe.L" in advice("shear", route="fbx")
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["DEF-toe.L"].parent = None
    bpy.ops.object.mode_set(mode="OBJECT")
    assert (of_code("shear", route="fbx"), ends()) == ([], pytest.approx(before, abs=1e-4))


@pytest.mark.parametrize("inherit", ["NONE", "AVERAGE", "ALIGNED", "FIX_SHEAR"])
@pytest.mark.parametrize("cure", ["inherit in full", "scale evenly"])
def test_the_advice_for_a_bone_that_does_not_inherit_its_parents_stretch(inherit, cure):
    add_skin("Body", rig := add_rig("Rig"))
    hip, arm = rig.pose.bones["Hip"], rig.pose.bones["Arm"]
    hip.scale, arm.bone.inherit_scale = (1, 2, 1), inherit
    key(arm, "rotation_quaternion", quaternions(0, 40))
    assert advice("shear", route="fbx") == "Set Inherit Scale to Full, or scale its parent Hip evenly."
    if cure == "inherit in full":
        arm.bone.inherit_scale = "FULL"
    else:
        hip.scale = (2, 2, 2)
    assert (warned(route="fbx"), travel(arm, 1, 11) > 30) == ([], True)


def test_finding_a_missing_library_brings_its_objects_back(tmp_path):
    add_mesh("Door", location=(1, 2, 3))
    library = save(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.objects = ["Door"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    level = save(tmp_path / "level.blend")
    (tmp_path / "moved").mkdir()
    library.rename(tmp_path / "moved" / library.name)
    bpy.ops.wm.open_mainfile(filepath=str(level))
    assert "Find Missing Files. Then save" in advice("missing-library")
    bpy.ops.file.find_missing_files(directory=str(tmp_path))
    bpy.ops.wm.open_mainfile(filepath=str(save(level)))
    assert (warned(), api.inspect().nodes[0].position) == ([], (-1, 3, -2))


def test_an_empty_stands_in_for_a_camera():
    camera = add_camera("Camera")
    key(camera, "location", {1: (0, 0, 0), 11: (1, 2, 3)})
    hood = add_mesh("Hood", parent=camera)
    before = motion(hood)
    assert "Copy Transforms" in of_code("camera-child", route="fbx")[0].fix
    hood.parent = add("Mount")
    hood.parent.constraints.new("COPY_TRANSFORMS").target = camera
    assert (api.check().findings, stays(before, hood)) == ([], True)


def test_disabling_a_modifier_keeps_the_shape_keys():
    face = add_mesh("Face")
    face.shape_key_add(), face.shape_key_add()
    modifier = face.modifiers.new("Weld", "WELD")
    (finding,) = of_code("shape-keys-lost", route="fbx")
    assert finding.fix.startswith("Remove the modifier, or disable it")
    before = motion(face)
    modifier.show_viewport = modifier.show_render = False
    assert (warned(route="fbx"), stays(before, face)) == ([], True)


@pytest.mark.parametrize(("code", "value"), [("zero-scale", 0), ("non-finite", math.nan)])
def test_typing_a_scale(target, code, value):
    key(target, "rotation_euler", about_z(0, 40))
    target.scale.x = value
    assert warned() == [code]
    target.scale.x = 1
    assert (warned(), travel(target, 1, 11)) == ([], pytest.approx(40, abs=0.1))
