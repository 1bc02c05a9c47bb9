"""A rig's joints, and their positions in a form in which proportions can be judged at any size and facing."""

import math
from collections.abc import Iterable

import numpy as np

from ...asset import Asset
from ...asset.stretch import stretched_bones
from ...unity import batch
from ...unity.batch.arrays import Floats, Indices
from .names import hints_of

Point = tuple[float, float, float]
_LEAST_BODY_JOINTS = 10
_SAME_PLACE = 1e-3


class Skeleton:
    """The nodes of an Asset, with their positions, their skin weights and what their names suggest."""

    def __init__(self, asset: Asset) -> None:
        self.names = [node.name for node in asset.nodes]
        self.kinds = [node.kind for node in asset.nodes]
        self.parents: list[int] = asset.parents.tolist()
        self.children = asset.children()
        world = batch.local_to_world(asset.parents, asset.positions, asset.rotations, asset.scales)[0]
        self.points: list[Point] = [(x, y, z) for x, y, z in (world[:, :3, 3] @ asset.axes.T).tolist()]

        # A stretch leaf is no joint, and its weights count for its bone.
        bone_of = {node: stretched.bone for stretched in stretched_bones(asset) for node in stretched.added}
        for bone in set(bone_of.values()):
            self.children[bone] = [child for child in self.children[bone] if child not in bone_of]
        self.weights = [0.0] * len(self.names)
        for mesh in asset.meshes:
            for cluster in mesh.skin:
                self.weights[bone_of.get(cluster.node, cluster.node)] += float(cluster.weights.sum())
        self.moves_skin = [weight > 0 for weight in self.weights]
        """Whether a node, or one below it, has weights."""
        for node in reversed(range(len(self.names))):
            if self.moves_skin[node] and self.parents[node] >= 0:
                self.moves_skin[self.parents[node]] = True

        # A figure without bones is built of empties or rigid parts.
        joint_kinds = {"bone"} if "bone" in self.kinds else {"empty", "mesh"}
        self.is_joint = [
            (kind in joint_kinds or self.weights[node] > 0) and node not in bone_of
            for node, kind in enumerate(self.kinds)
        ]
        self.hints = hints_of(self.names, self.is_joint)

    def rigs(self) -> list[list[int]]:
        """The joints of each armature, or of each tree of joints that has no armature node, parents first."""
        rig_of: dict[int, int] = {}
        rigs: dict[int, list[int]] = {}
        for node, parent in enumerate(self.parents):
            if self.kinds[node] == "armature":
                rig_of[node] = node
            elif parent in rig_of or self.is_joint[node]:
                rig_of[node] = rig_of.get(parent, node)
            if self.is_joint[node]:
                rigs.setdefault(rig_of[node], []).append(node)
        return list(rigs.values())

    def find(self, name: str) -> int | None:
        """The node of this name. If there are several, a joint is preferred."""
        named = [node for node, node_name in enumerate(self.names) if node_name == name]
        return max(named, key=self.is_joint.__getitem__, default=None)

    def ancestors(self, node: int) -> list[int]:
        """The nodes above this one, the nearest first."""
        found = []
        while (node := self.parents[node]) >= 0:
            found.append(node)
        return found

    def common_ancestor(self, nodes: Iterable[int]) -> int | None:
        lines = [self.ancestors(node) for node in nodes]
        return next((node for node in lines[0] if all(node in line for line in lines)), None) if lines else None

    def joints_between(self, upper: int | None, lower: int) -> list[int]:
        """The joints below `upper` and above `lower`, from the top. Empty unless `lower` hangs from `upper`."""
        line = self.ancestors(lower)
        if upper is None or upper not in line:
            return []
        return [node for node in reversed(line[: line.index(upper)]) if self.is_joint[node]]

    def joints_below(self, node: int) -> list[int]:
        """The joints below this node, the nearest first."""
        below = list(self.children.get(node, ()))
        for child in below:
            below += self.children.get(child, ())
        return [child for child in below if self.is_joint[child]]

    def distance(self, first: int, second: int) -> float:
        return math.dist(self.points[first], self.points[second])

    def is_plain(self, node: int) -> bool:
        """Whether it is a joint whose name marks it as neither a helper nor a tip."""
        return self.is_joint[node] and not self.hints[node].is_helper and not self.hints[node].is_tip

    def is_named(self, node: int, part: str) -> bool:
        return part in self.hints[node].parts and self.is_plain(node)

    def suitability(self, node: int, part: str) -> float:
        """Score how well a joint's name and weights suit `part`, on the scale of the scores for proportions."""
        hints = self.hints[node]
        by_name = -3.0 if hints.parts else 0.0
        if part in hints.parts:
            by_name = 3.0 if len(hints.parts) == 1 else 2.5
        by_skin = 2.5 * self.moves_skin[node] + (self.weights[node] > 0)
        return by_name + by_skin - 3.0 * hints.is_helper - 4.0 * hints.is_tip


class Figure:
    """One rig's joints in units of its height: x runs left from its middle, y up from its lowest joint, z ahead."""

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
        origin = middle, low[1], np.median(points[body, 2])
        self.points: list[list[float]] = ((points - origin) / self.height).tolist()

    @staticmethod
    def _left_axis(points: Floats, sides: Indices) -> Floats:
        """The axis that points to the figure's left: +X, unless the bones' names say otherwise."""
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
