"""Finds the objects, the pivot and the file that a target names."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ...asset.posing import with_descendants
from ...errors import FileError, SettingsError
from ...findings import names_text
from ...settings.precedence import plain_path
from ...settings.targets import Target
from ...unity.batch.arrays import Floats
from ...unity.batch.matrices import affine, decompose, handedness
from ...unity.batch.quaternions import quaternion_to_matrix
from ..data.context import SceneContext, file_path
from ..data.objects import children_by_parent
from ..state.restore import all_evaluated, pose_restored

_MOST_NAMES = 3


class TargetFinder:
    """Looks up what targets name. It goes through the scene once, however many targets it is asked about."""

    def __init__(self, scene_context: SceneContext) -> None:
        self._scene_context = scene_context
        self.objects: Mapping[str, Any] = _by_name(scene_context.scene.objects)
        self.collections: Mapping[str, Any] = _by_name(bpy.data.collections)
        self._in_layer = set(scene_context.view_layer.objects)

    def members(self, target: Target) -> set[Any]:
        """The target's objects before any is left out. Raises SettingsError if something that it names is missing."""
        self._refuse_missing([*(target.objects or ()), *filter(None, [target.pivot_object])])
        members = self._in_layer if target.objects is None else {self.objects[name] for name in target.objects}
        if target.collection:
            if target.collection not in self.collections:
                raise SettingsError(f"there is no collection called {target.collection!r}")
            members = members.intersection(self.collections[target.collection].all_objects)
        if target.selection:
            members = {obj for obj in members if obj.select_get(view_layer=self._scene_context.view_layer)}
        descendants = with_descendants(self._children, members) if target.children else set()
        return members | (descendants & self._in_layer)

    def named(self, target: Target) -> set[Any]:
        """The objects that the artist picked one by one. They are exported even if they look like modelling helpers."""
        if target.selection:
            return self.members(target._replace(children=False))
        return {self.objects[name] for name in target.objects or ()}

    def pivot(self, target: Target) -> Floats | None:
        """The 4×4 matrix in Blender's world that becomes the file's origin, if the target has a pivot."""
        if target.pivot_object:
            pivot = unscaled(*self._transforms_at_start[self.objects[target.pivot_object]])
        elif target.pivot_point is not None:
            pivot = affine(np.array(Euler(target.pivot_rotation).to_matrix(), dtype=np.float64), target.pivot_point)
        else:
            return None
        return pivot if target.drop_rotation else affine(np.eye(3), pivot[:3, 3])

    def _refuse_missing(self, names: list[str]) -> None:
        names = list(dict.fromkeys(names))
        if gone := [name for name in names if name not in self.objects]:
            state = "is gone or has another name" if len(gone) == 1 else "are gone or have other names"
            raise SettingsError(f"{names_text(gone, _MOST_NAMES)} {state}")
        if excluded := [name for name in names if self.objects[name] not in self._in_layer]:
            raise SettingsError(f"the view layer excludes {names_text(excluded, _MOST_NAMES)}")

    @cached_property
    def _children(self) -> dict[Any, list[Any]]:
        return children_by_parent(self._scene_context.scene.objects)

    @cached_property
    def _transforms_at_start(self) -> dict[Any, tuple[Any, Sequence[float]]]:
        """Each object's world matrix and scale on the first frame, so that moving the playhead moves no pivot."""
        with all_evaluated(self._scene_context), pose_restored(self._scene_context):
            self._scene_context.go_to(self._scene_context.scene.frame_start)
            return {obj: (obj.matrix_world.copy(), obj.scale[:]) for obj in self._in_layer}


def saved_path(target: Target) -> Path:
    """Where a saved target's file lies on this computer. On Windows its path may have been saved with backslashes."""
    if not target.path:
        raise FileError("it has no file path")
    path = file_path(target.path.replace("\\", "/") if target.path.startswith("//") else target.path)
    if not path.is_absolute():
        raise FileError(f"{target.path} is neither a path on this computer nor relative to the .blend")
    return plain_path(path).with_name(target.file_name)


def unscaled(matrix_world: Any, scale: Sequence[float]) -> Floats:
    """An object's world matrix without scale. The signs of `scale` tell on which axis the artist mirrored it."""
    world = np.array(matrix_world, dtype=np.float64)
    signs = np.where(np.array(scale) < 0, -1.0, 1.0)
    position, rotation, _ = decompose(world, signs if signs.prod() == handedness(world) else None)
    return affine(quaternion_to_matrix(rotation / np.linalg.norm(rotation)), position)


def _by_name(data_blocks: Iterable[Any]) -> dict[str, Any]:
    """Index data-blocks by their full names. A linked one also has its plain name, unless a local one has that."""
    data_blocks = list(data_blocks)
    linked = {data_block.name: data_block for data_block in data_blocks if data_block.library}
    return linked | {data_block.name_full: data_block for data_block in data_blocks}
