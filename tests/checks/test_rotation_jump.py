import numpy as np
import pytest

from support.motions import baked_about_z, linear_track
from trueup.checks.rotation_jump import JumpCause, baked_jumps, jump_faults, solved_jumps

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
