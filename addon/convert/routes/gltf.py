"""Route `gltf`: what Blender's glTF exporter writes with +Y up."""

from collections.abc import Sequence

import numpy as np

from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices
from ...unity.batch.matrices import affine
from ..axes import Z_UP_TO_Y_UP, rotation_in_axes
from ..evidence import Remark
from ..file_nodes import FileNodes
from ..snapshot import Item, Kind, Snapshot
from . import shared

_AIMED: tuple[Kind, ...] = ("camera", "light")


def gltf_model(snapshot: Snapshot, rest_bones: bool) -> FileNodes:
    """The nodes that the exporter writes. It decomposes in Blender's axes, then swaps axes, and ignores Unit Scale."""
    rows, parents = shared.exported_rows(snapshot.items, _exported_ancestors(snapshot.items))
    items = [snapshot.items[row] for row in rows]
    frames = shared.frames_of(items, dict.fromkeys(("bone", *_AIMED), Z_UP_TO_Y_UP), np.eye(3))
    local, world, misplaced = _matrices(snapshot, rows, parents, frames, rest_bones)
    on_bone = shared.flags([_is_on_bone(snapshot.items, item) for item in items])

    # A skinned mesh has no transform of its own in glTF, so its children carry it.
    skinned = shared.flags([item.skinned for item in items])
    with_skins = local.copy()
    for child in np.flatnonzero((parents >= 0) & skinned[parents]):
        mesh, above = parents[child], parents[parents[child]]
        below_rig = above >= 0 and items[above].kind == "armature"
        local[child] = with_skins[mesh] @ with_skins[child] if below_rig else world[child]
    local[skinned & ~on_bone] = np.eye(4)

    positions, rotations, scales = shared.decompose_as_blender(local)
    # The exporter forgets the collection's origin for an instance on a bone.
    offsets = np.array([item.instance_offset or (0.0, 0.0, 0.0) for item in items]).reshape(-1, 3) * ~on_bone[:, None]
    positions -= batch.rotate(rotations, scales * offsets)
    return FileNodes(
        shared.labels_of(items),
        parents,
        positions @ Z_UP_TO_Y_UP.T,
        rotation_in_axes(rotations, Z_UP_TO_Y_UP),
        scales[:, [0, 2, 1]],
        shared.matrix_remarks(items, local)
        | _remarks(snapshot.items, items, parents)
        | {Remark.GLTF_MISPLACED: misplaced},
        is_gltf=True,
        node_frames=frames @ Z_UP_TO_Y_UP.T,
    )


def _exported_ancestors(items: Sequence[Item]) -> list[int]:
    """Each item's nearest ancestor that is exported, or −1."""
    ancestors: list[int] = []
    for item in items:
        ancestors.append(item.parent if item.parent < 0 or items[item.parent].exported else ancestors[item.parent])
    return ancestors


def _matrices(
    snapshot: Snapshot, rows: Indices, parents: Indices, frames: Floats, rest_bones: bool
) -> tuple[Floats, Floats, Flags]:
    """Local and world matrices, and the nodes that the exporter puts elsewhere below their parents than Blender does.

    The matrices have the exporter's wrong places only with `rest_bones`.
    """
    posed, flat = shared.true_locals(snapshot, rows, parents)
    posed[..., :3] *= ~flat[..., None, :]
    bones = shared.flags([snapshot.items[row].kind == "bone" for row in rows])
    resting = np.where(bones[:, None, None], snapshot.parent_offset[rows], posed)
    local = shared.reframed(resting if rest_bones else posed, frames, parents, np.eye(3))
    world, misplaced = snapshot.world[rows] @ affine(frames), _may_be_misplaced(snapshot.items)[rows]
    if misplaced.any():
        all_frames = np.tile(np.eye(4), (len(snapshot.items), 1, 1))
        all_frames[rows] = affine(frames)
        written_world = _exported_worlds(snapshot, all_frames)[rows]
        written = batch.inverse(shared.of_parents(written_world, parents, np.eye(4))) @ written_world
        in_blender = shared.reframed(resting, frames, parents, np.eye(3))
        misplaced &= ~np.isclose(written, in_blender, 1e-4, 1e-4).all(axis=(1, 2))
        if rest_bones:
            world, local[misplaced] = written_world, written[misplaced]
    return local, world, misplaced


def _remarks(all_items: Sequence[Item], items: Sequence[Item], parents: Indices) -> dict[Remark, Flags]:
    aimed = shared.flags([item.kind in _AIMED for item in items])
    lost = [
        parent >= 0 and items[parent].kind == "bone" and all_items[item.parent].kind != "bone"
        for item, parent in zip(items, parents.tolist(), strict=True)
    ]
    instanced = [item.parent >= 0 and all_items[item.parent].copies_children for item in items]
    return {
        Remark.GLTF_CHILD: aimed,
        Remark.GLTF_OPTIONAL: aimed | ((parents >= 0) & aimed[parents]),
        Remark.GLTF_LOST: shared.flags(lost),
        Remark.GLTF_INSTANCED: shared.flags(instanced),
        Remark.NESTED_COLLECTION: shared.flags([item.instances_nested for item in items]),
    }


def _is_on_bone(items: Sequence[Item], item: Item) -> bool:
    """Whether it is an object whose parent is a bone."""
    return item.parent >= 0 and item.kind != "bone" and items[item.parent].kind == "bone"


def _may_be_misplaced(items: Sequence[Item]) -> Flags:
    """The descendants of objects on bones, and all that an instance's transform reaches twice."""
    affected: list[bool] = []
    for item in items:
        below = item.parent >= 0 and (affected[item.parent] or _is_on_bone(items, items[item.parent]))
        affected.append(below or item.placed_as_instance)
    return shared.flags(affected)


def _exported_worlds(snapshot: Snapshot, frames: Floats) -> Floats:
    """Each item's world matrix as the exporter has it, which includes `frames`, the 4×4 turn of the item's axes.

    The exporter moves an object on a bone from the posed bone to the resting one, and each descendant with its parent.
    On the way it moves a second rig's bones and an instance's contents twice, and forgets the turn that it gave a
    camera or light. Older exporters also apply a collection instance's transform twice to the instancer's children.
    """
    items, world = snapshot.items, snapshot.world
    undo_world = batch.inverse(world)
    result, before_carrying, in_rig = world.copy(), world.copy(), snapshot.parent_offset.copy()
    rig_of: dict[int, int] = {}
    carried = {-1: False}
    # For the contents of an instance: what the exporter has as its instancer's world, and what undoes the true one.
    instance_spaces = {-1: (np.eye(4), np.eye(4))}
    for row, item in enumerate(items):
        parent = item.parent
        exported_space, undo_space = instance_spaces[parent]
        if item.in_instance or item.placed_as_instance:
            exported_space, undo_space = result[parent], undo_world[parent] if item.in_instance else undo_space
        instance_spaces[row] = exported_space, undo_space
        result[row] = exported_space @ undo_space @ world[row]
        if item.kind == "bone":
            rig_of[row] = rig_of.get(parent, parent)
            if parent in rig_of:
                in_rig[row] = in_rig[parent] @ in_rig[row]
            result[row] = result[rig_of[row]] @ in_rig[row]
        elif parent in rig_of:
            rig, before_carrying[row] = rig_of[parent], result[row]
            posed_bone = result[rig] @ undo_world[rig] @ world[parent]
            result[row] = result[rig] @ in_rig[parent] @ batch.inverse(posed_bone) @ result[row]
        result[row] = result[row] @ frames[row]
        if carried[parent]:
            before_carrying[row] = result[row]
            result[row] = result[parent] @ batch.inverse(before_carrying[parent]) @ result[row]
        carried[row] = carried[parent] or _is_on_bone(items, item)
    return result
