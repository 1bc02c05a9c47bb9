"""New UV layouts give every face a place of its own, and existing ones are judged rightly."""

import numpy as np
import pytest

from trueup.asset import EMPTY_MESH
from trueup.prepare.uv_layout import Faces, can_bake_on, tangents_for, unwrap

SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)


def faces_of(points, polygons):
    ends = np.cumsum([len(polygon) for polygon in polygons])
    mesh = EMPTY_MESH._replace(positions=np.array(points), corner_vertices=np.concatenate(polygons), face_ends=ends)
    return Faces.of(mesh, np.ones(len(polygons), bool))


def sheet(shape, columns, rows):
    """Quads over `shape(u, v)`, for u and v from 0 to 1."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1), indexing="ij")
    first = (np.arange(columns)[:, None] * (rows + 1) + np.arange(rows)).ravel()
    return faces_of(np.column_stack(shape(u.ravel(), v.ravel())), first[:, None] + (0, rows + 1, rows + 2, 1))


def screw(turns):
    def shape(u, v):
        angle = 2 * np.pi * turns * u
        return (1 + v) * np.cos(angle), (1 + v) * np.sin(angle), u

    return sheet(shape, 12 * turns, 1)


def torus(u, v):
    radius = 2 + np.cos(2 * np.pi * v)
    return radius * np.cos(2 * np.pi * u), radius * np.sin(2 * np.pi * u), np.sin(2 * np.pi * v)


def most_faces_at_a_point(quads):
    points = np.random.default_rng(0).random((2000, 1, 1, 2))
    edges, to_points = np.roll(quads, -1, axis=1) - quads, points - quads
    sides = edges[..., 0] * to_points[..., 1] - edges[..., 1] * to_points[..., 0]
    return (sides > 0).all(axis=2).sum(axis=1).max()


@pytest.mark.parametrize("faces", [sheet(torus, 16, 8), screw(3), screw(40)], ids=["torus", "screw", "long screw"])
def test_a_new_layout_has_no_overlaps_and_little_stretch(faces):
    uvs = unwrap(faces, 1 / 128)
    assert 0 < uvs.min() < uvs.max() < 1
    assert most_faces_at_a_point(uvs.reshape(-1, 4, 2)) == 1
    assert can_bake_on(faces, uvs)
    densities = faces.areas(uvs) / faces.areas(faces.positions)
    assert densities.max() < 1.75 * densities.min()


@pytest.mark.parametrize(
    ("second", "is_fit"),
    [
        (SQUARE / 2 + (0.5, 0), True),
        (SQUARE[::-1] / 2 + (0.5, 0), True),
        (SQUARE / 2 + (0.25, 0), False),
        (SQUARE[::-1] / 2, False),
        (SQUARE / 2 + (1, 0), False),
        (SQUARE * 0, False),
        (SQUARE * np.nan, False),
    ],
    ids=["beside", "mirrored beside", "overlapping", "mirrored on top", "outside", "collapsed", "not a number"],
)
def test_uvs_are_fit_to_bake_on_when_each_face_has_a_place(second, is_fit):
    faces = sheet(lambda u, v: (u, v, 0 * u), 2, 1)
    assert can_bake_on(faces, np.vstack([SQUARE / 2, second])) == is_fit


def test_a_concave_face_does_not_overlap_itself():
    outline = np.array([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]) / 3
    assert can_bake_on(faces_of(np.pad(outline, ((0, 0), (0, 1))), [np.arange(8)]), outline)


def test_tangents_point_along_u():
    faces = sheet(lambda u, v: (u, v, 0 * u), 1, 1)
    turned = np.column_stack([SQUARE[:, 1], 1 - SQUARE[:, 0]])
    tangents, binormals = tangents_for(faces, turned, np.tile((0.0, 0, 1), (4, 1)))
    assert (tangents[0].tolist(), binormals[0].tolist()) == ([0, 1, 0], [-1, 0, 0])
