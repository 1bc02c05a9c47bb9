"""Finds what exported objects have that their file cannot take."""

from collections.abc import Sequence
from typing import Any

from ..animation.keys.curves import plays, read_curve
from ..data.actions import played_curves
from ..scope.export_filter import with_instanced

_KEYED_ON_OBJECTS = ("hide_viewport", "hide_render", "color")


def keyed_properties(objects: Sequence[Any]) -> dict[str, list[str]]:
    """By object, what changes over time though clips hold only transforms, shape weights and focal lengths."""
    found: dict[str, dict[str, None]] = {}
    seen = set()
    for obj in objects:
        names = [path for path in _changing_paths(obj) if path in _KEYED_ON_OBJECTS]
        if obj.type in ("LIGHT", "CAMERA"):
            names += [path for path in _changing_paths(obj.data) if path != "lens"]
        for material in (slot.material for slot in obj.material_slots if slot.material and slot.material not in seen):
            seen.add(material)
            names += [f"the material {material.name}"] * any(map(_changing_paths, (material, material.node_tree)))
        if names:
            found[obj.name] = dict.fromkeys(names)
    return {name: list(paths) for name, paths in found.items()}


def _changing_paths(block: Any) -> list[str]:
    if block is None or block.animation_data is None:
        return []
    curves = (curve for curve in played_curves(block) if not curve.data_path.startswith(("pose.", "loc", "rot", "sca")))
    return [curve.data_path for curve in curves if plays(curve) and not read_curve(curve).is_flat]


def simplified_meshes(scene: Any, objects: Sequence[Any]) -> dict[str, tuple[int, int]]:
    """By object, its modifier's level of subdivision and the lower one that Simplify allows."""
    most = scene.render.simplify_subdivision
    return {
        obj.name: (modifier.levels, most)
        for obj in (with_instanced(objects) if scene.render.use_simplify else ())
        for modifier in obj.modifiers
        if modifier.type in ("SUBSURF", "MULTIRES") and modifier.show_viewport and modifier.levels > most
    }
