"""Routes `fbx` and `blend`: what Blender's own FBX exporter writes, its faults included."""

import numpy as np

from ...unity.batch.matrices import affine
from ..axes import Z_UP_TO_Y_UP
from ..model import Label, Model
from ..snapshot import Snapshot
from .shared import (
    FBX_TURNS,
    decompose_as_blender,
    exported_rows,
    flags,
    frames_of,
    labels_of,
    matrix_remarks,
    of_parents,
)


def stock_fbx_model(snapshot: Snapshot, scale_in_header: bool) -> Model:
    """By default the unit goes into top-level scales; Unity's own call puts it in the header."""
    hung = [item.parent if item.parenting == "plain" and not item.skinned_to_parent else -1 for item in snapshot.items]
    rows, parents = exported_rows(snapshot.items, hung)
    items = [snapshot.items[row] for row in rows]

    blender_parents = np.array([item.parent for item in snapshot.items], dtype=np.intp)
    world = of_parents(snapshot.world, blender_parents, np.eye(4)) @ snapshot.local
    to_file = affine(Z_UP_TO_Y_UP * (1.0 if scale_in_header else 100.0 * snapshot.unit_scale))
    # A skinned mesh gets its world matrix even where it stays below some other parent.
    in_world = (parents < 0) | flags([item.skinned for item in items])
    local = np.where(in_world[:, None, None], to_file @ world[rows], snapshot.local[rows])

    leaves = [place for place, item in enumerate(items) if item.leaf_length is not None]
    tails = np.array([(0.0, items[place].leaf_length, 0.0) for place in leaves]).reshape(-1, 3)
    bones = [items[place] for place in leaves]
    frames = frames_of(items + bones, FBX_TURNS, np.eye(3))
    local = np.concatenate([local, affine(np.eye(3), tails)]) @ affine(frames)
    return Model(
        labels_of(items) + [Label(f"{bone.name}_end", f"{bone.file_name}_end", "bone") for bone in bones],
        np.concatenate([parents, np.array(leaves, dtype=np.intp)]),
        *decompose_as_blender(local),
        matrix_remarks(items + bones, local),
        metres_per_unit=snapshot.unit_scale if scale_in_header else 0.01,
        node_frames=frames,
    )
