"""Gives the clip of a single pose a length, since Unity imports a take without one as an empty clip."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..asset import Asset, Clip, ClipCurve


def with_poses_held(asset: Asset, seconds: float, except_in: Collection[str]) -> Asset:
    """Hold the pose of each clip that has no length for so long, unless its name is among `except_in`."""
    clips = (clip if clip.start < clip.stop or clip.name in except_in else _held(clip, seconds) for clip in asset.clips)
    return replace(asset, clips=tuple(clips))


def _held(clip: Clip, seconds: float) -> Clip:
    ends = np.array([clip.start, clip.start + seconds])

    def held(curve: ClipCurve) -> ClipCurve:
        return curve._replace(seconds=ends, values=curve.values[:1].repeat(2), holds=None)

    return clip._replace(
        stop=clip.start + seconds,
        curves=tuple(map(held, clip.curves)),
        appearance=tuple(map(held, clip.appearance)),
        parameters=tuple((name, held(curve)) for name, curve in clip.parameters),
    )
