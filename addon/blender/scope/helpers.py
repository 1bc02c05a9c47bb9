"""Recognises the objects that only serve the modelling: boolean cutters, metarigs and the start-up camera and light."""

import math
import re
from collections.abc import Iterator
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, Literal

import bpy

from ..data.actions import drivers_and_curves
from ..data.context import SceneContext

HelperKind = Literal["cutter", "metarig", "start-up"]

# Where the start-up file has its camera and light, since Blender 2.8 and before it.
_START_UP_PLACES = {
    "CAMERA": ((7.3589, -6.9258, 4.9583), (7.4811, -6.5076, 5.3437)),
    "LIGHT": ((4.0762, 1.0055, 5.9039),),
}
_START_UP_LENSES, _START_UP_WATTS = (50, 35), (1000, 100)
_CUTTER_NAME = re.compile("cut|bool", re.IGNORECASE)
# The kinds of data that can depend on an object. A scene or a collection merely holds it.
_DEPENDENT_TYPES: set[Any] = {"OBJECT", "NODETREE", "KEY", "MATERIAL", "MESH", "CURVE", "ARMATURE", "CAMERA", "LIGHT"}


class Helpers:
    """Tells which objects are modelling helpers. Ask before the export enables hidden objects."""

    def __init__(self, scene_context: SceneContext) -> None:
        self._scene_context = scene_context
        self._rendered_in = cache(rendered_objects)

    def kind_of(self, obj: Any) -> HelperKind | None:
        """The kind of helper that an object of the scene is, or None if it belongs to the model."""
        if obj.type == "MESH":
            return "cutter" if self.is_cutter(obj) else None
        if obj.type == "ARMATURE":
            return "metarig" if _is_metarig(obj) and self._is_unused(obj) else None
        return "start-up" if _is_as_at_start_up(obj) and self._is_unused(obj) else None

    def is_cutter(self, obj: Any, instanced: Any = None) -> bool:
        """Whether it only serves a Boolean modifier, in the scene or in the collection that is `instanced`.

        An operand may belong to the model too, as a pipe does that cuts its own hole in a wall.
        """
        if (target := self.targets.get(obj)) is None:
            return False
        if obj.display_type in ("WIRE", "BOUNDS") or not obj.visible_camera:
            return True
        is_switched = any(curve.data_path == "hide_render" for curve in drivers_and_curves(obj))
        top = instanced or self._scene_context.scene.collection
        if (obj.hide_render and not is_switched) or obj not in self._rendered_in(top):
            return True
        if _has_material(obj):
            return False
        is_hidden = instanced is None and not obj.visible_get(view_layer=self._scene_context.view_layer)
        return is_hidden or _has_material(target) or bool(_CUTTER_NAME.search(obj.name))

    @cached_property
    def targets(self) -> dict[Any, Any]:
        """For each operand of a Boolean modifier, the first object that it cuts."""
        targets: dict[Any, Any] = {}
        for obj in filter(attrgetter("modifiers"), bpy.data.objects):
            for operand in _operands_of(obj):
                targets.setdefault(operand, obj)
        return targets

    def _is_unused(self, obj: Any) -> bool:
        """Whether nothing moves it or its data, and nothing depends on it."""
        if obj.parent or obj.constraints or drivers_and_curves(obj) or drivers_and_curves(obj.data):
            return False
        if any(marker.camera == obj for marker in self._scene_context.scene.timeline_markers):
            return False
        return bpy.data.user_map(subset=[obj], value_types=_DEPENDENT_TYPES)[obj] <= {obj, obj.data}


def rendered_objects(top: Any) -> set[Any]:
    """The objects below a collection, except those that are only in collections which are disabled in renders."""
    found, pending = set(), [] if top.hide_render else [top]
    while pending:
        collection = pending.pop()
        found.update(collection.objects)
        pending += [child for child in collection.children if not child.hide_render]
    return found


def _operands_of(obj: Any) -> Iterator[Any]:
    for modifier in obj.modifiers:
        if modifier.type != "BOOLEAN" or not (modifier.show_viewport or modifier.show_render):
            continue
        if modifier.operand_type == "COLLECTION" and modifier.collection:
            yield from (other for other in modifier.collection.all_objects if other.type == "MESH" and other != obj)
        elif modifier.operand_type == "OBJECT" and modifier.object:
            yield modifier.object


def _has_material(obj: Any) -> bool:
    return any(slot.material for slot in obj.material_slots)


def _is_metarig(rig: Any) -> bool:
    return "metarig" in rig.name.lower() or bool(getattr(rig.data, "rigify_target_rig", None))


def _is_as_at_start_up(obj: Any) -> bool:
    """Whether it is the start-up camera or light, and the artist has not moved, renamed or adjusted it."""
    if not any(math.dist(obj.location, place) < 1e-3 for place in _START_UP_PLACES.get(obj.type, ())):
        return False
    data = obj.data
    # Blender may translate the name, but then gives the data the same one.
    if obj.name != data.name:
        return False
    if obj.type == "CAMERA":
        return data.type == "PERSP" and round(data.lens) in _START_UP_LENSES
    return data.type == "POINT" and round(data.energy) in _START_UP_WATTS and min(data.color) == 1
