"""Samples objects, bones and other values frame after frame."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ...motion.rotations import poses_of
from ...unity import batch
from ...unity.batch.arrays import Floats
from ..data.transforms import Channels, matrix_array, object_channels, rotation_property, rotation_property_of
from ..scope.export_filter import armature_modifiers
from ..state.restore import set_temporarily

# What is read of all of a rig's bones at once, and how many numbers each is.
_BONE_VALUES = {
    "matrix": 16,
    "location": 3,
    "scale": 3,
    "rotation_euler": 3,
    "rotation_quaternion": 4,
    "rotation_axis_angle": 4,
}
# Switching these off cannot disturb a simulation, an instance or anything but the mesh itself.
_PLAIN_MODIFIERS = frozenset(
    {"ARMATURE", "ARRAY", "BEVEL", "EDGE_SPLIT", "MASK", "MIRROR", "SOLIDIFY", "SUBSURF", "TRIANGULATE", "WELD"}
    | {"CORRECTIVE_SMOOTH", "WEIGHTED_NORMAL"}
)


class ObjectSample(NamedTuple):
    channels: Channels
    rotation: tuple[float, ...]
    """The rotation channels of the mode in use."""
    bones: dict[str, NDArray[np.float32]]


def sample_object(obj: Any) -> ObjectSample:
    bones = {}
    if obj.pose:
        posed = obj.pose.bones
        bones = {name: np.empty(size * len(posed), dtype=np.float32) for name, size in _BONE_VALUES.items()}
        for name, values in bones.items():
            posed.foreach_get(name, values)
    return ObjectSample(object_channels(obj), getattr(obj, rotation_property(obj))[:], bones)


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


class ObjectMotion:
    """An object's samples as arrays whose first axis is the frame."""

    def __init__(self, obj: Any, samples: list[ObjectSample]) -> None:
        self._obj, self._samples = obj, samples
        self.world = matrix_array(sample.channels.world for sample in samples)

    def channels(self) -> tuple[Floats, Floats, Floats]:
        """The parent offset, the placement and the scale, as a Snapshot has them."""
        return (
            matrix_array(sample.channels.parent_offset for sample in self._samples),
            matrix_array(sample.channels.placement for sample in self._samples),
            np.array([sample.channels.scale for sample in self._samples]),
        )

    def rotation_channels(self, bone: str | None) -> Floats:
        if bone is None:
            return np.array([sample.rotation for sample in self._samples])
        bones = self._obj.pose.bones
        return self._bone_values(rotation_property(bones[bone]), [bones.find(bone)])[:, 0]

    def bone_worlds(self, bones: list[int]) -> Floats:
        """The world matrices of these pose bones, given by index, as (frames, bones, 4, 4)."""
        columns = self._bone_values("matrix", bones)
        return self.world[:, None] @ columns.reshape(*columns.shape[:2], 4, 4).swapaxes(2, 3)

    def bone_channels(self, bones: list[int]) -> tuple[Floats, Floats]:
        """The placement and the scale of these pose bones, as a Snapshot has them."""
        posed = self._obj.pose.bones.values()
        modes = np.array([posed[index].rotation_mode for index in bones])
        rotations = np.empty((len(self._samples), len(bones), 4))
        for mode in np.unique(modes).tolist():
            chosen = np.array(bones)[modes == mode].tolist()
            values = self._bone_values(rotation_property_of(mode), chosen)
            quaternions = poses_of(values.reshape(-1, values.shape[2]), mode).rotations
            rotations[:, modes == mode] = quaternions.reshape(-1, len(chosen), 4)
        is_free = np.array([[not posed[index].bone.use_connect] for index in bones])
        placement = batch.trs(self._bone_values("location", bones) * is_free, rotations, np.ones(3))
        return placement, self._bone_values("scale", bones)

    def _bone_values(self, name: str, bones: list[int]) -> Floats:
        size = _BONE_VALUES[name]
        return np.array([sample.bones[name].reshape(-1, size)[bones] for sample in self._samples], dtype=np.float64)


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
