import numpy as np
import pytest

from trueup.checks.jump_causes import Point, aim_cause, ik_cause, track_to_cause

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
