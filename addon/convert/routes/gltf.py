"""Route `gltf`: what Blender's glTF exporter writes with +Y up, cameras and lights."""

import numpy as np

from ...unity import batch
from ...unity.batch.matrices import affine
from ..axes import Z_UP_TO_Y_UP, rotation_in_axes
from ..evidence import Remark
from ..model import Model
from ..snapshot import Snapshot
from .gltf_rest import carried_rows, resting_worlds
from .shared import (
    decompose_as_blender,
    exported_rows,
    flags,
    frames_of,
    labels_of,
    matrix_remarks,
    reframed,
    true_locals,
)


def gltf_model(snapshot: Snapshot, rest_bones: bool) -> Model:
    """The exporter decomposes in Blender's axes, then swaps axes. It ignores the scene's unit scale."""
    rows, parents = exported_rows(snapshot.items, [item.parent for item in snapshot.items])
    items = [snapshot.items[row] for row in rows]
    local, flat = true_locals(snapshot, rows, parents)
    local[..., :3] *= ~flat[..., None, :]
    if rest_bones:
        bones = flags([item.kind == "bone" for item in items])
        local[bones] = snapshot.mount[rows[bones]]
    frames = frames_of(items, dict.fromkeys(("bone", "camera", "light"), Z_UP_TO_Y_UP), np.eye(3))
    local, world = reframed(local, frames, parents, np.eye(3)), snapshot.world[rows] @ affine(frames)
    carried, misplaced = carried_rows(items, parents)
    if rest_bones and carried.any():
        world = resting_worlds(items, parents, snapshot.world[rows], snapshot.mount[rows], affine(frames), carried)
        local[misplaced] = batch.inverse(world[parents[misplaced]]) @ world[misplaced]

    # A skinned mesh has no transform of its own in glTF, so its children carry it.
    skinned = flags([item.skinned for item in items])
    for child in np.flatnonzero((parents >= 0) & skinned[parents]):
        mesh, above = parents[child], parents[parents[child]]
        below_rig = above >= 0 and items[above].kind == "armature"
        local[child] = local[mesh] @ local[child] if below_rig else world[child]
    local[skinned] = np.eye(4)
    positions, rotations, scales = decompose_as_blender(local)
    offsets = np.array([item.instance_offset or (0.0, 0.0, 0.0) for item in items]).reshape(-1, 3)
    positions -= batch.rotate(rotations, scales * offsets)
    return Model(
        labels_of(items),
        parents,
        positions @ Z_UP_TO_Y_UP.T,
        rotation_in_axes(rotations, Z_UP_TO_Y_UP),
        scales[:, [0, 2, 1]],
        matrix_remarks(items, local)
        | {
            Remark.GLTF_CHILD: flags([item.kind in ("camera", "light") for item in items]),
            Remark.GLTF_MISPLACED: misplaced,
            Remark.NESTED_COLLECTION: flags([item.instances_nested for item in items]),
        },
        is_gltf=True,
        node_frames=frames @ Z_UP_TO_Y_UP.T,
    )
