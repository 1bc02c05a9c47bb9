import numpy as np
import pytest

from support.motions import baked_about_z, linear_track
from trueup.checks.rotation_jump import (
    JumpCause,
    Point,
    aim_cause,
    baked_jumps,
    ik_cause,
    jump_faults,
    solved_jumps,
    track_to_cause,
)

FRAMES = np.arange(1, 31)


def in_keys(track):
    return baked_jumps(track, track.motion())


def test_a_glitch_in_baked_keys_is_one_jump_out_and_back():
    (fault,) = in_keys(baked_about_z(FRAMES + 60 * (FRAMES == 10)))
    assert (fault.code, fault.frames, fault.degrees) == ("rotation-jump", (9, 11), pytest.approx(61))


@pytest.mark.parametrize(
    "degrees",
    [FRAMES + 20 * (FRAMES == 10), 40 * FRAMES, 60 * (FRAMES > 10)],
    ids=["a slight twitch", "a steady spin", "a cut between holds"],
)
def test_other_baked_motion_is_no_jump(degrees):
    assert in_keys(baked_about_z(degrees)) == []


def test_a_fast_move_between_keys_set_by_hand_is_no_jump():
    angles = {1: 0, 8: 5, 15: 10, 16: 90, 23: 95, 30: 100}
    assert in_keys(linear_track({frame: (0, 0, angle) for frame, angle in angles.items()})) == []


def test_a_solved_snap_is_worded_with_its_cause():
    (jump,) = solved_jumps(baked_about_z(FRAMES + 90 * (FRAMES > 10)).motion())
    assert (jump.frames, jump.is_snap, jump.is_instant) == ((10, 11), True, True)
    (fault,) = jump_faults([(jump, JumpCause("The pole crosses", "Move the pole."))])
    assert fault.predicate == "jumps 91° in one frame between frames 10 and 11. The pole crosses"
    assert fault.rule.advice == "Move the pole."


def test_half_a_turn_over_a_few_frames_may_be_a_flip():
    (jump,) = solved_jumps(baked_about_z(45 * np.clip(FRAMES - 10, 0, 3)).motion())
    assert (jump.frames, jump.is_snap, jump.degrees) == ((10, 13), False, pytest.approx(135))


UP = np.array([(0.0, 0, 1)] * 2)
BENT, STRAIGHT = (np.array([[(0, 0, 0), (0, knee, -1), (0, 0, -2)]] * 2, dtype=float) for knee in (0.5, 0))


def point(name, before, after=None):
    return Point(name, np.array([before, after or before], dtype=float))


HIP, FOOT = point("Hip", (0, 0, 0)), point("Foot", (0, 0, -2))


@pytest.mark.parametrize(
    ("joints", "target", "pole", "words", "is_flip"),
    [
        (BENT, FOOT, point("Pole", (0, 0.1, -1), (0, -0.1, -1)), "Pole crosses the chain", True),
        (STRAIGHT, FOOT, None, "goes straight, so IK, which has no pole target,", False),
        (STRAIGHT, FOOT, point("Pole", (0, 3, -1)), "goes straight, so IK loses", False),
        (BENT, point("Foot", (0, 0, -0.1), (0, 0, 0.1)), None, "passes close by the start", False),
        (BENT, FOOT, None, "With no pole target", False),
    ],
)
def test_the_cause_in_an_ik_chain(joints, target, pole, words, is_flip):
    cause = ik_cause("IK", HIP, joints, target, pole)
    assert words in cause.text
    assert cause.is_flip == is_flip


@pytest.mark.parametrize(("height", "where"), [(5, "overhead"), (-5, "underneath")])
def test_a_target_that_crosses_the_up_axis_of_a_track_to(height, where):
    cause = track_to_cause("Track To", HIP, point("Bird", (0.1, 0, height), (-0.1, 0, height)), UP)
    assert cause.text.startswith(f"Bird passes {where}")
    assert cause.is_flip


def test_a_target_that_passes_through_what_aims_at_it_is_no_flip():
    cause = aim_cause("Damped Track", HIP, point("Ball", (1, 0.1, 0), (-1, 0.1, 0)))
    assert "passes close by" in cause.text
    assert not cause.is_flip
