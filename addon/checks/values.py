"""Transform values that Unity cannot use: NaN, infinity and a scale of zero."""

import numpy as np

from .. import rules
from ..unity.batch.arrays import Flags, Floats
from .fault import Fault, Span, fault_on

ZERO = 1e-9
# Blender turns a typed infinity into the largest 32-bit number.
INFINITE = 1e30


def is_finite(values: Floats) -> Flags:
    return np.abs(values) < INFINITE


def non_finite(*stretches: Span) -> Fault:
    return fault_on(stretches, rules.NON_FINITE, "has a value that is NaN or infinite", ", so Unity cannot place it")


def zero_scale(flat: Flags) -> Fault:
    """`flat` tells for X, Y and Z whether the scale stays at zero."""
    names = [axis for axis, is_flat in zip("XYZ", flat, strict=True) if is_flat]
    axes = "all axes" if flat.all() else " and ".join(names)
    predicate = f"has a scale that stays at zero on {axes}, so it is flattened and its normals and colliders break"
    return Fault(rules.ZERO_SCALE, predicate)
