"""Unity's Quaternion."""

from __future__ import annotations

from typing import ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from . import batch
from .batch.matrices import affine, nearest_rotation
from .batch.quaternions import EQUAL_DOT
from .components import Components
from .vector import Vector3


class Quaternion(Components):
    """A rotation as x, y, z, w. As in Unity, `Quaternion()` is all zeros, not the identity."""

    __slots__ = ()
    _shape = (4,)

    identity: ClassVar[Quaternion]

    def __init__(self, x: float = 0.0, y: float = 0.0, z: float = 0.0, w: float = 0.0) -> None:
        self._hold((x, y, z, w))

    @property
    def w(self) -> float:
        return self[3]

    @overload
    def __mul__(self, other: Quaternion) -> Quaternion: ...
    @overload
    def __mul__(self, other: Vector3) -> Vector3: ...
    def __mul__(self, other: Quaternion | Vector3) -> Quaternion | Vector3:
        """`a * b` applies `b` first; `q * v` rotates a vector. Neither normalises."""
        if isinstance(other, Quaternion):
            return Quaternion._of(batch.multiply(self, other))
        if isinstance(other, Vector3):
            return Vector3._of(batch.rotate(self, other))
        return NotImplemented

    def __neg__(self) -> Self:
        """The same rotation, written the other way."""
        return self._of(-self._array)

    def __eq__(self, other: object) -> bool:
        """True within about 0.16°. As in Unity, q and −q are not equal."""
        return self.dot(self, other) > EQUAL_DOT if isinstance(other, Quaternion) else NotImplemented

    @classmethod
    def euler(cls, x: ArrayLike, y: float | None = None, z: float | None = None) -> Self:
        """Turn about Z, then X, then Y. Takes three angles in degrees, or one vector of them."""
        if (y is None) != (z is None):
            raise TypeError("Quaternion.euler takes three angles or one vector")
        return cls._of(batch.euler_to_quaternion(x if y is None else np.array([x, y, z])))

    @property
    def euler_angles(self) -> Vector3:
        """What a script reads in Unity: each angle in 0…360, and at the pole Z is 0."""
        return Vector3._of(batch.quaternion_to_euler(self))

    @property
    def inspector_angles(self) -> Vector3:
        """What the Inspector shows on a fresh import: signed, closest to zero, and at the pole Y is 0."""
        return Vector3._of(batch.inspector_angles(self))

    @classmethod
    def angle_axis(cls, angle: float, axis: ArrayLike) -> Self:
        """Turn `angle` degrees about `axis`, which may have any length."""
        return cls._of(batch.angle_axis_to_quaternion(angle, axis))

    def to_angle_axis(self) -> tuple[float, Vector3]:
        """An angle in 0…360 and a unit axis."""
        angle, axis = batch.quaternion_to_angle_axis(self)
        return float(angle), Vector3._of(axis)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Self:
        """The rotation nearest to a Matrix4x4 or a 3×3 array. `Matrix4x4.rotate` is the way back."""
        return cls._of(nearest_rotation(affine(np.asarray(matrix)[:3, :3])))

    @classmethod
    def from_to_rotation(cls, from_direction: ArrayLike, to_direction: ArrayLike) -> Self:
        """The smallest turn from one direction to the other."""
        return cls._of(batch.from_to_rotation(from_direction, to_direction))

    @classmethod
    def look_rotation(cls, forward: ArrayLike, upwards: ArrayLike = Vector3.up) -> Self:
        """Point +Z along `forward`, with +Y nearest to `upwards`."""
        return cls._of(batch.look_rotation(forward, upwards))

    @property
    def normalized(self) -> Self:
        """Length 1. Zero becomes the identity."""
        return self._of(batch.normalize_quaternion(self))

    @classmethod
    def inverse(cls, rotation: ArrayLike) -> Self:
        """The opposite turn: the conjugate, not divided by the norm."""
        return cls._of(batch.conjugate(rotation))

    @staticmethod
    def dot(a: ArrayLike, b: ArrayLike) -> float:
        return float(batch.dot(a, b))

    @staticmethod
    def angle(a: ArrayLike, b: ArrayLike) -> float:
        """Degrees between two rotations, and 0 below about 0.16°. `batch.angle_between` is exact."""
        return float(batch.quaternion_angle(a, b))

    @classmethod
    def lerp(cls, a: ArrayLike, b: ArrayLike, t: float) -> Self:
        """Blend the components the short way and normalise, with `t` held to 0…1."""
        return cls._of(batch.lerp(a, b, t))

    @classmethod
    def lerp_unclamped(cls, a: ArrayLike, b: ArrayLike, t: float) -> Self:
        return cls._of(batch.lerp_unclamped(a, b, t))

    @classmethod
    def slerp(cls, a: ArrayLike, b: ArrayLike, t: float) -> Self:
        """Turn at an even speed, the short way, with `t` held to 0…1."""
        return cls._of(batch.slerp(a, b, t))

    @classmethod
    def slerp_unclamped(cls, a: ArrayLike, b: ArrayLike, t: float) -> Self:
        return cls._of(batch.slerp_unclamped(a, b, t))

    @classmethod
    def rotate_towards(cls, a: ArrayLike, b: ArrayLike, max_degrees_delta: float) -> Self:
        """Step from `a` toward `b` without overshooting."""
        return cls._of(batch.rotate_towards(a, b, max_degrees_delta))


Quaternion.identity = Quaternion(0, 0, 0, 1)
