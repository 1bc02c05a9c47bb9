"""The leaves that an export adds below stretched bones, to hold their scale and their weights."""

from typing import NamedTuple

import numpy as np

from .model import Asset, node_id, skew_node_id
from .posing import local_values

# The share by which the axes of a scale must differ to be more than an exporter's rounding.
_UNEVEN = 1e-3


class StretchedBone(NamedTuple):
    """The indices of a bone and of the nodes that were added below it."""

    bone: int
    leaf: int
    added: tuple[int, ...]
    """The leaf, and the node above it that holds a skew, if there is one."""


def stretch_leaf_id(bone_id: int) -> int:
    return node_id(bone_id, "stretch")


def stretched_bones(asset: Asset) -> list[StretchedBone]:
    """The bones that have a stretch leaf."""
    index_of = {node.id: index for index, node in enumerate(asset.nodes) if node.kind == "bone"}
    found = []
    for bone_id, bone in index_of.items():
        if (leaf_id := stretch_leaf_id(bone_id)) in index_of:
            added = tuple(index_of[each] for each in (leaf_id, skew_node_id(leaf_id)) if each in index_of)
            found.append(StretchedBone(bone, index_of[leaf_id], added))
    return found


def has_stretched_bones(asset: Asset) -> bool:
    """Whether any bone is scaled unevenly, at rest or in a clip."""
    bones = np.flatnonzero([node.kind == "bone" for node in asset.nodes])
    scales = [asset.scales[bones]]
    for clip in asset.clips:
        if curves := tuple(curve for curve in clip.curves if curve.channel == "scale"):
            times = np.unique(np.concatenate([curve.seconds for curve in curves]))
            scales.append(local_values(asset, clip._replace(curves=curves), times, bones)[2])
    return any((np.ptp(sizes, axis=-1) > _UNEVEN * sizes.max(axis=-1)).any() for sizes in map(np.abs, scales))
