"""Route `clean`: every object's own axes turn with the world's, so no turn or scale is left over."""

from collections.abc import Sequence

import numpy as np

from ...settings import Settings
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices
from ...unity.batch.hierarchy import scale_signs
from ...unity.batch.matrices import affine, handedness, skew
from ..axes import Z_UP_TO_Y_UP, to_y_up
from ..file_nodes import FileNodes
from ..snapshot import Item, Snapshot
from . import shared
from .skew import split_skew
from .stretch import with_stretch_in_leaves

# Just above Blender's 32-bit rounding.
_NO_SKEW = 2e-6
# For each value of `bone_axis`, the node's axes in the bone's space. Unity's X is the file's −X.
_BONE_FRAMES = {
    "Y": np.eye(3),
    "-Y": np.diag([1.0, -1.0, -1.0]),
    "X": np.array([[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]),
    "-X": np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]),
    "Z": np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]]),
    "-Z": np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]),
}


def world_to_file(settings: Settings, unit_scale: float) -> Floats:
    """The 3×3 matrix that takes Blender's world to that of the file, in the file's unit."""
    if (stock := settings.stock) is None:
        return to_y_up(settings.forward) * unit_scale
    return np.reshape(stock.axes, (3, 3)).T @ Z_UP_TO_Y_UP * (stock.scale * unit_scale / stock.metres_per_unit)


def clean_model(snapshot: Snapshot, settings: Settings) -> FileNodes:
    """The nodes of a Y-up file in metres. A negative scale stays on the axis where the artist put it."""
    snapshot = with_stretch_in_leaves(snapshot)
    rows, parents = clean_rows(snapshot.items)
    items = [snapshot.items[row] for row in rows.tolist()]
    outer, inner, true_parents = _skew_pairs(items, parents)
    local, flat = shared.true_locals(snapshot, rows, true_parents)
    signs = _signs(local, snapshot.scale[..., rows, :], snapshot.parent_offset[..., rows, :, :])

    object_frame = to_y_up(settings.forward).T
    frames = shared.frames_of(items, {"bone": _BONE_FRAMES[settings.bone_axis], **shared.FBX_TURNS}, object_frame)
    axis_of = np.abs(frames)
    signs = (signs[..., None, :] @ axis_of)[..., 0, :]
    if settings.rig == "as-is":
        local = shared.reframed(local, frames, true_parents, object_frame)
    else:
        applied = np.reshape([item.applied_transform or np.eye(3).ravel() for item in items], (-1, 3, 3))
        frames = np.linalg.inv(applied) @ frames
        local = affine(np.linalg.inv(shared.of_parents(frames, true_parents, object_frame))) @ local @ affine(frames)
    if len(inner):
        scale = (snapshot.scale[..., rows[inner], None, :] @ axis_of[inner])[..., 0, :]
        holds_position = shared.flags([items[row].holds_position for row in outer.tolist()])
        local[..., outer, :, :], local[..., inner, :, :] = _split(local[..., inner, :, :], scale, holds_position)
        signs[..., outer, :] = 1.0
    if settings.rig == "as-is":
        positions, rotations, scales = batch.decompose(local, signs)
    else:
        positions, rotations, scales = _with_joints_in_place(local, signs, parents, items)
    return FileNodes(
        shared.labels_of(items),
        parents,
        positions * snapshot.unit_scale,
        rotations,
        np.where((flat[..., None, :] @ axis_of)[..., 0, :], 0.0, scales),
        shared.matrix_remarks(items, local),
        node_frames=frames / snapshot.unit_scale,
    )


def _skew_pairs(items: Sequence[Item], parents: Indices) -> tuple[Indices, Indices, Indices]:
    """The nodes that hold a skew, their children, and each node's parent as if there were no such nodes."""
    inner = np.flatnonzero(shared.flags([item.holds_skew for item in items])[parents] & (parents >= 0))
    outer, true_parents = parents[inner], parents.copy()
    true_parents[inner] = parents[outer]
    return outer, inner, true_parents


def _split(local: Floats, scale: Floats, holds_position: Flags) -> tuple[Floats, Floats]:
    """As `split_skew`, but with the position in the outer matrix where that is to hold it."""
    shift = np.where(holds_position[:, None], local[..., :3, 3], 0.0)
    outer, inner = split_skew(affine(local[..., :3, :3], local[..., :3, 3] - shift), scale)
    return affine(outer[..., :3, :3], shift), inner


def _with_joints_in_place(
    local: Floats, signs: Floats, parents: Indices, items: Sequence[Item]
) -> tuple[Floats, Floats, Floats]:
    """Position, rotation and scale, where each node makes up for the skew that its parent has lost.

    A leaf that the export adds has no curves, so it cannot make up for anything.
    """
    positions, rotations, scales = batch.decompose(local, signs)
    skewed = (skew(local) > _NO_SKEW).reshape(-1, len(parents)).any(axis=0)
    lost: dict[int, Floats] = {}
    for row, parent in enumerate(parents.tolist()):
        if (skewed[row] or parent in lost) and not items[row].is_added_leaf:
            wanted = lost.get(parent, np.eye(4)) @ local[..., row, :, :]
            values = positions[..., row, :], rotations[..., row, :], scales[..., row, :]
            for stored, value in zip(values, batch.decompose(wanted, signs[..., row, :]), strict=True):
                stored[...] = value
            undo = batch.inverse(batch.trs(*values))
            lost[row] = np.where(undo.any(axis=(-1, -2), keepdims=True), undo @ wanted, np.eye(4))
    return positions, rotations, scales


def clean_rows(items: Sequence[Item]) -> tuple[Indices, Indices]:
    """The exported rows and their parents. A row whose parent is left out hangs from the next ancestor."""
    nearest = {-1: -1}
    hung = []
    for row, item in enumerate(items):
        above = -1 if item.parenting == "vertex" else nearest[item.parent]
        nearest[row] = row if item.exported else above
        hung.append(above)
    return shared.exported_rows(items, hung)


def _signs(local: Floats, scale: Floats, parent_offset: Floats) -> Floats:
    """The artist's signs, with one more flipped where a parent inverse or a constraint adds a mirror."""
    signs = scale_signs(scale)
    added = handedness(local) * signs.prod(axis=-1)
    if (added > 0).all():
        return signs
    axis = np.diagonal(parent_offset[..., :3, :3], axis1=-2, axis2=-1).argmin(axis=-1)
    return signs * np.where(np.arange(3) == axis[..., None], added[..., None], 1.0)
