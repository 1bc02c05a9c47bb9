"""`clips=auto`: which takes a new file has, what they hold, and which of them loop."""

import bpy
import pytest
from numpy.testing import assert_allclose

from support.clips import export_auto, lengths, position, shelved, slide, swing
from support.exports import shown
from support.judges import assert_same_nodes, read_with_ufbx
from support.scenes import add, add_camera, add_mesh, add_rig, add_skin, drive, key, push_down, select, share_action
from trueup import api
from trueup.blender.data.actions import HAS_SLOTS, assign, curves_of
from trueup.blender.data.context import SceneContext
from trueup.blender.state.clip_entries import store_clip_entries
from trueup.jobs.clip_list import clip_rows
from trueup.jobs.inspect_fbx import inspect_fbx
from trueup.settings import Settings
from trueup.settings.clip_list import ClipEntry


@pytest.fixture(autouse=True)
def short_timeline(scene):
    scene.frame_end = 25
    add("Ground")


@pytest.fixture
def rig():
    made = add_rig("Rig")
    add_skin("Body", made)
    return made


def names(path, **options):
    """The takes of the file, having checked that the panel's list and `inspect` say the same."""
    export_auto(path, **options)
    written, settings = list(lengths(path)), Settings(clips="auto", **options)
    rows = clip_rows(SceneContext.of(), settings)
    listed = sorted(row.name for row in rows if row.entry.enabled and not row.in_timeline)
    assert listed == sorted(set(written) - {"Scene_" if "Scene_" in written else "Scene"})
    assert_same_nodes(inspect_fbx(path, {}).nodes, api.inspect(clips="auto", **options).nodes)
    return written


def test_a_rig_gets_every_action_whole_and_no_timeline(rig, path):
    shelved(swing(rig, "Hip", last=60), "Shelved")
    push_down(swing(rig, "Hand"), "Stashed", mute=True)
    swing(rig, "Arm", name="Active", last=40)
    assert names(path) == ["Active", "Shelved", "Stashed"]
    assert lengths(path) == {"Active": 39, "Shelved": 59, "Stashed": 12}
    assert api.check(clips="auto").findings == []


def test_a_pose_that_was_left_on_a_rig_is_no_timeline(rig, path):
    shelved(swing(rig, "Hip"), "Bow")
    assert names(path) == ["Bow"]


def test_props_that_move_together_play_together(path):
    slide(add_mesh("Door"), "Open")
    slide(add_mesh("Bolt"), "Draw", first=5, last=20)
    assert names(path) == ["Scene"]
    assert position(path, "Scene", 12, "Door") == pytest.approx(2)
    assert position(path, "Scene", 19, "Bolt") == pytest.approx(2)


@pytest.mark.parametrize("frames", [(1, 26), (0, 10), (-20, -5), (100, 110)])
def test_an_action_that_the_timeline_cuts_has_its_own_clip(path, frames):
    slide(add_mesh("Door"), "Open", *frames)
    assert names(path) == ["Open"]
    assert position(path, "Open", frames[1] - frames[0], "Door") == pytest.approx(2)
    slide(add_mesh("Bolt"), "Draw")
    assert names(path.with_stem("two")) == ["Scene", "Open"]


def test_a_door_rests_as_it_stands_in_blender(path):
    key(door := add_mesh("Door"), "location", {1: (2, 0, 0), 13: (0, 0, 0)})
    shelved(door, "Close")
    shelved(slide(door), "Open")
    door.location.x = 0
    assert names(path) == ["Open", "Close"]
    assert position(path, None, 0, "Door") == 0


def test_a_still_strip_that_begins_on_the_way_is_motion(rig, path):
    swing(rig, "Arm", name="Wave")
    key(flag := add_mesh("Flag"), "location", {1: (1, 0, 0)})
    push_down(flag, "Up", start=8, extrapolation="HOLD_FORWARD")
    assert names(path) == ["Scene", "Wave"]
    assert [position(path, "Scene", frame, "Flag") for frame in (0, 12)] == [0, 1]


def test_long_props_have_their_clips_and_the_timeline(path):
    slide(add_mesh("Door"), "Open", last=40)
    slide(add_mesh("Bolt"), "Draw", last=50)
    assert names(path) == ["Scene", "Draw", "Open"]
    assert position(path, "Open", 39, "Bolt") == pytest.approx(0)


@pytest.mark.parametrize(
    ("second", "wanted"),
    [
        ({"start": 13, "extrapolation": "HOLD_FORWARD"}, ["Scene"]),
        ({"start": 7, "extrapolation": "HOLD_FORWARD"}, ["Scene", "First"]),
        ({"extrapolation": "HOLD"}, ["Scene", "First"]),
        ({"mute": True}, ["Scene", "Second"]),
        ({"start": 13, "extrapolation": "HOLD_FORWARD", "scale": 0.5}, ["Scene", "Second"]),
        ({"start": 13, "extrapolation": "HOLD_FORWARD", "action_frame_end": 7}, ["Scene", "Second"]),
    ],
)
def test_a_strip_that_is_hidden_or_changed_has_its_own_clip(path, second, wanted):
    door = add_mesh("Door")
    push_down(slide(door), "First")
    push_down(slide(door), "Second", **second)
    assert names(path) == wanted


def test_the_timeline_holds_a_rig_with_its_face_and_its_prop(scene, rig, path):
    body = rig.children[0]
    body.shape_key_add()
    smile = body.shape_key_add(name="Smile")
    smile.data[0].co.z = 1
    shelved(swing(rig, "Hip"), "Bow")
    rig.pose.bones["Hip"].rotation_quaternion = (0.9, 0, 0.1, 0)
    key(smile, "value", {1: 0.3, 13: 1})
    swing(rig, "Arm", name="Wave")
    slide(add_mesh("Ball"))
    assert names(path) == ["Scene", "Bow", "Wave"]
    scene.frame_set(7)
    pose = read_with_ufbx(path, [("Scene", 0.25)])["poses"][0]
    for name in ("Body", "Ball"):
        assert_allclose(pose[name]["vertices"], shown()[name][0], atol=1e-4)
    assert position(path, "Wave", 12, "Ball") == pytest.approx(0)


def test_a_shape_that_is_keyed_still_keeps_its_weight(rig, path):
    body = rig.children[0]
    body.shape_key_add()
    fat = body.shape_key_add(name="Fat")
    fat.data[0].co.z = 1
    key(fat, "value", {1: 1})
    swing(rig, "Arm", name="Wave")
    assert names(path) == ["Wave"]
    bpy.context.scene.frame_set(7)
    assert_allclose(
        read_with_ufbx(path, [("Wave", 0.25)])["poses"][0]["Body"]["vertices"], shown()["Body"][0], atol=1e-4
    )


def by_a_driver():
    drive(add_mesh("Fan"), "location", 0, "frame / 10")


def by_a_lens():
    key(add_camera("Eye").data, "lens", {1: 30, 13: 60})


def by_a_property_of_the_scene():
    bpy.context.scene["lift"] = 0.0
    for frame in (1, 13):
        bpy.context.scene["lift"] = float(frame)
        bpy.context.scene.keyframe_insert('["lift"]', frame=frame)
    target = drive(add_mesh("Lift"), "location", 2, "lift").variables.new()
    target.name, target.targets[0].id_type = "lift", "SCENE"
    target.targets[0].id, target.targets[0].data_path = bpy.context.scene, '["lift"]'


def by_an_instance():
    collection = bpy.data.collections.new("Mill")
    slide(add_mesh("Sail", collection=collection))
    add("Mill", instance_type="COLLECTION", instance_collection=collection)


@pytest.mark.parametrize("move", [by_a_driver, by_a_lens, by_a_property_of_the_scene, by_an_instance])
def test_other_motion_beside_a_rig_is_the_timeline(rig, path, move):
    swing(rig, "Arm", name="Wave")
    move()
    assert names(path) == ["Scene", "Wave"]


def test_keys_that_move_nothing_make_no_timeline(rig, path):
    swing(rig, "Arm", name="Wave")
    rig.children[0].data.materials.append(material := bpy.data.materials.new("Glow"))
    key(material, "roughness", {1: 0, 13: 1})
    key(add_mesh("Lamp"), "show_wire", {1: False, 13: True})
    assert names(path) == ["Wave"]


def test_the_proof_misses_a_timeline_that_the_writer_forgets(rig, path, monkeypatch):
    swing(rig, "Arm", name="Wave")
    slide(add_mesh("Ball"))
    monkeypatch.setattr("trueup.blender.animation.clips.choice._needs_timeline", lambda *_: False)
    assert "The clip Scene is missing from the file." in [
        found.message for found in api.export(path, clips="auto").findings
    ]


@pytest.mark.parametrize("last", [13, 60])
def test_the_proof_misses_an_action_that_the_writer_forgets(rig, path, monkeypatch, last):
    swing(rig, "Arm", name="Wave") if last == 13 else slide(add_mesh("Ball"), "Wave", last=last)
    monkeypatch.setattr("trueup.blender.animation.clips.choice.gets_separate_clip", lambda *_: False)
    assert "The clip Wave is missing from the file." in [
        found.message for found in api.export(path, clips="auto").findings
    ]


def test_the_clip_list_counts(scene, rig, path):
    shelved(swing(rig, "Hip"), "Bow")
    swing(rig, "Arm", name="Test")
    slide(add_mesh("Door"), "DoorAction")
    entries = [ClipEntry("Bow", frames=(1, 7)), ClipEntry("Test", enabled=False), ClipEntry("DoorAction", name="Open")]
    store_clip_entries(scene, entries)
    assert names(path) == ["Bow", "Open"]
    assert lengths(path) == {"Bow": 6, "Open": 12}
    store_clip_entries(scene, [entry._replace(enabled=False) for entry in entries])
    assert names(path.with_stem("none")) == []


def test_an_action_may_have_the_name_of_the_scene(rig, path):
    swing(rig, "Arm", name="Scene")
    slide(add_mesh("Ball"))
    assert names(path) == ["Scene_", "Scene"]


def test_each_file_of_a_split_has_only_its_own_takes(rig, path):
    swing(rig, "Arm", name="Wave")
    slide(add_mesh("Ball", parent=add("Court")))
    result = export_auto(path, split="object")
    assert sorted((clip.name, clip.path.rpartition("_")[2]) for clip in result.clips) == [
        ("Scene", "Court.fbx"),
        ("Wave", "Rig.fbx"),
    ]


@pytest.mark.skipif(not HAS_SLOTS, reason="slots came in Blender 4.4")
def test_every_slot_of_an_action_arrives(path):
    door, bolt = slide(add_mesh("Door"), "Open", last=40), add_mesh("Bolt")
    action = door.animation_data.action
    for obj, name, reach in ((bolt, "Bolt", 3), (door, "Ajar", 5)):
        assign(obj.animation_data_create(), action, action.slots.new("OBJECT", name))
        key(obj, "location", {1: (0, 0, 0), 40: (reach, 0, 0)})
    bolt.animation_data.action = None
    assign(door.animation_data, action, action.slots["OBDoor"])
    push_down(door, "Open", mute=True)
    assign(door.animation_data, action, action.slots["OBAjar"])
    assert sorted(names(path)) == ["Open", "Open_Ajar"]
    ends = [
        position(path, take, 39, name) for take, name in (("Open", "Door"), ("Open", "Bolt"), ("Open_Ajar", "Door"))
    ]
    assert ends == pytest.approx([2, 3, 5])


def test_an_export_in_tweak_mode_has_all_actions_and_stays_in_it(rig, path):
    strip = push_down(swing(rig, "Hip"), "Bow")
    swing(rig, "Arm", name="Wave")
    animation = rig.animation_data
    animation.nla_tracks.active, strip.select, animation.use_tweak_mode = animation.nla_tracks[0], True, True
    swing(rig, "Hip", last=20)
    assert {"Bow", "Wave"} <= {clip.name for clip in export_auto(path).clips}
    assert (animation.use_tweak_mode, animation.action.name, strip.frame_end) == (True, "Bow", 13)
    animation.use_tweak_mode = False
    assert animation.action.name == "Wave"


@pytest.mark.parametrize("clips", ["auto", "actions", "all", "list"])
@pytest.mark.parametrize("link", ["parent", "constraint", "driver"])
def test_what_is_left_out_moves_its_followers_in_its_own_clip_alone(path, clips, link):
    lift, child = slide(add("Lift"), "Rise", last=40), add_mesh("Child")
    if link == "parent":
        child.parent = lift
    elif link == "constraint":
        child.constraints.new("COPY_LOCATION").target = lift
    else:
        drive(child, "location", 0, "x", x=(lift, "location[0]"))
    slide(add_mesh("Door"), "Open", last=40)
    export_auto(path, clips=clips, skip="empties")
    assert position(path, "Open", 39, "Child") == pytest.approx(0)
    assert position(path, "Rise", 39, "Child") == pytest.approx(2)


def test_a_sword_does_not_get_all_the_actions_of_its_rig(rig, path):
    shelved(swing(rig, "Hip"), "Bow")
    swing(rig, "Arm", name="Wave")
    select(add_mesh("Sword", parent=rig, parent_type="BONE", parent_bone="Hand"), add_mesh("Rock"))
    assert [clip.name for clip in export_auto(path, selection=True).clips] == ["Scene"]


@pytest.mark.parametrize("clips", ["auto", "actions", "nla", "list"])
@pytest.mark.parametrize(("new", "length"), [(200, 40), (50, 11)])
def test_time_stretching_cuts_no_action_short(scene, path, clips, new, length):
    scene.render.frame_map_new, scene.frame_end = new, 5
    push_down(slide(add_mesh("Door"), last=21), "Open")
    export_auto(path, clips=clips)
    assert lengths(path) == {"Open": length}
    assert [position(path, "Open", frame, "Door") for frame in (0, length)] == pytest.approx([0, 2])


@pytest.mark.parametrize("track", ["soloed and muted", "beside a soloed track"])
def test_a_shape_rests_by_what_a_soloed_track_plays(rig, path, track):
    body = rig.children[0]
    body.shape_key_add()
    smile, other = body.shape_key_add(name="Smile"), body.shape_key_add(name="Other")
    smile.data[0].co.z = 1
    for shape in (smile, other):
        key(shape, "value", {1: 0.7, 13: 1})
        push_down(shape.id_data, f"Z{shape.name}")
    tracks = smile.id_data.animation_data.nla_tracks
    is_heard = track == "soloed and muted"
    tracks[0 if is_heard else 1].is_solo, tracks[0].mute = True, is_heard
    smile.value = 0.7 if is_heard else 0.2
    swing(rig, "Arm", name="Wave")
    export_auto(path, clips="actions")
    written = read_with_ufbx(path, [("Wave", 0)])["poses"][0]["Body"]["vertices"]
    bpy.context.scene.frame_set(1)
    smile.id_data.animation_data_clear()
    smile.value = 0 if is_heard else 0.2
    assert_allclose(written, shown()["Body"][0], atol=1e-4)


def loops(path):
    return {clip.name: clip.loop for clip in export_auto(path).clips}


def there_and_back(rig, name, end=(1, 0, 0, 0)):
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 7: (0.8, 0.6, 0, 0), 13: end})
    return shelved(rig, name)


def test_a_clip_loops_by_its_name_if_its_ends_meet(rig, path):
    looping = ["Idle", "hero_WALK.001", "FastRun2", "spin-loop", "Rig|Cycle", "Running", "walkcycle"]
    once = ["Runway", "Prune", "Sidewalk", "Jump", "Bicycle"]
    for name in (*looping, *once):
        there_and_back(rig, name)
    there_and_back(rig, "Walk Start", end=(0.9, 0, 0.3, 0))
    there_and_back(rig, "Ticked", end=(0.9, 0, 0.3, 0)).use_cyclic = True
    found = {clip.name: clip.loop for clip in api.export(path, clips="auto").clips}
    assert found == dict.fromkeys([*looping, "Ticked"], True) | dict.fromkeys([*once, "Walk Start"], False)


def test_a_walk_loops_though_it_travels_but_a_slide_or_a_climb_does_not(rig, path):
    for name, travel in (("Walk", (2, 0, 0)), ("Walk Up", (0, 0, 2))):
        key(rig, "location", {1: (0, 0, 0), 13: travel})
        there_and_back(rig, name)
    shelved(slide(rig), "Run")
    assert loops(path) == {"Walk": True, "Walk Up": False, "Run": False}


def test_the_list_overrules_a_guess_and_its_names_count(scene, rig, path):
    for name in ("Idle", "Action"):
        there_and_back(rig, name)
    store_clip_entries(scene, [ClipEntry("Idle", loop=False), ClipEntry("Action", name="Walk")])
    assert loops(path) == {"Idle": False, "Walk": True}
    assert [row.loop for row in clip_rows(SceneContext.of(), Settings(clips="auto"))] == [True, False]


def test_a_looping_prop_has_its_own_clip_and_a_timeline_of_loops_loops(scene, path):
    for name in ("Fan", "Mill"):
        key(prop := add_mesh(name), "rotation_euler", {1: (0, 0, 0), 13: (0, 0, 360)}, "LINEAR")
        prop.animation_data.action.name = f"{name} loop"
    assert loops(path) == {"Scene": False, "Fan loop": True, "Mill loop": True}
    scene.frame_end = 13
    assert loops(path.with_stem("tight"))["Scene"]


def test_a_shared_action_is_one_clip_and_noise_beyond_its_keys_is_the_timeline(rig, path):
    share_action(swing(rig, "Arm", name="Wave"), twin := add_rig("Twin"))
    assert names(path) == ["Wave"]
    curves_of(twin.animation_data)[1].modifiers.new("NOISE").strength = 0.02
    assert names(path.with_stem("noisy")) == ["Scene", "Wave"]
