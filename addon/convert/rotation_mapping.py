"""Between the rotation channels of an object or a bone and its local rotation in Unity."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.hierarchy import scale_signs
from ..unity.batch.vectors import unit
from .axes import rotation_in_axes
from .hierarchy import UnityHierarchy


class RotationMapping(NamedTuple):
    """Unity's rotation is `before` × the channels' rotation in other `axes` × `after`. Quaternions are x, y, z, w."""

    before: Floats
    axes: Floats
    after: Floats

    @classmethod
    def of(cls, hierarchy: UnityHierarchy, row: int, rotation: ArrayLike, scale: ArrayLike) -> "RotationMapping":
        """From a hierarchy in one pose, and the node's rotation and scale channels in that pose."""
        assert hierarchy.node_frames is not None
        axes = (scale_signs(scale)[:, None] * unit(hierarchy.node_frames[row]) * scale_signs(hierarchy.scales[row])).T
        now = batch.multiply(rotation_in_axes(rotation, axes), hierarchy.turns[row])
        return cls(batch.multiply(hierarchy.rotations[row], batch.conjugate(now)), axes, hierarchy.turns[row])

    def to_unity(self, rotations: ArrayLike) -> Floats:
        # The whole map is linear, so it is applied to the four unit quaternions and then as one matrix.
        units = batch.multiply(batch.multiply(self.before, rotation_in_axes(np.eye(4), self.axes)), self.after)
        return np.asarray(rotations) @ units

    def to_blender(self, rotations: ArrayLike) -> Floats:
        return np.asarray(rotations) @ self.to_unity(np.eye(4)).T
