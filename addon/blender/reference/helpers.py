"""Tells the proof which objects only serve the modelling, so that an export may leave them out unasked."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import bpy
import numpy as np

from ...settings import Settings
from ..data.actions import drivers_and_curves
from ..data.context import SceneContext

# The cameras and the light of Blender's start-up files: the type, the location, and the focal lengths or watts.
_START_UP = (
    ("PERSP", (7.3589, -6.9258, 4.9583), (35, 50)),
    ("PERSP", (7.4811, -6.5076, 5.3437), (35, 50)),
    ("POINT", (4.0762, 1.0055, 5.9039), (100, 1000)),
)
_USERS = ("Object", "NodeTree", "Key", "Material", "Mesh", "Curve", "Armature", "Camera", "Light")


class HelperReasons:
    """Gives the reason for which an object is left out, unless the file that is being replaced holds it."""

    def __init__(self, scene_context: SceneContext, settings: Settings) -> None:
        self._scene_context = scene_context
        self._applies = settings.stock is None or settings.old_files is not None
        self._old_names = settings.old_objects
        self._rendered = cache(lambda top: set(_rendered_below(top)))

    def in_scene(self, obj: Any) -> str | None:
        """The reason for an object of the scene, or None. Ask before the export enables hidden objects."""
        if not self._applies or any(name in self._old_names for name in _names_in_files(obj)):
            return None
        if obj in self._cut_by:
            is_hidden = not obj.visible_get(view_layer=self._scene_context.view_layer)
            return self._as_cutter(obj, self._scene_context.scene.collection, is_hidden)
        if obj.type == "ARMATURE":
            is_metarig = "metarig" in obj.name.lower() or getattr(obj.data, "rigify_target_rig", None)
            return "it is a metarig that nothing uses" if is_metarig and not self._is_in_use(obj) else None
        if obj.type in ("CAMERA", "LIGHT") and _is_untouched(obj) and not self._is_in_use(obj):
            return f"it is Blender's start-up {obj.type.lower()}, which nothing keys or uses"
        return None

    def in_instances_of(self, collection: Any) -> dict[Any, str]:
        reasons = {}
        for obj in collection.all_objects if self._applies else ():
            if obj in self._cut_by and (reason := self._as_cutter(obj, collection, is_hidden=False)):
                was_written = (f"|{name}|Dupli|" in old for name in _names_in_files(obj) for old in self._old_names)
                if not any(was_written):
                    reasons[obj] = reason
        return reasons

    def _as_cutter(self, obj: Any, top: Any, is_hidden: bool) -> str | None:
        target = self._cut_by[obj]
        is_on = not obj.hide_render or "hide_render" in (curve.data_path for curve in drivers_and_curves(obj))
        is_solid = obj.display_type not in ("WIRE", "BOUNDS")
        if is_on and is_solid and obj.visible_camera and obj in self._rendered(top):
            painted = [any(slot.material for slot in each.material_slots) for each in (obj, target)]
            is_called_so = "cut" in obj.name.lower() or "bool" in obj.name.lower()
            if painted[0] or not (painted[1] or is_hidden or is_called_so):
                return None
        return f"it is a boolean cutter of {target.name}"

    @cached_property
    def _cut_by(self) -> dict[Any, Any]:
        """For each operand of a Boolean modifier, the first object that it cuts."""
        found: dict[Any, Any] = {}
        obj: Any
        for obj in bpy.data.objects.values()[::-1]:
            for modifier in obj.modifiers:
                if modifier.type == "BOOLEAN" and (modifier.show_viewport or modifier.show_render):
                    group = modifier.collection.all_objects if modifier.collection else ()
                    operands = group if modifier.operand_type == "COLLECTION" else [modifier.object]
                    found |= {cutter: obj for cutter in operands if cutter and cutter.type == "MESH" and cutter != obj}
        return found

    def _is_in_use(self, obj: Any) -> bool:
        user_types = tuple(getattr(bpy.types, name) for name in _USERS)
        users = bpy.data.user_map(subset=[obj])[obj] - {obj, obj.data}
        return bool(
            any(isinstance(user, user_types) for user in users)
            or obj in (marker.camera for marker in self._scene_context.scene.timeline_markers)
            or obj.parent
            or obj.constraints
            or any(drivers_and_curves(data_block) for data_block in (obj, obj.data))
        )


def _names_in_files(obj: Any) -> list[str]:
    """Blender's exporter adds the library to the name of a linked object."""
    return [obj.name, f"{obj.name}_L_{obj.library.name}"] if obj.library else [obj.name]


def _rendered_below(collection: Any) -> Iterator[Any]:
    if not collection.hide_render:
        yield from collection.objects
        for child in collection.children:
            yield from _rendered_below(child)


def _is_untouched(obj: Any) -> bool:
    """Whether a camera or a light is still as the start-up file has it."""
    data = obj.data
    if obj.name != data.name or (obj.type == "LIGHT" and min(data.color) != 1):
        return False
    value = round(data.lens if obj.type == "CAMERA" else data.energy)
    return any(
        data.type == kind and value in values and np.linalg.norm(np.subtract(obj.location, place)) < 1e-3
        for kind, place, values in _START_UP
    )
