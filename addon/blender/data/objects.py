"""Questions about objects: their parents and children, their bones and their shape keys."""

from collections.abc import Iterable
from typing import Any


def with_ancestors(objects: Iterable[Any]) -> list[Any]:
    """Each of these objects or bones once, followed by those of their ancestors that are not listed yet."""
    found = dict.fromkeys(objects)
    for obj in list(found):
        while (obj := obj.parent) is not None and obj not in found:
            found[obj] = None
    return list(found)


def children_by_parent(objects: Iterable[Any]) -> dict[Any, list[Any]]:
    """Group objects by their parent, with the top-level ones under None.

    Use this in a loop: Blender's `Object.children` searches the whole file at each call.
    """
    children: dict[Any, list[Any]] = {}
    for obj in objects:
        children.setdefault(obj.parent, []).append(obj)
    return children


def pose_bones(data_block: Any) -> list[Any]:
    """The pose bones of an armature object. Any other data-block has none."""
    pose = getattr(data_block, "pose", None)
    return pose.bones.values() if pose else []


def shape_key_set(obj: Any) -> Any:
    """The `Key` data-block that holds an object's shape keys and their animation, or None."""
    return getattr(obj.data, "shape_keys", None)
