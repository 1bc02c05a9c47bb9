"""Drivers, constraints and NLA blending, and what counts as reaching Unity."""

import bpy
import pytest

from support.findings import about_z, warned, warnings
from support.scenes import add, add_mesh, add_rig, drive, key, push_down, select, state


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("frame * radians(200)", ["fast-spin"]),
        ("frame * radians(720)", ["fast-spin"]),
        ("frame * radians(30)", []),
        ("radians(fmod(frame * 30, 360))", []),
        ("0.5 * sin(frame * 2 * pi + pi / 2)", ["playback-drift"]),
    ],
)
def test_drivers(target, expression, expected):
    drive(target, "rotation_euler", 2, expression)
    assert warned(route="fbx") == expected


def test_driven_axes_lock(target):
    drive(target, "rotation_euler", 1, "frame / 20")
    assert warned() == []
    drive(target, "rotation_euler", 0, "frame / 50")
    assert warned() == ["gimbal-lock"]


def behind_the_scenes():
    hidden = bpy.data.collections.new("Helpers")
    bpy.context.scene.collection.children.link(hidden)
    helper = add("Helper", collection=hidden)
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    key(helper, "rotation_euler", about_z(170, -170, every=1))
    return helper


@pytest.mark.parametrize(("constraint", "expected"), [(None, []), ("COPY_LOCATION", []), ("COPY_ROTATION", ["Helper"])])
def test_what_stays_behind_counts_if_it_turns_something(target, constraint, expected):
    helper = behind_the_scenes()
    if constraint:
        target.constraints.new(constraint).target = helper
    assert [found.object for found in warnings()] == expected


def test_a_gear_does_not_repeat_its_drivers_fault(target):
    drive(target, "rotation_euler", 2, "3 * angle", angle=(behind_the_scenes(), "rotation_euler[2]"))
    assert [found.object for found in warnings()] == ["Helper"]


def test_keys_that_a_constraint_replaces_do_nothing(target):
    key(target, "rotation_euler", about_z(170, -170))
    constraint = target.constraints.new("COPY_ROTATION")
    constraint.target = add("Still")
    assert warned() == []
    constraint.influence = 0.5
    assert warned() == ["euler-flip"]


@pytest.mark.parametrize(("interpolation", "expected"), [("LINEAR", ["playback-drift"]), ("CONSTANT", [])])
def test_an_aim_that_whips_round(scene, interpolation, expected):
    scene.frame_end = 20
    bird = add("Bird")
    key(bird, "location", {1: (-10.2, 0.05, 0), 20: (8.8, 0.05, 0)}, interpolation)
    add_mesh("Turret").constraints.new("TRACK_TO").target = bird
    assert warned(route="fbx") == expected


def test_strips_that_add_up_to_a_lock(target):
    key(target, "rotation_euler", {1: (0, 0, 0), 21: (30, 50, 0)})
    push_down(target.id_data, "Base")
    key(target, "rotation_euler", {1: (0, 0, 0), 21: (0, 50, 0)})
    strip = push_down(target.id_data, "Extra")
    assert warned() == []
    strip.blend_type = "ADD"
    assert warned() == ["gimbal-lock"]


def test_a_control_that_moves_nothing_is_dropped_with_deform_only(scene):
    rig = add_rig("Rig")
    rig.data.bones["Hand"].use_deform = False
    rig.pose.bones["Hand"].rotation_mode = "XYZ"
    key(rig.pose.bones["Hand"], "rotation_euler", about_z(170, -170))
    assert (warned(), warned(deform_only=True)) == (["euler-flip"], [])


def test_an_instanced_objects_keys_count_once(scene):
    kit = bpy.data.collections.new("Kit")
    key(add_mesh("Door", collection=kit), "rotation_euler", about_z(170, -170))
    for number in range(3):
        add(f"Copy {number}", instance_type="COLLECTION", instance_collection=kit)
    assert [found.object for found in warnings()] == ["Door"]


@pytest.mark.parametrize("clips", ["scene", "actions"])
@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
def test_checking_changes_nothing(scene, clips, mode):
    scene.frame_end = 10
    rig = add_rig("Rig")
    arm = rig.pose.bones["Arm"]
    key(arm, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    drive(add("Fan", hide_viewport=True), "rotation_euler", 0, "frame * 40")
    scene.frame_set(4, subframe=0.25)
    select(add("Other"), rig)
    bpy.ops.object.mode_set(mode=mode)
    bpy.context.view_layer.update()
    arm = rig.pose.bones["Arm"]
    arm.location = (7, 8, 9)
    before = state()
    assert warned(clips=clips) == ["fast-spin"]
    assert state() == before
