"""The Workbench panel's calculations, all in Unity's axes and terms."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import EditError
from ..unity import Matrix4x4, Quaternion, Transform, batch
from ..unity.batch.arrays import Floats
from ..unity.batch.matrices import affine, is_singular
from ..unity.batch.vectors import unit

Quantity = Literal["point", "direction", "vector"]
SpaceName = Literal["local", "parent", "world", "view"]


class Frame(NamedTuple):
    """A space as two 4×4 matrices into the world: for points and vectors, and for directions."""

    whole: Floats
    turn: Floats

    @classmethod
    def of(cls, transform: Transform | None) -> "Frame":
        if transform is None:
            return cls(np.eye(4), np.eye(4))
        return cls(np.asarray(transform.local_to_world_matrix), affine(batch.quaternion_to_matrix(transform.rotation)))

    @classmethod
    def of_view(cls, position: Floats, forward: Floats, up: Floats) -> "Frame":
        """The space of `worldToCameraMatrix`, in which the camera looks down −Z."""
        to_world = batch.inverse(batch.view_matrix(position, batch.look_rotation(forward, up)))
        return cls(to_world, to_world)

    def to_world(self, value: ArrayLike, quantity: Quantity) -> Floats:
        return _applied(self._matrix(quantity), value, quantity)

    def from_world(self, value: ArrayLike, quantity: Quantity) -> Floats | None:
        """Convert a value from the world into this space. None if the space is flattened by a scale of zero."""
        matrix = self._matrix(quantity)
        return None if is_singular(matrix) else _applied(batch.inverse(matrix), value, quantity)

    def _matrix(self, quantity: Quantity) -> Floats:
        return self.turn if quantity == "direction" else self.whole


def _applied(matrix: Floats, value: ArrayLike, quantity: Quantity) -> Floats:
    return (batch.multiply_point_3x4 if quantity == "point" else batch.multiply_vector)(matrix, value)


def toward(origin: ArrayLike, place: Floats, quantity: Quantity) -> Floats:
    """A place in the world as a point, or the way there from `origin`."""
    if quantity == "point":
        return place
    way = place - np.asarray(origin, dtype=np.float64)
    return way if quantity == "vector" else unit(way)


def matrices_of(transform: Transform) -> dict[str, Floats]:
    """The matrices that the panel shows, by name. Unless the transform is skewed, local-to-world is T·Ry·Rx·Rz·S."""
    x, y, z = transform.rotation.inspector_angles
    matrices = {
        "local_to_world": transform.local_to_world_matrix,
        "world_to_local": transform.world_to_local_matrix,
        "t": Matrix4x4.translate(transform.position),
        "ry": Matrix4x4.rotate(Quaternion.euler(0, y, 0)),
        "rx": Matrix4x4.rotate(Quaternion.euler(x, 0, 0)),
        "rz": Matrix4x4.rotate(Quaternion.euler(0, 0, z)),
        "s": Matrix4x4.scale(transform.lossy_scale),
    }
    return {name: np.asarray(matrix) for name, matrix in matrices.items()}


def direction(values: ArrayLike, name: str) -> Floats:
    """Normalise a vector. For a zero vector Unity quietly turns nothing, but this raises EditError."""
    if not (normalised := batch.normalize(values)).any():
        raise EditError(f"{name} has no length")
    return normalised
