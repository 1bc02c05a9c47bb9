import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.rotations import degrees_apart, unity_euler
from trueup.unity import Matrix4x4, Quaternion, Vector3, Vector4


def triples(low, high):
    return st.tuples(*[st.floats(low, high).map(lambda value: round(value, 3))] * 3)


vectors = triples(-50, 50).map(lambda values: Vector3(*values))
directions = vectors.filter(lambda vector: vector.magnitude > 0.1)
scales = triples(0.1, 10).map(lambda values: Vector3(*values))
rotations = triples(-360, 360).map(Quaternion.euler)


def test_values_cannot_change_and_survive_copying():
    for value in (Vector3(1, 2, 3), Quaternion.euler(1, 2, 3), Matrix4x4.translate((1, 2, 3))):
        with pytest.raises(AttributeError):
            value.x = 5
        assert pickle.loads(pickle.dumps(value)).equals(value)
        assert copy.deepcopy(value) == value
        assert value != "text"


def test_vector_arithmetic():
    a, b = Vector3(1, 2, 3), Vector3(4, 5, 6)
    assert [tuple(v) for v in (a + b, b - a, -a, 2 * a, a / 2, Vector3.scale(a, b))] == [
        (5, 7, 9),
        (3, 3, 3),
        (-1, -2, -3),
        (2, 4, 6),
        (0.5, 1, 1.5),
        (4, 10, 18),
    ]
    assert (Vector3.dot(a, b), a.sqr_magnitude, a.x, a.y, a.z, len(a)) == (32, 14, 1, 2, 3, 3)
    assert (repr(a), str(a)) == ("Vector3(1.0, 2.0, 3.0)", "(1.00000, 2.00000, 3.00000)")
    assert Vector3.cross(Vector3.right, Vector3.up) == Vector3.forward
    assert Vector3.lerp(a, b, 7) == b
    assert Vector3.lerp_unclamped(a, b, 2) == Vector3(7, 8, 9)


def test_vector_edges():
    assert Vector3(1e-5, 0, 0).normalized.equals(Vector3.zero)
    assert Vector3(2e-5, 0, 0).normalized == Vector3.right
    assert Vector3(9e-6, 0, 0) == Vector3.zero != Vector3(2e-5, 0, 0)
    assert Vector3.angle(Vector3.zero, Vector3.up) == 0
    assert Vector3.signed_angle(Vector3.forward, Vector3.left, Vector3.up) == -90
    assert Vector3.project(Vector3.one, Vector3.zero) == Vector3.zero
    assert Vector3.project_on_plane(Vector3.one, Vector3(0, 5, 0)) == Vector3(1, 0, 1)
    assert Vector3.slerp(Vector3.right, Vector3.up * 3, 0.5) == Vector3(2**0.5, 2**0.5, 0)
    assert Vector3.angle(Vector3.slerp(Vector3.up, Vector3.down, 0.5), Vector3.up) == pytest.approx(90)


@given(vectors)
def test_polar_coordinates_go_both_ways(point):
    assert Vector3.from_cylindrical(*point.to_cylindrical()) == point
    assert Vector3.from_spherical(*point.to_spherical()) == point


def test_azimuth_is_a_yaw():
    assert Vector3.from_spherical(1, 30, 20) == Quaternion.euler(-20, 30, 0) * Vector3.forward


@given(rotations, rotations, vectors)
def test_products_agree_with_scipy(a, b, vector):
    expected = Rotation.from_quat(list(a)) * Rotation.from_quat(list(b))
    assert degrees_apart(a * b, expected.as_quat()) < 1e-9
    assert_allclose(a * b * vector, expected.apply(list(vector)), atol=1e-9)
    assert Quaternion.inverse(a) * a == Quaternion.identity


@given(st.floats(0, 360), directions)
def test_angle_axis_agrees_with_scipy_for_any_axis_length(angle, axis):
    turn = Quaternion.angle_axis(angle, axis)
    assert degrees_apart(turn, Rotation.from_rotvec(list(axis.normalized * angle), True).as_quat()) < 1e-9
    assert Quaternion.angle_axis(*turn.to_angle_axis()) == turn


@given(directions, directions)
def test_from_to_and_look_rotation_aim(a, b):
    assert Vector3.angle(Quaternion.from_to_rotation(a, b) * a, b) < 0.09
    assert Vector3.angle(Quaternion.look_rotation(a, b) * Vector3.forward, a) < 0.09


def test_quaternion_edges():
    q, identity = Quaternion.euler(10, 20, 30), Quaternion.identity
    assert tuple(Quaternion()) == (0, 0, 0, 0)
    assert Quaternion().normalized == identity == Quaternion.slerp(Quaternion(), identity, 0.5)
    assert tuple(Quaternion(1, 0, 0, 0) * Quaternion(0, 0, 1, 0)) == (0, -1, 0, 0)
    assert q != -q
    assert Quaternion.angle(q, -q) == 0 == Quaternion.angle(identity, Quaternion.euler(0.1, 0, 0))
    assert tuple(Quaternion.inverse(Quaternion(1, 2, 3, 4))) == (-1, -2, -3, 4)
    assert Quaternion.euler(360, 0, 0).w == pytest.approx(-1)
    assert Quaternion.angle_axis(30, Vector3.zero) == identity == Quaternion.look_rotation(Vector3.zero)
    assert Quaternion.from_to_rotation(Vector3.up, Vector3.down) == Quaternion(1, 0, 0, 0)
    assert Quaternion.look_rotation(Vector3.up) == Quaternion.euler(-90, 0, 0)
    with pytest.raises(TypeError, match="three angles"):
        Quaternion.euler(1, 2)


def test_blends_clamp_and_take_the_short_way():
    start, end = Quaternion.identity, -Quaternion.euler(0, 60, 0)
    assert Quaternion.slerp(start, end, 2) == -end == Quaternion.lerp(start, end, 2)
    assert Quaternion.slerp_unclamped(start, end, 2) == Quaternion.euler(0, 120, 0)
    assert Quaternion.lerp_unclamped(start, end, 0.5) == Quaternion.euler(0, 30, 0)
    assert Quaternion.rotate_towards(start, end, 10) == Quaternion.euler(0, 10, 0)
    assert Quaternion.rotate_towards(start, end, 500) == -end


def test_script_and_inspector_angles_differ_at_the_pole_and_in_sign():
    assert Quaternion.euler(90, 30, 10).euler_angles == Vector3(90, 20, 0)
    assert Quaternion.euler(90, 30, 10).inspector_angles == Vector3(90, 0, -20)
    assert Quaternion.euler(-10, -0.001, 0).euler_angles == Vector3(350, -0.001, 0)
    assert Quaternion.euler(120, 0, 0).inspector_angles == Vector3(120, 0, 0)


@given(vectors, triples(-180, 180), scales, vectors)
def test_trs_agrees_with_scipy_and_comes_apart(position, angles, scale, point):
    rotation = Quaternion.euler(angles)
    matrix = Matrix4x4.trs(position, rotation, scale)
    moved = unity_euler(angles).apply(np.multiply(point, scale))
    assert_allclose(matrix.multiply_point(point), moved + list(position), atol=1e-9)
    assert (matrix * Vector4.direction(point)).xyz == matrix.multiply_vector(point) == Vector3(*moved)
    assert (matrix * Vector4.point(point)).xyz == matrix.multiply_point_3x4(point)
    assert matrix == Matrix4x4.translate(position) * Matrix4x4.rotate(rotation) * Matrix4x4.scale(scale)
    assert (matrix.position, matrix.lossy_scale, matrix.valid_trs()) == (position, scale, True)
    assert degrees_apart(matrix.rotation, rotation) < 1e-6
    assert matrix.inverse == Matrix4x4.inverse_trs(position, rotation, scale)
    assert (matrix * matrix.inverse).is_identity
    assert matrix.determinant == pytest.approx(np.prod(scale))


def test_matrix_indexing_is_by_column():
    matrix = Matrix4x4.translate((5, 6, 7))
    assert (matrix.m03, matrix[1, 3], matrix[14], list(matrix)[12]) == (5, 6, 7, 5)
    assert matrix.get_column(3) == matrix.transpose.get_row(3) == Vector4(5, 6, 7, 1)
    assert matrix.get_column(3).w == 1
    assert str(matrix).splitlines()[0].split() == ["1.00000", "0.00000", "0.00000", "5.00000"]
    assert repr(matrix).startswith("Matrix4x4.from_rows([[1.0, 0.0, 0.0, 5.0]")
    with pytest.raises(IndexError):
        matrix[16]


def test_matrix_edges():
    flat = Matrix4x4.trs(Vector3.one, Quaternion.euler(10, 20, 30), (1, 1, 0))
    assert flat.inverse.equals(Matrix4x4.zero)
    assert not flat.valid_trs()
    assert not (Matrix4x4.scale((1, 2, 3)) * Matrix4x4.rotate(Quaternion.euler(0, 45, 0))).valid_trs()
    assert Matrix4x4.scale((-1, -1, -1)).lossy_scale == Vector3(-1, 1, 1)
    assert Matrix4x4.scale((1e-8,) * 3).inverse.m00 == pytest.approx(1e8)
    swap = Matrix4x4.from_axes(Vector3.up, Vector3.right, Vector3.forward)
    assert Matrix4x4.translate((1, 2, 3)).change_basis(swap) == Matrix4x4.translate((2, 1, 3))


def test_frames_and_cameras():
    axes = (Vector3.back, Vector3.up, Vector3.right, Vector3(1, 2, 3))
    assert Matrix4x4.from_axes(*axes) == Matrix4x4.look_at((1, 2, 3), (9, 2, 3))
    assert Matrix4x4.inverse_from_axes(*axes) == Matrix4x4.from_axes(*axes).inverse
    assert Matrix4x4.view((1, 2, 3), Quaternion.euler(0, 90, 0)).multiply_point((6, 2, 3)) == Vector3(0, 0, -5)
    with pytest.raises(ValueError, match="right angles"):
        Matrix4x4.inverse_from_axes(Vector3.one, Vector3.up, Vector3.right)


def test_the_edges_that_were_recorded_in_unity_6():
    start, near = Quaternion.identity, Quaternion.euler(0, 30, 0)
    assert_allclose(Quaternion.slerp(start, near, 0.2), Quaternion.lerp(start, near, 0.2), atol=1e-12)
    assert Quaternion.look_rotation((9e-6, 0, 0)) == start == Quaternion.from_to_rotation((9e-6, 0, 0), Vector3.up)
    assert Quaternion.angle_axis(90, (9e-7, 0, 0)) == start != Quaternion.angle_axis(90, (2e-6, 0, 0))
    assert Quaternion.from_to_rotation((1, 0.1, 0), (-1, -0.1, 0)) == Quaternion.angle_axis(180, (0.1, -1, 0))
    assert Vector3.slerp(Vector3.forward, Vector3.back, 0.5) == Vector3.left
    assert degrees_apart(Matrix4x4.scale((3, -2, 1)).rotation, (1, 0, 0, 0)) < 1e-6
    assert Matrix4x4.scale((-1, 1, 1)).rotation == start
