"""Samples objects, bones and other values frame after frame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...motion.rotations import poses_of
from ...unity import batch
from ...unity.batch.arrays import Floats, Indices
from ..data.transforms import matrix_array, object_channels, rotation_property, rotation_property_of
from ..scope.export_filter import armature_modifiers
from ..state.restore import set_temporarily

Rows = NDArray[np.floating[Any]]
"""One sample as a row of numbers, or a row for each frame."""
Bones = list[int] | Indices | slice
"""Pose bones by their indices."""

# An object's sample starts with its world matrix, parent offset, placement, scale and rotation channels.
_SCALE, _ROTATION, _BONES = 48, 51, 55
# What is read of all of a rig's bones at once, and how many numbers each is.
_BONE_VALUES = {
    "matrix": 16,
    "location": 3,
    "scale": 3,
    "rotation_euler": 3,
    "rotation_quaternion": 4,
    "rotation_axis_angle": 4,
}
_BONE_STARTS = dict(zip(_BONE_VALUES, accumulate(_BONE_VALUES.values(), initial=0), strict=False))
_BONE_SIZE = sum(_BONE_VALUES.values())
# Switching these off cannot disturb a simulation, an instance or anything but the mesh itself.
_PLAIN_MODIFIERS = frozenset(
    {"ARMATURE", "ARRAY", "BEVEL", "EDGE_SPLIT", "MASK", "MIRROR", "SOLIDIFY", "SUBSURF", "TRIANGULATE", "WELD"}
    | {"CORRECTIVE_SMOOTH", "WEIGHTED_NORMAL"}
)


def sample_object(obj: Any) -> Rows:
    """The present pose of an object and its bones, as 32-bit floats. `ObjectMotion` takes such rows apart."""
    posed: Any = obj.pose.bones if obj.pose else ()
    channels, rotation, count = object_channels(obj), getattr(obj, rotation_property(obj))[:], len(posed)
    row = np.zeros(_BONES + _BONE_SIZE * count, dtype=np.float32)
    row[:_SCALE] = matrix_array((channels.world, channels.parent_offset, channels.placement)).ravel()
    row[_SCALE : _ROTATION + len(rotation)] = *channels.scale, *rotation
    for name in _BONE_VALUES if count else ():
        posed.foreach_get(name, row[_columns_of(name, count)])
    return row


def _columns_of(name: str, bones: int) -> slice:
    start = _BONES + _BONE_STARTS[name] * bones
    return slice(start, start + _BONE_VALUES[name] * bones)


def sample_frames(
    frames: Iterable[float], show: Callable[[float], None], readers: Callable[[], Mapping[Any, Callable[[], Any]]]
) -> dict[Any, list[Any]]:
    """Show each frame and call each reader, and return the lists of samples under the readers' keys.

    `readers` is asked after each frame is shown. A reader that joins late stays to the end, and has fewer samples.
    """
    reading: dict[Any, Callable[[], Any]] = {}
    samples: dict[Any, list[Any]] = {}
    for frame in frames:
        show(frame)
        reading |= readers()
        for key, read in reading.items():
            samples.setdefault(key, []).append(read())
    return samples


class PosedBones:
    """Some bones of a rig, with what it takes to read their channels."""

    def __init__(self, rig: Any, names: Sequence[str | None]) -> None:
        index_of, posed = bone_indices(rig), [rig.pose.bones[name] for name in names]
        self.indices = np.array([index_of[name] for name in names], dtype=np.intp)
        self.is_free = np.array([[not bone.bone.use_connect] for bone in posed])
        modes = np.array([bone.rotation_mode for bone in posed])
        self.by_mode = {mode: np.flatnonzero(modes == mode) for mode in np.unique(modes).tolist()}


def bone_indices(obj: Any) -> dict[str | None, int]:
    """The index of each pose bone by its name."""
    return {name: index for index, name in enumerate(obj.pose.bones.keys() if obj.pose else ())}


class ObjectMotion:
    """An object's samples as arrays whose first axis is the frame."""

    def __init__(self, obj: Any, samples: Rows) -> None:
        self._obj, self._samples = obj, samples
        self._matrices = samples[:, :_SCALE].reshape(-1, 3, 4, 4).astype(np.float64)
        self.world = self._matrices[:, 0]

    def channels(self) -> tuple[Floats, Floats, Floats]:
        """The parent offset, the placement and the scale, as a Snapshot has them."""
        return self._matrices[:, 1], self._matrices[:, 2], self._samples[:, _SCALE:_ROTATION].astype(np.float64)

    def rotation_channels(self, bone: str | None) -> Floats:
        if bone is None:
            count = len(getattr(self._obj, rotation_property(self._obj)))
            return self._samples[:, _ROTATION : _ROTATION + count].astype(np.float64)
        bones = self._obj.pose.bones
        return self.bone_values(rotation_property(bones[bone]), [bones.find(bone)])[:, 0]

    def bone_poses(self, bones: Bones = slice(None)) -> Floats:
        """The matrices of these pose bones within their rig, as (frames, bones, 4, 4)."""
        columns = self.bone_values("matrix", bones)
        return columns.reshape(*columns.shape[:2], 4, 4).swapaxes(2, 3)

    def bone_worlds(self, bones: Bones = slice(None)) -> Floats:
        return self.world[:, None] @ self.bone_poses(bones)

    def bone_channels(self, bones: PosedBones) -> tuple[Floats, Floats]:
        """The placement and the scale of these pose bones, as a Snapshot has them."""
        rotations = np.empty((len(self._samples), len(bones.indices), 4))
        for mode, columns in bones.by_mode.items():
            values = self.bone_values(rotation_property_of(mode), bones.indices[columns])
            quaternions = poses_of(values.reshape(-1, values.shape[2]), mode).rotations
            rotations[:, columns] = quaternions.reshape(-1, len(columns), 4)
        placement = batch.trs(self.bone_values("location", bones.indices) * bones.is_free, rotations, np.ones(3))
        return placement, self.bone_values("scale", bones.indices)

    def bone_values(self, name: str, bones: Bones = slice(None)) -> Floats:
        """One of the properties that are sampled of pose bones, as (frames, bones, its size)."""
        count = (self._samples.shape[1] - _BONES) // _BONE_SIZE
        values = self._samples[:, _columns_of(name, count)].reshape(len(self._samples), count, _BONE_VALUES[name])
        return values[:, bones].astype(np.float64, order="C")


def mute_skins(objects: Iterable[Any], undo: ExitStack) -> None:
    """Switch skinning off until `undo` closes, so that frames evaluate faster.

    A skin stays on if something else may follow its vertices, or collide with it.
    """
    plain = [obj for obj in objects if armature_modifiers(obj) and _is_plain(obj)]
    users = bpy.data.user_map(subset=plain, value_types={"OBJECT", "NODETREE"}) if plain else {}
    for obj in (obj for obj in plain if users[obj] <= {obj}):
        for modifier in obj.modifiers:
            set_temporarily(undo, modifier, "show_viewport", False)


def _is_plain(obj: Any) -> bool:
    has_plain_modifiers = all(modifier.type in _PLAIN_MODIFIERS for modifier in obj.modifiers)
    return has_plain_modifiers and not (obj.is_instancer or obj.rigid_body)
