"""Findings speak only of motion that is in the file, and the check and the export agree on them."""

import pytest

from support.findings import about_z, shelve, warnings
from support.rigs import walking_leg
from support.scenes import add_mesh, key, push_down
from trueup import api

MOTION = ("euler-flip", "rotation-jump", "gimbal-lock")


def clips_with_faults(**options):
    return sorted(finding.clip for finding in warnings(**options) if finding.code in MOTION)


@pytest.mark.parametrize(
    ("clips", "expected"),
    [
        ("auto", ["Late", "Muted", "Shelved"]),
        ("all", ["Late", "Muted", "Shelved"]),
        ("actions", ["Late", "Muted"]),
        ("nla", ["Muted"]),
        ("scene", []),
        ("none", []),
    ],
)
def test_only_the_actions_and_frames_of_the_clips_count(scene, clips, expected):
    door = add_mesh("Door")
    key(door, "rotation_euler", about_z(170, -170))
    shelve(door, "Shelved")
    key(door, "rotation_euler", about_z(170, -170))
    push_down(door, "Muted", mute=True)
    key(door, "rotation_euler", {1: (0, 0, 0), 300: (0, 0, 170), 310: (0, 0, -170)})
    door.animation_data.action.name = "Late"
    assert clips_with_faults(clips=clips) == expected


def test_keys_outside_an_actions_own_range_do_not_count(scene):
    rig = walking_leg()
    key(rig.pose.bones["Pole"], "location", {16: (0, 2, 0)})
    rig.pose.bones["Root"].rotation_mode = "XYZ"
    key(rig.pose.bones["Root"], "rotation_euler", {1: (0, 0, 170), 30: (0, 0, 170), 40: (0, 0, -170)})
    assert set(clips_with_faults()) == {"Walk"}
    action, scene.frame_end = rig.animation_data.action, 12
    action.use_frame_range, action.frame_start, action.frame_end = True, 1, 12
    assert clips_with_faults() == []


@pytest.mark.parametrize("clips", ["auto", "scene", "none"])
def test_the_check_and_the_export_name_the_same_bones(scene, tmp_path, clips):
    rig = walking_leg()
    key(rig.pose.bones["Pole"], "location", {16: (0, 2, 0)})
    shelve(rig, "Stumble")
    key(rig.pose.bones["Foot IK"], "location", {1: (0, 0, 0.1), 20: (0, 0.1, 0.2)})
    results = api.check(clips=clips), api.export(tmp_path / "leg.fbx", clips=clips)
    checked, exported = ([found for found in result.findings if found.code in MOTION] for result in results)
    assert checked == exported
    assert {(found.bone, found.clip) for found in checked} == ({("Thigh", "Stumble")} if clips == "auto" else set())
