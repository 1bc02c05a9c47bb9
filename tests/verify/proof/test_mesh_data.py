import numpy as np
import pytest

from trueup.asset import Layer, Mesh, Shape
from trueup.verify.proof.expected import ExpectedMesh
from trueup.verify.proof.mesh_data import shape_errors, surface_faults, weights_agree

POSITIONS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], dtype=float)


def square(*faces):
    corners = np.concatenate(faces)
    normals, uvs = np.tile((0.0, 0, 1), (len(corners), 1)), Layer("UVMap", POSITIONS[corners, :2])
    return Mesh("Square", POSITIONS, corners, np.cumsum([len(face) for face in faces]), normals, uvs=(uvs,))


QUAD = square((0, 1, 2, 3))


def faults(written, triangulated=False):
    return list(surface_faults(written, (), ExpectedMesh(QUAD, ()), np.eye(3), triangulated))


@pytest.mark.parametrize(
    ("written", "found"),
    [
        (QUAD, []),
        (square((3, 2, 1, 0)), ["its faces join other vertices"]),
        (square((0, 1, 2), (0, 2, 3)), ["the file has 2 of its 1 faces"]),
        (QUAD._replace(normals=-QUAD.normals), ["its normals differ"]),
        (QUAD._replace(uvs=()), ["its UVs differ"]),
    ],
)
def test_what_differs_in_a_surface_is_named(written, found):
    assert faults(written) == found


def test_either_diagonal_triangulates_a_quad_but_no_other_winding_does():
    assert faults(square((0, 1, 2), (0, 2, 3)), triangulated=True) == []
    assert faults(square((0, 1, 3), (1, 2, 3)), triangulated=True) == []
    assert faults(square((0, 2, 1), (0, 3, 2)), triangulated=True) == ["its faces join other vertices"]


def test_a_shape_is_measured_and_a_missing_one_counts_unless_it_is_known_to_be_lost():
    written = QUAD._replace(shapes=(Shape("Lift", np.array([0]), np.array([(0, 0, 0.25)]), np.zeros((1, 3))),))
    expected = ExpectedMesh(QUAD, (), dict.fromkeys(("Lift", "Gone", "Lost"), POSITIONS), lost_shapes=("Lost",))
    assert dict(shape_errors(written, expected, np.eye(3))) == {"Lift": 0.25, "Gone": np.inf}


def skin(*weights):
    """The same weights on every vertex, for the bones 0, 1 and so on."""
    return {bone: (np.arange(4), np.full(4, weight)) for bone, weight in enumerate(weights) if weight}


@pytest.mark.parametrize(
    ("written", "most", "agrees"),
    [
        (skin(0.5, 0.3, 0.2), 0, True),
        (skin(0.3, 0.5, 0.2), 0, False),
        (skin(0.625, 0.375), 0, False),
        (skin(0.625, 0.375), 2, True),
        (skin(0.5, 0.3), 2, False),
        (skin(0, 0.6, 0.4), 2, False),
    ],
)
def test_a_limit_on_weights_must_keep_the_largest_and_scale_them_up(written, most, agrees):
    assert weights_agree(written, ExpectedMesh(QUAD, (), weights=skin(0.5, 0.3, 0.2)), most) == agrees
