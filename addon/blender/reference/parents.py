"""Reads what each object and bone hangs from in Blender."""

from collections.abc import Iterable
from typing import Any

from ...asset import node_id
from ...settings import Settings
from ...verify.proof.expected import ExpectedParent


def parents_of(objects: Iterable[Any], settings: Settings) -> dict[int, ExpectedParent]:
    """The parent of each node by its id: for these objects, their ancestors, their bones, and any added leaves."""
    parents: dict[int, ExpectedParent] = {}
    for obj in objects:
        while obj is not None and (object_id := node_id(obj.name_full, None)) not in parents:
            parents[object_id] = ExpectedParent(_parent_id(obj), _may_be_detached(obj, settings))
            if obj.type in ("CAMERA", "LIGHT"):
                parents[node_id(obj.name_full, None, "leaf")] = ExpectedParent(object_id)
            for bone in obj.data.bones if obj.type == "ARMATURE" else ():
                bone_id, above = node_id(obj.name_full, bone.name), bone.parent and bone.parent.name
                parents[bone_id] = ExpectedParent(node_id(obj.name_full, above), may_be_rehung=settings.rig != "as-is")
                parents[node_id(obj.name_full, bone.name, "leaf")] = ExpectedParent(bone_id)
            obj = obj.parent
    return parents


def _parent_id(obj: Any) -> int | None:
    if (parent := obj.parent) is None:
        return None
    is_on_bone = obj.parent_type == "BONE" and parent.type == "ARMATURE" and obj.parent_bone in parent.data.bones
    return node_id(parent.name_full, obj.parent_bone if is_on_bone else None)


def _may_be_detached(obj: Any, settings: Settings) -> bool:
    """Whether the file may have the object at its top level, although it has a parent in Blender.

    Blender's exporter keeps only object and bone parents, and takes a skinned mesh out from under its rig.
    An old file of True Up's may have done the same with a vertex parent.
    """
    if obj.parent is None:
        return False
    if settings.stock is not None:
        skins = (modifier for modifier in obj.modifiers if modifier.type == "ARMATURE")
        return obj.parent_type not in ("OBJECT", "BONE") or any(skin.object == obj.parent for skin in skins)
    return settings.old_files is not None and obj.parent_type in ("VERTEX", "VERTEX_3")
