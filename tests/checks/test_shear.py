import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trueup import rules
from trueup.checks.shear import landing_error, lost_by_skew, shear

TURN, STRETCH = np.eye(4), np.diag([2.0, 1, 1, 1])
TURN[:3, :3] = Rotation.from_euler("z", 45, degrees=True).as_matrix()
AXES = np.eye(3)


def error(local, above=None, points=AXES):
    return landing_error(lost_by_skew(local[None], np.eye(4) if above is None else above), points)


def test_a_stretch_before_a_turn_loses_nothing():
    assert error(TURN @ STRETCH) == pytest.approx(0, abs=1e-9)


def test_a_stretch_after_a_turn_lands_off_in_proportion_to_the_size():
    metres = error(STRETCH @ TURN)
    assert 0.1 < metres < 2
    assert error(STRETCH @ TURN, points=3 * AXES) == pytest.approx(3 * metres)
    assert error(STRETCH @ TURN, above=np.diag([5.0, 5, 5, 1])) == pytest.approx(5 * metres)


def test_many_points_on_many_frames_give_the_same_as_trying_them_all():
    random = np.random.default_rng(1)
    lost, points = random.normal(size=(60, 3, 3)), random.normal(size=(4000, 3))
    farthest = np.linalg.norm(np.einsum("fij,nj->fni", lost, points), axis=-1).max()
    assert landing_error(lost, points) == pytest.approx(farthest)


def test_the_message_has_the_frames_the_distance_and_the_other_bones():
    predicate = shear(rules.SHEAR, 0.0123, [(3, 9)], others=4).predicate
    assert all(words in predicate for words in ("between frames 3 and 9", "12.3 mm", "4 more"))
