"""Unity's Vector3 and Vector4."""

from __future__ import annotations

from numbers import Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from . import batch
from .batch.vectors import EPSILON
from .components import Components


class _Vector(Components):
    __slots__ = ()

    def __add__(self, other: Self) -> Self:
        return self._of(self._array + other._array) if isinstance(other, type(self)) else NotImplemented

    def __sub__(self, other: Self) -> Self:
        return self._of(self._array - other._array) if isinstance(other, type(self)) else NotImplemented

    def __neg__(self) -> Self:
        return self._of(-self._array)

    def __mul__(self, factor: float) -> Self:
        return self._of(self._array * float(factor)) if isinstance(factor, Real) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Self:
        return self._of([value / divisor for value in self]) if isinstance(divisor, Real) else NotImplemented

    def __eq__(self, other: object) -> bool:
        """True where the two are less than 1e-5 apart."""
        return self.distance(self, other) < EPSILON if isinstance(other, type(self)) else NotImplemented

    @property
    def magnitude(self) -> float:
        return float(batch.magnitude(self))

    @property
    def sqr_magnitude(self) -> float:
        return self.dot(self, self)

    @property
    def normalized(self) -> Self:
        """Length 1, or zero where the length is 1e-5 or less."""
        return self._of(batch.normalize(self))

    @staticmethod
    def dot(a: ArrayLike, b: ArrayLike) -> float:
        return float(batch.dot(a, b))

    @staticmethod
    def distance(a: ArrayLike, b: ArrayLike) -> float:
        return float(batch.magnitude(np.asarray(a) - np.asarray(b)))

    @classmethod
    def scale(cls, a: ArrayLike, b: ArrayLike) -> Self:
        """Multiply component by component."""
        return cls._of(np.asarray(a) * np.asarray(b))

    @classmethod
    def project(cls, vector: ArrayLike, on_normal: ArrayLike) -> Self:
        """The part of `vector` along `on_normal`."""
        return cls._of(batch.project(vector, on_normal))

    @classmethod
    def lerp(cls, a: ArrayLike, b: ArrayLike, t: float) -> Self:
        """The point `t` of the way from `a` to `b`, with `t` held to 0…1."""
        return cls.lerp_unclamped(a, b, np.clip(t, 0.0, 1.0))

    @classmethod
    def lerp_unclamped(cls, a: ArrayLike, b: ArrayLike, t: float) -> Self:
        return cls._of(batch.vector_lerp(a, b, t))


class Vector3(_Vector):
    """A point or direction: +X right, +Y up, +Z forward."""

    __slots__ = ()
    _shape = (3,)

    zero: ClassVar[Vector3]
    one: ClassVar[Vector3]
    right: ClassVar[Vector3]
    left: ClassVar[Vector3]
    up: ClassVar[Vector3]
    down: ClassVar[Vector3]
    forward: ClassVar[Vector3]
    back: ClassVar[Vector3]

    def __init__(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> None:
        self._hold((x, y, z))

    @classmethod
    def cross(cls, a: ArrayLike, b: ArrayLike) -> Self:
        return cls._of(batch.cross(a, b))

    @staticmethod
    def angle(a: ArrayLike, b: ArrayLike) -> float:
        """Degrees between the two, 0 to 180."""
        return float(batch.vector_angle(a, b))

    @staticmethod
    def signed_angle(a: ArrayLike, b: ArrayLike, axis: ArrayLike) -> float:
        """`angle`, negative where a × b points against `axis`."""
        return float(batch.signed_angle(a, b, axis))

    @classmethod
    def project_on_plane(cls, vector: ArrayLike, plane_normal: ArrayLike) -> Self:
        return cls._of(batch.project_on_plane(vector, plane_normal))

    @classmethod
    def slerp(cls, a: ArrayLike, b: ArrayLike, t: float) -> Self:
        """Turn the direction evenly and blend the length, with `t` held to 0…1."""
        return cls.slerp_unclamped(a, b, np.clip(t, 0.0, 1.0))

    @classmethod
    def slerp_unclamped(cls, a: ArrayLike, b: ArrayLike, t: float) -> Self:
        return cls._of(batch.vector_slerp(a, b, t))

    @classmethod
    def from_cylindrical(cls, radius: float, azimuth: float, height: float) -> Self:
        return cls._of(batch.from_cylindrical((radius, azimuth, height)))

    def to_cylindrical(self) -> tuple[float, float, float]:
        """(radius, azimuth, height) about +Y. Azimuth is a yaw in degrees: 0 at +Z, 90 at +X."""
        return tuple(batch.to_cylindrical(self).tolist())

    @classmethod
    def from_spherical(cls, radius: float, azimuth: float, elevation: float) -> Self:
        return cls._of(batch.from_spherical((radius, azimuth, elevation)))

    def to_spherical(self) -> tuple[float, float, float]:
        """(radius, azimuth, elevation). Azimuth is as in `to_cylindrical`; elevation is 90 at +Y."""
        return tuple(batch.to_spherical(self).tolist())


class Vector4(_Vector):
    """Homogeneous coordinates: w is 1 for a point and 0 for a direction."""

    __slots__ = ()
    _shape = (4,)

    zero: ClassVar[Vector4]
    one: ClassVar[Vector4]

    def __init__(self, x: float = 0.0, y: float = 0.0, z: float = 0.0, w: float = 0.0) -> None:
        self._hold((x, y, z, w))

    @property
    def w(self) -> float:
        return self[3]

    @property
    def xyz(self) -> Vector3:
        """Unity's cast to Vector3: w is dropped, not divided by."""
        return Vector3._of(self._array[:3])

    @classmethod
    def point(cls, position: ArrayLike) -> Self:
        return cls._of(np.append(position, 1.0))

    @classmethod
    def direction(cls, direction: ArrayLike) -> Self:
        return cls._of(np.append(direction, 0.0))


Vector3.zero, Vector3.one = Vector3(0, 0, 0), Vector3(1, 1, 1)
Vector3.right, Vector3.left = Vector3(1, 0, 0), Vector3(-1, 0, 0)
Vector3.up, Vector3.down = Vector3(0, 1, 0), Vector3(0, -1, 0)
Vector3.forward, Vector3.back = Vector3(0, 0, 1), Vector3(0, 0, -1)
Vector4.zero, Vector4.one = Vector4(0, 0, 0, 0), Vector4(1, 1, 1, 1)
