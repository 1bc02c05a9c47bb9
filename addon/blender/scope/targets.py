"""Finds the objects and the pivots that saved assets name."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ...asset.posing import with_descendants
from ...errors import SettingsError
from ...findings import names_text
from ...settings.targets import Target
from ...unity.batch.arrays import Floats
from ...unity.batch.matrices import affine, decompose, handedness
from ...unity.batch.quaternions import quaternion_to_matrix
from ..data.context import SceneContext
from ..state.restore import all_evaluated, pose_restored
from .export_filter import children_by_parent

_MOST_NAMES = 3


class TargetFinder:
    """Looks through the scene once, however many assets there are."""

    def __init__(self, scene_context: SceneContext) -> None:
        self._scene_context = scene_context
        self.objects: Mapping[str, Any] = _by_name(scene_context.scene.objects)
        self.collections: Mapping[str, Any] = _by_name(bpy.data.collections)
        self._in_layer = set(scene_context.view_layer.objects)

    def members(self, asset: Target) -> set[Any]:
        """Before anything is left out. Raises SettingsError unless all that the asset names is there."""
        self._refuse_missing([*(asset.objects or ()), *filter(None, [asset.pivot_object])])
        members = self._in_layer if asset.objects is None else {self.objects[name] for name in asset.objects}
        if asset.collection:
            if asset.collection not in self.collections:
                raise SettingsError(f"the collection {asset.collection} is gone or has another name")
            members = members.intersection(self.collections[asset.collection].all_objects)
        below = with_descendants(self._children, members) if asset.children else set()
        return members | (below & self._in_layer)

    def pivots(self, assets: Iterable[Target]) -> list[Floats | None]:
        """An object counts as it stands when the timeline starts, so the playhead changes no file."""
        assets = list(assets)
        frames = {}
        if names := {asset.pivot_object for asset in assets if asset.pivot_object}:
            with all_evaluated(self._scene_context), pose_restored(self._scene_context):
                self._scene_context.go_to(self._scene_context.scene.frame_start)
                frames = {name: place_and_turn(self.objects[name]) for name in names}
        return [_pivot(asset, frames) for asset in assets]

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


def place_and_turn(obj: bpy.types.Object) -> Floats:
    """Its world matrix without scale. A mirror stays on the axis where the artist put it."""
    world = np.array(obj.matrix_world, dtype=np.float64)
    signs = np.where(np.array(obj.scale) < 0, -1.0, 1.0)
    position, rotation, _ = decompose(world, signs if signs.prod() == handedness(world) else None)
    return affine(quaternion_to_matrix(rotation / np.linalg.norm(rotation)), position)


def _pivot(asset: Target, frames: Mapping[str, Floats]) -> Floats | None:
    if asset.pivot_object:
        frame = frames[asset.pivot_object]
    elif asset.pivot_point is not None:
        frame = affine(np.array(Euler(asset.pivot_rotation).to_matrix(), dtype=np.float64), asset.pivot_point)
    else:
        return None
    return frame if asset.drop_rotation else affine(np.eye(3), frame[:3, 3])


def _by_name(blocks: Iterable[Any]) -> dict[str, Any]:
    """Linked data answers to its name with its library, and to its plain name unless local data has that."""
    blocks = list(blocks)
    return {block.name: block for block in blocks if block.library} | {block.name_full: block for block in blocks}
