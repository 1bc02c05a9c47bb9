import bpy
import numpy as np
import pytest

from support.findings import about_z
from support.scenes import MODES, add, add_rig, key, push_down, state, turn
from trueup import api
from trueup.blender.data.actions import curves_of
from trueup.blender.data.context import SceneContext
from trueup.blender.data.transforms import rotation_property
from trueup.jobs.live_check import LiveCheck
from trueup.settings import Settings
from trueup.steps import run_to_end


def found(live, obj, **settings):
    run_to_end(live.steps(SceneContext.of(), Settings(**settings), obj))
    return list(live.findings())


def codes(live, obj, **settings):
    return [finding.code for finding in found(live, obj, **settings) if finding.severity != "note"]


@pytest.mark.parametrize(("seed", "route"), list(enumerate(["clean"] * 3 + ["fbx"] * 3)))
def test_it_agrees_with_the_full_check_after_each_edit(scene, seed, route):
    random, rig, live = np.random.default_rng(seed), add_rig("Rig"), LiveCheck()
    scene.frame_end = 40
    for bone in rig.pose.bones:
        bone.rotation_mode = MODES[random.integers(len(MODES))]
    for step in range(12):
        bone = rig.pose.bones[int(random.integers(3))]
        turn(bone, random.uniform(-200, 200, 3))
        bone.keyframe_insert(rotation_property(bone), frame=int(random.integers(1, 40)))
        if step == 8:
            push_down(rig, "Earlier", start=5)
        assert set(found(live, rig, route=route)) == set(api.check(route=route).findings)
    assert found(live, rig, route=route)


def test_only_the_bone_that_changed_is_checked_again(scene):
    rig, live = add_rig("Rig"), LiveCheck()
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
        key(bone, "rotation_euler", about_z(170, -170))
    before = found(live, rig)
    key(rig.pose.bones["Arm"], "rotation_euler", {40: (0, 0, -160)})
    rig.pose.bones["Hand"].rotation_euler.z = 1
    kept = [finding.bone for finding in found(live, rig) if any(finding._plot is earlier._plot for earlier in before)]
    assert kept == ["Hip", "Hand"]


def _mute(door, curve):
    curve.mute = True


def _step(door, curve):
    curve.keyframe_points[0].interpolation = "CONSTANT"


def _flatten(door, curve):
    curve.modifiers.new("GENERATOR").coefficients = (0, 0)


def _overrule(door, curve):
    door.constraints.new("COPY_ROTATION").target = add("Leader")


def _unassign(door, curve):
    door.animation_data_clear()


@pytest.mark.parametrize("edit", [_mute, _step, _flatten, _overrule, _unassign])
def test_every_kind_of_edit_is_noticed(scene, edit):
    door, live = add("Door"), LiveCheck()
    key(door, "rotation_euler", about_z(170, -170))
    assert codes(live, door) == ["euler-flip"]
    edit(door, curves_of(door.animation_data)[2])
    assert codes(live, door) == []


def test_a_change_of_easing_is_noticed(scene):
    door, live = add("Door"), LiveCheck()
    key(door, "rotation_euler", about_z(170, -170), "BACK")
    before = found(live, door)[0]._plot
    curves_of(door.animation_data)[2].keyframe_points[0].easing = "EASE_IN"
    assert found(live, door)[0]._plot != before


def test_a_channel_without_keys_and_the_thresholds_count(scene):
    arm, live = add("Arm"), LiveCheck()
    key(arm, "rotation_euler", {1: (0, 0, 0), 21: (40, 0, 60)})
    curves_of(arm.animation_data)[1].mute = True
    assert codes(live, arm) == []
    arm.rotation_euler.y = np.radians(85)
    assert codes(live, arm) == ["gimbal-lock"]
    assert codes(live, arm, lock_angle=2) == []


def test_a_change_of_mode_shows_keys_that_no_longer_play(scene, target):
    key(target, "rotation_euler", about_z(0, 90))
    live = LiveCheck()
    assert codes(live, target.id_data) == []
    target.rotation_mode = "QUATERNION"
    assert codes(live, target.id_data) == ["unplayed-keys"]
    target.rotation_mode = "XYZ"
    assert codes(live, target.id_data) == []


def test_a_loops_seam_comes_and_goes(scene, target):
    key(target, "rotation_euler", about_z(0, 40, 10))
    action, live = target.id_data.animation_data.action, LiveCheck()
    action.use_frame_range = action.use_cyclic = True
    assert codes(live, target.id_data) == ["loop-seam"]
    key(target, "rotation_euler", {21: (0, 0, 0)})
    assert codes(live, target.id_data) == []


def test_a_control_that_moves_nothing_in_unity_is_left_out(scene):
    rig = add_rig("Rig")
    rig.data.bones["Hand"].use_deform, rig.pose.bones["Hand"].rotation_mode = False, "XYZ"
    key(rig.pose.bones["Hand"], "rotation_euler", about_z(170, -170))
    assert codes(LiveCheck(), rig, deform_only=True) == []
    follow = rig.pose.bones["Hip"].constraints.new("COPY_ROTATION")
    follow.target, follow.subtarget = rig, "Hand"
    assert codes(LiveCheck(), rig, deform_only=True) == ["euler-flip"]


def test_it_evaluates_no_frame_and_keeps_an_unkeyed_pose(scene, target):
    key(target, "rotation_euler", about_z(170, -170))
    target.rotation_euler.x = 0.5
    before, frames = state(), []
    bpy.app.handlers.frame_change_pre.append(lambda *_: frames.append(1))
    assert codes(LiveCheck(), target.id_data) == ["euler-flip"]
    assert (state(), frames) == (before, [])


def test_work_that_is_dropped_goes_on_where_it_stopped(scene):
    rig, live = add_rig("Rig"), LiveCheck()
    for bone in rig.pose.bones:
        key(bone, "rotation_quaternion", {1: (1, 0, 0, 0), 20: (-0.9, 0.3, 0, 0)})
    steps = live.steps(SceneContext.of(), Settings(), rig)
    while not live.findings():
        next(steps)
    steps.close()
    (first,) = live.findings()
    assert [finding._plot is first._plot for finding in found(live, rig)] == [True, False, False]
