"""Changes the keys of rotation curves."""

from typing import Any

import numpy as np

from ...motion.rekey import Keys
from ...unity.batch.arrays import Floats
from ..animation.keys.curves import key_numbers, key_points, read_curve, write_points
from ..animation.keys.tracks import KeyedRotation

# Radians, or a part of a unit quaternion: well under 0.01°.
_KEPT = 2e-5


def rewrite_keys(keyed: KeyedRotation, factors: Floats, offsets: Floats) -> int:
    """Apply a factor and an offset to each channel at each of the track's times. Returns the keys added.

    A channel without a key at such a time gets one if its value there would otherwise be another.
    """
    track, added = keyed.track, 0
    wanted = track.values * factors + offsets
    for index, (fcurve, curve) in enumerate(zip(keyed.fcurves, track.curves, strict=True)):
        if curve is None or ((factors[:, index] == 1) & (offsets[:, index] == 0)).all():
            continue
        write_points(fcurve, curve.with_keys_of(track.times, factors[:, index], offsets[:, index]))
        if (
            len(curve.keys) < len(track.times)
            and np.abs(read_curve(fcurve).at(track.times) - wanted[:, index]).max() > _KEPT
        ):
            lacking = np.flatnonzero(~curve.has_keys_at(track.times))
            kinds = track.interpolations[np.minimum(lacking, len(track.times) - 2), index]
            add_keys(fcurve, Keys(track.times[lacking], wanted[lacking, index], kinds.astype(np.intp)))
            added += len(lacking)
    return added


def add_keys(fcurve: Any, keys: Keys) -> None:
    """`keys` has one value at each time, and none at a time that the curve has already."""
    points = np.vstack([key_points(fcurve), np.column_stack([keys.times, keys.values])])
    kinds = np.append(key_numbers(fcurve, "interpolation"), keys.interpolations)
    had = len(fcurve.keyframe_points)
    fcurve.keyframe_points.add(len(keys.times))
    fcurve.keyframe_points.foreach_set("co", points.astype(np.float32).ravel())
    fcurve.keyframe_points.foreach_set("interpolation", kinds.astype(np.int32))
    for point in fcurve.keyframe_points[had:]:
        point.handle_left = point.handle_right = point.co
    fcurve.update()
    fcurve.id_data.update_tag()
