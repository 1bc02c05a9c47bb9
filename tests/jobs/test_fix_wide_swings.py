"""A bone's long turn is quiet where it passes through the poses that the bone normally takes."""

import pytest
from mathutils import Euler

from support.findings import of_code, shelve
from support.scenes import add, add_rig, key, radians

LEG = {"Hips": ((0, 0, 1), (0, 0, 1.2), None), "Thigh": ((0.1, 0, 1), (0.1, 0, 0.5), "Hips")}


def swing(target, degrees, axis=0, sideways=0):
    """Key turns about one axis by frame. A turn past 180° is written as such, and not wrapped."""

    def quaternion(angle):
        half = Euler(radians([angle / 2 * (index == axis) for index in range(3)])).to_quaternion()
        return Euler(radians((0, 0, sideways))).to_quaternion() @ half @ half

    target.rotation_mode = "QUATERNION"
    key(target, "rotation_quaternion", {frame: quaternion(angle) for frame, angle in degrees.items()})


def flips():
    return [finding.frames for finding in of_code("quaternion-flip")]


@pytest.fixture
def bones(scene):
    return add_rig("Runner", LEG).pose.bones


@pytest.mark.parametrize("sideways", [0, 35])
@pytest.mark.parametrize(
    "degrees",
    [
        {1: -100, 11: 106},
        {1: -100, 9: 106, 17: -100, 25: 106, 33: -100},
        {1: 0, 6: 106, 16: -100, 21: 0},
        {1: 0, 6: 106, 11: -100, 16: 0},
        {1: -60, 11: 146, 15: 150, 25: -60},
        {1: -10, 11: 196, 16: 90, 21: -10},
    ],
)
def test_a_swing_through_the_usual_poses_is_quiet(bones, degrees, sideways):
    swing(bones["Thigh"], degrees, sideways=sideways)
    assert flips() == []


@pytest.mark.parametrize(
    ("degrees", "found"),
    [
        ({1: 0, 11: 60 - 360}, (1, 11)),
        ({1: -70, 11: 80 - 360}, (1, 11)),
        ({1: 170, 11: -170}, (1, 11)),
        ({1: 140, 11: -140}, (1, 11)),
        ({1: 180, 11: 110, 21: -110}, (11, 21)),
        ({1: 0, 11: 120, 21: -120, 31: 0}, (11, 21)),
        ({1: -100, 11: 106, 21: 60 - 360}, (11, 21)),
    ],
)
def test_a_real_flip_is_still_found(bones, degrees, found):
    swing(bones["Thigh"], degrees)
    assert flips() == [found]


@pytest.mark.parametrize(("bone", "axis"), [("Hips", 0), ("Thigh", 1)])
def test_an_uneven_somersault_or_twist_that_turns_back_is_found(bones, bone, axis):
    swing(bones[bone], {1: 0, 6: 106, 11: -100, 16: 0}, axis)
    assert flips() == [(6, 11)]


@pytest.mark.parametrize(("usual", "found"), [((60, 120), []), ((-60, -120), [(1, 11)])])
def test_the_other_actions_tell_which_poses_are_usual(bones, usual, found):
    swing(bones["Thigh"], dict(zip((1, 11), usual, strict=True)))
    shelve(bones.id_data, "Walk")
    swing(bones["Thigh"], {1: -10, 11: 196})
    assert flips() == found


def test_an_object_has_no_rest_pose_to_judge_by(scene):
    swing(add("Lever"), {1: -100, 11: 106})
    assert flips() == [(1, 11)]
