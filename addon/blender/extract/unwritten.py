"""Finds what exported objects have that their file cannot take."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..animation.keyed_values import CUSTOM_PROPERTY, effects_on_material, is_carried, with_node_trees
from ..animation.keys.curves import plays, read_curve
from ..data.actions import played_curves
from ..scope.export_filter import with_instanced

_MOTION = ("pose.", "loc", "rot", "sca")


def keyed_properties(objects: Sequence[Any]) -> dict[str, list[str]]:
    """By object, what changes over time and is in no clip, such as a spot's angle or a material's roughness."""
    found: dict[str, dict[str, None]] = {}
    seen = set()
    for obj in objects:
        paths = _changing_paths(obj)
        names = [path for path in paths if path in ("color", "visible_camera", "visible_shadow")]
        names += _keyed_attributes(obj, paths) if paths else ()
        if obj.type == "LIGHT" and obj.data.node_tree and _changing_paths(obj.data.node_tree):
            names.append("the shader nodes")
        if obj.type in ("LIGHT", "CAMERA"):
            names += [path for path in _changing_paths(obj.data) if path != "lens" and not is_carried(obj.data, path)]
        for material in (slot.material for slot in obj.material_slots if slot.material and slot.material not in seen):
            seen.add(material)
            names += [f"{name} of the material {material.name}" for name in _other_keyed_inputs(material)]
        if names:
            found[obj.name] = dict.fromkeys(names)
    return {name: list(paths) for name, paths in found.items()}


def _keyed_attributes(obj: Any, paths: Sequence[str]) -> Iterator[str]:
    """The keyed custom properties that an object's materials read. Each has a curve, which no material follows."""
    for material in (slot.material for slot in obj.material_slots if slot.material):
        _, *trees = with_node_trees(material)
        for node in (node for tree in trees for node in tree.nodes if node.type == "ATTRIBUTE"):
            name = node.attribute_name.removeprefix('["').removesuffix('"]')
            is_read = node.attribute_type != "GEOMETRY" and any(output.is_linked for output in node.outputs)
            if is_read and f'["{name}"]' in paths:
                yield f"the attribute {name} of the material {material.name}"


def _other_keyed_inputs(material: Any) -> Iterator[str]:
    """The names of what is keyed in a material besides its colour, emission and alpha."""
    for data_block in with_node_trees(material):
        for path in _changing_paths(data_block):
            if "other" not in effects_on_material(data_block, path) or CUSTOM_PROPERTY.fullmatch(path):
                continue
            socket_path = path.removesuffix(".default_value")
            yield data_block.path_resolve(socket_path).name if socket_path != path else path.rpartition(".")[2]


def _changing_paths(data_block: Any) -> list[str]:
    if data_block.animation_data is None:
        return []
    curves = (curve for curve in played_curves(data_block) if not curve.data_path.startswith(_MOTION))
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
