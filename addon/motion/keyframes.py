"""The keys of one curve, with handles placed as Blender will, so that a fix can be planned and previewed whole."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..unity.batch.arrays import Flags, Floats, Indices, ratio
from .curves import BEZIER, SAME_FRAME, Curve

# Blender's numbers for the types of handle, and for the key type Generated.
FREE, AUTO, VECTOR, ALIGNED, AUTO_CLAMPED = range(5)
GENERATED = 5

# The fields have the names of the properties of Blender's Keyframe.
KEY = np.dtype(
    [
        *((name, np.float64, 2) for name in ("co", "handle_left", "handle_right")),
        *((name, np.int32) for name in ("handle_left_type", "handle_right_type", "interpolation", "easing", "type")),
        *((name, np.float64) for name in ("back", "amplitude", "period")),
        *((name, np.bool_) for name in ("select_control_point", "select_left_handle", "select_right_handle")),
    ]
)
Points = NDArray[Any]
"""An array of keys, with the dtype KEY."""
# Without smoothing, a handle reaches this share of the way to the next key. With it, a third.
_UNSMOOTHED_REACH = 1 / 2.5614
# Each round at least halves the error of the smoothed slopes.
_ROUNDS = 30
# Handles that differ by less than this, in frames and in value, are the same.
_SAME_HANDLE = (1e-3, 2e-5)


@dataclass(frozen=True, eq=False)
class Keyframes:
    """The keys of one curve in order, with the settings of the curve that its automatic handles depend on."""

    points: Points
    extrapolates: bool = False
    is_cyclic: bool = False
    is_smoothed: bool = True
    """Whether Handle Smoothing is Continuous Acceleration. In files from before Blender 2.8 it is off."""

    @property
    def frames(self) -> Floats:
        return self.points["co"][:, 0]

    @property
    def curve(self) -> Curve:
        """The curve that these keys play with their present handles. An easing such as Bounce plays as a line."""
        points = self.points
        return Curve(
            points["co"], points["handle_left"], points["handle_right"], points["interpolation"], self.extrapolates
        )

    def rows_at(self, times: Floats) -> Indices:
        """The index of the key at or before each time, or else of the first key."""
        return np.maximum(np.searchsorted(self.frames, times + SAME_FRAME, side="right") - 1, 0)

    def with_added(self, points: Points) -> "Keyframes":
        merged = np.concatenate([self.points, points])
        return replace(self, points=merged[np.argsort(merged["co"][:, 0], kind="stable")])


def generated_keys(times: Floats, values: Floats) -> Points:
    """Bézier keys of the type Generated, with Blender's default settings and level, aligned handles."""
    points = np.zeros(len(times), KEY)
    points["co"] = np.column_stack([times, values])
    points["handle_left"], points["handle_right"] = points["co"] - (1, 0), points["co"] + (1, 0)
    points["handle_left_type"] = points["handle_right_type"] = ALIGNED
    points["interpolation"], points["type"] = BEZIER, GENERATED
    points["back"], points["amplitude"], points["period"] = 1.70158, 0.8, 4.1
    return points


def has_automatic_handles(points: Points) -> Flags:
    """For each key, whether Blender places both of its handles."""
    placed = (AUTO, AUTO_CLAMPED, VECTOR)
    return np.isin(points["handle_left_type"], placed) & np.isin(points["handle_right_type"], placed)


def with_automatic_handles(keyframes: Keyframes) -> Keyframes:
    """The keys after Blender has recalculated their handles."""
    points = keyframes.points.copy()
    if len(points) < 2:
        return keyframes
    keys, types = points["co"], np.stack([points["handle_left_type"], points["handle_right_type"]])
    is_auto = np.isin(types, (AUTO, AUTO_CLAMPED))
    # Blender carries the handles across the end of a cycle only if they are automatic at both ends.
    is_cyclic = keyframes.is_cyclic and bool(is_auto[:, [0, -1]].all())
    steps = np.diff(keys, axis=0)
    steps[:, 0] = np.maximum(steps[:, 0], SAME_FRAME)
    first, last = steps[[-1, 0]] if is_cyclic else steps[[0, -1]]
    # These arrays have the left side of every key, then the right side. Offsets point forward in time on both.
    chords = np.stack([np.vstack([first, steps]), np.vstack([steps, last])])
    offsets = np.stack([keys - points["handle_left"], points["handle_right"] - keys])
    is_clamped = (types == AUTO_CLAMPED).any(axis=0)
    # Auto Clamped handles lie level at a peak, and all automatic ones at an end that the curve stays at.
    is_level, ends = is_clamped & (chords[0, :, 1] * chords[1, :, 1] <= 0), [0, -1]
    is_level[ends] = is_level[ends].any() if is_cyclic else is_auto.all(axis=0)[ends] & (not keyframes.extrapolates)

    reach = chords[..., 0] / 3
    if not keyframes.is_smoothed:
        reach = np.minimum(chords[..., 0], 5 * chords[::-1, :, 0]) * _UNSMOOTHED_REACH
    is_clamped[ends] |= is_cyclic and keyframes.is_smoothed and is_clamped[ends].any()
    steepest = chords[..., 1] / reach
    limits = (
        np.where(is_clamped, np.minimum(steepest, 0).max(axis=0), -np.inf),
        np.where(is_clamped, np.maximum(steepest, 0).min(axis=0), np.inf),
    )
    slopes = np.where(is_level, 0.0, np.clip((chords[..., 1] / chords[..., 0]).mean(axis=0), *limits))
    offsets[is_auto] = np.stack([reach, reach * slopes], axis=-1)[is_auto]
    offsets[types == VECTOR] = chords[types == VECTOR] / 3
    if keyframes.is_smoothed:
        is_free = is_auto.all(axis=0) & ~is_level
        _smooth(offsets, chords, is_free, types == VECTOR, limits, is_cyclic)
    points["handle_left"], points["handle_right"] = keys - offsets[0], keys + offsets[1]
    return replace(keyframes, points=points)


def automatic_where_the_same(keyframes: Keyframes, types: Points) -> Keyframes:
    """Give each key the automatic handle types that `types` has for it, wherever that changes no motion."""
    wanted = with_automatic_handles(keyframes).points
    is_bezier = np.pad(wanted["interpolation"][:-1] == BEZIER, 1, constant_values=keyframes.extrapolates)
    candidates = has_automatic_handles(types) & ~has_automatic_handles(wanted)
    while candidates.any():
        points = wanted.copy()
        for name in ("handle_left_type", "handle_right_type"):
            points[name][candidates] = types[name][candidates]
        tried = with_automatic_handles(replace(keyframes, points=points))
        moved = np.zeros_like(candidates)
        for name, plays in (("handle_left", is_bezier[:-1]), ("handle_right", is_bezier[1:])):
            moved |= plays & (np.abs(tried.points[name] - wanted[name]) > _SAME_HANDLE).any(axis=1)
        if not moved.any():
            return tried
        candidates &= ~moved if (candidates & moved).any() else False
    return replace(keyframes, points=wanted)


def _smooth(
    offsets: Floats, chords: Floats, is_free: Flags, is_vector: Flags, limits: tuple[Floats, Floats], is_cyclic: bool
) -> None:
    """Turn the handles of the free keys until the acceleration is the same on both sides, as far as `limits` allow.

    A vector handle, and a free key at an end of the curve, aim for no acceleration at all.
    """
    spans, rises = chords[..., 0], chords[..., 1]
    weights = 1 / spans**2
    if not is_cyclic:
        weights[0, 0] = weights[1, -1] = 0.0
    for _ in range(_ROUNDS):
        # The handle at the other end of the stretch on each side.
        facing = np.stack([np.vstack([offsets[1, -2], offsets[1, :-1]]), np.vstack([offsets[0, 1:], offsets[0, 1]])])
        facing *= np.minimum(spans / (facing[..., 0] + spans / 3), 1.0)[..., None]
        rise, run = rises - facing[..., 1], spans - facing[..., 0]
        slopes = np.clip((weights * rise).sum(axis=0) / (weights * run).sum(axis=0), *limits)
        offsets[..., 1] = np.where(is_free, slopes * spans / 3, offsets[..., 1])
        offsets[..., 1] = np.where(is_vector & (weights > 0), ratio(rise, run) * spans / 3, offsets[..., 1])
