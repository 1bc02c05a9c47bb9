"""Changes the keys of rotation curves."""

from collections.abc import Sequence

from ...motion.keyframes import Keyframes
from ..animation.keys.curves import write_keyframes
from ..animation.keys.tracks import KeyedRotation


def write_keys(keyed: KeyedRotation, planned: Sequence[Keyframes | None]) -> int:
    """Write the keys of each channel that has new ones. Returns how many were added."""
    added = 0
    for fcurve, keyframes in zip(keyed.fcurves, planned, strict=True):
        if keyframes is not None:
            added += len(keyframes.points) - len(fcurve.keyframe_points)
            write_keyframes(fcurve, keyframes)
    return added
