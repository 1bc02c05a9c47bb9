"""One rig as a standing figure, so that proportions can be judged whatever its size, place and facing."""

import math

import numpy as np

from ...unity.batch.arrays import Floats, Indices
from .skeleton import Skeleton

_LEAST_BODY_JOINTS = 10
_SAME_PLACE = 1e-3


class Figure:
    """One rig, measured in its own height: x runs to its left from its middle, y up from its lowest joint, z ahead."""

    def __init__(self, skeleton: Skeleton, joints: list[int]) -> None:
        self.skeleton, self.joints = skeleton, joints
        self.has_weights = sum(skeleton.weights[node] > 0 for node in joints) >= _LEAST_BODY_JOINTS
        body = [node for node in joints if (skeleton.weights[node] if self.has_weights else skeleton.is_plain(node))]
        body = body if len(body) >= _LEAST_BODY_JOINTS else joints
        points = np.array(skeleton.points)
        left = self._left_axis(points[body], np.array([skeleton.hints[node].side for node in body]))
        points = points @ np.array([left, (0.0, 1.0, 0.0), np.cross(left, (0.0, 1.0, 0.0))]).T
        low, high = points[body].min(axis=0), points[body].max(axis=0)
        self.height = float(max(high[1] - low[1], (high - low).max() / 3)) or 1.0
        # The lowest joints are the surest to come in pairs.
        lowest = points[body][points[body, 1] <= low[1] + (high[1] - low[1]) / 3]
        middle = np.median([np.median(points[body, 0]), (low[0] + high[0]) / 2, lowest[:, 0].mean()])
        self.points: list[list[float]] = (
            (points - (middle, low[1], np.median(points[body, 2]))) / self.height
        ).tolist()

    @staticmethod
    def _left_axis(points: Floats, sides: Indices) -> Floats:
        """+X, unless the names put the figure's left elsewhere."""
        across = np.zeros(3)
        if (sides > 0).any() and (sides < 0).any():
            across = points[sides > 0].mean(axis=0) - points[sides < 0].mean(axis=0)
        axis = 2 if abs(across[2]) > abs(across[0]) else 0
        return np.eye(3)[axis] * (-1.0 if across[axis] < 0 else 1.0)

    def centre_between(self, first: int, second: int) -> None:
        middle, _, depth = ((a + b) / 2 for a, b in zip(self.points[first], self.points[second], strict=True))
        self.points = [[x - middle, y, z - depth] for x, y, z in self.points]

    def are_apart(self, first: int, second: int) -> bool:
        return self.distance(first, second) > _SAME_PLACE

    def distance(self, first: int, second: int) -> float:
        return math.dist(self.points[first], self.points[second])
