"""The way back: from values typed in Unity's terms to a move of the Blender object, or to its rotation channels."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..unity import Transform, batch
from ..unity.batch.arrays import Floats
from ..unity.batch.hierarchy import scale_signs
from ..unity.batch.matrices import affine
from ..unity.batch.vectors import unit
from .axes import rotation_in_axes
from .importer import UnityHierarchy
from .nodes import Node

Channel = Literal["position", "rotation", "scale"]
_WORLD_NAMES: dict[Channel, str] = {"position": "position", "rotation": "rotation", "scale": "lossy_scale"}


class Wanted(NamedTuple):
    """A local or world value that the artist typed in Unity's terms. A rotation is a quaternion."""

    channel: Channel
    value: Floats
    in_world: bool


def imported_values(node: Node, channel: Channel, in_world: bool) -> tuple[float, ...]:
    """What Unity's Inspector shows for a channel. A rotation comes as Euler angles."""
    if channel == "position":
        return node.position if in_world else node.local_position
    if channel == "rotation":
        return node.euler if in_world else node.local_euler
    return node.lossy_scale if in_world else node.local_scale


def transform_of(hierarchy: UnityHierarchy, row: int) -> Transform:
    """A node of a hierarchy in one pose, as a Transform below its ancestors."""
    lineage = [row]
    while hierarchy.parents[lineage[-1]] >= 0:
        lineage.append(int(hierarchy.parents[lineage[-1]]))
    transform = None
    for link in reversed(lineage):
        transform = Transform(hierarchy.positions[link], hierarchy.rotations[link], hierarchy.scales[link], transform)
    assert transform is not None
    return transform


def local_value(hierarchy: UnityHierarchy, row: int, channel: Channel, world_value: ArrayLike) -> Floats:
    """The local value that gives a row this world value."""
    transform = transform_of(hierarchy, row)
    setattr(transform, _WORLD_NAMES[channel], world_value)
    return np.asarray(getattr(transform, f"local_{channel}"))


@dataclass(frozen=True)
class Goal:
    """One local value that a node should show in Unity. A rotation is a quaternion."""

    channel: Channel
    value: Floats

    def step(self, hierarchy: UnityHierarchy, row: int) -> Floats:
        """The 4×4 matrix by which to multiply the Blender object's matrix, from the right, to reach the goal."""
        assert hierarchy.node_frames is not None
        now = {
            "position": hierarchy.positions[row],
            "rotation": hierarchy.rotations[row],
            "scale": hierarchy.scales[row],
        }
        unturn = batch.conjugate(hierarchy.turns[row])
        before, after = (
            batch.trs(pose["position"], batch.multiply(pose["rotation"], unturn), pose["scale"])
            for pose in (now, now | {self.channel: self.value})
        )
        return batch.change_basis(batch.inverse_orthogonal(before) @ after, affine(hierarchy.node_frames[row]))

    def miss(self, hierarchy: UnityHierarchy, row: int) -> float:
        """How far off the node is: relative for lengths, in radians for a rotation."""
        if self.channel == "rotation":
            return float(np.radians(batch.angle_between(hierarchy.rotations[row], self.value)))
        if self.channel == "position":
            return float(np.abs(hierarchy.positions[row] - self.value).max() / max(np.abs(self.value).max(), 0.1))
        # An exporter may put a mirror on other axes than those typed.
        scale = hierarchy.scales[row]
        if scale.prod() * self.value.prod() < 0:
            return 2.0
        return float(np.abs(np.abs(scale) - np.abs(self.value)).max() / max(np.abs(self.value).max(), 1e-6))


class RotationMapping(NamedTuple):
    """Unity's rotation is `before` × the channels' rotation in other `axes` × `after`. Quaternions are x, y, z, w."""

    before: Floats
    axes: Floats
    after: Floats

    @classmethod
    def of(cls, hierarchy: UnityHierarchy, row: int, rotation: ArrayLike, scale: ArrayLike) -> "RotationMapping":
        """The mapping for a row of a hierarchy in one pose, given its rotation and scale channels in that pose."""
        assert hierarchy.node_frames is not None
        axes = (scale_signs(scale)[:, None] * unit(hierarchy.node_frames[row]) * scale_signs(hierarchy.scales[row])).T
        now = batch.multiply(rotation_in_axes(rotation, axes), hierarchy.turns[row])
        return cls(batch.multiply(hierarchy.rotations[row], batch.conjugate(now)), axes, hierarchy.turns[row])

    def to_unity(self, rotations: ArrayLike) -> Floats:
        # The whole map is linear, so it is applied to the four unit quaternions and then as one matrix.
        units = batch.multiply(batch.multiply(self.before, rotation_in_axes(np.eye(4), self.axes)), self.after)
        return np.asarray(rotations) @ units

    def to_blender(self, rotations: ArrayLike) -> Floats:
        return np.asarray(rotations) @ self.to_unity(np.eye(4)).T
