"""Changes of axes, and single values between Blender and Unity as route `clean` converts them.

`forward` is the way the model faces in Blender, which becomes Unity's +Z. `unit_scale` is metres per
Blender unit. Every function also takes arrays of values.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ..settings import Forward
from ..settings.options import checked
from ..unity import batch
from ..unity.batch.arrays import Floats, shaped
from ..unity.batch.matrices import affine

Z_UP_TO_Y_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]])
FLIP_X = np.diag([-1.0, 1.0, 1.0])
FLIP_Z = np.diag([1.0, 1.0, -1.0])

_HALF_TURN_ABOUT_Y = np.diag([-1.0, 1.0, -1.0])


@cache
def to_y_up(forward: Forward) -> Floats:
    """The rotation from Blender's axes to those of a Y-up file whose front is +Z."""
    faces_back = checked({"forward": forward})["forward"] == "+Y"
    return _HALF_TURN_ABOUT_Y @ Z_UP_TO_Y_UP if faces_back else Z_UP_TO_Y_UP


def rotation_in_axes(quaternions: ArrayLike, axes: Floats) -> Floats:
    """C·R·Cᵀ for x, y, z, w quaternions, where the orthogonal 3×3 `axes` may mirror."""
    change = np.eye(4)
    change[:3, :3] = axes * np.sign(np.linalg.det(axes))
    return shaped(quaternions, 4) @ change.T


def _to_unity(forward: Forward) -> Floats:
    return FLIP_X @ to_y_up(forward)


def direction_to_unity(direction: ArrayLike, forward: Forward = "-Y") -> Floats:
    """(x, y, z) becomes (−x, z, −y), or (x, z, y) for a model that faces +Y."""
    return shaped(direction, 3) @ _to_unity(forward).T


def direction_to_blender(direction: ArrayLike, forward: Forward = "-Y") -> Floats:
    """The inverse of `direction_to_unity`."""
    return shaped(direction, 3) @ _to_unity(forward)


def point_to_unity(point: ArrayLike, forward: Forward = "-Y", unit_scale: float = 1.0) -> Floats:
    """As `direction_to_unity`, and in metres."""
    return direction_to_unity(point, forward) * unit_scale


def point_to_blender(point: ArrayLike, forward: Forward = "-Y", unit_scale: float = 1.0) -> Floats:
    """The inverse of `point_to_unity`."""
    return direction_to_blender(point, forward) / unit_scale


def quaternion_to_unity(wxyz: ArrayLike, forward: Forward = "-Y") -> Floats:
    """Blender's w, x, y, z to Unity's x, y, z, w."""
    return rotation_in_axes(np.roll(shaped(wxyz, 4), -1, axis=-1), _to_unity(forward))


def quaternion_to_blender(xyzw: ArrayLike, forward: Forward = "-Y") -> Floats:
    """Unity's x, y, z, w to Blender's w, x, y, z."""
    return np.roll(rotation_in_axes(xyzw, _to_unity(forward).T), 1, axis=-1)


def matrix_to_unity(matrix: ArrayLike, forward: Forward = "-Y", unit_scale: float = 1.0) -> Floats:
    """A 4×4 transform, as rows, that does to converted points what `matrix` does to Blender's."""
    return batch.change_basis(matrix, affine(_to_unity(forward) * unit_scale))


def matrix_to_blender(matrix: ArrayLike, forward: Forward = "-Y", unit_scale: float = 1.0) -> Floats:
    """The inverse of `matrix_to_unity`."""
    return batch.change_basis(matrix, affine(_to_unity(forward).T / unit_scale))
