"""Bake Slerp, judged by what Blender plays and by SciPy's slerp."""

from itertools import pairwise

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.findings import warned
from support.keyed_turns import off_the_slerp
from support.previews import keyed, outcome, played
from support.rotations import degrees_apart
from support.scenes import add, add_rig, key, select, state
from trueup.blender.data.actions import curves_of
from trueup.blender.data.context import SceneContext
from trueup.jobs.bake_slerp import WHOLE_ACTION, bake_slerp

pytestmark = pytest.mark.usefixtures("addon")


def rotations(target, frames):
    return Rotation.from_matrix(np.array(list(played(target, 0, 1, np.asarray(frames, float))))[:, :3, :3])


def off_slerp(target, keys):
    """The most degrees from the way of the slerp between each two keys, at whatever speed it goes along it."""
    return max(off_the_slerp(rotations(target, np.linspace(*ends, 21)))[1].max() for ends in pairwise(keys))


def key_times(target):
    return [{point.co.x for point in curve.keyframe_points} for curve in curves_of(target.id_data.animation_data)]


def bake(target, frames=WHOLE_ACTION):
    node_ref = target.id_data, None if target == target.id_data else target.name
    return bake_slerp(SceneContext.of(), [node_ref], frames, 0.25, 45.0)


SWAY = {1: (0, 0, 0), 11: (40, 10, 60), 21: (100, 50, 140), 31: (30, -20, 100), 40: (0, 10, 20)}


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_baking_plays_the_slerp_and_leaves_the_rest(target, mode):
    keyed(target, {1: (0, 0, 0), 11: (10, 0, 0), 31: (100, 50, 140), 40: (90, 40, 120)}, mode)
    outside = np.array([0.1, 0.2, 0.8, 0.9])
    before = list(played(target, 1, 40, outside))
    bpy.context.scene.frame_set(15)
    assert outcome().preview.paths["blender"].off_slerp == pytest.approx(off_slerp(target, [11, 31]), abs=0.2)
    assert off_slerp(target, [11, 31]) > 1
    bpy.context.scene.frame_set(15)
    bpy.ops.trueup.bake_slerp(tolerance=0.25)
    assert off_slerp(target, [11, 31]) < 0.25
    assert_allclose(list(played(target, 1, 40, outside)), before, atol=1e-4)
    assert not any(code.endswith("flip") for code in warned())


def test_baking_keeps_the_ease_and_a_second_bake_changes_nothing(target):
    keyed(target, {1: (0, 0, 0), 31: (100, 50, 140)})
    bake(target)
    shares = np.linspace(0, 1, 31)
    assert_allclose(off_the_slerp(rotations(target, range(1, 32)))[0], 3 * shares**2 - 2 * shares**3, atol=0.003)
    baked = state()
    bake(target)
    assert state() == baked


def test_baking_is_refused_with_the_reason():
    select(thing := add("Thing"))
    with pytest.raises(RuntimeError, match="needs two rotation keys"):
        bpy.ops.trueup.bake_slerp()
    keyed(thing, {1: (0, 0, 0), 21: (40, 0, 120)})
    next(iter(curves_of(thing.animation_data))).modifiers.new("NOISE")
    before = state()
    with pytest.raises(RuntimeError, match="cannot be baked"):
        bpy.ops.trueup.bake_slerp()
    assert state() == before


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
def test_a_whole_action_plays_a_slerp_from_key_to_key(target, mode):
    keyed(target, SWAY, mode)
    poses, times = rotations(target, list(SWAY)), key_times(target)
    assert off_slerp(target, list(SWAY)) > 2
    bpy.ops.trueup.bake_slerp(span="ACTION")
    assert off_slerp(target, list(SWAY)) < 0.25
    assert degrees_apart(rotations(target, list(SWAY)).as_quat(), poses.as_quat()) < 1e-3
    assert all(before <= after for before, after in zip(times, key_times(target), strict=True))


def test_a_range_changes_only_the_stretches_that_lie_wholly_in_it(target):
    keyed(target, SWAY)
    outside = [3, 6, 9, 33, 36, 39]
    before = rotations(target, outside)
    bpy.ops.trueup.bake_slerp(span="RANGE", frame_start=5, frame_end=35)
    assert off_slerp(target, [11, 21, 31]) < 0.25
    assert degrees_apart(rotations(target, outside).as_quat(), before.as_quat()) < 0.01
    with pytest.raises(RuntimeError, match="within frames 2 to 9"):
        bpy.ops.trueup.bake_slerp(span="RANGE", frame_start=2, frame_end=9)


def test_the_preview_still_spans_the_artists_keys_after_a_bake(scene):
    keyed(add("Thing"), SWAY)
    scene.frame_set(15)
    bpy.ops.trueup.bake_slerp()
    assert outcome().timing.keys == (11, 21)
    assert outcome().preview.paths["blender"].off_slerp < 0.25


@pytest.mark.parametrize("frames", [None, WHOLE_ACTION])
@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("rotation_euler", [(0, 0, 0), (0, 0, 360)]),
        ("rotation_euler", [(0, 0, 0), (20, 0, 720)]),
        ("rotation_euler", [(0, 0, 20), (10, 0, 250)]),
        ("rotation_quaternion", [(1, 0, 0, 0), (-0.7071, 0, 0, 0.7071)]),
        ("rotation_axis_angle", [(0, 0, 0, 1), (9, 0, 0, 1)]),
    ],
)
def test_a_meant_turn_is_left_as_it_is_and_named(scene, path, values, frames):
    thing = add("Thing", rotation_mode={"euler": "XYZ"}.get(path[9:], path[9:].upper()))
    key(thing, path, dict(zip((1, 21), values, strict=True)))
    scene.frame_set(5)
    before = state()
    summary, [warning] = bake(thing, frames)
    assert (summary, state()) == ("Nothing was baked", before)
    assert "Thing was left as it is in frames 1 to 21: it turns more than 180°" in warning


def test_a_swing_that_adds_up_to_the_long_way_is_baked_only_when_it_is_picked(scene):
    keyed(thing := add("Thing"), {1: (115, 0, 40), 25: (-55, -50, 15)})
    assert bake(thing).summary == "Nothing was baked"
    assert "now takes the short way" in bake(thing, None).warnings[0]
    assert off_slerp(thing, [1, 25]) < 0.25


def test_a_detour_near_the_lock_is_baked_in_a_whole_action(scene):
    keyed(thing := add("Thing"), {1: (0, 0, 0), 41: (130, 65, -120)})
    assert "now takes the short way" in bake(thing).warnings[0]
    assert off_slerp(thing, [1, 41]) < 0.25


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("axis", range(3))
def test_a_wheel_keyed_in_half_turns_keeps_its_direction(scene, axis, way):
    keyed(thing := add("Thing"), {1 + 10 * half: np.eye(3)[axis] * 180 * half * way for half in range(4)})
    bake(thing)
    scene.frame_set(16)
    assert_allclose(np.degrees(thing.rotation_euler), np.eye(3)[axis] * 270 * way, atol=0.01)


def test_a_flip_is_shortened_aloud_and_the_steps_and_spins_after_it_stay(scene):
    keyed(thing := add("Thing"), {1: (0, 0, 170), 11: (10, 0, -170), 21: (10, 40, -100), 31: (730, 40, -100)})
    for curve in curves_of(thing.animation_data):
        curve.keyframe_points[1].interpolation = "CONSTANT"
    later = [15, 20, 23, 26, 29]
    before = rotations(thing, later)
    spin, step, flip = bake(thing).warnings
    assert ("21 to 31" in spin, "11 to 21" in step, "1 to 11" in flip) == (True, True, True)
    assert off_slerp(thing, [1, 11]) < 0.25
    assert degrees_apart(rotations(thing, later).as_quat(), before.as_quat()) < 0.01


def test_channels_that_are_keyed_at_other_frames_keep_every_pose(scene):
    thing = add("Thing")
    for axis, values in enumerate([{1: 0, 31: 1.2}, {11: 0.1, 21: 0.7}, {1: 0, 16: 1.5, 40: 0.3}]):
        for frame, value in values.items():
            thing.rotation_euler[axis] = value
            thing.keyframe_insert("rotation_euler", index=axis, frame=frame)
    keys = [1, 11, 16, 21, 31, 40]
    before = rotations(thing, keys)
    assert bake(thing).warnings == []
    assert degrees_apart(rotations(thing, keys).as_quat(), before.as_quat()) < 0.01
    assert off_slerp(thing, keys) < 0.25


def test_a_rig_brings_its_bones_and_names_those_that_it_cannot_bake(scene):
    rig = add_rig("Rig")
    for bone in rig.pose.bones[:2]:
        bone.rotation_mode = "XYZ"
        key(bone, "rotation_euler", SWAY)
    curves = curves_of(rig.animation_data)
    curves[0].lock = True
    for curve in curves[3:]:
        curve.modifiers.new("CYCLES")
    assert bake(rig).warnings == ["Rig's bone Hip cannot be baked: its curves are locked"]
    assert [len(curve.keyframe_points) > len(SWAY) for curve in curves] == [False] * 3 + [True] * 3


def test_a_spin_that_goes_on_past_its_keys_keeps_its_speed(scene):
    keyed(thing := add("Thing"), {1: (0, 0, 0), 21: (40, 0, 120)})
    for curve in curves_of(thing.animation_data):
        curve.extrapolation = "LINEAR"
    with pytest.raises(RuntimeError, match="go on past their keys"):
        bpy.ops.trueup.bake_slerp()
