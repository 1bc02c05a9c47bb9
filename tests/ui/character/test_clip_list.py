import bpy
import pytest

from support.panels import said
from support.scenes import add_rig, add_skin, key, push_down, save, state
from trueup import api
from trueup.blender.state.context import SceneContext
from trueup.jobs.clip_list import play_steps
from trueup.settings import Settings
from trueup.ui.character.clip_rows import chosen_row, list_holder, rows_of

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def rig(scene):
    """Idle is unused and cyclic, Run is a strip at half speed, and Wave is active."""
    add_skin("Body", rig := add_rig("Rig"))
    bones = rig.pose.bones
    key(bones["Hip"], "location", {1: (0, 0, 0), 5: (0, 0, 0.1), 9: (0, 0, 0)})
    idle, rig.animation_data.action = rig.animation_data.action, None
    idle.name, idle.use_fake_user, idle.use_cyclic = "Idle", True, True
    key(bones["Hand"], "location", {1: (0.2, 0, 0), 6: (1, 0, 0)})
    push_down(rig, "Run", scale=2.0, mute=True)
    key(bones["Arm"], "location", {3: (0, 0, 0), 8: (0, 0, 1)})
    rig.animation_data.action.name = "Wave"
    scene.trueup.clips = "list"
    bpy.context.view_layer.update()
    return rig


def listed():
    return [(row.name, *row.frames, row.loop) for row in rows_of(bpy.context) if row.entry.enabled]


def exported(tmp_path):
    result = api.export(tmp_path / "hero.fbx")
    assert not [finding for finding in result.findings if finding.severity == "error"]
    return [(clip.name, clip.first_frame, clip.last_frame, clip.loop) for clip in result.clips]


def choose(name):
    list_holder(bpy.context).index = [row.name for row in rows_of(bpy.context)].index(name)
    return bpy.context.scene.trueup_clip


def test_it_fills_itself_without_writing_to_the_scene(scene, rig, tmp_path):
    before = dict(scene.items())["trueup_settings"], state()
    assert "Root Motion" in said("animation")
    assert listed() == [("Idle", 1, 9, True), ("Run", 1, 6, False), ("Wave", 3, 8, False)]
    assert (scene["trueup_settings"], state()) == before
    assert exported(tmp_path) == listed()


def test_edits_reach_the_export_after_saving(rig, tmp_path):
    clip = choose("Wave")
    clip.name, clip.last, clip.loop = " Greet ", 6, True
    list_holder(bpy.context).rows[1].enabled = False
    bpy.ops.trueup.add_strip_clip(strip="Run")
    save(tmp_path / "hero.blend")
    bpy.ops.wm.revert_mainfile()
    assert exported(tmp_path) == listed() == [("Idle", 1, 9, True), ("Greet", 3, 6, True), ("Run", 1, 11, False)]


def test_an_unchanged_range_follows_its_action(rig):
    clip = choose("Wave")
    clip.last = 6
    clip.last, clip.root_motion = 8, True
    key(rig.pose.bones["Arm"], "location", {12: (0, 0, 0)})
    bpy.context.view_layer.update()
    assert listed()[-1] == ("Wave", 3, 12, False)


def test_a_row_follows_its_action_through_copies_and_renamings(rig, tmp_path):
    choose("Wave").last = 6
    list_holder(bpy.context).rows[0].enabled = False
    actions = bpy.data.actions
    copy, actions["Wave"].name = actions["Wave"].copy(), "Bow"
    copy.name, copy.use_fake_user, actions["Idle"].name = "Wave", True, "Rest"
    save(tmp_path / "hero.blend")
    bpy.ops.wm.revert_mainfile()
    assert exported(tmp_path) == listed() == [("Bow", 3, 6, False), ("Run", 1, 6, False), ("Wave", 3, 8, False)]


def test_a_renamed_strip_is_reported_and_can_be_chosen_again(rig, tmp_path):
    bpy.ops.trueup.add_strip_clip(strip="Run")
    rig.animation_data.nla_tracks[0].strips[0].name = "Jog"
    assert "This strip is gone" in said("animation")
    assert "The clip Run 2 is not in the file" in " ".join(finding.message for finding in api.check().findings)
    bpy.context.scene.trueup_clip.source = "Jog"
    assert exported(tmp_path)[-1] == ("Run 2", 1, 11, False)


def test_one_action_gives_several_clips(rig, tmp_path):
    choose("Idle")
    bpy.ops.trueup.copy_clip()
    bpy.context.scene.trueup_clip.first = 5
    assert exported(tmp_path)[:2] == [("Idle", 1, 9, True), ("Idle 2", 5, 9, True)]
    bpy.context.scene.trueup_clip.name = "Wave"
    assert "Several clips are called Wave" in said("animation")
    bpy.ops.trueup.reset_clip()
    assert [name for name, *_ in listed()] == ["Idle", "Run", "Wave"]


def test_playing_keeps_the_action_and_the_unkeyed_pose(scene, rig):
    scene.frame_set(5)
    rig.pose.bones["Arm"].location.x = 0.5
    bpy.context.view_layer.update()
    before = state()
    choose("Run")
    steps = play_steps(SceneContext.of(), Settings(), chosen_row(bpy.context).entry)
    assert next(steps) == "Playing Run"
    assert (rig.pose.bones["Hand"].location.x > 0.19, rig.pose.bones["Arm"].location.length) == (True, 0)
    steps.close()
    assert state() == before


def test_a_damaged_list_is_named(scene, rig):
    scene["trueup_settings"] = '{"version": 1, "settings": {"clips": "list"}, "clips": [3]}'
    assert "cannot be read" in said("animation")
