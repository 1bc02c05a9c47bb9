"""Reads what each object and bone hangs from in Blender."""

from collections.abc import Iterable
from typing import Any

from ...asset import node_id
from ...settings import Settings
from ...verify.proof.expected import ExpectedParent


def parents_of(objects: Iterable[Any], settings: Settings) -> dict[int, ExpectedParent]:
    """By id, for these objects, their ancestors, the bones of both, and the leaves that an export may add."""
    parents: dict[int, ExpectedParent] = {}
    for obj in objects:
        while obj is not None and (own := node_id(obj.name_full, None)) not in parents:
            parents[own] = ExpectedParent(_parent_id(obj), _may_be_detached(obj, settings))
            if obj.type in ("CAMERA", "LIGHT"):
                parents[node_id(obj.name_full, None, "leaf")] = ExpectedParent(own)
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
    """Blender's exporter keeps only plain parents, and takes a skin from its rig. An old file may have done so."""
    if obj.parent is None:
        return False
    if settings.stock is not None:
        skins = (modifier for modifier in obj.modifiers if modifier.type == "ARMATURE")
        return obj.parent_type not in ("OBJECT", "BONE") or any(skin.object == obj.parent for skin in skins)
    return settings.old_files is not None and obj.parent_type in ("VERTEX", "VERTEX_3")
