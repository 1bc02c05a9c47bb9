"""Names the materials of a file that have one name in Blender, but look different.

They come from one material that is baked on several meshes, or from several libraries. Unity tells materials apart by
their names alone.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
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
    name: str,
    variants: Sequence[Sequence[Wearer]],
    old_nodes: Mapping[str, OldNode],
    parts: Mapping[str, Sequence[str]],
    taken: set[str],
) -> list[str]:
    """A name for each variant, which is added to `taken`. `parts` has the materials in the old file's joined meshes.

    Each keeps the name that it has in the old file, so that its `.mat` stays with its objects. Of the others, the first
    gets the material's name if that is free, and the rest are named after their first objects.
    """
    former_names = _former_names(name, [wearer for wearers in variants for wearer in wearers], old_nodes, parts)
    names: dict[int, str] = {}
    for index, wearers in enumerate(variants):
        former = set(map(former_names.get, wearers))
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


def _former_names(
    name: str, wearers: Sequence[Wearer], old_nodes: Mapping[str, OldNode], parts: Mapping[str, Sequence[str]]
) -> dict[Wearer, str]:
    """The name that the material has on each wearer in the old file, where that can be told."""
    objects = {wearer.object_name for wearer in wearers}
    of_parts = {old_name for materials in parts.values() for old_name in materials}
    in_file = {old_name for node in old_nodes.values() for old_name in node.materials}

    def is_variant(old_name: str) -> bool:
        if not old_name.startswith(f"{name}_") or old_name in bpy.data.materials:
            return old_name == name
        ending = old_name.removeprefix(f"{name}_")
        return ending in objects or re.sub(r"_\d+$", "", ending) in objects

    def candidates(wearer: Wearer) -> Iterator[Sequence[str]]:
        model, level = split_lod(wearer.node_name)
        for node_name in (wearer.node_name, model + level.upper()):
            yield parts.get(node_name, ())
            if old := old_nodes.get(node_name):
                # The node that holds a joined mesh has the materials of the other parts too.
                yield [old_name for old_name in old.materials if old_name not in of_parts]
        yield list({f"{name}_{wearer.object_name}"} & in_file)

    former: dict[Wearer, str] = {}
    for wearer in wearers:
        for old_names in candidates(wearer):
            if len(found := list(filter(is_variant, old_names))) == 1:
                former[wearer] = found[0]
                break
    return former
