"""All that Blender stores with the keys of one curve, so that a fix can be planned whole before it is written."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..unity.batch.arrays import Floats, Indices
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
"""An array of KEY."""


@dataclass(frozen=True, eq=False)
class Keyframes:
    """The keys of one curve in order, with the settings of the curve that its automatic handles depend on."""

    points: Points
    extrapolates: bool = False
    is_cyclic: bool = False
    is_smoothed: bool = True
    """Whether its Handle Smoothing is Continuous Acceleration. Files from before Blender 2.8 have None."""

    @property
    def frames(self) -> Floats:
        return self.points["co"][:, 0]

    @property
    def curve(self) -> Curve:
        """How it plays, with its handles where they are. An easing such as Bounce plays as a straight line."""
        points = self.points
        return Curve(
            points["co"], points["handle_left"], points["handle_right"], points["interpolation"], self.extrapolates
        )

    def rows_at(self, times: Floats) -> Indices:
        """The key at or before each time, or else the first key."""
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
