"""Finds the objects that only serve the modelling, and would show in Unity all the same."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import bpy

from ....settings import Settings
from ...animation.actions import drivers_and_curves
from ...state.context import SceneContext
from ..instances import has_nodes, instanced_collection
from .export_filter import InstanceFilter, kind_of, rendered_objects, skin_rigs
from .lods import split_lod


class Helper(NamedTuple):
    obj: Any
    cause: Literal["cutter", "metarig", "unrendered"]
    target: str = ""
    """The name of an object that a cutter cuts."""


def visible_helpers(scene_context: SceneContext, settings: Settings, objects: Sequence[Any]) -> Iterator[Helper]:
    """Among `objects` and the collections that they instance. Ask before hidden objects are enabled."""
    rendered = _shown_with_instanced(scene_context, settings, objects)
    cut = {cutter: obj.name for obj in bpy.data.objects if obj.modifiers for cutter in _cutters_of(obj)}
    for obj, is_rendered in rendered.items():
        if obj.pose:
            if _is_spare_metarig(obj, scene_context):
                yield Helper(obj, "metarig")
        elif obj in cut and (not is_rendered or _looks_like_a_cutter(obj)):
            yield Helper(obj, "cutter", cut[obj])
        # Unity's LOD Group shows one level at a time, and artists render only the first.
        elif not is_rendered and _shows_something(obj) and not split_lod(obj.name)[1]:
            yield Helper(obj, "unrendered")


def _shown_with_instanced(scene_context: SceneContext, settings: Settings, objects: Sequence[Any]) -> dict[Any, bool]:
    """What is written as visible, each with whether Blender renders it."""
    rendered_in, instance_filter = cache(rendered_objects), InstanceFilter(settings)
    shown: dict[Any, bool] = {}
    pending, entered = [(objects, scene_context.scene.collection)], set()
    for members, collection in pending:
        for obj in (obj for obj in members if not obj.hide_viewport):
            is_on = not obj.hide_render or _is_render_switch_animated(obj)
            shown[obj] = shown.get(obj, False) or (is_on and obj in rendered_in(collection))
            if shown[obj] and (inner := instanced_collection(obj)) and inner not in entered:
                entered.add(inner)
                pending.append(([own for own in instance_filter.members(inner) if own and not own.pose], inner))
    return shown


def _cutters_of(obj: Any) -> Iterator[Any]:
    for modifier in obj.modifiers:
        if modifier.type != "BOOLEAN" or not (modifier.show_viewport or modifier.show_render):
            continue
        if modifier.operand_type == "COLLECTION" and modifier.collection:
            yield from (own for own in modifier.collection.all_objects if own.type == "MESH" and own != obj)
        elif modifier.operand_type == "OBJECT" and modifier.object:
            yield modifier.object


def _looks_like_a_cutter(obj: Any) -> bool:
    """A pipe with a material may cut its own hole in a wall, and belong to the model."""
    is_outline = obj.display_type in ("WIRE", "BOUNDS") or not obj.visible_camera
    return is_outline or not any(slot.material for slot in obj.material_slots)


def _is_spare_metarig(rig: Any, scene_context: SceneContext) -> bool:
    if "metarig" not in rig.name.lower() and not getattr(rig.data, "rigify_target_rig", None):
        return False
    objects = scene_context.view_layer.objects
    is_used = any(obj.parent == rig or rig in skin_rigs(obj, "clean") for obj in objects)
    return not is_used and any(obj.pose and obj != rig for obj in objects)


def _shows_something(obj: Any) -> bool:
    if obj.type == "MESH":
        return bool(obj.data.polygons or has_nodes(obj) or any(m.type in ("SKIN", "SCREW") for m in obj.modifiers))
    if obj.type == "CURVE":
        curve = obj.data
        is_filled = curve.dimensions == "2D" and curve.fill_mode != "NONE"
        return bool(curve.bevel_depth or curve.bevel_object or curve.extrude or is_filled or has_nodes(obj))
    return kind_of(obj) in ("mesh", "light") or instanced_collection(obj) is not None


def _is_render_switch_animated(obj: Any) -> bool:
    return any(curve.data_path == "hide_render" for curve in drivers_and_curves(obj))
