"""The matrices and channels of one object, bone or instance."""

import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ...unity.batch.arrays import Floats

_IDENTITY = Matrix.Identity(4)
_MATRIX = struct.Struct("16d")


class Channels(NamedTuple):
    """The matrices and the scale of one object or bone: one row of each array of a Snapshot."""

    world: Matrix
    local: Matrix
    parent_offset: Matrix
    placement: Matrix
    scale: tuple[float, ...]


def matrix_array(matrices: Iterable[Matrix]) -> Floats:
    """Matrices as an (N, 4, 4) array. Going through tuples is several times as fast as letting numpy read them."""
    data, previous, packed = bytearray(), None, b""
    for matrix in matrices:
        if matrix is not previous:
            first, second, third, fourth = matrix[:]
            previous, packed = matrix, _MATRIX.pack(*first[:], *second[:], *third[:], *fourth[:])
        data += packed
    return np.frombuffer(data).reshape(-1, 4, 4)


def xyzw(rotation: Quaternion) -> Floats:
    return np.array([rotation.x, rotation.y, rotation.z, rotation.w])


def rotation_property(target: Any) -> str:
    """The name of the property that turns an object or a pose bone in its present mode."""
    return rotation_property_of(target.rotation_mode)


def rotation_property_of(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def channel_rotation(target: Any) -> Quaternion:
    """The rotation channels of an object or a pose bone, without the delta."""
    if (mode := target.rotation_mode) == "QUATERNION":
        return target.rotation_quaternion.normalized()
    if mode == "AXIS_ANGLE":
        angle, *axis = target.rotation_axis_angle
        return Quaternion(axis, angle) if any(axis) else Quaternion()
    return target.rotation_euler.to_quaternion()


def delta_rotation(target: Any) -> Quaternion:
    """The delta rotation, which is applied after the rotation channels. Bones and axis-angle objects have none."""
    if not hasattr(target, "delta_scale") or (mode := target.rotation_mode) == "AXIS_ANGLE":
        return Quaternion()
    if mode == "QUATERNION":
        return target.delta_rotation_quaternion.normalized()
    return target.delta_rotation_euler.to_quaternion()


def parent_ref(obj: Any, bone: str | None) -> tuple[Any, str | None]:
    """The object and the bone from which an object or a bone hangs in Blender."""
    if bone is not None:
        above = obj.pose.bones[bone].parent
        return obj, above.name if above else None
    parent = obj.parent
    on_bone = parent and obj.parent_type == "BONE" and parent.pose and obj.parent_bone in parent.pose.bones
    return parent, obj.parent_bone if on_bone else None


def object_channels(obj: Any) -> Channels:
    local, parent_offset = obj.matrix_local, _IDENTITY
    if (parent := obj.parent) is not None:
        parent_offset = obj.matrix_parent_inverse.copy()
        if obj.parent_type == "BONE" and parent.pose and (bone := parent.data.bones.get(obj.parent_bone)):
            to_tail = Matrix.Translation((0.0, bone.length, 0.0))
            local, parent_offset = to_tail @ local, to_tail @ parent_offset
    rotation = delta_rotation(obj) @ channel_rotation(obj)
    placement = Matrix.LocRotScale(obj.location + obj.delta_location, rotation, None)
    return Channels(obj.matrix_world.copy(), local, parent_offset, placement, (obj.scale * obj.delta_scale)[:])


def bone_channels(rig: Any, posed: Any) -> Channels:
    local, parent_offset = posed.matrix.copy(), posed.bone.matrix_local.copy()
    if (parent := posed.parent) is not None:
        local = parent.matrix.inverted_safe() @ local
        parent_offset = parent.bone.matrix_local.inverted_safe() @ parent_offset
    location = Vector() if posed.bone.use_connect else posed.location
    placement = Matrix.LocRotScale(location[:], channel_rotation(posed), None)
    return Channels(rig.matrix_world @ posed.matrix, local, parent_offset, placement, posed.scale[:])


def leaf_channels(rig: Any, posed: Any) -> Channels:
    """The channels of a leaf bone, which an export can add at the tail of a pose bone."""
    to_tail = Matrix.Translation((0.0, posed.bone.length, 0.0))
    return Channels(rig.matrix_world @ posed.matrix @ to_tail, to_tail, to_tail, _IDENTITY, (1.0, 1.0, 1.0))
