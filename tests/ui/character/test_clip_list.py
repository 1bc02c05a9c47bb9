import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.judges import read_with_ufbx
from support.panels import said
from support.scenes import add_camera, add_rig, add_skin, key, push_down, save, state
from trueup import api
from trueup.ui.character.clip_rows import list_holder, rows_of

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
    assert "Root Motion" in said("chosen_clip")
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
    assert "This strip is gone" in said("chosen_clip")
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


def with_unkeyed_values(scene, rig):
    """A camera that is in no clip has a lens that is not keyed yet, as the rig has a pose."""
    lens = add_camera("Camera").data
    lens.keyframe_insert("lens", frame=1)
    scene.frame_set(5, subframe=0.5)
    rig.pose.bones["Arm"].location.x, lens.lens = 0.5, 80
    return everything()


def everything():
    scene, animation = bpy.context.scene, bpy.data.objects["Rig"].animation_data
    marks = [name for block in (scene, *bpy.data.objects) for name in dict(block.items()) if name.startswith("_")]
    switches = animation.use_nla, [track.is_solo for track in animation.nla_tracks], scene.use_preview_range
    return state(), switches, set(marks) - {"_trueup_clip_actions"}, bpy.data.cameras[0].lens


@pytest.mark.parametrize("name", ["Idle", "Run", "Wave", "Run 2"])
def test_a_viewed_clip_can_be_scrubbed_and_is_what_the_file_holds(scene, rig, tmp_path, name):
    bpy.ops.trueup.add_strip_clip(strip="Run")
    rig.animation_data.nla_tracks.new().is_solo = True
    before = with_unkeyed_values(scene, rig)
    (clip,) = (clip for clip in api.export(tmp_path / "hero.fbx").clips if clip.name == name)
    frames = range(int(clip.first_frame), int(clip.last_frame) + 1)
    poses = read_with_ufbx(tmp_path / "hero.fbx", [(name, step / 24) for step in range(len(frames))])["poses"]
    rows = listed()
    choose(name)
    assert (scene.frame_preview_start, scene.frame_preview_end, listed()) == (frames[0], frames[-1], rows)
    for frame, pose in zip(frames, poses, strict=True):
        scene.frame_set(frame)
        for bone in rig.pose.bones:
            x, y, z = rig.matrix_world @ bone.head
            assert_allclose(np.reshape(pose[bone.name]["world"], (-1, 4))[:3, 3], (x, z, -y), atol=1e-4)
    bpy.ops.trueup.stop_viewing()
    assert everything() == before


@pytest.mark.parametrize("ending", ["another clip", "save", "check", "undo"])
def test_actions_and_unkeyed_values_come_back(scene, rig, tmp_path, ending):
    before = with_unkeyed_values(scene, rig)
    bpy.ops.ed.undo_push(message="First"), bpy.ops.ed.undo_push(message="Pose")
    choose("Run")
    scene.frame_set(3)
    match ending:
        case "another clip":
            choose("Idle")
            bpy.ops.trueup.stop_viewing()
        case "save":
            save(tmp_path / "hero.blend")
        case "check":
            bpy.ops.trueup.check()
        case "undo":
            bpy.ops.ed.undo()
    assert everything() == before


def test_a_clip_can_be_trimmed_while_it_is_viewed(scene, rig, tmp_path):
    choose("Idle").last = 5
    assert (rig.animation_data.action.name, scene.frame_preview_end) == ("Idle", 5)
    bpy.ops.trueup.stop_viewing()
    assert exported(tmp_path)[0] == ("Idle", 1, 5, True)


def test_a_clip_is_refused_in_tweak_mode(rig):
    tracks = rig.animation_data.nla_tracks
    tracks.active, tracks[0].mute, tracks[0].strips[0].select = tracks[0], False, True
    rig.animation_data.use_tweak_mode = True
    choose("Idle")
    assert "is in NLA tweak mode" in said("animation")


def test_a_damaged_list_is_named(scene, rig):
    scene["trueup_settings"] = '{"version": 1, "settings": {"clips": "list"}, "clips": [3]}'
    assert "cannot be read" in said("animation")
