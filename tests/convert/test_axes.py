import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.rotations import random_quaternions
from trueup import convert
from trueup.errors import SettingsError

POINTS = np.random.default_rng(1).normal(size=(20, 3))


@pytest.mark.parametrize(("forward", "wanted"), [("-Y", (-1, 3, -2)), ("+Y", (1, 3, 2))])
def test_points_and_directions(forward, wanted):
    assert_allclose(convert.direction_to_unity((1, 2, 3), forward), wanted)
    assert_allclose(convert.point_to_unity((100, 200, 300), forward, 0.01), wanted)
    assert_allclose(convert.direction_to_blender(wanted, forward), (1, 2, 3))
    assert_allclose(convert.point_to_blender(wanted, forward, 0.01), (100, 200, 300))


@pytest.mark.parametrize("forward", ["-Y", "+Y"])
def test_a_converted_turn_does_the_same_to_converted_points(forward):
    wxyz = random_quaternions(2, 20)
    xyzw = convert.quaternion_to_unity(wxyz, forward)
    turned = Rotation.from_quat(np.roll(wxyz, -1, axis=1)).apply(POINTS)
    in_unity = Rotation.from_quat(xyzw).apply(convert.point_to_unity(POINTS, forward))
    assert_allclose(in_unity, convert.point_to_unity(turned, forward), atol=1e-12)
    assert_allclose(convert.quaternion_to_blender(xyzw, forward), wxyz)


@pytest.mark.parametrize("forward", ["-Y", "+Y"])
def test_so_does_a_converted_matrix(forward):
    matrix = np.vstack([POINTS[:4].T, (0, 0, 0, 1)])
    converted = convert.matrix_to_unity(matrix, forward, 0.5)
    moved = convert.point_to_unity(POINTS, forward, 0.5) @ converted[:3, :3].T + converted[:3, 3]
    assert_allclose(moved, convert.point_to_unity(POINTS @ matrix[:3, :3].T + matrix[:3, 3], forward, 0.5))
    assert_allclose(convert.matrix_to_blender(converted, forward, 0.5), matrix, atol=1e-12)


def test_another_forward_is_refused():
    with pytest.raises(SettingsError, match="forward must be one of"):
        convert.point_to_unity((1, 2, 3), "X")
