"""An asset's nodes as joints: where they are, what they move and what their names say."""

import math
from collections.abc import Iterable

from ...asset import Asset
from ...unity import batch
from .names import hints_of

Point = tuple[float, float, float]


class Skeleton:
    def __init__(self, asset: Asset) -> None:
        self.names = [node.name for node in asset.nodes]
        self.kinds = [node.kind for node in asset.nodes]
        self.parents: list[int] = asset.parents.tolist()
        self.children = asset.children()
        world = batch.local_to_world(asset.parents, asset.positions, asset.rotations, asset.scales)[0]
        self.points: list[Point] = [(x, y, z) for x, y, z in (world[:, :3, 3] @ asset.axes.T).tolist()]

        self.weights = [0.0] * len(self.names)
        for mesh in asset.meshes:
            for cluster in mesh.skin:
                self.weights[cluster.node] += float(cluster.weights.sum())
        self.moves_skin = [weight > 0 for weight in self.weights]
        """Whether a node, or one below it, has weights."""
        for node in reversed(range(len(self.names))):
            if self.moves_skin[node] and self.parents[node] >= 0:
                self.moves_skin[self.parents[node]] = True

        # A figure without bones is built of empties or rigid parts.
        joint_kinds = {"bone"} if "bone" in self.kinds else {"empty", "mesh"}
        self.is_joint = [
            kind in joint_kinds or weight > 0 for kind, weight in zip(self.kinds, self.weights, strict=True)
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
        """The node of this name, a joint before any other."""
        named = [node for node, own in enumerate(self.names) if own == name]
        return max(named, key=self.is_joint.__getitem__, default=None)

    def ancestors(self, node: int) -> list[int]:
        """Nearest first."""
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
        """Nearest first."""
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
        """How much its name and its weights speak for a joint as `part`. Shape is scored on the same scale."""
        hints = self.hints[node]
        by_name = 0.0 if not hints.parts else -3.0 if part not in hints.parts else 3.0 if len(hints.parts) == 1 else 2.5
        by_skin = 2.5 * self.moves_skin[node] + (self.weights[node] > 0)
        return by_name + by_skin - 3.0 * hints.is_helper - 4.0 * hints.is_tip
