"""Steps that several routes take."""

from collections.abc import Sequence

import numpy as np

from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices
from ...unity.batch.matrices import SKEW_TOLERANCE, affine, handedness, skew
from ..evidence import Remark
from ..file_nodes import NodeLabel
from ..snapshot import Item, Kind, Snapshot

# Blender's cameras and lights look along −Z. FBX's cameras look along +X and its lights along −Y.
FBX_TURNS: dict[Kind, Floats] = {
    "camera": np.array([[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]]),
    "light": np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]),
}

# Blender's matrices are 32-bit, and a world matrix is a few products away from the channels.
_ROUNDING = 2e-6


def exported_rows(items: Sequence[Item], above: Sequence[int]) -> tuple[Indices, Indices]:
    """The rows that are exported, and their parents among them. `above` has each row's parent, or −1."""
    rows = [row for row, item in enumerate(items) if item.exported]
    index_of = {row: index for index, row in enumerate(rows)}
    parents = [index_of.get(above[row], -1) for row in rows]
    return np.array(rows, dtype=np.intp), np.array(parents, dtype=np.intp)


def labels_of(items: Sequence[Item]) -> list[NodeLabel]:
    return [NodeLabel(item.name, item.file_name, item.kind, item.source) for item in items]


def flags(values: Sequence[bool]) -> Flags:
    return np.array(values, dtype=np.bool_)


def frames_of(items: Sequence[Item], by_kind: dict[Kind, Floats], default: Floats) -> Floats:
    """A 3×3 matrix for each item, by its kind."""
    number_of = {kind: number for number, kind in enumerate(by_kind)}
    return np.array([*by_kind.values(), default])[[number_of.get(item.kind, -1) for item in items]]


def of_parents(matrices: Floats, parents: Indices, top: Floats) -> Floats:
    """Each row's parent's matrix, and `top` for a row without a parent."""
    above = matrices.take(parents, axis=-3)
    above[..., parents < 0, :, :] = top
    return above


def reframed(local: Floats, frames: Floats, parents: Indices, root_frame: Floats) -> Floats:
    """The local matrices after each node's axes are turned by its 3×3 in `frames`, with nothing moving in the world."""
    return affine(np.swapaxes(of_parents(frames, parents, root_frame), -1, -2)) @ local @ affine(frames)


def true_locals(snapshot: Snapshot, rows: Indices, parents: Indices) -> tuple[Floats, Flags]:
    """Matrices that take each row to its true place below `parents`, and which of their axes are zero.

    The channels are used where they explain the world matrix, since they stay exact far from the origin and
    below a flattened parent. A zero scale channel counts as 1 in the matrix, so that the rotation survives.
    """
    world, scale = snapshot.world.take(rows, axis=-3), snapshot.scale.take(rows, axis=-2)
    above = of_parents(world, parents, np.eye(4))
    lifted = snapshot.parent_offset.take(rows, axis=-3) @ snapshot.placement.take(rows, axis=-3)
    factors = np.concatenate([scale, np.ones_like(scale[..., :1])], axis=-1)[..., None, :]
    authored = lifted * factors
    lifted *= np.where(factors == 0, 1.0, factors)
    sizes = np.abs(above) @ np.abs(authored)
    size = np.maximum(np.maximum(sizes[..., 0, :], sizes[..., 1, :]), sizes[..., 2, :])[..., None, :]
    derived = _any_entry(np.abs(above @ authored - world) > _ROUNDING * size)
    if (is_nan := np.isnan(world)).any():
        derived |= is_nan.any(axis=(-1, -2)) & np.isfinite(above).all(axis=(-1, -2))
    if derived.any():
        undo = batch.inverse(above[derived])
        lifted[derived] = np.where(_any_entry(undo != 0)[:, None, None], undo @ world[derived], lifted[derived])
    return lifted, (scale == 0) & ~derived[..., None]


def _any_entry(flags: Flags) -> Flags:
    """Which (..., 4, 4) matrices of flags have one set. Read as two whole numbers, they are tested far more quickly."""
    halves = np.ascontiguousarray(flags).reshape(*flags.shape[:-2], 16).view(np.uint64)
    return np.asarray((halves[..., 0] | halves[..., 1]) != 0)


def decompose_as_blender(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Blender's `Matrix.decompose`, which writes any mirror as three negative scales."""
    return batch.decompose(matrices, handedness(matrices)[..., None] * np.ones(3))


def matrix_remarks(items: Sequence[Item], matrices: Floats) -> dict[Remark, Flags]:
    return {
        Remark.SHEAR: skew(matrices) > SKEW_TOLERANCE,
        Remark.NOT_EVALUATED: flags([not item.evaluated for item in items]),
    }
