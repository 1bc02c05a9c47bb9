"""Tells which keyed values a clip carries besides motion: visibility, lights, materials and custom properties."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import bpy

from ..scope.export_filter import kind_of, with_instanced

VISIBILITY_PATHS = ("hide_viewport", "hide_render")
_LIGHT_PATHS = ("color", "energy", "exposure", "temperature")
# The inputs of shader nodes that decide a surface's colour, emission or alpha.
_COLOR_INPUTS = ("Base Color", "Color", "Alpha", "Emission Color", "Emission Strength", "Strength", "Fac", "Factor")
_NAME = r'\["((?:[^"\\]|\\.)*)"\]'
CUSTOM_PROPERTY = re.compile(rf"(?:(?:pose\.)?bones{_NAME})?{_NAME}")
"""Matches the data path of a custom property. Its groups are the bone, if any, and the property's name."""

Effect = Literal["color", "other"]


def changes_appearance(data_block: Any, path: str) -> bool:
    """Whether a property is an object's visibility, a light's colour or power, or a material's colour or alpha."""
    if data_block.id_type == "OBJECT":
        is_drawn = kind_of(data_block) in ("mesh", "light") or data_block.is_instancer
        return path in VISIBILITY_PATHS and is_drawn
    if data_block.id_type == "LIGHT":
        return path in _LIGHT_PATHS
    return "color" in effects_on_material(data_block, path)


def is_carried(data_block: Any, path: str) -> bool:
    """Whether keys on a property give a clip a curve, though they may move nothing."""
    return changes_appearance(data_block, path) or CUSTOM_PROPERTY.fullmatch(path) is not None


def effects_on_material(data_block: Any, path: str) -> set[Effect]:
    """What a property of a material or of a shader's node tree changes. `color` includes emission and alpha."""
    if data_block.id_type == "MATERIAL":
        # From Blender 5 on, every material uses its nodes.
        has_nodes = data_block.node_tree is not None and (bpy.app.version >= (5, 0) or data_block.use_nodes)
        return {"color" if path == "diffuse_color" and not has_nodes else "other"}
    if not isinstance(data_block, bpy.types.ShaderNodeTree):
        return set()
    if not path.endswith(".default_value"):
        return {"other"}
    try:
        return _effects_of(data_block.path_resolve(path.removesuffix(".default_value")))
    except ValueError:
        return set()


def _effects_of(socket: Any) -> set[Effect]:
    """Follow the links from a socket to the shader nodes that it feeds."""
    effects: set[Effect] = set()
    sockets = [socket]
    for each in sockets:
        node = each.node
        if each.is_output:
            sockets += [link.to_socket for link in each.links if link.to_socket not in sockets]
        elif node.type.startswith("TEX_") or node.type in ("MAPPING", "BUMP", "NORMAL_MAP", "DISPLACEMENT"):
            effects.add("other")
        elif node.type in ("GROUP", "GROUP_OUTPUT"):
            sockets += [output for output in _across_group(each) if output not in sockets]
        elif node.type == "OUTPUT_MATERIAL":
            effects.add("color" if each.name == "Surface" else "other")
        elif any(output.type == "SHADER" for output in node.outputs):
            is_color = each.name in _COLOR_INPUTS or each.type == "SHADER"
            effects.add("color" if is_color and "VOLUME" not in node.type else "other")
        else:
            sockets += [output for output in node.outputs if output not in sockets]
    return effects


def _across_group(socket: Any) -> list[Any]:
    """The outputs at which an input of a group node, or of a Group Output node, comes out on the other side."""
    if socket.node.type == "GROUP":
        tree = socket.node.node_tree
        nodes = [node for node in tree.nodes if node.type == "GROUP_INPUT"] if tree else []
    else:
        trees = [*bpy.data.node_groups, *(material.node_tree for material in bpy.data.materials if material.node_tree)]
        nodes = [node for tree in trees for node in tree.nodes if getattr(node, "node_tree", None) == socket.id_data]
    return [output for node in nodes for output in node.outputs if output.identifier == socket.identifier]


def value_holders(objects: Iterable[Any]) -> list[Any]:
    """The objects and all that they instance, each with its data, its materials and their node trees."""
    shown = with_instanced(objects)
    materials = dict.fromkeys(slot.material for obj in shown for slot in obj.material_slots if slot.material)
    of_materials = (data_block for material in materials for data_block in with_node_trees(material))
    return list(dict.fromkeys([*shown, *(obj.data for obj in shown if obj.data), *of_materials]))


def with_node_trees(material: Any) -> Iterator[Any]:
    """A material, its node tree, and the node groups in that."""
    yield material
    trees = [material.node_tree] if material.node_tree else []
    for tree in trees:
        yield tree
        groups = dict.fromkeys(node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree)
        trees += [group for group in groups if group not in trees]
