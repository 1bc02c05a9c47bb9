"""Markers and keyed custom properties, as they stand in the `.meta`."""

import math
import re
from pathlib import Path

import bpy
import pytest

from support.clips import export_auto, shelved, slide, swing
from support.new_projects import new_project, stamps
from support.scenes import add_camera, add_mesh, add_rig, add_skin, drive, key, push_down
from trueup.blender.data.actions import curves_of
from trueup.unity_project.model_meta import ModelMeta

FROM_UNITY = """\
      - time: 0.25
        functionName: {}
        data: x
        objectReferenceParameter: {{instanceID: 0}}
        floatParameter: 1.5
        intParameter: 3
        messageOptions: 0
"""
CURVE_FROM_UNITY = "      - name: {}\n        curve:\n          serializedVersion: 2\n          curve: []\n"


@pytest.fixture
def path(scene, tmp_path):
    scene.frame_end = 21
    return new_project(tmp_path) / "hero.fbx"


@pytest.fixture
def rig(scene):
    """It plays Attack, from frame 1 to 21."""
    add_skin("Body", rig := add_rig("Rig"))
    return swing(rig, "Arm", "Attack", last=21)


def mark(holder, name, frame):
    markers = (
        holder.timeline_markers if isinstance(holder, bpy.types.Scene) else holder.animation_data.action.pose_markers
    )
    marker = markers.new(name)
    marker.frame = frame
    return marker


def key_property(holder, name, values, interpolation="LINEAR"):
    for frame, value in values.items():
        holder[name] = value
        holder.keyframe_insert(f'["{name}"]', frame=frame)
    for curve in curves_of(holder.id_data.animation_data):
        for point in curve.keyframe_points if curve.data_path.endswith(f'["{name}"]') else ():
            point.interpolation = interpolation


def entries(path):
    return {entry.text("name"): plain(entry) for entry in ModelMeta.beside(path).clip_entries}


def plain(entry):
    if entry.text() == "[]" or any(child.key == "-" for child in entry.children):
        return [plain(child) for child in entry.children]
    return {child.key: plain(child) for child in entry.children} if entry.children else entry.text()


def events(path, clip="Attack"):
    return [(event["functionName"], round(float(event["time"]), 5)) for event in entries(path)[clip]["events"]]


def parameters(path, clip="Attack"):
    """The time, value and outgoing slope of each key, by the curve's name."""
    return {
        curve["name"]: [
            tuple(round(float(point[field]), 4) for field in ("time", "value", "outSlope"))
            for point in curve["curve"]["curve"]
        ]
        for curve in entries(path)[clip]["curves"]
    }


def edit_in_unity(path, pattern, replacement):
    meta = Path(f"{path}.meta")
    text, count = re.subn(pattern, replacement, meta.read_text(), count=1)
    assert count
    meta.write_text(text)


def assert_steady(path):
    before = stamps(path.parent)
    export_auto(path)
    assert stamps(path.parent) == before


@pytest.mark.parametrize("options", [{}, {"clip_files": True}])
def test_an_actions_markers_are_events_that_need_no_receiver(rig, path, options):
    for name, frame in {"Done": 21, "Hit": 6, "Begin": 1}.items():
        mark(rig, name, frame)
    assert not export_auto(path, **options).findings
    path = path.with_name("hero@Attack.fbx") if "clip_files" in options else path
    assert events(path) == [("Begin", 0), ("Hit", 0.25), ("Done", 1)]
    assert entries(path)["Attack"]["events"][1] == {
        "time": "0.25",
        "functionName": "Hit",
        "data": "",
        "objectReferenceParameter": "{instanceID: 0}",
        "floatParameter": "0",
        "intParameter": "0",
        "messageOptions": "1",
    }


def test_events_keep_their_moment_when_the_frame_rate_is_raised(scene, path):
    key(fan := add_mesh("Fan"), "rotation_euler", {1: (0, 0, 0), 21: (0, 0, 90)}, "LINEAR")
    mark(fan, "Tick", 6)
    export_auto(path)
    key(fan, "rotation_euler", {21: (0, 0, 5000)}, "LINEAR")
    export_auto(path)
    assert float(entries(path)["Scene"]["lastFrame"]) > 21
    assert events(path, "Scene") == [("Tick", 0.25)]


def test_any_name_stays_text_and_none_restarts_a_script(rig, path):
    names = ["step: left", "#1", "it's", "Schuß", "- [a]", "a\nevents: []"]
    for frame, name in enumerate([*names, "Start"], start=1):
        mark(rig, name, frame)
    export_auto(path)
    assert [name for name, _ in events(path)] == [*names, "StartMarker"]
    assert_steady(path)


def test_the_timeline_has_its_markers_and_those_of_what_it_plays(scene, path):
    mark(slide(add_mesh("Door")), "Creak", 6)
    mark(scene, "Slam", 11)
    mark(scene, "F_16", 16)
    mark(scene, "Late", 40)
    mark(scene, "Cut", 3).camera = add_camera("Camera")
    result = export_auto(path)
    assert events(path, "Scene") == [("Creak", 0.25), ("Slam", 0.5)]
    assert {item.name: item.reason for item in result.left_out} == {
        "F_16": "it has not been given a name",
        "Late": "it lies in no clip",
        "Cut": "it switches the camera",
    }


@pytest.mark.parametrize(
    ("strip", "times"),
    [
        ({"scale": 2}, [0.25]),
        ({"repeat": 2}, [0.125, 0.625]),
        ({"use_reverse": True}, [0.75]),
        ({"action_frame_end": 11}, [0.5]),
        ({"action_frame_end": 5}, []),
    ],
)
def test_a_strip_carries_its_actions_markers(rig, path, strip, times):
    mark(rig, "Hit", 6)
    push_down(rig, "Attack", start=30, **strip)
    export_auto(path, clips="nla")
    assert events(path) == [("Hit", time) for time in times]


def test_events_follow_blender_and_what_was_added_in_unity_stays(rig, path):
    hit, step = mark(rig, "Hit", 11), mark(rig, "Step", 16)
    export_auto(path)
    edit_in_unity(path, "intParameter: 0", "intParameter: 7")
    edit_in_unity(path, "      events:\n", "      events:\n" + FROM_UNITY.format("Hit"))
    assert_steady(path)
    hit.frame = 21
    export_auto(path)
    assert events(path) == [("Hit", 0.25), ("Step", 0.75), ("Hit", 1)]
    hit.name = "Strike"
    export_auto(path, meta=False)
    rig.animation_data.action.pose_markers.remove(step)
    export_auto(path)
    found = [(event["functionName"], event["intParameter"]) for event in entries(path)["Attack"]["events"]]
    assert found == [("Hit", "3"), ("Strike", "7")]
    rig.animation_data.action.pose_markers.remove(hit)
    export_auto(path)
    assert events(path) == [("Hit", 0.25)]


def test_an_event_that_was_moved_in_unity_stays_until_its_marker_moves(rig, path):
    hit = mark(rig, "Hit", 11)
    export_auto(path)
    edit_in_unity(path, "time: 0.5", "time: 0.6")
    assert_steady(path)
    hit.frame = 16
    export_auto(path)
    assert events(path) == [("Hit", 0.75)]
    path.unlink()
    hit.frame = 6
    export_auto(path)
    assert events(path) == [("Hit", 0.25)]


def test_an_event_that_was_redone_by_hand_does_not_fire_twice(rig, path):
    export_auto(path)
    edit_in_unity(path, r"      events: \[\]\n", "      events:\n" + FROM_UNITY.format("Hit"))
    mark(rig, "Hit", 6)
    export_auto(path)
    assert [event["data"] for event in entries(path)["Attack"]["events"]] == ["x"]


def test_a_clip_that_is_trimmed_and_renamed_in_unity_keeps_its_moments(rig, path):
    mark(rig, "Hit", 6)
    mark(rig, "Done", 21)
    key_property(rig, "Speed", {1: 0.0, 21: 4.0})
    export_auto(path)
    edit_in_unity(path, "lastFrame: 20", "lastFrame: 10")
    edit_in_unity(path, "  name: Attack", "  name: Jab")
    export_auto(path)
    assert events(path, "Jab") == [("Hit", 0.5)]
    assert parameters(path, "Jab") == {"Speed": [(0, 0, 2), (1, 2, 2)]}


def test_without_a_meta_or_a_clip_for_the_timeline_the_markers_are_named(scene, rig, tmp_path):
    mark(rig, "Hit", 6)
    mark(scene, "Slam", 6)
    result = export_auto(tmp_path / "hero.fbx")
    assert [(finding.code, finding.message.split()[-1]) for finding in result.findings] == [
        ("not-exported", "Slam."),
        ("not-exported", "Hit."),
    ]
    assert {item.name for item in result.left_out} == {"Slam", "Hit"}


def test_keyed_properties_are_curves_but_a_rigs_switches_are_not(rig, path):
    arm = rig.pose.bones["Arm"]
    key_property(rig, "Speed", {1: 0.0, 11: 2.0, 21: 1.0})
    key_property(arm, "Grounded", {1: True, 6: False}, "CONSTANT")
    key_property(arm, "IK_FK", {1: 0.0, 21: 1.0})
    key_property(arm, "lift", {1: 0.0, 21: 1.0})
    drive(arm, "location", 0, "lift", lift=(rig, 'pose.bones["Arm"]["lift"]'))
    shelved(rig, "Attack")
    swing(rig, "Arm", "Wave")
    result = export_auto(path)
    assert parameters(path) == {
        "Grounded": [(0, 1, 0), (0.2, 1, math.inf), (0.25, 0, 0), (1, 0, 0)],
        "Speed": [(0, 0, 4), (0.5, 2, -2), (1, 1, -2)],
    }
    assert parameters(path, "Wave") == {}
    assert {item.name for item in result.left_out} == {"Arm: IK_FK", "Arm: lift"}
    assert_steady(path)


def test_properties_of_still_objects_make_a_clip_and_namesakes_are_told_apart(path):
    for name in ("Left", "Right"):
        key_property(add_mesh(name), "Heat", {1: 0.0, 21: 1.0})
    export_auto(path)
    assert list(parameters(path, "Scene")) == ["Left.Heat", "Right.Heat"]


def test_each_piece_of_a_split_gets_only_its_events_and_curves(path):
    mark(slide(add_mesh("Door")), "Creak", 6)
    key_property(add_mesh("Stove"), "Heat", {1: 0.0, 21: 1.0})
    add_mesh("Wall")
    door, stove, wall = sorted(map(Path, export_auto(path, split="object").outputs))
    assert (events(door, "Scene"), parameters(door, "Scene")) == ([("Creak", 0.25)], {})
    assert (events(stove, "Scene"), list(parameters(stove, "Scene"))) == ([], ["Heat"])
    assert not entries(wall)


def test_curves_follow_blender_and_those_from_unity_stay(rig, path):
    key_property(rig, "Speed", {1: 0.0, 21: 1.0})
    export_auto(path)
    edit_in_unity(path, "      curves:\n", "      curves:\n" + CURVE_FROM_UNITY.format("Aim"))
    key_property(rig, "Speed", {21: 3.0})
    key_property(rig, "Aim", {1: 0.0, 21: 1.0})
    assert [finding.code for finding in export_auto(path).findings] == ["importer-setting"]
    assert parameters(path) == {"Aim": [], "Speed": [(0, 0, 3), (1, 3, 3)]}
    del rig["Speed"], rig["Aim"]
    export_auto(path)
    assert parameters(path) == {"Aim": []}


def test_unity_is_told_to_import_the_weight_of_a_shape_that_rests_above_zero(path):
    face = add_mesh("Face")
    face.shape_key_add()
    (smile := face.shape_key_add(name="Smile")).value = 0
    smile.data[0].co.z += 1
    export_auto(path)
    edit_in_unity(path, "DeformPercent: 1", "DeformPercent: 0")
    assert_steady(path)
    smile.value = 0.5
    assert [finding.code for finding in export_auto(path, meta=False).findings] == ["importer-setting"]
    assert not export_auto(path).findings
    assert "importBlendShapeDeformPercent: 1" in Path(f"{path}.meta").read_text()


@pytest.mark.parametrize("on_bone", [False, True])
def test_each_number_of_a_keyed_array_gets_a_curve(rig, path, on_bone):
    key_property(rig.pose.bones["Arm"] if on_bone else rig, "tint", {1: [0.0, 1.0], 21: [0.25, 0.5]})
    export_auto(path)
    curves = {curve["name"]: curve["curve"] for curve in entries(path)["Attack"]["curves"]}
    assert list(curves) == ["tint_0", "tint_1"]
    assert "'0.25'" in str(curves["tint_0"])
    assert "'0.5'" in str(curves["tint_1"])
