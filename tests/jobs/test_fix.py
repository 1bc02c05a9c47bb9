import cProfile

import bpy
import numpy as np
import pytest

from support.findings import about_z, warned, warnings
from support.rotations import degrees_apart, poses, travel
from support.scenes import add, add_mesh, drive, key, push_down, save, share_action, state
from trueup import api
from trueup.blender.data.actions import curves_of
from trueup.blender.data.context import SceneContext
from trueup.blender.edit.rotation_modes import change_mode, order_ranking
from trueup.blender.edit.skew import replace_parent_inverse
from trueup.blender.state.storage import dismissals_of, store_text
from trueup.jobs.fix import fix_flip
from trueup.settings import Settings
from trueup.unity.batch.euler import EULER_ORDERS, other_euler, wrap_near


def keys_of(target):
    return [
        [
            (point.co.x, point.interpolation, point.handle_left_type, point.handle_right_type)
            for point in curve.keyframe_points
        ]
        for curve in curves_of(target.id_data.animation_data)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_fixes_keep_key_poses_and_a_second_changes_nothing(target, seed):
    random = np.random.default_rng(seed)
    frames = 1 + 5 * np.arange(8)
    angles = np.array([170, 40, -170]) + np.cumsum(random.uniform(-12, 12, (8, 3)), axis=0)
    spoiled = random.random(8) < 0.4
    spoiled[[0, 3]] = False, True
    if seed < len(EULER_ORDERS):
        order = target.rotation_mode = EULER_ORDERS[seed]
        written = wrap_near(np.where(spoiled[:, None], other_euler(angles, order), angles))
        key(target, "rotation_euler", dict(zip(frames.tolist(), written, strict=True)))
    else:
        target.rotation_mode = "QUATERNION"
        written = np.column_stack([np.full(8, 200), angles]) / 300 * np.where(spoiled, -1, 1)[:, None]
        key(target, "rotation_quaternion", dict(zip(frames.tolist(), written, strict=True)))
    before, keys = poses(target, frames), keys_of(target)
    result = api.fix()
    assert result.changes
    assert not [found for found in result.findings if "flip" in found.code]
    assert degrees_apart(poses(target, frames), before) < 0.01
    assert keys_of(target) == keys
    assert travel(target, 1, 36) < 7 * 30
    fixed = state()
    assert (api.fix().changes, state()) == ([], fixed)


def test_a_meant_turn_after_a_flip_stays(target):
    key(target, "rotation_euler", about_z(170, -170, 190))
    api.fix()
    assert (travel(target, 1, 11), travel(target, 11, 21)) == pytest.approx((20, 360), abs=0.5)


@pytest.mark.parametrize("angles", [(0, 350), (1, 360), (90, 440), (0, 350, 350)])
def test_fix_all_never_stops_a_wheel(target, angles):
    key(target, "rotation_euler", about_z(*angles), "LINEAR")
    assert api.fix().changes == []


def test_a_wheel_that_is_set_back_keeps_rolling(target):
    key(target, "rotation_euler", {1: (0, 0, 0), 11: (0, 0, 350), 12: (0, 0, 0), 22: (0, 0, 350)}, "LINEAR")
    assert len(api.fix().changes) == 1
    assert (travel(target, 1, 22), warned()) == (pytest.approx(710, abs=1), [])


def test_a_doubtful_wheel_is_fixed_on_request(target):
    key(target, "rotation_euler", about_z(90, 440))
    (finding,) = warnings()
    fix_flip(SceneContext.of(), Settings(), finding)
    assert travel(target, 1, 11) == pytest.approx(10, abs=0.1)
    with pytest.raises(api.EditError, match="Check again"):
        fix_flip(SceneContext.of(), Settings(), finding)


def test_free_handles_move_with_their_key(target):
    key(target, "rotation_euler", about_z(170, -170))
    point = curves_of(target.id_data.animation_data)[2].keyframe_points[1]
    point.handle_left_type = point.handle_right_type = "FREE"
    point.handle_left = point.co.x - 2, point.co.y + 0.1
    api.fix()
    point = curves_of(target.id_data.animation_data)[2].keyframe_points[1]
    assert tuple(point.handle_left - point.co) == pytest.approx((-2, 0.1), abs=1e-5)


@pytest.mark.parametrize(("frame", "fixed"), [(16, True), (6, False)])
def test_keys_of_other_channels_keep_their_pose(target, frame, fixed):
    key(target, "rotation_euler", about_z(170, -170, -140))
    target.rotation_euler.x = 0.1
    target.keyframe_insert("rotation_euler", index=0, frame=frame)
    before = poses(target, (1, frame, 11, 21))
    assert (warned(), bool(api.fix().changes)) == (["euler-flip"], fixed)
    assert degrees_apart(poses(target, (1, frame, 11, 21)), before) < 0.01


def read_by_a_property_driver(target):
    drive(add("Gear"), "rotation_euler", 0, "a / 2", a=(target.id_data, target.path_from_id("rotation_euler") + "[2]"))


def read_by_a_channel_driver(target):
    variable = drive(add("Gear"), "rotation_euler", 0, "a / 2", a=(target.id_data, "")).variables[0]
    variable.type = "TRANSFORMS"
    variable.targets[0].transform_type, variable.targets[0].bone_target = "ROT_Z", "Arm"


def read_by_a_modifier(target):
    curves_of(target.id_data.animation_data)[2].modifiers.new("LIMITS")


def blended_in_the_nla(target):
    push_down(target.id_data, "Half", blend_in=4)


def read_through_a_sharer(target):
    twin = target.id_data.copy()
    drive(add("Gear"), "location", 0, "a", a=(twin, target.path_from_id("rotation_euler") + "[2]"))


@pytest.mark.parametrize(
    "spoil",
    [
        read_by_a_property_driver,
        read_by_a_channel_driver,
        read_by_a_modifier,
        blended_in_the_nla,
        read_through_a_sharer,
    ],
)
def test_raw_values_that_something_reads_are_left_alone(target, spoil):
    key(target, "rotation_euler", about_z(170, -170))
    spoil(target)
    result = api.fix()
    assert result.changes == []
    assert {"raw values" in found.fix for found in result.findings if found.code == "euler-flip"} == {True}


@pytest.mark.parametrize(("order", "fixed"), [("XYZ", True), ("ZYX", True), ("XZY", False)])
def test_a_shared_action_stays_right_for_all(scene, order, fixed):
    first, second = add("First"), add("Second", rotation_mode=order)
    key(first, "rotation_euler", {1: (0, 80, 0), 21: (180, 80, 180)})
    share_action(first, second)
    before = [poses(obj, (1, 21)) for obj in (first, second)]
    assert len(api.fix().changes) == fixed
    assert degrees_apart([poses(obj, (1, 21)) for obj in (first, second)], before) < 0.01


def test_the_work_grows_in_step_with_the_users_of_an_action(scene):
    first = add("Coin")
    key(first, "rotation_euler", {1: (0, 80, 0), 21: (180, 80, 180)})

    def calls_with_more(count):
        for _ in range(count):
            scene.collection.objects.link(first.copy())
        with cProfile.Profile() as profile:
            assert len(api.check().findings) == len(scene.objects)
        return sum(entry.callcount for entry in profile.getstats())

    assert calls_with_more(39) * 4.4 > calls_with_more(120)


def test_linked_keys_are_refused_with_the_reason(scene, tmp_path):
    key(add("Door"), "rotation_euler", about_z(170, -170))
    library = save(tmp_path / "door.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Door"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    result = api.fix()
    assert (result.changes, "linked" in result.findings[0].fix) == ([], True)
    with pytest.raises(api.EditError, match="linked"):
        change_mode(SceneContext.of(), wanted.objects[0], None, "ZXY", 45)


def test_a_fix_shows_at_once_and_keeps_unkeyed_poses(scene):
    door, other = add("Door"), add("Other")
    key(door, "rotation_euler", about_z(170, -170))
    key(other, "location", {1: (0, 0, 0), 11: (1, 0, 0)})
    scene.frame_set(6)
    other.location = (5, 5, 5)
    api.fix()
    assert (door.rotation_euler.z, tuple(other.location), scene.frame_current) == (pytest.approx(np.pi), (5, 5, 5), 6)


def test_dismissed_and_ignored_flips_are_neither_shown_nor_fixed(target, scene):
    key(target, "rotation_euler", about_z(170, -170, -160, 175))
    assert api.fix(ignore=["euler-flip"]).changes == []
    first, second = warnings()
    store_text(scene, dismissals_of(scene).text_with(first, dismissed=True))
    assert (warnings(), len(api.fix().changes), warnings()) == ([second], 1, [])
    store_text(scene, dismissals_of(scene).text_with(first, dismissed=False))
    assert warnings() == [first]


def change(target, mode):
    return change_mode(SceneContext.of(), target.id_data, "Arm" if target.id_data.pose else None, mode, 45)


def test_the_best_ranked_order_ends_the_lock(target):
    key(target, "rotation_euler", {1: (0, 60, 0), 21: (30, 120, 45)})
    before = poses(target, (1, 21))
    ranking = order_ranking(SceneContext.of(), target.id_data, "Arm" if target.id_data.pose else None)
    assert len(ranking) == 6
    assert dict(ranking)["XYZ"] < 1 < 40 < ranking[0][1]
    change(target, ranking[0][0])
    assert (target.rotation_mode, warned()) == (ranking[0][0], [])
    assert degrees_apart(poses(target, (1, 21)), before) < 0.01


@pytest.mark.parametrize("modes", [["QUATERNION"], ["ZXY"], ["XZY"], ["QUATERNION", "YXZ"]])
@pytest.mark.parametrize(("ends", "turn"), [((0, 720), 720), ((170, 190), 20), ((170, -170), 20)])
def test_another_mode_keeps_poses_and_meant_turns(target, modes, ends, turn):
    key(target, "rotation_euler", {1: (20, 30, ends[0]), 31: (20, 30, ends[1])})
    before = poses(target, (1, 31))
    for mode in modes:
        change(target, mode)
    assert degrees_apart(poses(target, (1, 31)), before) < 0.01
    assert travel(target, 1, 31) == pytest.approx(turn, rel=0.05)


def test_another_mode_reaches_strips_sharers_and_deltas(scene):
    first, second = add("First", delta_rotation_euler=(0.1, 0.2, 0.3)), add("Second")
    key(first, "rotation_euler", {1: (10, 20, 30), 11: (50, 0, 0)})
    share_action(first, second)
    push_down(first, "Shared")
    before = [poses(obj, (1, 11)) for obj in (first, second)]
    assert "1 more" in change(second, "QUATERNION")
    assert degrees_apart([poses(obj, (1, 11)) for obj in (first, second)], before) < 0.01


@pytest.mark.parametrize("spoil", [read_by_a_channel_driver, read_by_a_modifier, blended_in_the_nla])
def test_another_mode_is_refused_where_it_would_move_something(target, spoil):
    key(target, "rotation_euler", about_z(0, 90))
    spoil(target)
    before = state()
    with pytest.raises(api.EditError, match="cannot change its mode"):
        change(target, "QUATERNION")
    assert state() == before


@pytest.mark.parametrize("scale", [(1, 3, 1), (-1, 2, 3)])
@pytest.mark.parametrize("degrees", [(0, 0, 0), (20, 30, 40)])
def test_empties_take_the_place_of_a_skewing_parent_inverse(scene, scale, degrees):
    parent = add("Parent", scale=scale, degrees=degrees, location=(1, 2, 3))
    child = add_mesh("Child", parent=parent, degrees=(0, 10, 45), matrix_parent_inverse=parent.matrix_world.inverted())
    before = np.array(child.matrix_world)
    assert warned(route="fbx") == ["shear"]
    replace_parent_inverse(child)
    assert warned(route="fbx") == []
    np.testing.assert_allclose(child.matrix_world, before, atol=1e-5)
