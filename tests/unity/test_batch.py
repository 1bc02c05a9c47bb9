import itertools
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import inv
from scipy.spatial.transform import Rotation, Slerp

from support.rotations import degrees_apart, random_quaternions, unity_euler
from trueup.unity import batch
from trueup.unity.batch.euler import EULER_ORDERS, other_euler, signed_euler

SWEEP = np.array(list(itertools.product(range(-180, 181, 15), repeat=3)), dtype=float)


def test_the_math_does_not_import_blender():
    code = "import sys, trueup.unity, trueup.convert; sys.exit('bpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_euler_to_quaternion_keeps_the_sign_of_the_plain_product():
    assert_allclose(batch.euler_to_quaternion(SWEEP), unity_euler(SWEEP).as_quat(), atol=1e-12)


@pytest.mark.parametrize("order", EULER_ORDERS)
def test_every_order_agrees_with_scipy_both_ways(order):
    applied = SWEEP[:, ["XYZ".index(axis) for axis in order]]
    expected = Rotation.from_euler(order.lower(), applied, degrees=True).as_quat()
    for angles in (SWEEP, other_euler(SWEEP, order), signed_euler(expected, order)):
        assert degrees_apart(batch.euler_to_quaternion(angles, order), expected) < 1e-5


@pytest.mark.parametrize("solve", [batch.quaternion_to_euler, batch.inspector_angles])
def test_angles_give_the_rotation_back_at_the_poles_too(solve):
    quaternions = unity_euler(SWEEP).as_quat()
    assert degrees_apart(unity_euler(solve(quaternions)).as_quat(), quaternions) < 1e-5


def test_euler_angles_are_in_unitys_ranges():
    angles = batch.quaternion_to_euler(unity_euler(SWEEP).as_quat())
    assert angles.min() > -0.00573
    assert angles.max() < 359.99428
    assert not ((angles[:, 0] > 90.001) & (angles[:, 0] < 269.999)).any()
    assert not angles[np.abs(SWEEP[:, 0]) == 90, 2].round(9).any()


def test_matrices_agree_with_scipy_at_half_turns_too():
    rotations = unity_euler(SWEEP)
    assert_allclose(batch.quaternion_to_matrix(rotations.as_quat()), rotations.as_matrix(), atol=1e-12)
    assert degrees_apart(batch.matrix_to_quaternion(rotations.as_matrix()), rotations.as_quat()) < 1e-9


def test_slerp_agrees_with_scipy():
    times = np.linspace(0, 1, 7)
    for a, b in random_quaternions(1, 80).reshape(-1, 2, 4):
        expected = Slerp([0, 1], Rotation.from_quat([a, b]))(times).as_quat()
        assert degrees_apart(batch.even_slerp(a, b, times), expected) < 1e-7
        assert degrees_apart(batch.slerp(a, b, times), expected) < 0.06


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
def test_inverses_agree_with_scipy_whatever_stands_beside_them():
    matrices = np.random.default_rng(5).normal(size=(6, 20, 4, 4))
    matrices[1:, :, 3] = 0, 0, 0, 1
    matrices[2, :, :3, :3] *= 1e-120
    matrices[3, :, :3, :3] *= 1e120
    matrices[4, :, :3, 0] *= 1e-9
    matrices[5, :, :3, 1] = matrices[5, :, :3, 2]
    inverses = batch.inverse(matrices)
    assert_allclose(inverses[:5], [[inv(each) for each in group] for group in matrices[:5]], rtol=1e-9, atol=1e-200)
    assert not inverses[5].any()
    assert np.array_equal(inverses[:, 0], [batch.inverse(each) for each in matrices[:, 0]])


def test_kernels_cross_block_borders_and_take_empty_input():
    a, b = random_quaternions(2, 10_000), random_quaternions(3, 10_000)
    t = np.linspace(0, 1, 10_000)
    assert_allclose(batch.angle_between(a, batch.even_slerp(a, b, t)), batch.angle_between(a, b) * t, atol=1e-6)
    assert batch.slerp(a[:0], b[:0], 0.5).shape == (0, 4)
    assert batch.quaternion_to_euler(a[:0]).shape == (0, 3)


def test_a_wrong_shape_or_order_is_named():
    with pytest.raises(ValueError, match=r"\(\.\.\., 3\)"):
        batch.euler_to_quaternion(np.zeros((5, 4)))
    with pytest.raises(ValueError, match="Euler order"):
        batch.euler_to_quaternion(np.zeros(3), "XXY")


def test_parents_in_a_loop_are_refused():
    with pytest.raises(ValueError, match="loop"):
        batch.local_to_world([1, 0], np.zeros((2, 3)), random_quaternions(4, 2), np.ones((2, 3)))


@pytest.mark.parametrize("scale", [(0, 2, 3), (0, 0, 3), (0, 0, 0), (-1, 2, 3)])
def test_a_flat_or_mirrored_matrix_decomposes_into_itself(scale):
    matrices = batch.trs((1, 2, 3), random_quaternions(5, 20), scale)
    assert_allclose(batch.trs(*batch.decompose(matrices)), matrices, atol=1e-12)
