"""Takes the scale out of stretched bones, so that their leaves hold it and the bones below them do not inherit it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.hierarchy import scale_signs
from ...unity.batch.matrices import affine, handedness
from ...unity.batch.vectors import unit
from ..snapshot import Item, Snapshot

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
    leaves = [row for row, item in enumerate(items) if item.holds_stretch]
    parent_offset[..., leaves, :, :] = placement[..., leaves, :, :] = np.eye(4)
    for rows in _stretched_by_depth(items):
        above = world[..., [items[row].parent for row in rows], :, :]
        local = batch.inverse(above) @ world[..., rows, :, :]
        by_channels = parent_offset[..., rows, :, :] @ placement[..., rows, :, :]
        world[..., rows, :3, :3] = above[..., :3, :3] @ _rotation_of(local, scale[..., rows, :], by_channels)
        scale[..., rows, :] = 1.0
    return replace(snapshot, world=world, parent_offset=parent_offset, placement=placement, scale=scale)


def _stretched_by_depth(items: Sequence[Item]) -> list[list[int]]:
    """The rows that have a stretch leaf, in groups. One whose parent has a leaf too is in a later group than that."""
    depths: dict[int, int] = {}
    groups: dict[int, list[int]] = {}
    for row, item in enumerate(items):
        if item.has_stretch_leaf:
            depths[row] = depths.get(item.parent, -1) + 1
            groups.setdefault(depths[row], []).append(row)
    return list(groups.values())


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
