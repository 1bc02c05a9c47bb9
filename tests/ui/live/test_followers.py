"""Live warnings for what a control moves through IK, constraints and drivers."""

import bpy
import pytest

from support.findings import of_code
from support.live import live_codes, settle
from support.panels import in_sidebar
from support.rigs import hinge_arm, walking_leg
from support.scenes import add, add_mesh, drive, key, pose_mode, save, select, state
from trueup.ui.checking import watcher
from trueup.ui.checking.stretches import selected_stretches
from trueup.ui.common import revision
from trueup.ui.live.viewport import banners

pytestmark = pytest.mark.usefixtures("addon")


def flipped_leg(frame=16):
    pole = walking_leg().pose.bones["Pole"]
    pose_mode(pole)
    bpy.context.scene.frame_set(frame)
    assert live_codes() == []
    key(pole, "location", {16: (0, 2, 0)})
    return pole


def slices():
    """Run the live check a step at a time."""
    while not watcher.recheck(bpy.context, 0):
        yield


def until_sampling():
    assert any(len(bpy.data.scenes) > 1 for _ in slices())


def test_a_pole_that_flips_the_thigh_shows_and_goes_when_mended():
    pole = flipped_leg(frame=3)
    found = settle()
    assert {(each.code, each.bone, each.clip) for each in found} == {("rotation-jump", "Thigh", "Walk")}
    assert found == of_code("rotation-jump")
    assert [stretch.is_selected for stretch in selected_stretches(bpy.context)] == [True] * len(found)
    with in_sidebar():
        assert [banner.text.startswith("Thigh: jump") for banner in banners(bpy.context)] == [True]
    key(pole, "location", {16: (0, 0.1, 0)})
    assert live_codes() == []


def test_no_step_changes_the_scene_or_is_seen_by_a_handler():
    pole = flipped_leg()
    bpy.context.view_layer.update()
    bones = pole.id_data.pose.bones
    bones["Foot IK"].location.x = 0.123
    calls, before, thigh, edits = [], state(), bones["Thigh"].matrix.copy(), revision.edits()
    hooks = bpy.app.handlers.frame_change_pre, bpy.app.handlers.depsgraph_update_post
    for hook in hooks:
        hook.append(lambda *_: calls.append(1))
    for _ in slices():
        assert (state(), bones["Thigh"].matrix) == (before, thigh)
    for hook in hooks:
        hook.pop()
    assert (calls, revision.edits(), len(bpy.data.scenes), state()) == ([], edits, 1, before)
    assert "rotation-jump" in live_codes()


def test_a_file_that_is_saved_meanwhile_holds_nothing_of_it(tmp_path):
    flipped_leg()
    until_sampling()
    path = save(tmp_path / "leg.blend")
    with bpy.data.libraries.load(str(path.rename(tmp_path / "copy.blend"))) as (saved, _):
        assert saved.scenes == ["Scene"]
    assert "rotation-jump" in live_codes()


@pytest.mark.parametrize("interruption", ["delete", "load", "switch off"])
def test_work_that_is_interrupted_leaves_nothing_behind(interruption):
    rig = flipped_leg().id_data
    until_sampling()
    if interruption == "delete":
        bpy.data.objects.remove(rig)
    elif interruption == "load":
        bpy.ops.wm.read_homefile(use_empty=True)
    if interruption == "switch off":
        bpy.context.window_manager.trueup_live.enabled = False
    else:
        assert live_codes() == []
    assert len(bpy.data.scenes) == 1


def test_an_empty_that_a_rig_follows_is_a_control_too():
    _, solver = hinge_arm()
    select(add("Bystander"))
    assert live_codes() == []
    select(solver.target)
    assert settle() == of_code("rotation-jump") != []
    assert len(selected_stretches(bpy.context)) == 1


def test_what_a_control_drives():
    key(lever := add("Lever"), "location", {1: (0, 0, 0), 40: (1, 0, 0)})
    arm = add_mesh("Arm")
    for axis, factor in ((0, 1), (1, 1.1)):
        drive(arm, "rotation_euler", axis, f"{factor} * pull", pull=(lever, "location[0]"))
    select(lever)
    assert live_codes() == []
    key(lever, "location", {40: (2, 0, 0)})
    assert [(found.code, found.object) for found in settle()] == [("gimbal-lock", "Arm")]


def test_it_takes_over_from_a_full_check():
    pole = flipped_leg()
    bpy.ops.trueup.check()
    key(pole, "location", {16: (0.1, 2.1, 0)})
    assert settle() == of_code("rotation-jump")
    key(pole, "location", {16: (0, 0, 0)})
    assert live_codes() == []


def test_a_long_clip_is_judged_around_the_playhead_first():
    pole = flipped_leg(frame=200)
    key(pole, "location", {197: (0, 0, 0), 200: (0, 2, 0), 203: (0, 0, 0), 220: (0, 0, 0)})
    listed = (watcher.scene_findings(bpy.context).live_motion.findings() for _ in slices())
    assert all(finding.frames[0] > 190 for finding in next(filter(None, listed)))
    assert settle() == of_code("rotation-jump")
