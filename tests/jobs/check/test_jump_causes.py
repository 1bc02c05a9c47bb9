"""`rotation-jump` names the constraint or the driver in which a jump starts, and what is particular to it."""

import math

import bpy
import pytest

from support.findings import about_z, of_code, warned
from support.rigs import walking_leg
from support.scenes import add, add_mesh, add_rig, drive, key, state

pytestmark = pytest.mark.usefixtures("scene")


def message():
    """Of the first jump. Looking for its cause leaves the scene and every constraint as they were."""
    constraints = [each for obj in bpy.data.objects for each in obj.constraints]
    before = state(), [each.mute for each in constraints]
    found = of_code("rotation-jump")
    assert (state(), [each.mute for each in constraints]) == before
    return found[0].message


def constrain(owner, kind, target=None, **properties):
    constraint = owner.constraints.new(kind)
    for name, value in {**({"target": target} if target else {}), **properties}.items():
        setattr(constraint, name, value)
    return constraint


def wrist():
    """An empty that turns slowly from 100° to 260°."""
    key(source := add("Wrist"), "rotation_euler", about_z(100, 260, every=50), "LINEAR")
    return source


@pytest.mark.parametrize("beside", [0, 0.15])
@pytest.mark.parametrize("frame", [16, 14])
def test_a_pole_that_crosses_the_chain(beside, frame):
    rig = walking_leg()
    assert warned() == []
    key(rig.pose.bones["Pole"], "location", {frame: (beside, 2, 0)})
    assert 'The pole target Pole crosses the chain, so the constraint "IK" of Shin' in message()


def test_a_wobble_of_the_foot_does_not_hide_the_flip():
    bones = walking_leg().pose.bones
    key(bones["Pole"], "location", {16: (0, 2, 0)})
    bones["Foot IK"].rotation_mode = "XYZ"
    key(bones["Foot IK"], "rotation_euler", {1: (0, 70, 0), 25: (30, 100, 45)})
    assert set(warned()) == {"gimbal-lock", "rotation-jump"}


def test_a_bone_that_only_copies_the_chain_names_the_ik():
    leg = walking_leg()
    key(leg.pose.bones["Pole"], "location", {16: (0, 2, 0)})
    for bone in leg.data.bones:
        bone.use_deform = False
    armour = add_rig("Armour", {"Plate": ((0, 0, 0), (0, 0, 1), None)})
    constrain(armour.pose.bones["Plate"], "COPY_TRANSFORMS", leg, subtarget="Thigh")
    assert "Armour's bone Plate" in message()
    assert 'the constraint "IK" of Shin' in message()


def test_a_chain_that_goes_straight():
    rig = walking_leg()
    reach = {1: (0, 0, -0.2), 13: (0, 0, -0.2), 19: (0, 0, 0.06), 25: (0, 0, 0.07)}
    key(rig.pose.bones["Foot IK"], "location", reach, "LINEAR")
    key(rig.pose.bones["Foot IK"], "location", {17: (0, 0, -0.01), 18: (0, 0, 0.055)}, "LINEAR")
    assert 'The chain goes straight, so the constraint "IK" of Shin' in message()


@pytest.mark.parametrize(("height", "where"), [(5, "overhead"), (-5, "underneath")])
@pytest.mark.parametrize("beside", [0.001, 0.08])
def test_a_track_to_that_passes_its_up_axis(height, where, beside):
    key(bird := add("Bird"), "location", {1: (5, beside, height), 100: (-5, beside, height)}, "LINEAR")
    constrain(add_mesh("Turret"), "TRACK_TO", bird, name="Aim")
    assert f'Bird passes {where}, so the constraint "Aim" of Turret' in message()


@pytest.mark.parametrize(
    ("kind", "height", "expected"),
    [
        ("DAMPED_TRACK", None, "passes directly behind it"),
        ("LOCKED_TRACK", 5, "crosses the locked axis"),
        ("DAMPED_TRACK", 0, "passes close by it"),
    ],
)
def test_other_aims(kind, height, expected):
    y, z = (-5, 0.15) if height is None else (0.001, height)
    key(bird := add("Bird"), "location", {1: (5, y, z), 100: (-5, y, z)}, "LINEAR")
    constrain(add_mesh("Turret"), kind, bird)
    assert expected in message()


@pytest.mark.parametrize("place", range(3))
def test_the_one_that_wraps_is_found_among_several(place):
    twist, source, still = add_mesh("Twist"), wrist(), add("Still", degrees=(10, 0, 0))
    for index in range(3):
        if index == place:
            constrain(twist, "COPY_ROTATION", source, name="Half", influence=0.5)
        else:
            constrain(twist, "COPY_ROTATION", still, use_y=False, use_z=False)
    assert 'The rotation of Wrist wraps around at 180°, and the constraint "Half" of Twist' in message()


def test_a_limit_after_a_sound_copy():
    dial = add_mesh("Dial")
    constrain(dial, "COPY_ROTATION", wrist())
    assert warned() == []
    constrain(dial, "LIMIT_ROTATION", use_limit_z=True, min_z=-1, max_z=1)
    assert '"Limit Rotation" of Dial snaps from one limit to the other' in message()


def test_an_influence_that_a_driver_switches():
    copy = constrain(add_mesh("Lamp"), "COPY_ROTATION", add("Other", degrees=(0, 0, 70)))
    drive(copy, "influence", -1, "frame > 20")
    assert 'the influence of the constraint "Copy Rotation" of Lamp switches' in message()


@pytest.mark.parametrize("on_bones", [False, True])
@pytest.mark.parametrize(("expression", "wraps"), [("angle / 2", True), ("angle", False), ("abs(angle) > 2.2", False)])
def test_a_driver_that_reads_an_angle(on_bones, expression, wraps):
    bones = add_rig("Rig").pose.bones if on_bones else None
    source, twist = (bones["Arm"], bones["Hand"]) if on_bones else (add("Arm"), add_mesh("Hand"))
    source.rotation_mode, twist.rotation_mode = "QUATERNION", "XYZ"
    for frame, degrees in ((1, 100), (26, 179), (51, 260)):
        source.rotation_quaternion = (math.cos(math.radians(degrees / 2)), 0, 0, math.sin(math.radians(degrees / 2)))
        source.keyframe_insert("rotation_quaternion", frame=frame)
    variable = drive(twist, "rotation_euler", 2, expression).variables.new()
    variable.name, variable.type = "angle", "TRANSFORMS"
    read = variable.targets[0]
    read.id, read.bone_target, read.transform_type = source.id_data, "Arm" * on_bones, "ROT_Z"
    read.transform_space = "LOCAL_SPACE" if on_bones else "WORLD_SPACE"
    found = ["the driver on the rotation of Hand" in each.message for each in of_code("rotation-jump")]
    assert found == [True] * wraps


def test_a_fast_turn_that_is_only_copied_is_no_jump():
    key(source := add("Source"), "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 0), 13: (0, 0, 170)})
    constrain(add_mesh("Copy"), "COPY_ROTATION", source)
    assert warned() == []
