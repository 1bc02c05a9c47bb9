"""Names the materials of a file that have one name in Blender, but look different.

They come from one material that is baked on several meshes, or from several libraries. Unity tells materials apart by
their names alone.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import bpy

from ....asset.names import split_lod
from ....settings.resolved import OldNode
from .first_uv_set import numbered


class Wearer(NamedTuple):
    """A node that has a variant, and the object that it comes from."""

    node_name: str
    object_name: str


def variant_names(
    name: str, variants: Sequence[Sequence[Wearer]], old_nodes: Mapping[str, OldNode], taken: set[str]
) -> list[str]:
    """A name for each variant, which is added to `taken`.

    Each keeps the name that it has in the old file, so that its `.mat` stays with its objects. Of the others, the first
    gets the material's name if that is free, and the rest are named after their first objects.
    """
    objects = {wearer.object_name for wearers in variants for wearer in wearers}
    names: dict[int, str] = {}
    for index, wearers in enumerate(variants):
        former = {_former_name(name, wearer.node_name, objects, old_nodes) for wearer in wearers}
        free = [old for old in former if old and old not in names.values() and (old == name or old not in taken)]
        if free:
            names[index] = min(free)
    taken.update(names.values())
    for index, wearers in enumerate(variants):
        if index in names:
            continue
        if name in names.values():
            names[index] = next(new for new in numbered(f"{name}_{wearers[0].object_name}") if new not in taken)
        else:
            names[index] = name
        taken.add(names[index])
    return [names[index] for index in range(len(variants))]


def _former_name(name: str, node_name: str, objects: set[str], old_nodes: Mapping[str, OldNode]) -> str | None:
    """The name that the material has on this node in the old file. None if the node has none there, or several."""

    def is_variant(old_name: str) -> bool:
        if not old_name.startswith(f"{name}_") or old_name in bpy.data.materials:
            return False
        ending = old_name.removeprefix(f"{name}_")
        return ending in objects or re.sub(r"_\d+$", "", ending) in objects

    model, level = split_lod(node_name)
    old = old_nodes.get(node_name) or old_nodes.get(model + level.upper())
    found = [old_name for old_name in (old.materials if old else ()) if old_name == name or is_variant(old_name)]
    return found[0] if len(found) == 1 else None
