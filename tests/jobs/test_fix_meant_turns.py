"""A safe fix changes only what cannot have been meant, and says all that it changes."""

import re

import bpy
import numpy as np
import pytest

from support.findings import about_z, quaternions, shelve, turned, warned, warnings
from support.rotations import degrees_apart, poses, travel
from support.scenes import add_rig, key, push_down, state
from trueup import api
from trueup.blender.data.actions import assign
from trueup.blender.data.context import SceneContext
from trueup.blender.edit.rotation_modes import change_mode
from trueup.blender.state.storage import dismissals_of, store_text
from trueup.jobs.fix import fix_flip
from trueup.settings import Settings

MEANT = {
    "a wide swing": ("QUATERNION", quaternions(0, 206)),
    "a somersault": ("QUATERNION", quaternions(0, 190, 360)),
    "a steady spin": ("QUATERNION", {1: turned(0), 11: turned(160), 31: turned(480)}),
    "a snap among sparse keys": ("QUATERNION", {1: turned(-20), 11: turned(0), 12: turned(206), 22: turned(220)}),
    "an eased somersault": ("XYZ", about_z(0, 20, 340, 360)),
    "a wheel that steers": ("XYZ", {1: (0, 0, 0), 11: (350, 0, 5)}),
}


def keyed(target, mode, keys):
    target.rotation_mode = mode
    key(target, "rotation_quaternion" if mode == "QUATERNION" else "rotation_euler", keys)


def change(target, mode):
    return change_mode(SceneContext.of(), target.id_data, "Arm" if target.id_data.pose else None, mode, 45)


@pytest.mark.parametrize("case", MEANT)
def test_a_turn_that_may_be_meant_changes_only_by_its_own_button(target, case):
    keyed(target, *MEANT[case])
    before = state()
    result = api.fix()
    assert (result.changes, state()) == ([], before)
    (finding,) = (finding for finding in result.findings if "flip" in finding.code)
    assert "may be meant" in finding.message
    fix_flip(SceneContext.of(), Settings(), finding)
    assert travel(target, *finding.frames) < 185


@pytest.mark.parametrize("case", MEANT)
def test_another_mode_keeps_a_turn_that_may_be_meant(target, case):
    mode, keys = MEANT[case]
    keyed(target, mode, keys)
    before = travel(target, 1, max(keys))
    change(target, "XZY" if mode == "QUATERNION" else "QUATERNION")
    assert travel(target, 1, max(keys)) == pytest.approx(before, rel=0.05)


@pytest.mark.parametrize("dismissed", [False, True])
def test_another_mode_says_that_it_mends_a_flip_and_keeps_a_dismissed_one(target, scene, dismissed):
    keyed(target, "XYZ", about_z(170, -170))
    store_text(scene, dismissals_of(scene).text_with(warnings()[0], dismissed))
    assert ("short way" in change(target, "QUATERNION")) != dismissed
    assert travel(target, 1, 11) == pytest.approx(340 if dismissed else 20, abs=2)


def test_a_negated_key_beside_a_wide_swing_is_mended_alone(target):
    keyed(target, "QUATERNION", {1: turned(-90, -1), 11: turned(-100), 21: turned(106)})
    assert len(api.fix().changes) == 1
    assert (travel(target, 1, 11) < 45, travel(target, 11, 21)) == (True, pytest.approx(206, abs=1))


@pytest.mark.parametrize(
    ("mode", "keys"),
    [
        ("QUATERNION", {1 + step: turned(60 * step, -1 if step == 2 else 1) for step in range(6)}),
        ("XYZ", about_z(30, 90, 150, -150, -90, -30, every=1)),
    ],
)
def test_a_flip_between_baked_frames_is_safe_however_fast_they_move(target, mode, keys):
    keyed(target, mode, keys)
    assert len(api.fix().changes) == 1
    assert travel(target, 1, 6) == pytest.approx(300, abs=2)


def test_a_baked_spin_is_no_flip(target):
    keyed(target, "QUATERNION", quaternions(0, 200, 400, 600, 800, every=1))
    assert (api.fix().changes, warned()) == ([], [])


@pytest.mark.parametrize("strip", [None, {"start": 5, "repeat": 2}])
def test_a_fix_reports_every_frame_that_it_changes(target, strip):
    keyed(target, "XYZ", about_z(100, 120, 140, 170, -170, -140, -120, -100, every=5))
    if strip:
        push_down(target.id_data, "Sweep", **strip)
    frames = np.arange(1, 80)
    before, (finding,) = poses(target, frames), warnings(clips="scene")
    (said,) = api.fix(clips="scene").changes
    changed = frames[[degrees_apart(a, b) > 0.01 for a, b in zip(before, poses(target, frames), strict=True)]]
    first, last = map(int, re.search(r"between frames (\d+) and (\d+)", said).groups())
    assert changed[0] < finding.frames[0]
    assert (first, last) == (changed[0] - 1, changed[-1] + 1)


def test_an_action_that_nothing_plays_is_checked_and_fixed(target):
    keyed(target, "XYZ", about_z(170, -170))
    action = shelve(target.id_data, "Wave")
    (finding,) = warnings()
    assert (finding.code, finding.clip, finding.message[:9]) == ("euler-flip", "Wave", "In Wave, ")
    assert (len(api.fix().changes), target.id_data.animation_data.action) == (1, None)
    assign(target.id_data.animation_data, action)
    assert travel(target, 1, 11) == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("kept_as", ["fake user", "orphan", "pose asset"])
def test_another_mode_converts_every_action_that_fits(scene, kept_as):
    rig = add_rig("Rig")
    arm = rig.pose.bones["Arm"]
    frames = (1,) if kept_as == "pose asset" else (1, 11)
    keyed(arm, "QUATERNION", {frame: turned(30 + 5 * frame) for frame in frames})
    before, action = poses(arm, frames), shelve(rig, "Wave")
    action.use_fake_user = kept_as != "orphan"
    if kept_as == "pose asset":
        action.asset_mark()
    keyed(arm, "QUATERNION", quaternions(0, 10))
    assert "Wave" in change(arm, "ZXY")
    assign(rig.animation_data, bpy.data.actions["Wave"])
    assert degrees_apart(poses(arm, frames), before) < 0.01
