"""How Unity plays a clip that it has resampled to one quaternion a frame."""

import numpy as np
from numpy.typing import ArrayLike

from ..asset import Asset
from ..asset.posing import with_ancestors
from ..unity import batch
from ..unity.batch.arrays import Floats, Indices, shaped


def continuous(quaternions: ArrayLike) -> Floats:
    """(F, ..., 4) quaternions with signs chosen so that each step takes the short way."""
    q = shaped(quaternions, 4).copy()
    q[1:] *= np.cumprod(np.where(batch.dot(q[:-1], q[1:]) < 0, -1.0, 1.0), axis=0)[..., None]
    return q


def unity_playback(quaternions: ArrayLike, times: ArrayLike) -> Floats:
    """Play (F, ..., 4) quaternions, one a frame, at (N,) `times` in frames from the first. The ends hold.

    Each component is a Hermite curve with slopes by central differences, and the result is normalised.
    That matches what Unity recorded with compression off. Its key reduction may add 0.5°.
    """
    keys = continuous(quaternions)
    at = np.clip(np.asarray(times, dtype=np.float64), 0, len(keys) - 1)
    if len(keys) == 1:
        return batch.normalize_quaternion(keys[np.zeros(at.shape, dtype=np.intp)])
    slopes, steps = np.gradient(keys, axis=0), np.diff(keys, axis=0)
    powers = keys, slopes, 3 * steps - 2 * slopes[:-1] - slopes[1:], slopes[:-1] + slopes[1:] - 2 * steps
    before = np.minimum(at.astype(np.intp), len(keys) - 2)
    t = (at - before).reshape(at.shape + (1,) * (keys.ndim - 1))
    start, linear, square, cube = (power.take(before, axis=0) for power in powers)
    return batch.normalize_quaternion(start + t * (linear + t * (square + t * cube)))


def visible_nodes(asset: Asset) -> Indices:
    """The nodes whose motion can be seen. If there is a skin, bones that deform and carry nothing are left out."""
    deforming = {cluster.node for mesh in asset.meshes for cluster in mesh.skin if len(cluster.vertices)}
    shown = (index for index, node in enumerate(asset.nodes) if node.kind != "bone" or not deforming)
    return with_ancestors(asset.parents.tolist(), [*deforming, *shown])
