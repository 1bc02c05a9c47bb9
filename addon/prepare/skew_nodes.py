"""Keeps the two nodes of a skewed object from jumping between frames.

Many pairs of matrices have the same product. Each frame has been split by itself, so where the direction of the
stretch turns, the outer node may jump by a quarter turn and the inner one back, which shows between the frames.
"""

from dataclasses import replace

import numpy as np

from ..asset import Asset, Channel, Clip, Curve
from ..asset.model import skew_node_id
from ..asset.posing import local_values
from ..convert.routes.skew import split_skew
from ..motion.rotations import continuous_euler
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats

# A stretch whose axes turn by less from key to key has not jumped.
_LEAST_JUMP_DEGREES = 40


def with_steady_skews(asset: Asset) -> Asset:
    """The asset with each key split as near as can be to the key before it."""
    clips = list(asset.clips)
    for index, clip in enumerate(clips):
        for node in dict.fromkeys(curve.target for curve in clip.curves if curve.channel == "rotation"):
            if _holds_skew(asset, node):
                clips[index] = _steadied(asset, clips[index], node)
    return replace(asset, clips=tuple(clips))


def _holds_skew(asset: Asset, node: int) -> bool:
    """The one child of such a node comes right after it."""
    own, *child = asset.nodes[node : node + 2]
    return own.kind == "empty" and bool(child) and own.id == skew_node_id(child[0].id)


def _steadied(asset: Asset, clip: Clip, outer: int) -> Clip:
    def is_replaced(curve: Curve) -> bool:
        return curve.channel in ("rotation", "scale") and curve.target in (outer, outer + 1)

    old = list(filter(is_replaced, clip.curves))
    seconds = np.unique(np.concatenate([curve.seconds for curve in old]))
    _, rotations, scales = local_values(asset, clip, seconds, np.array([outer, outer + 1]))
    if not (batch.angle_between(rotations[1:, 0], rotations[:-1, 0]) > _LEAST_JUMP_DEGREES).any():
        return clip
    matrices = batch.trs(np.zeros(3), rotations, scales)
    for key in range(1, len(seconds)):
        near = batch.quaternion_to_matrix(rotations[key - 1, 0])
        pair = np.array(split_skew(matrices[key, 0] @ matrices[key, 1], scales[key, 1], near))
        # The position of an inner node is zero wherever the stretch can turn, so it stays.
        _, rotations[key], scales[key] = batch.decompose(pair, np.where(scales[key] < 0, -1.0, 1.0))
    holds = _holds(old, seconds)
    by_channel: dict[Channel, Floats] = {"rotation": continuous_euler(rotations, "XYZ"), "scale": scales}
    new = [
        Curve(channel, outer + node, axis, seconds, values[:, node, axis], holds)
        for channel, values in by_channel.items()
        for node in range(2)
        for axis in range(3)
    ]
    return clip._replace(curves=(*(curve for curve in clip.curves if not is_replaced(curve)), *new))


def _holds(curves: list[Curve], seconds: Floats) -> Flags | None:
    """A step in one of the curves is a step in all that are made from them."""
    held = [curve.seconds[curve.holds] for curve in curves if curve.holds is not None]
    return np.isin(seconds, np.concatenate(held)) if held else None
