"""Looking at a finding in an action that is not playing."""

import bpy
import pytest

from support.findings import about_z, warned
from support.panels import said
from support.scenes import add_rig, key, push_down, save, state
from trueup.ui.checking.rows import last_check

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture(params=["stashed", "unused"])
def rig(request, scene):
    """It plays Walk and has an unkeyed pose. Run has a flip between its frames 21 and 31."""
    rig = add_rig("Rig")
    hip, arm, _ = rig.pose.bones
    arm.rotation_mode = "XYZ"
    key(arm, "rotation_euler", about_z(0, 90, 170, -170))
    push_down(rig, "Run", start=51, mute=True)
    if request.param == "unused":
        bpy.data.actions["Run"].use_fake_user = True
        rig.animation_data.nla_tracks.remove(rig.animation_data.nla_tracks[0])
    key(hip, "location", {1: (0, 0, 0), 20: (0, 1, 0)})
    rig.animation_data.action.name = "Walk"
    scene.frame_set(7)
    hip.location.x, arm.rotation_euler = 3, (0.25, 0, 0)
    rig.select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    return rig


def view_flip():
    bpy.ops.trueup.check()
    codes = [finding.code for finding in last_check(bpy.context).findings]
    bpy.context.window_manager.trueup_findings.index = index = codes.index("euler-flip")
    return index


def test_it_plays_alone_and_everything_comes_back(scene, rig):
    before = state()
    view_flip()
    assert (rig.animation_data.action.name, scene.frame_current) == ("Run", 21)
    assert rig.pose.bones["Arm"].rotation_euler.z == pytest.approx(2.967, abs=1e-3)
    assert rig.pose.bones["Hip"].location[:] == (0, 0, 0)
    assert "Back to Walk" in said("findings")
    bpy.ops.trueup.stop_viewing()
    assert state() == before
    assert (rig.animation_data.use_nla, list(rig.keys())) == (True, [])


def test_the_saved_file_has_the_animators_action(rig, tmp_path):
    view_flip()
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "rig.blend")))
    assert bpy.data.objects["Rig"].animation_data.action.name == "Walk"


def test_a_fix_mends_it_and_brings_the_action_back(rig):
    bpy.ops.trueup.fix(index=view_flip())
    assert "euler-flip" not in warned()
    assert (rig.animation_data.action.name, rig.pose.bones["Hip"].location.x) == ("Walk", 3)


def test_an_action_picked_meanwhile_stays_and_the_first_is_not_lost(rig, tmp_path):
    view_flip()
    rig.animation_data.action = bpy.data.actions.new("Jump")
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "rig.blend")))
    assert bpy.data.objects["Rig"].animation_data.action.name == "Jump"
    assert "Walk" in bpy.data.actions


@pytest.mark.parametrize("clips", ["auto", "all", "list"])
def test_the_playhead_goes_to_the_flip_of_a_slowed_strip(scene, rig, clips):
    for track in rig.animation_data.nla_tracks:
        track.strips[0].scale = 2
    scene.trueup.clips = clips
    view_flip()
    assert (rig.animation_data.action.name, scene.frame_current) == ("Run", 21)
