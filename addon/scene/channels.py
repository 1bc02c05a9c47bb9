"""The matrices and channels of one object, bone or instance."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ..unity.batch.arrays import Floats
from .instances import Instance

_IDENTITY = Matrix.Identity(4)


class Channels(NamedTuple):
    """One row of each array of a Snapshot."""

    world: Matrix
    local: Matrix
    mount: Matrix
    placement: Matrix
    scale: tuple[float, ...]


def matrix_array(matrices: Iterable[Matrix]) -> Floats:
    """(N, 4, 4). Going through tuples is several times as fast as letting numpy walk the matrices."""
    return np.array([row[:] for matrix in matrices for row in matrix[:]], dtype=np.float64).reshape(-1, 4, 4)


def xyzw(rotation: Quaternion) -> Floats:
    return np.array([rotation.x, rotation.y, rotation.z, rotation.w])


def positions_of(mesh: Any) -> Floats:
    flat = np.empty(3 * len(mesh.vertices) if mesh else 0, dtype=np.float32)
    if flat.size:
        mesh.attributes["position"].data.foreach_get("vector", flat)
    return flat.astype(np.float64).reshape(-1, 3)


def rotation_property(target: Any) -> str:
    """The name of the property that turns an object or a pose bone in its present mode."""
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(target.rotation_mode, "rotation_euler")


def own_rotation(target: Any) -> Quaternion:
    """The rotation channels of an object or a pose bone, without the delta."""
    if target.rotation_mode == "QUATERNION":
        return target.rotation_quaternion.normalized()
    if target.rotation_mode == "AXIS_ANGLE":
        angle, *axis = target.rotation_axis_angle
        return Quaternion(axis, angle) if any(axis) else Quaternion()
    return target.rotation_euler.to_quaternion()


def delta_rotation(target: Any) -> Quaternion:
    """Applied after `own_rotation`. Bones and axis-angle objects have none."""
    if not hasattr(target, "delta_scale") or target.rotation_mode == "AXIS_ANGLE":
        return Quaternion()
    if target.rotation_mode == "QUATERNION":
        return target.delta_rotation_quaternion.normalized()
    return target.delta_rotation_euler.to_quaternion()


def object_channels(owner: Any) -> Channels:
    local, mount = owner.matrix_local, _IDENTITY
    if (parent := owner.parent) is not None:
        mount = owner.matrix_parent_inverse.copy()
        if owner.parent_type == "BONE" and parent.pose and (bone := parent.data.bones.get(owner.parent_bone)):
            to_tail = Matrix.Translation((0.0, bone.length, 0.0))
            local, mount = to_tail @ local, to_tail @ mount
    rotation = delta_rotation(owner) @ own_rotation(owner)
    placement = Matrix.LocRotScale(owner.location + owner.delta_location, rotation, None)
    return Channels(owner.matrix_world.copy(), local, mount, placement, (owner.scale * owner.delta_scale)[:])


def bone_channels(rig: Any, posed: Any) -> Channels:
    local, mount = posed.matrix.copy(), posed.bone.matrix_local.copy()
    if (parent := posed.parent) is not None:
        local = parent.matrix.inverted_safe() @ local
        mount = parent.bone.matrix_local.inverted_safe() @ mount
    location = Vector() if posed.bone.use_connect else posed.location
    placement = Matrix.LocRotScale(location[:], own_rotation(posed), None)
    return Channels(rig.matrix_world @ posed.matrix, local, mount, placement, posed.scale[:])


def leaf_channels(rig: Any, posed: Any) -> Channels:
    to_tail = Matrix.Translation((0.0, posed.bone.length, 0.0))
    return Channels(rig.matrix_world @ posed.matrix @ to_tail, to_tail, to_tail, _IDENTITY, (1.0, 1.0, 1.0))


def instance_channels(instance: Instance) -> Channels:
    """An instance has no channels. Its original's scale tells which axis the artist mirrored."""
    local = instance.instancer.matrix_world.inverted_safe() @ instance.world
    signs = tuple(-1.0 if factor < 0 else 1.0 for factor in instance.original.scale)
    return Channels(instance.world, local, _IDENTITY, local @ Matrix.Diagonal((*signs, 1.0)), signs)
