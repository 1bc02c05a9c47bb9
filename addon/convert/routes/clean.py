"""Route `clean`: every object's own axes turn with the world's, so no turn or scale is left over."""

from collections.abc import Sequence

import numpy as np

from ...settings import Forward
from ...unity import batch
from ...unity.batch.arrays import Floats, Indices
from ...unity.batch.hierarchy import scale_signs
from ...unity.batch.matrices import handedness
from ..axes import to_y_up
from ..model import Model
from ..snapshot import Item, Snapshot
from .shared import FBX_TURNS, exported_rows, frames_of, labels_of, matrix_remarks, reframed, true_locals


def clean_model(snapshot: Snapshot, forward: Forward) -> Model:
    """A Y-up model in metres. Bones keep Y along the bone, and a mirror stays on the artist's axis."""
    rows, parents = clean_rows(snapshot.items)
    items = [snapshot.items[row] for row in rows]
    local, flat = true_locals(snapshot, rows, parents)
    signs = _signs(local, snapshot.scale[..., rows, :], snapshot.mount[..., rows, :, :])

    object_frame = to_y_up(forward).T
    frames = frames_of(items, {"bone": np.eye(3), **FBX_TURNS}, object_frame)
    local = reframed(local, frames, parents, object_frame)
    axis_of = np.abs(frames)
    positions, rotations, scales = batch.decompose(local, (signs[..., None, :] @ axis_of)[..., 0, :])
    return Model(
        labels_of(items),
        parents,
        positions * snapshot.unit_scale,
        rotations,
        np.where((flat[..., None, :] @ axis_of)[..., 0, :], 0.0, scales),
        matrix_remarks(items, local),
        node_frames=frames / snapshot.unit_scale,
    )


def clean_rows(items: Sequence[Item]) -> tuple[Indices, Indices]:
    """The exported rows and their parents. A row whose parent stays behind hangs from the next one up."""
    nearest = {-1: -1}
    hung = []
    for row, item in enumerate(items):
        above = -1 if item.parenting == "vertex" else nearest[item.parent]
        nearest[row] = row if item.exported else above
        hung.append(above)
    return exported_rows(items, hung)


def _signs(local: Floats, scale: Floats, mount: Floats) -> Floats:
    """The artist's signs, with one more flipped where a parent inverse or a constraint adds a mirror."""
    signs = scale_signs(scale)
    added = handedness(local) * signs.prod(axis=-1)
    axis = np.diagonal(mount[..., :3, :3], axis1=-2, axis2=-1).argmin(axis=-1)
    return signs * np.where(np.arange(3) == axis[..., None], added[..., None], 1.0)
