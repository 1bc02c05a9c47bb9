"""What must fire, and the near misses that must not, on objects and on bones."""

import math

import bpy
import numpy as np
import pytest

from support.findings import about_z, noted, turned, warned, warnings
from support.scenes import key, push_down
from trueup import api
from trueup.blender.data.actions import curves_of
from trueup.unity.batch.euler import EULER_ORDERS

EULER_CASES = {
    "through the lock": ({1: (0, 60, 0), 21: (30, 120, 45)}, ["gimbal-lock"]),
    "near the lock on a key": ({1: (0, 0, 0), 21: (30, -81, 0)}, ["gimbal-lock"]),
    "two axes at the lock": ({1: (0, 90, 0), 21: (40, 90, -40)}, ["gimbal-lock"]),
    "just outside the lock": ({1: (0, 0, 0), 21: (30, 79, 45)}, []),
    "still at the lock": ({1: (10, 90, 20), 21: (10, 90, 20)}, []),
    "one axis through the lock": ({1: (10, 0, 0), 21: (10, 360, 0)}, []),
    "one axis after another": ({1: (0, 0, 0), 11: (0, 90, 0), 21: (60, 90, 0)}, []),
    "across the seam": (about_z(170, -170), ["euler-flip"]),
    "across zero": (about_z(350, 10), ["euler-flip"]),
    "other solution": ({1: (0, 80, 0), 21: (180, 80, 180)}, ["euler-flip"]),
    "flip through the lock": ({1: (0, 170, 0), 21: (10, -170, 10)}, ["euler-flip"]),
    "one wrong key": (about_z(170, -175, 160), ["euler-flip"]),
    "baked wrap": (about_z(160, 170, -180, -170, every=1), ["euler-flip"]),
    "baked wavering": (about_z(180, -180, 180, every=1), ["euler-flip"]),
    "wrap from zero": (about_z(20, 0, 350), ["euler-flip"]),
    "a third of a turn": (about_z(0, 110), []),
    "three quarters": (about_z(0, 270), []),
    "a whole turn": (about_z(0, 360), []),
    "a whole turn and more": (about_z(0, 730, every=30), []),
    "short wheel": (about_z(0, 350), []),
    "late wheel": (about_z(1, 360), []),
    "backward wheel": (about_z(0, -345), []),
    "wheel of several turns": (about_z(5, 355, 705), []),
    "fast": (about_z(0, 200, every=1), ["fast-spin"]),
    "two turns in a frame": (about_z(0, 720, every=1), ["fast-spin"]),
    "fast for long": (about_z(0, 9000, every=30), ["fast-spin"]),
    "a spike between frames": ({1: (0, 0, 0), 10: (0, 0, 0), 10.5: (0, 0, 40), 11: (0, 0, 0)}, ["playback-drift"]),
    "a small spike": ({1: (0, 0, 0), 10: (0, 0, 0), 10.5: (0, 0, 4), 11: (0, 0, 0)}, []),
}


@pytest.mark.parametrize("case", EULER_CASES)
def test_euler_keys(target, case):
    keys, expected = EULER_CASES[case]
    key(target, "rotation_euler", keys)
    assert warned(route="fbx") == expected


@pytest.mark.parametrize("case", [case for case, (_, expected) in EULER_CASES.items() if expected])
def test_stepped_keys_raise_nothing(target, case):
    key(target, "rotation_euler", EULER_CASES[case][0], "CONSTANT")
    assert warned() == []


@pytest.mark.parametrize("order", EULER_ORDERS)
def test_only_the_middle_axis_locks(target, order):
    target.rotation_mode = order
    for axis in range(3):
        key(target, "rotation_euler", {1: np.eye(3)[axis] * 60, 21: 20 + np.eye(3)[axis] * 100})
        assert warned() == ["gimbal-lock"] * ("XYZ"[axis] == order[1])


def test_a_finding_names_its_place(target):
    key(target, "rotation_euler", about_z(170, -170, every=20))
    (finding,) = warnings()
    bone = "Arm" if target.id_data.pose else None
    assert (finding.object, finding.bone, finding.frames) == ("Thing", bone, (1, 21))
    assert finding.message.endswith("turns 340° between frames 1 and 21 to reach a pose 20° away.")
    assert finding.fix == "Take the short way."


def test_an_overshooting_handle_locks_between_keys(target):
    key(target, "rotation_euler", {1: (0, 60, 0), 21: (40, 60, 0)})
    assert warned() == []
    for point, handle in zip(
        curves_of(target.id_data.animation_data)[1].keyframe_points, ("right", "left"), strict=True
    ):
        point.handle_left_type = point.handle_right_type = "FREE"
        getattr(point, f"handle_{handle}").y = math.radians(95)
    assert warned() == ["gimbal-lock"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([turned(0), turned(20, -1), turned(40)], [(1, 21)]),
        ([turned(0), turned(20), turned(40, -1)], [(11, 21)]),
        ([turned(30), turned(30, -1)], [(1, 11)]),
        ([turned(0), turned(180), turned(350)], []),
    ],
)
def test_quaternion_keys(target, keys, expected):
    target.rotation_mode = "QUATERNION"
    key(target, "rotation_quaternion", {1 + 10 * place: value for place, value in enumerate(keys)})
    assert [(found.code, found.frames) for found in warnings()] == [("quaternion-flip", span) for span in expected]
    assert "nan" not in str([found._plot for found in warnings()])


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ((3, 0, 0, 1), (-3, 0, 0, 1), ["euler-flip"]),
        ((1, 0, 0, 1), (-1.2, 0, 0, -1), ["euler-flip"]),
        ((0, 0, 0, 1), (100, 0, 0, 1), ["fast-spin"]),
        ((0, 0, 1, 0), (2 * math.pi, 0, 1, 0), []),
    ],
)
def test_axis_angle_keys(target, start, end, expected):
    target.rotation_mode = "AXIS_ANGLE"
    key(target, "rotation_axis_angle", {1: start, 21: end})
    assert warned(route="fbx") == expected


def test_curves_that_do_not_play_are_left_out(target):
    key(target, "rotation_euler", about_z(170, -170))
    target.rotation_mode = "QUATERNION"
    assert warned() == ["unplayed-keys"]
    target.rotation_mode = "XYZ"
    curves_of(target.id_data.animation_data)[2].mute = True
    assert warned() == []


@pytest.mark.parametrize("modifier", ["CYCLES", "STEPPED"])
def test_a_modifier_that_jumps_is_no_spin(target, modifier):
    key(target, "rotation_euler", about_z(0, 350), "LINEAR")
    curves_of(target.id_data.animation_data)[2].modifiers.new(modifier)
    assert "fast-spin" not in warned(route="fbx")


def test_every_strip_is_checked_in_scene_frames_and_each_action_once(target):
    key(target, "rotation_euler", about_z(170, -170))
    strip = push_down(target.id_data, "Flip", start=101, scale=2)
    target.id_data.animation_data.nla_tracks[0].strips.new("Again", 201, strip.action)
    key(target, "rotation_euler", about_z(0, 720), "LINEAR")
    push_down(target.id_data, "Hurried", scale=0.25, mute=True)
    assert [(found.code, found.frames, found.clip) for found in warnings(route="fbx", clips="scene")] == [
        ("fast-spin", (1, 3), "Hurried"),
        ("euler-flip", (101, 121), "Flip"),
    ]
    assert warned(clips="actions") == ["euler-flip"]


def test_a_flip_outside_the_trimmed_strip_is_not_played(target):
    key(target, "rotation_euler", about_z(150, 170, -170))
    push_down(target.id_data, "Trimmed", action_frame_end=11)
    assert (warned(), warned(clips="scene")) == (["euler-flip"], [])


def test_thresholds_are_settings(target):
    key(target, "rotation_euler", {1: (0, 0, 0), 21: (30, 75, 45)})
    assert (warned(), warned(lock_angle=20)) == ([], ["gimbal-lock"])
    assert warned(spin_angle=3) == ["fast-spin"]


def test_unitys_own_lock_is_no_finding(scene):
    bpy.ops.object.empty_add()
    key(bpy.context.object, "rotation_euler", {1: (0, 0, 0), 21: (120, 0, 0)})
    assert api.check().findings == []


@pytest.mark.parametrize("case", ["fast", "fast for long", "a spike between frames"])
def test_what_the_export_mends_is_no_finding(target, case):
    key(target, "rotation_euler", EULER_CASES[case][0])
    assert warned() == []


def test_a_slight_drift_is_a_note_unless_the_team_set_the_limit(target):
    key(target, "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 0), 10.5: (0, 0, 10), 11: (0, 0, 0)})
    assert (noted(route="blend"), warned(route="blend", drift_angle=4)) == (["playback-drift"], ["playback-drift"])


def test_a_spin_too_fast_for_the_finest_sampling(target):
    key(target, "rotation_euler", about_z(0, 20_000), "LINEAR")
    assert warned() == ["fast-spin"]


@pytest.mark.parametrize("by_keys", [False, True])
def test_a_huge_range_is_refused(target, scene, by_keys):
    key(target, "rotation_euler", about_z(0, 90, every=900_000 if by_keys else 10))
    scene.frame_end = 40 if by_keys else 900_000
    with pytest.raises(api.SettingsError, match="limit is 100,000 frames"):
        api.check(clips="scene")
