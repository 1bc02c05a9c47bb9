import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trueup.verify.proof.placement import axes_apart, placement, with_added_nodes


def matrix(position=(0, 0, 0), degrees=0.0, scale=(1, 1, 1)):
    made = np.eye(4)
    made[:3, :3] = Rotation.from_euler("z", degrees, degrees=True).as_matrix() * scale
    made[:3, 3] = position
    return made


def measured(written, shown, half_size=0.0):
    """The placement of one top-level node on one frame."""
    boxes = np.array([[(0, 0, 0), (half_size, 0, 0)]], dtype=float)
    return placement(written[None, None], shown[None, None], np.array([-1]), boxes)


@pytest.mark.parametrize(
    ("written", "is_off"),
    [
        (matrix((5e-5, 0, 0)), False),
        (matrix((5e-4, 0, 0)), True),
        (matrix(degrees=0.005), False),
        (matrix(degrees=0.05), True),
        (matrix(scale=(1, 1.001, 1)), True),
        (matrix((np.nan, 0, 0)), True),
    ],
)
def test_the_limits_are_a_tenth_of_a_millimetre_and_a_hundredth_of_a_degree(written, is_off):
    with np.errstate(all="ignore"):
        assert measured(written, matrix()).is_off.item() == is_off


def test_a_slight_turn_is_measured_at_the_far_end_of_what_it_moves():
    found = measured(matrix(degrees=0.009), matrix(), half_size=10)
    assert found.metres.item() == pytest.approx(10 * np.radians(0.009))
    assert found.is_off.item()


def test_blenders_rounding_far_from_the_origin_is_allowed():
    assert not measured(matrix((1000.001, 0, 0)), matrix((1000, 0, 0))).is_off.item()


def test_a_skew_explains_a_near_rotation_but_not_a_wrong_one():
    skewed = matrix(scale=(1.1, 1, 1)) @ matrix(degrees=45)
    lengths = np.linalg.norm(skewed[:3, :3], axis=0)
    assert measured(matrix(degrees=45, scale=lengths), skewed).skewed_by.item() == 0
    assert measured(matrix(degrees=135, scale=lengths), skewed).skewed_by.item() == -1


def test_a_flattened_axis_has_no_direction():
    flat = matrix(scale=(1, 1, 0))
    assert axes_apart(flat, flat) == (0, 0)
    assert axes_apart(matrix(degrees=30), matrix())[0] == pytest.approx(30)


def test_an_added_node_is_expected_at_its_offset_from_where_blender_has_its_parent():
    actual = np.array([[matrix((1, 0, 0)), matrix((1, 2, 0))]])
    wanted = np.array([[matrix((5, 0, 0)), np.eye(4)]])
    placed = with_added_nodes(wanted, actual, np.array([-1, 0]), np.array([False, True]))
    assert placed[0, :, :3, 3].tolist() == [[5, 0, 0], [5, 2, 0]]
