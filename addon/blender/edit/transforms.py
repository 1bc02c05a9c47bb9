"""Moves an object or a bone by its channels."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ...convert.edit import Channel
from ...motion.rotations import channels_of
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.hierarchy import scale_signs
from ..data.transforms import delta_rotation, matrix_array, object_channels, rotation_property, xyzw


def move_by(target: Any, step: Floats, channel: Channel) -> None:
    """Multiply the matrix of an object or a bone by `step` from the right, changing only one of its channels."""
    if channel == "scale":
        target.scale = np.array(target.scale) * step.diagonal()[:3]
        return
    basis, signs = _basis_after(target, step)
    position, rotation, _ = batch.decompose(basis, signs)
    if channel == "position":
        _assign(target, "location", position - getattr(target, "delta_location", 0.0))
    else:
        without_delta = batch.multiply(batch.conjugate(xyzw(delta_rotation(target))), rotation)
        name = rotation_property(target)
        before = np.array(getattr(target, name))
        _assign(target, name, channels_of(without_delta[None], target.rotation_mode, before)[0])


def _assign(target: Any, name: str, values: Floats) -> None:
    """Set a vector property. A component that only rounding would change stays exactly as it is."""
    before = np.array(getattr(target, name))
    setattr(target, name, np.where(np.abs(values - before) < 2e-7 * np.abs(values).max(), before, values))


def _basis_after(target: Any, step: Floats) -> tuple[Floats, Floats]:
    if not hasattr(target, "bone"):
        channels = object_channels(target)
        basis = matrix_array([channels.placement])[0] * (*channels.scale, 1.0)
        return basis @ step, scale_signs(channels.scale)
    # A bone need not inherit all of its parent's pose, so Blender works out the way there and back.
    space = {"pose_bone": target, "from_space": "LOCAL", "to_space": "POSE"}
    moved = target.id_data.convert_space(matrix=target.matrix_basis, **space) @ Matrix(step.tolist())
    basis = target.id_data.convert_space(pose_bone=target, matrix=moved, from_space="POSE", to_space="LOCAL")
    return matrix_array([basis])[0], scale_signs(target.scale[:])
