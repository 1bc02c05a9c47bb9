"""Reads Blender's collections into arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...unity.batch.arrays import Floats


def numbers(collection: Any, name: str, dtype: type, width: int = 0) -> NDArray[Any]:
    """A property of every item of a collection, in rows if it has a `width`."""
    values: NDArray[Any] = np.empty(len(collection) * (width or 1), dtype=dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width) if width else values


def matrices(collection: Any, name: str) -> Floats:
    """A matrix property of every item of a collection, as (N, 4, 4) 32-bit floats."""
    return numbers(collection, name, np.float32, 16).reshape(-1, 4, 4).swapaxes(1, 2)


def positions(mesh: Any) -> Floats:
    """The positions of a mesh's vertices, as (N, 3) 32-bit floats."""
    found = mesh.attributes.get("position")
    return np.empty((0, 3)) if found is None else numbers(found.data, "vector", np.float32, 3)
