import bpy
import numpy as np
import pytest

from support.findings import about_z
from support.live import live_codes, settle
from support.panels import in_sidebar, said
from support.scenes import activate, add, add_mesh, add_rig, key, pose_mode, push_down, select
from trueup import api
from trueup.blender.data.actions import curves_of
from trueup.preview.gizmos import CAUTION, DANGER
from trueup.ui.checking import watcher
from trueup.ui.checking.stretches import selected_stretches
from trueup.ui.checking.switch import TRUEUP_preferences
from trueup.ui.live.viewport import banners

pytestmark = pytest.mark.usefixtures("addon")


def flipping(name="Door"):
    key(door := add(name), "rotation_euler", about_z(0, 90, 170, -170))
    select(door)
    return door


def shaded():
    settle()
    return [stretch.frames for stretch in selected_stretches(bpy.context)]


def in_viewport():
    settle()
    with in_sidebar():
        return [(banner.text, banner.colour) for banner in banners(bpy.context)]


def test_a_flip_is_listed_when_keyed_and_goes_when_mended(target):
    activate(target)
    key(target, "rotation_euler", about_z(0, 170))
    assert live_codes() == []
    key(target, "rotation_euler", {21: (0, 0, -170)})
    assert live_codes() == ["euler-flip"]
    assert "turns 340°" in said("findings")
    key(target, "rotation_euler", {21: (0, 0, 190)})
    assert live_codes() == []


def test_a_loops_seam_is_listed_too(target):
    activate(target)
    key(target, "rotation_euler", about_z(0, 40, 10))
    action = target.id_data.animation_data.action
    action.use_frame_range = action.use_cyclic = True
    assert live_codes() == ["loop-seam"]


def test_a_live_finding_can_be_fixed_and_dismissed_without_a_check():
    flipping()
    settle()
    bpy.ops.trueup.dismiss(index=0)
    assert shaded() == []
    bpy.ops.trueup.dismiss(index=0, dismissed=False)
    bpy.ops.trueup.fix(index=0)
    assert live_codes() == []


def test_it_replaces_only_the_keys_findings_of_a_full_check():
    door = flipping()
    add_mesh("Flat", scale=(1, 0, 1))
    select()
    bpy.ops.trueup.check()
    key(door, "rotation_euler", {31: (0, 0, 190)})
    assert live_codes() == ["zero-scale"]


def test_a_warning_follows_a_new_name_and_goes_with_its_object():
    door = flipping()
    settle()
    door.name = "Gate"
    assert [finding.object for finding in settle()] == ["Gate"]
    select()
    assert live_codes() == ["euler-flip"]
    bpy.data.objects.remove(door)
    assert live_codes() == []


def test_a_stashed_action_is_read_again_when_a_script_edits_it():
    strip = push_down(flipping(), "Swing")
    assert live_codes() == ["euler-flip"]
    curves_of(strip)[2].keyframe_points[3].co_ui.y += 2 * np.pi
    assert live_codes() == []


def test_a_warning_stays_when_its_action_is_put_away():
    animation = flipping().animation_data
    assert live_codes() == ["euler-flip"]
    animation.action.use_fake_user, animation.action = True, None
    assert (live_codes(), shaded()) == (["euler-flip"], [])


def test_it_waits_until_an_edit_has_settled():
    flipping()
    bpy.context.view_layer.update()
    assert bpy.app.timers.is_registered(watcher.run_when_settled)
    assert 0 < watcher.run_when_settled() <= watcher.SETTLE
    assert "warning" not in said("findings")


def test_switched_off_nothing_of_it_is_hooked_in():
    def hooked():
        bpy.context.view_layer.update()
        handlers = [handler.__module__ for handler in bpy.app.handlers.depsgraph_update_post]
        return watcher.__name__ in handlers, bpy.app.timers.is_registered(watcher.run_when_settled)

    flipping()
    settle()
    bpy.context.window_manager.trueup_live.enabled = False
    flipping("Lid")
    assert "warning" not in said("findings")
    assert hooked() == (False, False)
    bpy.context.window_manager.trueup_live.enabled = True
    assert hooked() == (True, True)


def test_keys_past_the_limit_are_said_to_be_unchecked():
    key(flipping(), "rotation_euler", {1_000_000: (0, 0, 0)})
    settle()
    assert "Not checked live" in said("findings")


def test_the_shading_follows_a_strip_and_leaves_out_what_does_not_play():
    door = flipping()
    assert shaded() == [(21, 31)]
    strip = push_down(door, "Swing")
    strip.frame_start_ui = 101
    assert shaded() == [(121, 131)]
    strip.scale = 2
    assert shaded() == [(141, 161)]
    strip.mute = True
    assert shaded() == []


def test_next_and_previous_visit_every_warning_and_go_round(scene):
    rig = add_rig("Rig")
    for name, first in (("Hip", 30), ("Arm", 10), ("Hand", 10)):
        key(rig.pose.bones[name], "rotation_quaternion", {first: (1, 0, 0, 0), first + 10: (-0.9, 0.3, 0, 0)})
    pose_mode(rig.pose.bones["Hip"])
    findings, listing = settle(), bpy.context.window_manager.trueup_findings

    def after(jump):
        jump()
        return scene.frame_current, findings[listing.index].bone

    visits = [after(bpy.ops.trueup.next_finding) for _ in range(4)]
    assert visits == [(10, "Arm"), (10, "Hand"), (30, "Hip"), (10, "Arm")]
    assert after(bpy.ops.trueup.previous_finding) == (30, "Hip")
    assert bpy.context.active_pose_bone.name == "Hip"


def test_the_viewport_turns_yellow_and_then_red_toward_the_lock(target):
    activate(target)
    colours = []
    for degrees in (30, 70, 85, 90):
        target.rotation_euler.y = np.radians(degrees)
        colours += [[colour for _, colour in in_viewport()]]
    assert colours == [[], [CAUTION], [DANGER], [DANGER]]


def test_a_prop_that_stands_at_a_right_angle_raises_no_alarm():
    select(add("Wheel", degrees=(0, 90, 0)))
    assert in_viewport() == []


def test_the_viewport_names_the_warning_at_the_playhead(scene):
    flipping()
    scene.frame_set(25)
    assert in_viewport() == [("Door: flip, frames 21 to 31", CAUTION)]
    scene.frame_set(5)
    assert in_viewport() == []


@pytest.mark.parametrize("clips", ["scene", "actions", "all", "nla", "list"])
def test_a_flip_in_a_slowed_strip_is_listed_once_as_the_full_check_has_it(scene, clips):
    push_down(flipping(), "Swing").scale = 2
    scene.trueup.clips = clips
    bpy.ops.trueup.check()
    flips = [finding for finding in api.check().findings if finding.code == "euler-flip"]
    assert len(flips) == 1
    assert [finding for finding in settle() if finding.code == "euler-flip"] == flips


def test_the_switch_is_kept_in_the_preferences_of_this_add_on():
    assert TRUEUP_preferences.bl_idname == "trueup"


def test_a_fault_that_recurs_is_shown_only_on_its_frames(scene):
    starts = range(10, 70, 10)
    poses = {frame: (0, 0, frame / 2 + 100 * (frame in starts)) for frame in range(1, 71)}
    key(wheel := add("Wheel"), "rotation_euler", poses, "LINEAR")
    select(wheel)
    scene.frame_set(20)
    assert [text for text, _ in in_viewport()] == ["Wheel: jump, frames 19 to 21"]
    [stretch] = selected_stretches(bpy.context)
    assert stretch.times == [(start - 1, start + 1) for start in starts]
    scene.frame_set(27)
    assert in_viewport() == []
