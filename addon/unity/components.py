"""What Vector3, Vector4 and Quaternion share: a fixed row of floats that cannot change."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .batch.arrays import Floats


class Immutable:
    """A value held in one read-only array."""

    __slots__ = ("_array",)
    _array: Floats
    _shape: ClassVar[tuple[int, ...]]

    # Above a numpy scalar's and below an array's, so that `np.float64(2) * v` stays one of ours.
    __array_priority__ = -1.0
    # Unity's == allows a small distance, and no hash can agree with that.
    __hash__: ClassVar[None] = None  # type: ignore[assignment]

    def _hold(self, values: ArrayLike) -> None:
        array = np.array(values, dtype=np.float64)
        if array.shape != self._shape:
            raise ValueError(f"a {type(self).__name__} needs shape {self._shape}, got {array.shape}")
        array.flags.writeable = False
        object.__setattr__(self, "_array", array)

    @classmethod
    def _of(cls, values: ArrayLike) -> Self:
        value = object.__new__(cls)
        value._hold(values)
        return value

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; make a new one")

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._array,)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype=dtype)

    def equals(self, other: ArrayLike) -> bool:
        """Unity's Equals: exactly the same numbers, where == allows a small difference."""
        return np.array_equal(self._array, other)


class Components(Immutable):
    """An iterable, indexable row that starts with x, y and z."""

    __slots__ = ()

    @property
    def x(self) -> float:
        return self[0]

    @property
    def y(self) -> float:
        return self[1]

    @property
    def z(self) -> float:
        return self[2]

    def __getitem__(self, index: int) -> float:
        return self._array[index].tolist()

    def __iter__(self) -> Iterator[float]:
        return iter(self._array.tolist())

    def __len__(self) -> int:
        return len(self._array)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self))})"

    def __str__(self) -> str:
        return f"({', '.join(f'{value:z.5f}' for value in self)})"
