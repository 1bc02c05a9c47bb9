"""The way back: from values typed in Unity's terms to a move of the Blender object."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..unity import Transform, batch
from ..unity.batch.arrays import Floats
from ..unity.batch.matrices import affine
from .tree import Tree

Channel = Literal["position", "rotation", "scale"]

_WORLD_NAMES: dict[Channel, str] = {"position": "position", "rotation": "rotation", "scale": "lossy_scale"}


class Wanted(NamedTuple):
    """A value in Unity's terms. A rotation is a quaternion."""

    channel: Channel
    value: Floats
    in_world: bool


def transform_of(tree: Tree, row: int) -> Transform:
    """A row of a tree in one pose as a Transform below its ancestors."""
    lineage = [row]
    while tree.parents[lineage[-1]] >= 0:
        lineage.append(int(tree.parents[lineage[-1]]))
    transform = None
    for link in reversed(lineage):
        transform = Transform(tree.positions[link], tree.rotations[link], tree.scales[link], transform)
    assert transform is not None
    return transform


def local_value(tree: Tree, row: int, channel: Channel, world_value: ArrayLike) -> Floats:
    """The local value that gives a row this world value."""
    transform = transform_of(tree, row)
    setattr(transform, _WORLD_NAMES[channel], world_value)
    return np.asarray(getattr(transform, f"local_{channel}"))


@dataclass(frozen=True)
class Goal:
    """One local value that a node should show in Unity. A rotation is a quaternion."""

    channel: Channel
    value: Floats

    def step(self, tree: Tree, row: int) -> Floats:
        """The 4×4 matrix by which to multiply the object's own, from the right, to get there."""
        assert tree.node_frames is not None
        now = {"position": tree.positions[row], "rotation": tree.rotations[row], "scale": tree.scales[row]}
        unturn = batch.conjugate(tree.turns[row])
        before, after = (
            batch.trs(pose["position"], batch.multiply(pose["rotation"], unturn), pose["scale"])
            for pose in (now, now | {self.channel: self.value})
        )
        return batch.change_basis(batch.inverse_orthogonal(before) @ after, affine(tree.node_frames[row]))

    def miss(self, tree: Tree, row: int) -> float:
        """How far off the node is: relative for lengths, in radians for a rotation."""
        if self.channel == "rotation":
            return float(np.radians(batch.angle_between(tree.rotations[row], self.value)))
        if self.channel == "position":
            return float(np.abs(tree.positions[row] - self.value).max() / max(np.abs(self.value).max(), 0.1))
        # An exporter may put a mirror on other axes than those typed.
        scale = tree.scales[row]
        if scale.prod() * self.value.prod() < 0:
            return 2.0
        return float(np.abs(np.abs(scale) - np.abs(self.value)).max() / max(np.abs(self.value).max(), 1e-6))
