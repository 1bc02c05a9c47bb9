"""Reads a shader node's settings as plain values, and gives them to a new node."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import bpy

_RAMP = ("color_mode", "interpolation", "hue_interpolation")
_CURVES = ("use_clip", "clip_min_x", "clip_min_y", "clip_max_x", "clip_max_y", "extend", "black_level", "white_level")
_TEXTURE_MAPPING = ("vector_type", "translation", "rotation", "scale", "mapping_x", "mapping_y", "mapping_z")
_UNMAPPED = [(0, 0, 0), (0, 0, 0), (1, 1, 1), "X", "Y", "Z"]


def read_settings(node: Any) -> dict[str, Any]:
    """The image of an Image Texture node and the object of a Texture Coordinate node stay data-blocks."""
    settings = _values(node, _setting_names(node.bl_idname))
    if ramp := getattr(node, "color_ramp", None):
        stops = tuple((stop.position, tuple(stop.color)) for stop in ramp.elements)
        settings["color_ramp"] = _values(ramp, _RAMP), stops
    if mapping := getattr(node, "mapping", None):
        curves = [[(tuple(point.location), point.handle_type) for point in curve.points] for curve in mapping.curves]
        settings["mapping"] = _values(mapping, _CURVES), curves
    if texture_mapping := getattr(node, "texture_mapping", None):
        values = _values(texture_mapping, _TEXTURE_MAPPING)
        if list(values.values())[1:] != _UNMAPPED:
            settings["texture_mapping"] = values
    return settings


def apply_settings(node: Any, settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        if name == "color_ramp":
            _apply_ramp(node.color_ramp, *value)
        elif name == "mapping":
            _apply_curves(node.mapping, *value)
        elif name == "texture_mapping":
            apply_settings(node.texture_mapping, value)
        elif getattr(node, name) != value:
            setattr(node, name, value)


@cache
def _setting_names(class_name: str) -> tuple[str, ...]:
    common: Any = bpy.types.ShaderNode.bl_rna.properties
    return tuple(
        setting.identifier
        for setting in getattr(bpy.types, class_name).bl_rna.properties
        if setting.identifier not in common
        and not setting.is_readonly
        and (setting.type not in ("POINTER", "COLLECTION") or setting.identifier in ("image", "object"))
    )


def _values(owner: Any, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(owner, name) for name in names}
    for name, value in values.items():
        if not isinstance(value, str | int | float | bpy.types.ID | None):
            values[name] = tuple(value)
    return values


def _apply_ramp(ramp: Any, settings: Mapping[str, Any], stops: tuple[tuple[float, Any], ...]) -> None:
    apply_settings(ramp, settings)
    ramp.elements.remove(ramp.elements[1])
    ramp.elements[0].position = stops[0][0]
    for position, _ in stops[1:]:
        ramp.elements.new(position)
    for element, (_, color) in zip(ramp.elements, stops, strict=True):
        element.color = color


def _apply_curves(mapping: Any, settings: Mapping[str, Any], curves: list[list[tuple[Any, str]]]) -> None:
    apply_settings(mapping, settings)
    for curve, points in zip(mapping.curves, curves, strict=True):
        for _ in points[2:]:
            curve.points.new(0, 0)
        for point, (location, handle_type) in zip(curve.points, points, strict=True):
            point.location, point.handle_type = location, handle_type
    mapping.update()
