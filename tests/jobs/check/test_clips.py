"""`clip-left-out`, `clip-cut-short` and `loop-seam`."""

import bpy
import pytest

from support.findings import about_z, of_code, shelve, warned, warnings
from support.scenes import add, add_mesh, add_rig, key, push_down, select
from trueup import api
from trueup.blender.data.actions import curves_of

pytestmark = pytest.mark.usefixtures("scene")


def slide(target, last=20, first=1):
    key(target, "location", {first: (0, 0, 0), last: (1, 0, 0)})
    return target.id_data


def character():
    rig = add_rig("Hero")
    for name in ("Idle", "Walk", "Run", "Jump"):
        shelve(slide(rig.pose.bones["Hip"]), name)
    return rig


def test_actions_kept_by_a_fake_user_are_named():
    character()
    (finding,) = warnings(clips="scene")
    assert (finding.code, finding.object) == ("clip-left-out", "Hero")
    assert finding.message.startswith("Idle, Jump, Run and Walk of Hero are not in the file")
    assert warned(route="fbx", clips="scene") == []


@pytest.mark.parametrize(
    ("clips", "names"),
    [
        ("scene", "Shelved and Stashed"),
        ("actions", "Shelved"),
        ("nla", "Active and Shelved"),
        *((clips, None) for clips in ("auto", "all", "list", "none")),
    ],
)
def test_what_is_left_out_depends_on_the_clips(target, clips, names):
    shelve(slide(target), "Shelved")
    push_down(slide(target), "Stashed", mute=True)
    slide(target).animation_data.action.name = "Active"
    assert [finding.message.partition(" of ")[0] for finding in warnings(clips=clips)] == [names] * bool(names)


@pytest.mark.parametrize(
    ("second", "lost"),
    [
        ({"start": 21, "extrapolation": "HOLD_FORWARD"}, None),
        ({"blend_type": "ADD"}, None),
        ({}, "First"),
        ({"start": 21}, "First"),
        ({"start": 300, "extrapolation": "NOTHING"}, "Second"),
    ],
)
def test_a_strip_that_is_covered_or_off_the_timeline_is_left_out(target, second, lost):
    push_down(slide(target), "First")
    push_down(slide(target), "Second", **{"extrapolation": "HOLD"} | second)
    assert [finding.message.split()[0] for finding in warnings(clips="scene")] == [lost] * bool(lost)


def test_shape_key_actions_count():
    face = add_mesh("Face")
    face.shape_key_add()
    smile = face.shape_key_add()
    key(smile, "value", {1: 0, 600: 1})
    assert warned(clips="scene") == ["clip-cut-short"]
    shelve(smile.id_data, "Smile")
    assert [(finding.code, finding.object) for finding in warnings(clips="scene")] == [("clip-left-out", "Face")]


def test_an_export_warns_of_its_own_objects_only(tmp_path):
    hero, long = character(), slide(add_mesh("Long"), 600)
    bpy.context.scene.frame_end = 5
    for chosen, expected in (([add_mesh("Rock")], set()), ([hero, long], {"clip-left-out", "clip-cut-short"})):
        select(*chosen)
        codes = {
            finding.code
            for finding in api.export(tmp_path / "out.fbx", selection=True, clips="scene", match=False).findings
        }
        assert codes & {"clip-left-out", "clip-cut-short"} == expected


def test_a_long_action_is_cut_short(target, scene):
    scene.frame_end = 250
    slide(target, 600)
    (finding,) = warnings(clips="scene")
    assert (finding.code, finding.frames, finding.clip) == ("clip-cut-short", (1, 600), "ThingAction")
    assert "frames 1 to 250" in finding.message
    assert warned(clips="actions") == []
    push_down(target.id_data, "Hurried", scale=0.25)
    assert warned(clips="scene") == []


def holds_on(target):
    key(slide(target, 30) and target, "location", {90: (1, 0, 0)})


def has_a_manual_range(target):
    action = slide(target, 90).animation_data.action
    action.use_frame_range, action.frame_start, action.frame_end = True, 1, 40


def cycles_with_offset_keys(target):
    key(target, "location", {11: (0, 0, 0), 31: (1, 0, 0), 51: (0, 0, 0)})
    for fcurve in curves_of(target.id_data.animation_data):
        fcurve.modifiers.new("CYCLES")


@pytest.mark.parametrize(
    "build",
    [
        holds_on,
        has_a_manual_range,
        cycles_with_offset_keys,
        lambda target: slide(target, 41, first=0),
        lambda target: push_down(slide(target), "Again", repeat=9),
        lambda target: push_down(slide(target, 90), "Trimmed", action_frame_end=30),
    ],
)
def test_keys_past_the_end_that_lose_nothing(target, build):
    build(target)
    assert warned(clips="scene") == []


def loop(data_block):
    action = data_block.animation_data.action
    first, last = action.curve_frame_range
    action.use_frame_range, action.frame_start, action.frame_end, action.use_cyclic = True, first, last, True


@pytest.mark.parametrize(
    ("path", "keys", "size"),
    [
        ("rotation_euler", about_z(0, 50, 30), "30°"),
        ("scale", {1: (1, 1, 1), 21: (1.5, 1.5, 1.5)}, "0.50"),
        ("rotation_euler", about_z(0, 50, 0), None),
        ("rotation_euler", about_z(0, 360), None),
    ],
)
def test_a_loop_must_end_as_it_starts(target, path, keys, size):
    key(target, path, keys)
    assert warned() == []
    loop(target.id_data)
    assert [size in finding.message for finding in of_code("loop-seam")] == [True] * bool(size)


def test_travel_of_the_root_is_no_seam():
    bones = {
        "Root": ((0, 0, 0), (0, 1, 0), None),
        "Hip": ((0, 0, 1), (0, 1, 1), "Root"),
        "Spine": ((0, 1, 1), (0, 2, 1), "Hip"),
        "Head": ((0, 2, 1), (0, 3, 1), "Spine"),
        "FootIK": ((1, 0, 0), (1, 1, 0), None),
    }
    posed = add_rig("Rig", bones).pose.bones
    posed["Hip"].rotation_mode = "XYZ"
    key(posed["Hip"], "rotation_euler", about_z(0, 40, every=19))
    for target in (posed["Hip"], posed["FootIK"], posed["Hip"].id_data):
        rig = slide(target)
    loop(rig)
    loop(slide(add("Cart")))
    assert warned() == []
    key(posed["Head"], "location", {1: (0, 0, 0), 20: (0, 0, 3)})
    key(posed["FootIK"], "location", {20: (1.1, 0, 0)})
    (finding,) = warnings()
    assert (finding.code, finding.bone, "FootIK" in finding.message) == ("loop-seam", "Head", True)
