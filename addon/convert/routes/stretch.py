"""Takes the scale out of stretched bones, so that their leaves hold it and the bones below them do not inherit it."""

from dataclasses import replace

import numpy as np

from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.hierarchy import scale_signs
from ...unity.batch.matrices import affine, handedness
from ...unity.batch.vectors import unit
from ..snapshot import Snapshot

# How much each axis counts for a bone's rotation. Y runs along the bone, so the node must point just that way.
_AXIS_WEIGHTS = np.array([1.0, 1e6, 1.0])
# An axis that is scaled to zero points nowhere. The rotation channels stand in for it, but yield to the other axes.
_STAND_IN_LENGTH = 1e-12


def with_stretch_in_leaves(snapshot: Snapshot) -> Snapshot:
    """The snapshot in which each bone that has a stretch leaf is only moved and turned below its parent."""
    items = snapshot.items
    if not any(item.has_stretch_leaf for item in items):
        return snapshot
    world, parent_offset = snapshot.world.copy(), snapshot.parent_offset.copy()
    placement, scale = snapshot.placement.copy(), snapshot.scale.copy()
    for row, item in enumerate(items):
        if item.holds_stretch:
            parent_offset[..., row, :, :] = placement[..., row, :, :] = np.eye(4)
        if item.has_stretch_leaf:
            above = world[..., item.parent, :, :]
            local = batch.inverse(above) @ world[..., row, :, :]
            by_channels = parent_offset[..., row, :, :] @ placement[..., row, :, :]
            world[..., row, :3, :3] = above[..., :3, :3] @ _rotation_of(local, scale[..., row, :], by_channels)
            scale[..., row, :] = 1.0
    return replace(snapshot, world=world, parent_offset=parent_offset, placement=placement, scale=scale)


def _rotation_of(local: Floats, scale: Floats, by_channels: Floats) -> Floats:
    """The 3×3 rotation that points along a bone, and whose X and Z lie as near as they can to the bone's."""
    axes = unit(local[..., :3, :3].swapaxes(-1, -2)) * scale_signs(scale)[..., None]
    axes[..., 0, :] *= np.asarray(handedness(affine(axes)))[..., None]
    axes = np.where(
        axes.any(axis=-1, keepdims=True), axes, _STAND_IN_LENGTH * by_channels[..., :3, :3].swapaxes(-1, -2)
    )
    left, _, right = np.linalg.svd(np.nan_to_num(axes.swapaxes(-1, -2), posinf=0.0, neginf=0.0) * _AXIS_WEIGHTS)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return np.asarray(left @ right)
