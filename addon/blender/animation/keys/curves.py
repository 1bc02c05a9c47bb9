"""Reads F-Curves into arrays, and writes their points back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....errors import SettingsError
from ....motion.curves import BEZIER, Curve
from ....motion.keyframes import KEY, Keyframes
from ....unity.batch.arrays import Floats, Indices
from ...data.arrays import numbers
from ...state.restore import SUSPENDED_SWITCHES

# Nearly an hour at 30 frames a second.
MAX_FRAMES = 100_000
_POINTS = ("co", "handle_left", "handle_right")


def refuse_too_long(name: str, first: float, last: float) -> None:
    if not last - first < MAX_FRAMES:
        raise SettingsError(
            f"{name} runs from frame {first:,.0f} to {last:,.0f}, but the limit is {MAX_FRAMES:,} frames; "
            "shorten the frame range"
        )


def is_on(fcurve: Any) -> bool:
    """Whether the artist has left an F-Curve or a driver unmuted."""
    return not fcurve.mute or fcurve in SUSPENDED_SWITCHES


def plays(fcurve: Any) -> bool:
    """Whether Blender evaluates an F-Curve: it is not empty, and neither it nor its group is muted."""
    if not is_on(fcurve) or ((group := fcurve.group) is not None and group.mute):
        return False
    return not fcurve.is_empty


def read_curve(fcurve: Any) -> Curve:
    """An F-Curve as arrays. It may call back into Blender, so do not keep it past an edit or an undo."""
    points = fcurve.keyframe_points
    stored, kinds = np.empty((3, 2 * len(points)), np.float32), np.empty(len(points), np.int32)
    for name, row in zip(_POINTS, stored, strict=True):
        points.foreach_get(name, row)
    points.foreach_get("interpolation", kinds)
    (keys, left, right), interpolation = stored.astype(np.float64).reshape(3, -1, 2), kinds.astype(np.intp)
    modified = bool(fcurve.modifiers) and any(not modifier.mute for modifier in fcurve.modifiers)
    if not len(keys) and len(fcurve.sampled_points):
        keys = left = right = _points(fcurve.sampled_points, "co")
        interpolation = np.full(len(keys), BEZIER + 1)
    needs_blender = modified or not len(keys) or interpolation.max() > BEZIER
    extrapolates = fcurve.extrapolation == "LINEAR"
    return Curve(keys, left, right, interpolation, extrapolates, modified, fcurve.evaluate if needs_blender else None)


def holds_one_value(fcurve: Any) -> bool:
    """Whether its keys and handles all have one value, and no modifier or easing adds anything to that."""
    keys, modifiers = fcurve.keyframe_points, fcurve.modifiers
    if not (count := len(keys)) or (modifiers and any(modifier.type != "CYCLES" for modifier in modifiers)):
        return False
    points, values = np.empty(2 * count, np.float32), set()
    for name in _POINTS:
        keys.foreach_get(name, points)
        values.update(points[1::2].tolist())
        if len(values) > 1:
            return False
    return max(interpolations(fcurve)) <= BEZIER


def interpolations(fcurve: Any) -> list[int]:
    """The interpolation of each key, by Blender's numbers."""
    return numbers(fcurve.keyframe_points, "interpolation", np.int32).tolist()


def key_points(fcurve: Any) -> Floats:
    return _points(fcurve.keyframe_points, "co")


def key_numbers(fcurve: Any, name: str) -> Indices:
    """An enum property of every key, by Blender's numbers."""
    return numbers(fcurve.keyframe_points, name, np.int32).astype(np.intp)


def write_points(fcurve: Any, curve: Curve) -> None:
    """Move the keys and handles. Blender then recomputes the automatic ones."""
    for name, points in zip(_POINTS, (curve.keys, curve.left, curve.right), strict=True):
        fcurve.keyframe_points.foreach_set(name, points.astype(np.float32).ravel())
    fcurve.update()
    fcurve.id_data.update_tag()


def read_keyframes(fcurve: Any) -> Keyframes:
    """Everything that an F-Curve's keys store. This is slower than `read_curve`, and only fixes need it."""
    points = np.zeros(len(fcurve.keyframe_points), KEY)
    for name in KEY.names or ():
        flat = _as_stored(points[name])
        fcurve.keyframe_points.foreach_get(name, flat)
        points[name] = flat.reshape(points[name].shape)
    is_cyclic = any(modifier.type == "CYCLES" and not modifier.mute for modifier in fcurve.modifiers)
    return Keyframes(points, fcurve.extrapolation == "LINEAR", is_cyclic, fcurve.auto_smoothing != "NONE")


def write_keyframes(fcurve: Any, keyframes: Keyframes) -> None:
    """Replace an F-Curve's keys. Blender then recomputes the automatic handles."""
    fcurve.keyframe_points.clear()
    fcurve.keyframe_points.add(len(keyframes.points))
    for name in KEY.names or ():
        fcurve.keyframe_points.foreach_set(name, _as_stored(keyframes.points[name]))
    fcurve.auto_smoothing = "CONT_ACCEL" if keyframes.is_smoothed else "NONE"
    fcurve.update()
    fcurve.id_data.update_tag()


def _as_stored(values: NDArray[Any]) -> NDArray[Any]:
    """A flat copy, with 32-bit floats."""
    return values.astype(np.float32 if values.dtype == np.float64 else values.dtype).ravel()


def _points(collection: Any, name: str) -> Floats:
    return numbers(collection, name, np.float32, 2).astype(np.float64)
