"""Unity's Transform."""

from __future__ import annotations

from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

from . import batch
from .batch.arrays import Floats, ratio
from .batch.hierarchy import mirror_rotation, scale_signs
from .matrix import Matrix4x4
from .quaternion import Quaternion
from .vector import Vector3


class Space(Enum):
    """Whose axes a move or a turn is given in."""

    SELF = "self"
    WORLD = "world"


class Transform:
    """A position, rotation and scale below an optional parent. World values are derived when asked for."""

    def __init__(
        self,
        local_position: ArrayLike = Vector3.zero,
        local_rotation: ArrayLike = Quaternion.identity,
        local_scale: ArrayLike = Vector3.one,
        parent: Transform | None = None,
        name: str = "",
    ) -> None:
        self.name = name
        self.local_position = local_position
        self.local_rotation = local_rotation
        self.local_scale = local_scale
        self._parent = parent
        self._children: dict[Transform, None] = {}
        if parent is not None:
            parent._children[self] = None

    def __repr__(self) -> str:
        return f"Transform({self.local_position!r}, {self.local_rotation!r}, {self.local_scale!r}, name={self.name!r})"

    @property
    def local_position(self) -> Vector3:
        return self._position

    @local_position.setter
    def local_position(self, value: ArrayLike) -> None:
        self._position = Vector3._of(value)

    @property
    def local_rotation(self) -> Quaternion:
        """Normalised when set."""
        return self._rotation

    @local_rotation.setter
    def local_rotation(self, value: ArrayLike) -> None:
        self._rotation = Quaternion._of(value).normalized

    @property
    def local_scale(self) -> Vector3:
        return self._scale

    @local_scale.setter
    def local_scale(self, value: ArrayLike) -> None:
        self._scale = Vector3._of(value)

    @property
    def local_euler_angles(self) -> Vector3:
        return self.local_rotation.euler_angles

    @local_euler_angles.setter
    def local_euler_angles(self, value: ArrayLike) -> None:
        self.local_rotation = Quaternion.euler(value)

    @property
    def parent(self) -> Transform | None:
        """Setting it keeps the world pose, like `set_parent`."""
        return self._parent

    @parent.setter
    def parent(self, value: Transform | None) -> None:
        self.set_parent(value)

    @property
    def children(self) -> tuple[Transform, ...]:
        return tuple(self._children)

    def set_parent(self, parent: Transform | None, world_position_stays: bool = True) -> None:
        """Make this a child of `parent`. Raises ValueError if that is itself or one of its descendants."""
        if parent is not None and self in parent._lineage():
            raise ValueError("a Transform cannot hang below itself")
        position, rotation, scale = self.position, self.rotation, self.lossy_scale
        if self._parent is not None:
            del self._parent._children[self]
        self._parent = parent
        if parent is not None:
            parent._children[self] = None
        if world_position_stays:
            self.position, self.rotation, self.lossy_scale = position, rotation, scale

    def _lineage(self) -> list[Transform]:
        """Return the root, each ancestor below it, and last this Transform."""
        lineage = [self]
        while lineage[-1]._parent is not None:
            lineage.append(lineage[-1]._parent)
        return lineage[::-1]

    def _world(self) -> tuple[Floats, Floats]:
        """Return the world matrix and the world rotation."""
        lineage = self._lineage()
        matrices, rotations = batch.local_to_world(
            np.arange(len(lineage)) - 1,
            [link._position for link in lineage],
            [link._rotation for link in lineage],
            [link._scale for link in lineage],
        )
        return matrices[-1], rotations[-1]

    def _parent_world(self) -> tuple[Floats, Floats]:
        return (self._parent or Transform())._world()

    @property
    def local_to_world_matrix(self) -> Matrix4x4:
        return Matrix4x4._of(self._world()[0])

    @property
    def world_to_local_matrix(self) -> Matrix4x4:
        """All zeros where a scale on the way is zero."""
        return self.local_to_world_matrix.inverse

    @property
    def position(self) -> Vector3:
        return self.local_to_world_matrix.get_position()

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self.local_position = batch.multiply_point_3x4(batch.inverse(self._parent_world()[0]), value)

    @property
    def rotation(self) -> Quaternion:
        """Below a mirrored parent, the local rotation counts as seen in that mirror."""
        return Quaternion._of(self._world()[1])

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        mirrors = [Vector3.one, *(link._scale for link in self._lineage()[:-1])]
        turn = batch.multiply(batch.conjugate(self._parent_world()[1]), value)
        self.local_rotation = mirror_rotation(turn, scale_signs(mirrors).prod(axis=0))

    @property
    def euler_angles(self) -> Vector3:
        return self.rotation.euler_angles

    @euler_angles.setter
    def euler_angles(self, value: ArrayLike) -> None:
        self.rotation = Quaternion.euler(value)

    @property
    def lossy_scale(self) -> Vector3:
        """World scale, without any skew. Unlike Unity's, it can be set."""
        return Vector3._of(batch.lossy_scale(*self._world()))

    @lossy_scale.setter
    def lossy_scale(self, value: ArrayLike) -> None:
        unscaled = self._parent_world()[0] @ batch.trs(self._position, self._rotation, Vector3.one)
        self.local_scale = ratio(value, batch.lossy_scale(unscaled, self.rotation))

    @property
    def right(self) -> Vector3:
        return self.rotation * Vector3.right

    @right.setter
    def right(self, value: ArrayLike) -> None:
        self.rotation = Quaternion.from_to_rotation(Vector3.right, value)

    @property
    def up(self) -> Vector3:
        return self.rotation * Vector3.up

    @up.setter
    def up(self, value: ArrayLike) -> None:
        self.rotation = Quaternion.from_to_rotation(Vector3.up, value)

    @property
    def forward(self) -> Vector3:
        return self.rotation * Vector3.forward

    @forward.setter
    def forward(self, value: ArrayLike) -> None:
        self.rotation = Quaternion.look_rotation(value)

    def transform_point(self, point: ArrayLike) -> Vector3:
        """Local to world, with position, rotation and scale."""
        return self.local_to_world_matrix.multiply_point_3x4(point)

    def transform_vector(self, vector: ArrayLike) -> Vector3:
        """Local to world, with rotation and scale."""
        return self.local_to_world_matrix.multiply_vector(vector)

    def transform_direction(self, direction: ArrayLike) -> Vector3:
        """Local to world, with rotation alone."""
        return self.rotation * Vector3._of(direction)

    def inverse_transform_point(self, point: ArrayLike) -> Vector3:
        return self.world_to_local_matrix.multiply_point_3x4(point)

    def inverse_transform_vector(self, vector: ArrayLike) -> Vector3:
        return self.world_to_local_matrix.multiply_vector(vector)

    def inverse_transform_direction(self, direction: ArrayLike) -> Vector3:
        return Quaternion.inverse(self.rotation) * Vector3._of(direction)

    def translate(self, translation: ArrayLike, relative_to: Space = Space.SELF) -> None:
        if Space(relative_to) is Space.SELF:
            translation = self.transform_direction(translation)
        self.position += Vector3._of(translation)

    def rotate(self, eulers: ArrayLike, relative_to: Space = Space.SELF) -> None:
        """Turn by Euler angles: multiplied from the right in its own space, from the left in the world's."""
        self._turn(Quaternion.euler(eulers), relative_to)

    def rotate_axis(self, axis: ArrayLike, angle: float, relative_to: Space = Space.SELF) -> None:
        """Unity's Rotate(axis, angle)."""
        self._turn(Quaternion.angle_axis(angle, axis), relative_to)

    def _turn(self, turn: Quaternion, relative_to: Space) -> None:
        if Space(relative_to) is Space.SELF:
            self.local_rotation = self.local_rotation * turn
        else:
            self.rotation = turn * self.rotation

    def rotate_around(self, point: ArrayLike, axis: ArrayLike, angle: float) -> None:
        """Orbit a world point about a world axis, turning along the way."""
        turn, pivot = Quaternion.angle_axis(angle, axis), Vector3._of(point)
        self.position = pivot + turn * (self.position - pivot)
        self._turn(turn, Space.WORLD)

    def look_at(self, target: Transform | ArrayLike, world_up: ArrayLike = Vector3.up) -> None:
        """Point `forward` at a world position or another Transform. Nothing changes if it is already there."""
        ahead = (target.position if isinstance(target, Transform) else Vector3._of(target)) - self.position
        if ahead != Vector3.zero:
            self.rotation = Quaternion.look_rotation(ahead, world_up)

    @staticmethod
    def blend(a: Transform, b: Transform, t: float) -> Transform:
        """A new Transform between two world poses. Rotation slerps; `t` is held to 0…1."""
        return Transform(
            Vector3.lerp(a.position, b.position, t),
            Quaternion.slerp(a.rotation, b.rotation, t),
            Vector3.lerp(a.lossy_scale, b.lossy_scale, t),
        )
