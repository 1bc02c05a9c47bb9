"""Array types and shape handling that every kernel shares."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]

# Small enough that a kernel's temporaries stay in the processor's cache.
_ROWS_AT_ONCE = 4096


def shaped(values: ArrayLike, *tail: int) -> Floats:
    """`values` as float64. Raises ValueError unless its last axes are `tail`."""
    array = np.asarray(values, dtype=np.float64)
    if array.shape[array.ndim - len(tail) :] != tail:
        wanted = ", ".join(["...", *map(str, tail)])
        raise ValueError(f"expected an array of shape ({wanted}), got {array.shape}")
    return array


def column(values: ArrayLike) -> Floats:
    """One number for each row, shaped to multiply the rows."""
    return np.asarray(values, dtype=np.float64)[..., None]


def ratio(numerator: ArrayLike, denominator: ArrayLike, otherwise: float = 0.0) -> Floats:
    """numerator / denominator, and `otherwise` where the denominator is zero."""
    numerator, denominator = np.asarray(numerator), np.asarray(denominator)
    zero = denominator == 0
    if not zero.any():
        return np.asarray(np.divide(numerator, denominator))
    return np.where(zero, otherwise, np.divide(numerator, np.where(zero, 1.0, denominator)))


def in_blocks(kernel: Callable[..., None], width: int, *inputs: Floats) -> Floats:
    """Broadcast `inputs` and call `kernel(out, *inputs)` on a few thousand rows at a time.

    The kernel gets each array as (components, rows), and writes `width` components into `out`.
    """
    lead = np.broadcast(*(array[..., 0] for array in inputs)).shape
    full = (array if array.shape[:-1] == lead else np.broadcast_to(array, (*lead, array.shape[-1])) for array in inputs)
    rows = [array.reshape(-1, array.shape[-1]) for array in full]
    out = np.empty((len(rows[0]), width))
    for start in range(0, len(out), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        kernel(out[part].T, *(array[part].T for array in rows))
    return out.reshape(*lead, width)


def sin_cos_doubled(radians: Floats) -> tuple[Floats, Floats]:
    """The sine and cosine of 2 × `radians`, from one tangent, which costs less than either of them."""
    tangent = np.tan(radians)
    share = tangent * tangent
    share += 1.0
    np.divide(2.0, share, out=share)
    tangent *= share
    share -= 1.0
    return tangent, share
