"""Routes `fbx` and `blend`: what Blender's own FBX exporter writes, its faults included."""

import numpy as np

from ...settings.resolved import StockStyle
from ...unity.batch.arrays import Floats
from ...unity.batch.matrices import affine
from ..axes import Z_UP_TO_Y_UP
from ..file_nodes import FileNodes, NodeLabel
from ..snapshot import Snapshot
from . import shared


def stock_fbx_model(snapshot: Snapshot, scale_in_header: bool) -> FileNodes:
    """The nodes that the exporter writes. The unit goes into top-level scales, or with `scale_in_header` there."""
    rows, parents = shared.exported_rows(snapshot.items, _kept_parents(snapshot))
    items = [snapshot.items[row] for row in rows]

    blender_parents = np.array([item.parent for item in snapshot.items], dtype=np.intp)
    world = shared.of_parents(snapshot.world, blender_parents, np.eye(4)) @ snapshot.local
    to_file = affine(Z_UP_TO_Y_UP * (1.0 if scale_in_header else 100.0 * snapshot.unit_scale))
    # A skinned mesh gets its world matrix even where it stays below some other parent.
    in_world = (parents < 0) | shared.flags([item.skinned for item in items])
    local = np.where(in_world[:, None, None], to_file @ world[rows], snapshot.local[rows])

    leaves = [index for index, item in enumerate(items) if item.leaf_length is not None]
    tails = np.array([(0.0, items[index].leaf_length, 0.0) for index in leaves]).reshape(-1, 3)
    bones = [items[index] for index in leaves]
    frames = shared.frames_of(items + bones, shared.FBX_TURNS, np.eye(3))
    local = np.concatenate([local, affine(np.eye(3), tails)]) @ affine(frames)
    return FileNodes(
        shared.labels_of(items) + [NodeLabel(f"{bone.name}_end", f"{bone.file_name}_end", "bone") for bone in bones],
        np.concatenate([parents, np.array(leaves, dtype=np.intp)]),
        *shared.decompose_as_blender(local),
        shared.matrix_remarks(items + bones, local),
        metres_per_unit=snapshot.unit_scale if scale_in_header else 0.01,
        node_frames=frames,
    )


def stock_style_model(snapshot: Snapshot, stock: StockStyle, to_file: Floats) -> FileNodes:
    """What True Up writes in that exporter's style: its hierarchy and its axes, but with everything in place."""
    rows, parents = shared.exported_rows(snapshot.items, _kept_parents(snapshot))
    items = [snapshot.items[row] for row in rows]
    local, flat = shared.true_locals(snapshot, rows, parents)
    frames = shared.frames_of(
        items, {"armature": np.eye(3), "bone": np.eye(3), **shared.FBX_TURNS}, object_frame_of(stock)
    )
    local = affine(np.linalg.inv(shared.of_parents(frames, parents, np.linalg.inv(to_file)))) @ local @ affine(frames)
    positions, rotations, scales = shared.decompose_as_blender(local)
    return FileNodes(
        shared.labels_of(items),
        parents,
        positions,
        rotations,
        np.where((flat[..., None, :] @ np.abs(frames))[..., 0, :], 0.0, scales),
        shared.matrix_remarks(items, local),
        np.reshape(stock.axes, (3, 3)).astype(np.float64),
        stock.metres_per_unit,
        node_frames=frames,
    )


def object_frame_of(stock: StockStyle) -> Floats:
    """The 3×3 matrix that takes a vector in a mesh's or an empty's node to its Blender object's axes."""
    if not stock.applied_scale:
        return np.eye(3)
    return Z_UP_TO_Y_UP.T @ np.reshape(stock.axes, (3, 3)) / stock.applied_scale


def _kept_parents(snapshot: Snapshot) -> list[int]:
    return [item.parent if item.parenting == "plain" and not item.skinned_to_parent else -1 for item in snapshot.items]
