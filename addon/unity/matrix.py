"""Unity's Matrix4x4."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from . import batch
from .batch.matrices import SKEW_TOLERANCE, affine, determinant, skew
from .components import Immutable
from .quaternion import Quaternion
from .vector import Vector3, Vector4


class _Entry:
    """`m03` and the like: the row, then the column."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._index = int(name[1]), int(name[2])

    def __get__(self, matrix: Matrix4x4, owner: type) -> float:
        return self if matrix is None else matrix[self._index]


class Matrix4x4(Immutable):
    """A matrix that acts on column vectors, built from its four columns.

    Index it as `m[row, column]`, `m[row + 4 * column]` or `m.m03`. numpy reads it as rows.
    """

    __slots__ = ()
    _shape = (4, 4)

    identity: ClassVar[Matrix4x4]
    zero: ClassVar[Matrix4x4]

    m00, m01, m02, m03 = _Entry(), _Entry(), _Entry(), _Entry()
    m10, m11, m12, m13 = _Entry(), _Entry(), _Entry(), _Entry()
    m20, m21, m22, m23 = _Entry(), _Entry(), _Entry(), _Entry()
    m30, m31, m32, m33 = _Entry(), _Entry(), _Entry(), _Entry()

    def __init__(
        self,
        column0: ArrayLike = Vector4.zero,
        column1: ArrayLike = Vector4.zero,
        column2: ArrayLike = Vector4.zero,
        column3: ArrayLike = Vector4.zero,
    ) -> None:
        self._hold(np.stack([column0, column1, column2, column3], axis=-1))

    @classmethod
    def from_rows(cls, rows: ArrayLike) -> Self:
        """From a 4×4 array or nested lists, as the matrix is written on paper."""
        return cls._of(rows)

    @classmethod
    def translate(cls, vector: ArrayLike) -> Self:
        return cls.trs(vector, Quaternion.identity, Vector3.one)

    @classmethod
    def rotate(cls, rotation: ArrayLike) -> Self:
        return cls.trs(Vector3.zero, rotation, Vector3.one)

    @classmethod
    def scale(cls, vector: ArrayLike) -> Self:
        return cls.trs(Vector3.zero, Quaternion.identity, vector)

    @classmethod
    def trs(cls, position: ArrayLike, rotation: ArrayLike, scale: ArrayLike) -> Self:
        """Scale, then rotate, then translate."""
        return cls._of(batch.trs(position, rotation, scale))

    @classmethod
    def inverse_trs(cls, position: ArrayLike, rotation: ArrayLike, scale: ArrayLike) -> Self:
        """The inverse of `trs` for a unit rotation, in closed form. All zeros where a scale is zero."""
        return cls._of(batch.inverse_orthogonal(batch.trs(position, rotation, scale)))

    @classmethod
    def from_axes(cls, right: ArrayLike, up: ArrayLike, forward: ArrayLike, position: ArrayLike = Vector3.zero) -> Self:
        """Local to world, for a frame with these axes and this origin."""
        return cls._of(affine(np.stack([right, up, forward], axis=-1), position))

    @classmethod
    def inverse_from_axes(
        cls, right: ArrayLike, up: ArrayLike, forward: ArrayLike, position: ArrayLike = Vector3.zero
    ) -> Self:
        """World to local, in closed form. Raises ValueError unless the axes stand at right angles."""
        frame = cls.from_axes(right, up, forward, position)
        if skew(frame) > SKEW_TOLERANCE:
            raise ValueError("the axes are not at right angles; use from_axes(...).inverse")
        return cls._of(batch.inverse_orthogonal(frame))

    @classmethod
    def look_at(cls, source: ArrayLike, target: ArrayLike, up: ArrayLike = Vector3.up) -> Self:
        """An object at `source` that faces `target`. It is not a view matrix."""
        return cls._of(batch.look_at(source, target, up))

    @classmethod
    def view(cls, position: ArrayLike, rotation: ArrayLike) -> Self:
        """The `worldToCameraMatrix` of a camera with this pose. The camera looks down its −Z."""
        return cls._of(batch.view_matrix(position, rotation))

    def __getitem__(self, index: int | tuple[int, int]) -> float:
        row, column = index if isinstance(index, tuple) else (index % 4, index // 4)
        if not (0 <= row < 4 and 0 <= column < 4):
            raise IndexError(f"a Matrix4x4 has no entry {index}")
        return float(self._array[row, column])

    def __iter__(self) -> Iterator[float]:
        return iter(self._array.T.ravel().tolist())

    @overload
    def __mul__(self, other: Matrix4x4) -> Matrix4x4: ...
    @overload
    def __mul__(self, other: Vector4) -> Vector4: ...
    def __mul__(self, other: Matrix4x4 | Vector4) -> Matrix4x4 | Vector4:
        """`a * b` applies `b` first."""
        if isinstance(other, Matrix4x4 | Vector4):
            return other._of(self._array @ other._array)
        return NotImplemented

    def __eq__(self, other: object) -> bool:
        """True where each column is less than 1e-5 from the other's."""
        if not isinstance(other, Matrix4x4):
            return NotImplemented
        return all(self.get_column(index) == other.get_column(index) for index in range(4))

    def __repr__(self) -> str:
        return f"Matrix4x4.from_rows({self._array.tolist()})"

    def __str__(self) -> str:
        cells = [[f"{value:z.5f}" for value in row] for row in self._array]
        width = max(len(cell) for row in cells for cell in row)
        return "\n".join("  ".join(cell.rjust(width) for cell in row) for row in cells)

    def get_row(self, index: int) -> Vector4:
        return Vector4._of(self._array[index])

    def get_column(self, index: int) -> Vector4:
        return Vector4._of(self._array[:, index])

    def get_position(self) -> Vector3:
        return self.get_column(3).xyz

    position = property(get_position)

    @property
    def rotation(self) -> Quaternion:
        """The nearest rotation. As in Unity, it does not go with the `lossy_scale` of a mirror."""
        return Quaternion.from_matrix(self)

    @property
    def lossy_scale(self) -> Vector3:
        """The length of each axis. A mirror is put on X."""
        return Vector3._of(batch.decompose(self)[2])

    @property
    def inverse(self) -> Self:
        """All zeros for a singular matrix."""
        return self._of(batch.inverse(self))

    @property
    def transpose(self) -> Self:
        return self._of(self._array.T)

    @property
    def determinant(self) -> float:
        return float(determinant(self))

    @property
    def is_identity(self) -> bool:
        return self == Matrix4x4.identity

    def valid_trs(self) -> bool:
        """Whether position, rotation and a scale without zeros can describe it."""
        return bool(batch.valid_trs(self))

    def change_basis(self, basis: ArrayLike) -> Self:
        """basis · self · basis⁻¹: the same transform in the coordinates that `basis` converts to."""
        return self._of(batch.change_basis(self, basis))

    def multiply_point(self, point: ArrayLike) -> Vector3:
        """Transform a point and divide by w."""
        return Vector3._of(batch.multiply_point(self, point))

    def multiply_point_3x4(self, point: ArrayLike) -> Vector3:
        """Transform a point, ignoring the last row."""
        return Vector3._of(batch.multiply_point_3x4(self, point))

    def multiply_vector(self, vector: ArrayLike) -> Vector3:
        """Rotate and scale, without the translation."""
        return Vector3._of(batch.multiply_vector(self, vector))


Matrix4x4.identity, Matrix4x4.zero = Matrix4x4.from_rows(np.eye(4)), Matrix4x4()
