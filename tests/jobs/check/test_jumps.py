"""`rotation-jump`, and one finding for one moment."""

import re

import numpy as np
import pytest

from support.findings import about_z, of_code, shelve, warned, warnings
from support.rigs import hinge_arm
from support.scenes import add_rig, key, state

pytestmark = pytest.mark.usefixtures("scene")
SLOW = np.arange(20.0)


def largest_step(rig, scene):
    turns = []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        upper, lower = (bone.matrix.to_quaternion() for bone in rig.pose.bones)
        turns.append((upper, upper.inverted() @ lower))
    return np.degrees(2 * np.arccos(min(np.abs((np.array(turns[1:]) * turns[:-1]).sum(axis=-1)).min(), 1)))


@pytest.mark.parametrize("height", [1.2, 1.5, 1.8])
def test_ik_without_a_pole_jumps_once(scene, height):
    rig, _ = hinge_arm((0.5, 0, height), (-0.5, 0, height))
    (finding,) = warnings()
    assert (finding.code, "no pole" in finding.message) == ("rotation-jump", True)
    assert int(re.search(r"jumps (\d+)°", finding.message)[1]) == pytest.approx(largest_step(rig, scene), abs=1)


@pytest.mark.parametrize("interpolation", ["CONSTANT", "BEZIER"])
def test_a_target_that_is_keyed_to_snap_is_no_jump(interpolation):
    _, solver = hinge_arm((0.8, 0, 1.5), (1.5, 0, -0.5))
    key(solver.target, "location", {50: (0.8, 0, 1.4), 51: (1.5, 0, -0.4)}, interpolation)
    assert of_code("rotation-jump") == []


def test_a_jump_is_found_in_an_action_that_nothing_plays():
    _, solver = hinge_arm()
    shelve(solver.target, "Reach")
    before = state()
    assert [finding.clip for finding in of_code("rotation-jump")] == ["Reach"]
    assert state() == before


@pytest.mark.parametrize(
    ("angles", "jump"),
    [
        (SLOW + 178 * (SLOW > 9), 179),
        (179.0 * (SLOW > 9), 179),
        (SLOW + 40 * (SLOW == 9), 41),
        (40 * SLOW, None),
        (30 * (SLOW // 5), None),
        (np.cumsum([1, 1, 1, 2, 5, 20, 50, 20, 5, 2, 1, 1]), None),
    ],
)
def test_baked_keys(target, angles, jump):
    key(target, "rotation_euler", about_z(*angles, every=1), "LINEAR")
    assert [f"jumps {jump}°" in finding.message for finding in of_code("rotation-jump")] == [True] * bool(jump)
    assert not jump or warned() == ["rotation-jump"]


def test_a_small_twitch_of_a_toe_is_a_note():
    bones = {
        "Leg": ((0, 0, 1), (0, 0, 0), None),
        "Toe": ((0, 0, 0), (0, 0.1, 0), "Leg"),
        "Top": ((0, 0, 1), (0, 0, 2), None),
    }
    rig = add_rig("Rig", bones)
    for name, frame, size in (("Toe", 9, 30), ("Leg", 29, 30), ("Toe", 49, 80)):
        rig.pose.bones[name].rotation_mode = "XYZ"
        twitch = {step: (0, 0, step + size * (step == frame)) for step in range(frame - 8, frame + 12)}
        key(rig.pose.bones[name], "rotation_euler", twitch, "LINEAR")
    found = sorted(of_code("rotation-jump"), key=lambda finding: finding.frames)
    assert [finding.severity for finding in found] == ["note", "warning", "warning"]


def test_fast_and_stepped_keys_are_no_jump(target):
    key(target, "rotation_euler", {frame: (0, 0, 170 * (frame > 10)) for frame in (1, 5, 10, 11, 15, 20)})
    assert of_code("rotation-jump") == []
    key(target, "rotation_euler", about_z(*(SLOW + 170 * (SLOW > 9)), every=1), "CONSTANT")
    assert warned() == []


def test_one_moment_of_one_leg_is_one_finding():
    names = [f"Leg{number}" for number in range(8)]
    rig = add_rig("Rig", {name: ((0, 0, z), (0, 0, z + 1), z and names[z - 1]) for z, name in enumerate(names)})
    for size, bone in enumerate(rig.pose.bones, 30):
        bone.rotation_mode = "XYZ"
        key(bone, "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 0), 10.5: (0, 0, size), 11: (0, 0, 0)})
    key(bone, "rotation_euler", {40: (0, 0, 0), 40.5: (0, 0, 35), 41: (0, 0, 0)})
    first, later = warnings(route="fbx")
    assert (first.code, first.bone, later.frames) == ("playback-drift", "Leg7", (40, 41))
    assert all(name in first.message for name in names)


def test_an_ik_flip_is_a_jump_in_a_fast_limb_too(scene):
    _, solver = hinge_arm((1, 0, 0.2), (-1, 0, 0.2))
    key(solver.target, "location", {10: (1, 0, 0.2), 13: (0.4, 0, 0.8), 16: (-0.4, 0, 0.8), 19: (-1, 0, 0.2)}, "LINEAR")
    assert len(of_code("rotation-jump")) == 1
