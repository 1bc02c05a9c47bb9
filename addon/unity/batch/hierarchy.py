"""Kernels for a hierarchy of transforms."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, shaped
from .matrices import trs
from .quaternions import multiply, quaternion_to_matrix


def scale_signs(scales: ArrayLike) -> Floats:
    """−1 for each negative component, else 1."""
    return np.where(shaped(scales, 3) < 0, -1.0, 1.0)


def mirror_rotation(quaternions: ArrayLike, signs: ArrayLike) -> Floats:
    """A rotation as seen through the mirror diag(signs): S·R·S."""
    mirror = shaped(signs, 3)
    factors = np.ones((*mirror.shape[:-1], 4))
    factors[..., :3] = mirror * mirror.prod(axis=-1, keepdims=True)
    return shaped(quaternions, 4) * factors


def local_to_world(
    parents: ArrayLike, positions: ArrayLike, rotations: ArrayLike, scales: ArrayLike
) -> tuple[Floats, Floats]:
    """World matrices (..., N, 4, 4) and Unity's world rotations (..., N, 4) of N transforms.

    `parents` holds each one's parent as an index, or −1. Raises ValueError if they form a loop.
    """
    matrices = trs(positions, rotations, scales)
    turns, signs = shaped(rotations, 4).copy(), scale_signs(scales)
    above, any_mirror = np.array(parents, dtype=np.intp), (signs < 0).any()
    # Each pass doubles the run of ancestors that a row has taken in.
    for _ in range(len(above).bit_length() + 1):
        rows = np.flatnonzero(above >= 0)
        if not rows.size:
            return matrices, turns
        up = above[rows]
        seen = turns.take(rows, axis=-2)
        if any_mirror:
            seen = mirror_rotation(seen, signs[..., up, :])
            signs[..., rows, :] *= signs[..., up, :]
        turns[..., rows, :] = multiply(turns.take(up, axis=-2), seen)
        matrices[..., rows, :, :] = matrices.take(up, axis=-3) @ matrices.take(rows, axis=-3)
        above[rows] = above[up]
    raise ValueError("the parents form a loop")


def lossy_scale(world_matrices: ArrayLike, world_rotations: ArrayLike) -> Floats:
    """Unity's Transform.lossyScale: the diagonal of the world 3×3 once the world rotation is taken out."""
    return (quaternion_to_matrix(world_rotations) * shaped(world_matrices, 4, 4)[..., :3, :3]).sum(axis=-2)
