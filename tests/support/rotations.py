"""Comparisons of rotations, with SciPy as the judge."""

from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from trueup.blender.data.context import SceneContext


def degrees_apart(a, b):
    """Between x, y, z, w quaternions."""
    a, b = (Rotation.from_quat(np.array(q, dtype=float).reshape(-1, 4)) for q in (a, b))
    return float(np.degrees((a.inv() * b).magnitude()).max())


def unity_euler(degrees):
    """Z, then X, then Y, about fixed axes."""
    return Rotation.from_euler("zxy", np.asarray(degrees, dtype=float)[..., [2, 0, 1]], degrees=True)


def random_quaternions(seed, count):
    q = np.random.default_rng(seed).normal(size=(count, 4))
    return q / np.linalg.norm(q, axis=1, keepdims=True)


def poses(target, frames):
    found = []
    for frame in frames:
        SceneContext.of().go_to(frame)
        found.append(np.roll(target.matrix_basis.to_quaternion(), -1))
    return np.array(found)


def travel(target, first, last):
    path = poses(target, np.linspace(first, last, 161))
    return sum(degrees_apart(a, b) for a, b in pairwise(path))
