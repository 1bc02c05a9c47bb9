"""Finds what exported objects have that their file cannot take."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..animation.keys.curves import plays, read_curve
from ..data.actions import played_curves
from ..data.shaders import principled_of, texture_nodes
from ..scope.export_filter import with_instanced
from .mesh.materials import image_file

_KEYED_ON_OBJECTS = ("hide_viewport", "hide_render", "color")


class ImageUse(NamedTuple):
    object: str
    material: str
    image: str
    missing_file: str | None
    is_written: bool


def image_uses(objects: Sequence[Any]) -> Iterator[ImageUse]:
    """Each image that a material of these objects links to something, once for each material."""
    users = {slot.material: obj for obj in reversed(with_instanced(objects)) for slot in obj.material_slots}
    for material, obj in users.items():
        if (
            material is None
            or material.node_tree is None
            or not (images := dict.fromkeys(_linked_images(material.node_tree)))
        ):
            continue
        written = {node.image for node in texture_nodes(principled_of(material)).values()}
        for image in images:
            is_there = image.packed_file or image.is_dirty or image.source == "GENERATED" or image_file(image).is_file()
            yield ImageUse(obj.name, material.name, image.name, None if is_there else image.filepath, image in written)


def _linked_images(tree: Any) -> Iterator[Any]:
    for node in tree.nodes:
        if any(output.is_linked for output in node.outputs):
            if node.type == "TEX_IMAGE" and node.image:
                yield node.image
            elif node.type == "GROUP" and node.node_tree:
                yield from _linked_images(node.node_tree)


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
