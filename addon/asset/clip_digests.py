"""Tells clips apart by what they play, and how much memory they take."""

from dataclasses import replace

import numpy as np

from ..files.value_digests import value_digest
from ..unity.batch.arrays import Floats
from ..unity.batch.euler import signed_euler
from .model import TRANSFORM_CHANNELS, Asset, Clip

# What Python takes for a curve and the objects of its arrays.
_BYTES_PER_CURVE = 250


def played_digests(asset: Asset) -> list[bytes]:
    """A digest of each clip, with the rest pose where it has no curve.

    The other values of that pose do not count, since an edit to the first clip changes them.
    """
    rest = np.stack([asset.positions, signed_euler(asset.rotations, "XYZ"), asset.scales])
    return [_played_digest(clip, rest) for clip in asset.clips]


def without_poses(asset: Asset) -> Asset:
    """All of an asset that `played_digests` leaves out."""
    none = np.empty(0)
    return replace(asset, clips=(), positions=none, rotations=none, scales=none)


def memory_size(clip: Clip) -> int:
    """About how many bytes a clip takes."""
    return sum(curve.values.nbytes for curve in clip.curves) + _BYTES_PER_CURVE * len(clip.curves)


def _played_digest(clip: Clip, rest: Floats) -> bytes:
    channels, targets, components, seconds, values, holds = zip(*clip.curves, strict=True) if clip.curves else [()] * 6
    names, places, unkeyed = np.array(channels, "S16"), np.array([targets, components], np.intp), rest.copy()
    for channel, left in zip(TRANSFORM_CHANNELS, unkeyed, strict=True):
        left[tuple(places[:, names == channel.encode()])] = 0.0
    keys = [np.concatenate([np.empty(0), *arrays]) for arrays in (seconds, values)]
    stepped = [(index, flags) for index, flags in enumerate(holds) if flags is not None]
    return value_digest(clip._replace(curves=()), names, places, list(map(len, values)), keys, stepped, unkeyed)
