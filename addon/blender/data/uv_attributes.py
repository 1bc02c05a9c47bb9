"""Finds the UVs that a mesh holds as a vector attribute, as geometry nodes store them, and not as a UV map."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from .arrays import numbers

# `UVMap`, `uv_map`, `LeafUV` and `uv2`, but not `louvre`.
_UV_NAME = re.compile(r"UV|(?<![A-Za-z])[Uu]v|(?<=[a-z])Uv")
_BUILT_IN = frozenset({"position", "sharp_face", "sharp_edge", "material_index"})
_KINDS = frozenset({("FLOAT_VECTOR", "CORNER"), ("FLOAT_VECTOR", "POINT"), ("FLOAT2", "POINT")})


def uv_attributes(mesh: Any) -> list[Any]:
    """The vector attributes on corners or points that are named as UVs, or by which a material places an image.

    They are sorted by name, since Blender keeps attributes in no fixed order.
    """
    attributes = mesh.attributes
    # Looking at an attribute takes longer than looking at its name.
    named = [index for index, name in enumerate(attributes.keys()) if name not in _BUILT_IN and name[:1] != "."]
    vectors = [each for each in map(attributes.__getitem__, named) if (each.data_type, each.domain) in _KINDS]
    if not vectors:
        return []
    placing = {name for material in mesh.materials if material for name in _placing_images(material.node_tree)}
    found = (each for each in vectors if _UV_NAME.search(each.name) or (each.name in placing and _is_flat(each)))
    return sorted(found, key=lambda attribute: attribute.name)


def _is_flat(attribute: Any) -> bool:
    return attribute.data_type == "FLOAT2" or not numbers(attribute.data, "vector", np.float32, 3)[:, 2].any()


def _placing_images(tree: Any) -> Iterator[str]:
    """The names of the attributes that give the Image Texture nodes of a tree and of its groups their vectors."""
    for node in tree.nodes if tree else ():
        if node.type == "GROUP":
            yield from _placing_images(node.node_tree)
        elif node.type == "TEX_IMAGE":
            source, passed = node, set()
            while (
                source.type in ("TEX_IMAGE", "MAPPING", "REROUTE")
                and source.inputs[0].is_linked
                and source not in passed
            ):
                passed.add(source)
                source = source.inputs[0].links[0].from_node
            if source.type == "ATTRIBUTE":
                yield source.attribute_name
