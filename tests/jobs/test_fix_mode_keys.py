"""A change of rotation mode keeps what the artist stored with the keys, or is refused."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.findings import about_z, warned, warnings
from support.keyed_turns import (
    bone_of,
    channels,
    degrees_between,
    keys_of,
    length_of,
    off_the_slerp,
    rotation_curves,
    rotations,
    velocities_beside,
)
from support.rotations import degrees_apart, poses
from support.scenes import key, state
from trueup import api
from trueup.blender.data.actions import curves_of
from trueup.blender.data.context import SceneContext
from trueup.blender.data.transforms import channel_rotation, xyzw
from trueup.blender.edit.rotation_modes import change_mode, order_detours
from trueup.blender.state.storage import dismissals_of, store_text

WOBBLE = {1: (0, 0, 0), 30: (80, 88, -60)}


def change(target, mode="QUATERNION"):
    return change_mode(SceneContext.of(), target.id_data, bone_of(target), mode, 45)


def key_channels(target, *by_frame):
    for axis, degrees in enumerate(by_frame):
        for frame, angle in degrees.items():
            target.rotation_euler[axis] = np.radians(angle)
            target.keyframe_insert("rotation_euler", index=axis, frame=frame)


def handle_types(target):
    points = (point for curve in rotation_curves(target) for point in curve.keyframe_points)
    return {kind for point in points for kind in (point.handle_left_type, point.handle_right_type)}


def test_the_wobble_goes_and_the_two_keys_stay_as_they_were(target):
    key(target, "rotation_euler", WOBBLE)
    keys, frames = keys_of(target), np.linspace(1, 30, 59)
    assert off_the_slerp(rotations(target, frames))[1].max() > 10
    assert "no key added" in change(target)
    assert (keys_of(target), handle_types(target), warned()) == (keys, {"AUTO_CLAMPED"}, [])
    assert off_the_slerp(rotations(target, frames))[1].max() < 0.01


def test_another_order_is_straightened_by_its_handles_or_says_how_far_it_strays(target):
    key(target, "rotation_euler", WOBBLE)
    detours = order_detours(SceneContext.of(), target.id_data, bone_of(target), None, 45)
    change(target, "ZYX")
    assert (detours["XZY"], detours["ZYX"]) == pytest.approx(
        (32, off_the_slerp(rotations(target, range(1, 31)))[1].max()), abs=0.7
    )
    assert off_the_slerp(rotations(target, np.linspace(1, 30, 59)))[1].max() < 7
    assert velocities_beside(target, [1, 30]) == pytest.approx(0, abs=0.1)
    assert "strays up to 32° from the direct way" in change(target, "XZY")
    assert [frame for frame, *_ in keys_of(target)] == [1, 30]


@pytest.mark.parametrize("is_posed", [False, True])
def test_the_new_motion_shows_at_once_unless_a_pose_is_not_keyed_yet(target, scene, is_posed):
    key(target, "rotation_euler", WOBBLE)
    scene.frame_set(15)
    if is_posed:
        target.rotation_euler.x += 0.5
    posed = xyzw(channel_rotation(target))
    change(target)
    assert (
        degrees_apart(xyzw(channel_rotation(target)), posed if is_posed else rotations(target, [15]).as_quat()) < 0.01
    )


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY"])
def test_channels_keyed_on_different_frames_keep_their_poses_and_gain_no_frame(target, mode):
    key_channels(target, {1: 0, 31: 70}, {11: 60, 21: 88}, {1: 0, 16: 50, 40: 20})
    frames = [1, 11, 16, 21, 31, 40]
    before, every = rotations(target, frames), rotations(target, range(1, 41))
    change(target, mode)
    assert [(frame, kind) for frame, kind, *_ in keys_of(target)] == [(frame, "KEYFRAME") for frame in frames]
    assert degrees_between(rotations(target, frames), before).max() < 0.01
    assert degrees_between(rotations(target, range(1, 41)), every).max() < 6
    assert_allclose(*velocities_beside(target, frames), atol=0.1)


@pytest.mark.parametrize("interpolation", ["CONSTANT", "BOUNCE"])
def test_a_step_or_a_bounce_in_one_channel_is_not_lost(target, interpolation):
    key(target, "rotation_euler", {1: (0, 0, 0), 21: (60, 0, 40)})
    rotation_curves(target)[2].keyframe_points[0].interpolation = interpolation
    before = rotations(target, range(1, 22))
    assert "Generated" in change(target)
    assert degrees_between(rotations(target, range(1, 22)), before).max() < 2.1
    assert all(frame == round(frame) for frame, *_ in keys_of(target))


def test_a_move_that_only_handles_make_is_not_lost(target):
    key(target, "rotation_euler", {1: (0, 30, 0), 21: (0, 30, 0)})
    point = rotation_curves(target)[0].keyframe_points[0]
    point.handle_left_type = point.handle_right_type = "FREE"
    point.handle_right.y = 0.8
    before = rotations(target, range(1, 22))
    change(target)
    assert length_of(before) > 35
    assert degrees_between(rotations(target, range(1, 22)), before).max() < 1


@pytest.mark.parametrize("angles", [(0, 360), (0, 120, 240, 360), (0, 180, 360)])
def test_a_wheel_that_repeats_keeps_an_even_speed(target, angles):
    key(target, "rotation_euler", about_z(*angles, every=24 // (len(angles) - 1)), "LINEAR")
    for curve in rotation_curves(target):
        curve.modifiers.new("CYCLES")
    change(target)
    path = rotations(target, range(-20, 60))
    assert_allclose(degrees_between(path[:-1], path[1:]), 15, atol=0.4)
    assert sum(kind != "GENERATED" for _, kind, *_ in keys_of(target)) == len(angles)


def test_a_turn_too_fast_for_whole_frames_is_kept(target):
    key(target, "rotation_euler", about_z(0, 1000, every=4), "LINEAR")
    change(target)
    assert length_of(rotations(target, np.linspace(1, 5, 81))) == pytest.approx(1000, abs=2)


def test_the_curves_keep_their_group_and_their_smoothing(target):
    for frame, degrees in WOBBLE.items():
        target.rotation_euler = np.radians(degrees)
        target.keyframe_insert("rotation_euler", frame=frame, group="Turn")
    for curve in rotation_curves(target):
        curve.auto_smoothing, curve.group.color_set = "NONE", "THEME03"
    change(target)
    kept = [
        (curve.group.name, curve.group.color_set, curve.auto_smoothing)
        for curve in curves_of(target.id_data.animation_data)
    ]
    assert kept == [("Turn", "THEME03", "NONE")] * 4


@pytest.mark.parametrize("turn", [100, 500])
def test_an_axis_and_an_angle_convert_both_ways(target, turn):
    target.rotation_mode = "AXIS_ANGLE"
    key(target, "rotation_axis_angle", {1: (0.2, 0.6, 0, 0.8), 31: (0.2 + np.radians(turn), 0.6, 0, 0.8)})
    before = poses(target, range(1, 32))
    for mode in ("QUATERNION", "AXIS_ANGLE"):
        change(target, mode)
        assert degrees_apart(poses(target, range(1, 32)), before) < 4


def test_a_plain_angle_stays_plain_in_another_order(target):
    key(target, "rotation_euler", {1: (0, 120, 0), 21: (0, 30, 0)})
    change(target, "ZYX")
    assert_allclose(np.degrees(channels(target, [1, 21])), [(0, 120, 0), (0, 30, 0)], atol=1e-3)


def test_a_dismissed_flip_near_the_lock_keeps_its_length(target, scene):
    key(target, "rotation_euler", {1: (170, 75, 0), 31: (-170, 75, 44.5)})
    before = length_of(rotations(target, range(1, 32)))
    store_text(scene, dismissals_of(scene).text_with(warnings(flip_angle=60)[0], True))
    change_mode(SceneContext.of(), target.id_data, bone_of(target), "QUATERNION", 60)
    assert length_of(rotations(target, range(1, 32))) == pytest.approx(before, abs=2)


def mute_a_curve(target):
    rotation_curves(target)[0].mute = True


def repeat_one_curve(target):
    rotation_curves(target)[0].modifiers.new("CYCLES")


def mute_the_repeats(target):
    for curve in rotation_curves(target):
        curve.modifiers.new("CYCLES").mute = True


def key_the_mode(target):
    target.keyframe_insert("rotation_mode", frame=1)


@pytest.mark.parametrize("spoil", [mute_a_curve, repeat_one_curve, mute_the_repeats, key_the_mode])
def test_what_other_channels_cannot_hold_is_refused(target, spoil):
    key(target, "rotation_euler", WOBBLE)
    spoil(target)
    bpy.context.scene.frame_set(1)
    before = state()
    with pytest.raises(api.EditError, match="cannot change its mode"):
        change(target)
    assert state() == before
