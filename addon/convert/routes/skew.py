"""Splits a skewed matrix into two that position, rotation and scale can hold."""

import numpy as np

from ...unity.batch.arrays import Floats, ratio
from ...unity.batch.matrices import affine, inverse

# The cosine between two axes below which Blender's 32-bit rounding would decide how they turn.
_ROUNDING = 3e-6
_SWEEPS = 8
# Turns are taken from a range that is a little off centre, so that rounding does not decide between ±45°.
_OFF_CENTRE = 0.01


def split_skew(local: Floats, scale: Floats, near: Floats | None = None) -> tuple[Floats, Floats]:
    """An outer and an inner matrix whose product is `local`. Leading axes are poses or nodes.

    The inner one keeps the position and the object's own `scale`. The outer one is the stretch that is left, along
    axes that lie as near as they can to those of the rotation `near`, or else to the parent's.
    """
    unscaled = local[..., :3, :3] / np.where(scale == 0, 1.0, np.abs(scale))[..., None, :]
    start = np.broadcast_to(np.eye(3) if near is None else near, unscaled.shape)
    axes = _principal_axes(unscaled, start)
    stretch = np.linalg.norm(axes.swapaxes(-1, -2) @ unscaled, axis=-1)
    outer = affine(axes * stretch[..., None, :])
    # A flat or broken matrix has no stretch that could be undone.
    is_solid = stretch.min(axis=-1) > 1e-7 * stretch.max(axis=-1)
    outer = np.where(np.asarray(is_solid)[..., None, None], outer, np.eye(4))
    return outer, inverse(outer) @ local


def _principal_axes(linear: Floats, start: Floats) -> Floats:
    """The rotation whose columns are the axes of the ellipsoid that `linear` makes of a sphere.

    Jacobi's method gets there from `start` by the smallest turns, whereas an SVD orders and flips axes as it likes.
    """
    axes = start.copy()
    for _ in range(_SWEEPS):
        has_turned = False
        for one, other in ((0, 1), (0, 2), (1, 2)):
            first, second = ((axes[..., None, :, axis] @ linear)[..., 0, :] for axis in (one, other))
            squares, product = ((first**2).sum(-1), (second**2).sum(-1)), (first * second).sum(-1)
            is_off = np.abs(ratio(product, np.sqrt(squares[0] * squares[1]))) > _ROUNDING
            if not is_off.any():
                continue
            has_turned, shift = True, np.pi / 4 - _OFF_CENTRE
            angle = (np.arctan2(2 * product, squares[0] - squares[1]) / 2 + shift) % (np.pi / 2) - shift
            cosine, sine = (function(np.where(is_off, angle, 0.0))[..., None] for function in (np.cos, np.sin))
            axes[..., one], axes[..., other] = (
                cosine * axes[..., one] + sine * axes[..., other],
                cosine * axes[..., other] - sine * axes[..., one],
            )
        if not has_turned:
            break
    return axes
