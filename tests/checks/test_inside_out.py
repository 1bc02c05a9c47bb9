import numpy as np
import pytest
from scipy.spatial import ConvexHull

from trueup.checks.inside_out import Surface, inside_out, is_nested, shells_if_inverted

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], dtype=float)
OUTWARD = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])
INWARD = OUTWARD[:, ::-1]


def surface(positions, triangles):
    ends = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2))
    edges, corner_edges = np.unique(ends, axis=0, return_inverse=True)
    return Surface(positions, triangles.ravel(), corner_edges.ravel(), 3 * np.arange(len(triangles)), len(edges))


@pytest.mark.parametrize(
    ("positions", "triangles", "is_inverted"),
    [
        (CORNERS, OUTWARD, False),
        (CORNERS, INWARD, True),
        (CORNERS / 1000 + 5000, INWARD, True),
        (CORNERS, INWARD[:3], False),
        (CORNERS * (1, 1, 1e-5), INWARD, False),
    ],
    ids=["outward", "inward", "tiny and far out", "open", "a two-sided sheet"],
)
def test_only_a_closed_solid_whose_faces_point_inward_is_inverted(positions, triangles, is_inverted):
    assert (shells_if_inverted([surface(positions, triangles)]) is not None) == is_inverted


def test_each_shell_knows_its_surface_its_first_face_and_its_box():
    two_parts = surface(np.vstack([CORNERS, CORNERS + 3]), np.vstack([OUTWARD, INWARD + 4]))
    shells = shells_if_inverted([surface(CORNERS, OUTWARD), two_parts])
    assert (shells.surfaces.tolist(), shells.first_faces.tolist()) == ([0, 1, 1], [0, 0, 4])
    assert shells.is_inverted.tolist() == [False, False, True]
    assert shells.boxes[2].tolist() == [[3, 3, 3], [4, 4, 4]]


@pytest.mark.parametrize(("low", "high", "nested"), [(0.2, 0.8, True), (-1, 2, True), (0, 1, False), (0.5, 2, False)])
def test_a_cavity_and_an_outline_are_nested(low, high, nested):
    assert is_nested(np.array([[low] * 3, [high] * 3]), np.array([[[0.0] * 3, [1.0] * 3]])) == nested


@pytest.mark.parametrize(
    ("parts", "is_whole", "start"),
    [(2, True, "is inside"), (1, False, "has a closed part that is"), (3, False, "has 3 closed parts that are")],
)
def test_the_message_counts_the_parts(parts, is_whole, start):
    assert inside_out(parts, is_whole).predicate.startswith(start)


@pytest.mark.parametrize("seed", range(3))
def test_shells_agree_with_scipys_hulls_however_their_vertices_and_faces_are_numbered(seed):
    random, parts, start = np.random.default_rng(seed), [], 0
    for count in (4, 30, 200, 20_000, 12, 500):
        points = random.normal(size=(count, 3))
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        hull = ConvexHull(points)
        a, b, c = points[hull.simplices.T]
        faces_in = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) < 0
        is_flipped, is_open = len(parts) % 3 != seed, len(parts) == seed + 3 or count == 12
        triangles = np.where((faces_in != is_flipped)[:, None], hull.simplices[:, ::-1], hull.simplices)
        parts.append((points + 10 * len(parts), start + triangles[int(is_open) :], is_flipped and not is_open))
        start += count
    all_points, all_triangles, is_inverted = zip(*parts, strict=True)
    order = random.permutation(start)
    shuffled = surface(np.vstack(all_points)[order], random.permutation(order.argsort()[np.vstack(all_triangles)]))
    shells = shells_if_inverted([shuffled])
    from_left = shells.boxes[:, 0, 0].argsort()
    assert shells.is_inverted[from_left].tolist() == list(is_inverted)
    assert shells.boxes[from_left, 1].tolist() == [points.max(axis=0).tolist() for points in all_points]
