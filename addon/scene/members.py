"""Which objects each route exports, and as what."""

from collections.abc import Iterable
from typing import Any

from ..convert.snapshot import Kind
from ..settings import Route
from .stage import Stage

_FBX_KINDS: dict[str, Kind] = {
    "EMPTY": "empty",
    "CAMERA": "camera",
    "LIGHT": "light",
    "ARMATURE": "armature",
    **dict.fromkeys(("MESH", "CURVE", "SURFACE", "FONT", "META"), "mesh"),
}


def kind_of(owner: Any) -> Kind:
    return _FBX_KINDS.get(owner.type, "empty")


def has_exported_type(owner: Any, route: Route) -> bool:
    return route == "gltf" or owner.type in _FBX_KINDS


def exported_objects(stage: Stage, route: Route) -> list[Any]:
    """What an export of the whole scene holds."""
    objects = stage.scene.objects if route == "gltf" else stage.view_layer.objects
    return [owner for owner in objects if _is_wanted(owner, route)]


def _is_wanted(owner: Any, route: Route) -> bool:
    return has_exported_type(owner, route) and not (route == "clean" and is_bone_shape(owner))


def is_bone_shape(owner: Any) -> bool:
    """Rigify and its kin give the shapes of their controls this prefix. They are no part of the model."""
    return owner.name.startswith("WGT-") and owner.type == "MESH"


def deforming_bones(rig: Any) -> set[str]:
    """The bones that deform, and their ancestors."""
    return {bone.name for bone in with_ancestors(bone for bone in rig.data.bones if bone.use_deform)}


def is_exported(stage: Stage, route: Route, owner: Any) -> bool:
    """Whether `exported_objects` holds it, without listing them."""
    if not _is_wanted(owner, route):
        return False
    # A search by name takes time in a large scene, so the quick test comes first.
    objects = stage.scene.objects if route == "gltf" else stage.view_layer.objects
    return owner.visible_get(view_layer=stage.view_layer) or owner in objects.values()


def with_ancestors(objects: Iterable[Any]) -> list[Any]:
    """Each object once, followed by those of its ancestors that are not listed yet."""
    found = dict.fromkeys(objects)
    for owner in list(found):
        while (owner := owner.parent) is not None and owner not in found:
            found[owner] = None
    return list(found)


def file_name_of(block: Any, route: Route) -> str:
    """Blender's FBX exporter tells linked data apart by its library."""
    return f"{block.name}_L_{block.library.name}" if block.library and route in ("fbx", "blend") else block.name


def skin_rigs(owner: Any, route: Route) -> list[Any]:
    """The armatures to which the exporter binds a mesh, provided that they are exported."""
    if owner.type != "MESH":
        return []
    modifiers = [modifier for modifier in owner.modifiers if modifier.type == "ARMATURE"]
    if route != "gltf":
        bound = [modifier.object for modifier in modifiers if modifier.use_vertex_groups]
        return [rig for rig in bound if rig is not None and rig.type == "ARMATURE" and rig.data.bones]
    rig = modifiers[-1].object if modifiers else None
    if rig is None or not owner.vertex_groups or (owner.parent == rig and owner.parent_type == "BONE"):
        return []
    return [rig] if any(vertex.groups for vertex in owner.data.vertices) else []
