"""Which objects each route exports, and as what."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

import bpy

from ...convert.snapshot import Kind
from ...errors import EditError
from ...settings import TRAITS, Route, Settings
from ...settings.resolved import OldNode
from ..data.actions import is_hidden_throughout, is_on_throughout
from ..data.colliders import Pieces, is_collision_only
from ..data.context import SceneContext
from ..data.objects import with_ancestors
from .helpers import Helpers, rendered_objects

# The custom property by which an artist leaves an object or a collection out.
LEAVE_OUT = "trueup_leave_out"


_FBX_KINDS: dict[str, Kind] = {
    "EMPTY": "empty",
    "CAMERA": "camera",
    "LIGHT": "light",
    "ARMATURE": "armature",
    **dict.fromkeys(("MESH", "CURVE", "SURFACE", "FONT", "META"), "mesh"),
}


def kind_of(obj: Any) -> Kind:
    return _FBX_KINDS.get(obj.type, "empty")


def has_exported_type(obj: Any, route: Route) -> bool:
    return TRAITS[route].written_by_gltf_exporter or obj.type in _FBX_KINDS


class ExportFilter:
    """Tells which objects an export takes. Options and switches that leave objects out apply only to True Up's."""

    def __init__(self, scene_context: SceneContext, settings: Settings) -> None:
        self._scene_context, self._settings = scene_context, settings
        self._helpers, self._pieces = Helpers(scene_context), Pieces(scene_context.view_layer.objects)

    def among(self, objects: Iterable[Any], named: Collection[Any] = ()) -> list[Any]:
        """The `objects` that are exported. A modelling helper is, if the artist `named` it or there is nothing else."""
        objects = list(objects)
        taken = [obj for obj in objects if self.takes(obj, obj in named)]
        return taken or [obj for obj in objects if self.takes(obj, is_named=True)]

    def takes(self, obj: Any, is_named: bool = False) -> bool:
        """Whether an object is exported, given that it is not the only one. `is_named` keeps a modelling helper."""
        return self._allows(obj) and (is_named or not self._is_spare_helper(obj))

    def is_exported(self, obj: Any, is_named: bool = False) -> bool:
        """Whether an export of the whole scene holds the object. This is quicker than listing `exported_objects`."""
        if not self.takes(obj, is_named):
            return False
        view_layer = self._scene_context.view_layer
        objects: Any = view_layer.objects
        if self._settings.traits.written_by_gltf_exporter:
            objects, obj = self._scene_context.scene.objects, _top_ancestor(obj)
        # A search by name takes time in a large scene, so the quick test comes first.
        return obj.visible_get(view_layer=view_layer) or obj in objects.values()

    def _is_spare_helper(self, obj: Any) -> bool:
        settings = self._settings
        return improves_on_stock(settings) and bool(self._helpers.kind_of(obj)) and old_node_of(obj, settings) is None

    def _allows(self, obj: Any) -> bool:
        if not has_exported_type(obj, self._settings.route):
            return False
        return not (self._settings.traits.written_by_true_up and self._is_left_out(obj))

    def _is_left_out(self, obj: Any) -> bool:
        settings = self._settings
        if is_bone_shape(obj) and not (settings.stock and settings.stock.keeps_bone_shapes):
            return True
        if obj.get(LEAVE_OUT) or obj in self._in_left_out_collections:
            return True
        if settings.rig != "as-is" and obj.pose and self._skinning_rigs and obj not in self._skinning_rigs:
            return not obj.children
        if settings.skip and is_collision_only(obj, settings):
            # A collider is hidden to be out of the way, so it is skipped only if its piece is.
            piece = self._pieces.by_collider.get(obj)
            return piece is not None and piece.type != "EMPTY" and self._is_left_out(piece)
        return bool(settings.skip) and (
            (settings.skips("hidden") and is_hidden_throughout(obj, self._scene_context.view_layer))
            or (settings.skips("unrendered") and _is_unrendered(obj, self._in_rendered_collections))
            or _is_skipped_type(obj, settings)
        )

    @cached_property
    def _in_left_out_collections(self) -> set[Any]:
        return _in_left_out_children(self._scene_context.scene.collection)

    @cached_property
    def _in_rendered_collections(self) -> set[Any]:
        return rendered_objects(self._scene_context.scene.collection)

    @cached_property
    def _skinning_rigs(self) -> set[Any]:
        """The rigs that deform a mesh. If there are any, the others are metarigs or control rigs."""
        return {rig for obj in self._scene_context.view_layer.objects for rig in skin_rigs(obj, "clean")}


class InstanceFilter:
    """Tells which instances an export takes.

    What is left out inside an instanced collection is left out of its instances too. But Leave Out on that collection
    itself, or on a scattered object, does not affect the instances: artists set it to keep the source out of the file.
    """

    def __init__(self, scene_context: SceneContext, settings: Settings) -> None:
        self._settings, self._helpers = settings, Helpers(scene_context)
        self.members = cache(self._members)
        """A collection's objects in Blender's order, with None for each that is left out."""

    def takes(self, instancer: Any, original: Any, number: Sequence[int]) -> bool:
        """`number` is Blender's persistent id. Read backward, it has an index for each collection on the way down."""
        if not self._settings.traits.written_by_true_up:
            return True
        for index in reversed(number or (0,)):
            if instancer.instance_type != "COLLECTION" or instancer.instance_collection is None:
                break
            if (instancer := self.members(instancer.instance_collection)[index]) is None:
                return False
        return not (self._settings.skip and _is_skipped_type(original, self._settings))

    def _members(self, collection: Any) -> list[Any]:
        objects = list(collection.all_objects)
        left_out = _in_left_out_children(collection)
        left_out |= {obj for obj in objects if obj.get(LEAVE_OUT) or _is_skipped_type(obj, self._settings)}
        if self._settings.skips("unrendered"):
            rendered = rendered_objects(collection)
            unrendered = (obj for obj in objects if _is_unrendered(obj, rendered))
            left_out |= {obj for obj in unrendered if not is_collision_only(obj, self._settings)}
        if improves_on_stock(self._settings):
            cutters = [obj for obj in objects if self._helpers.is_cutter(obj, instanced=collection)]
            left_out |= {obj for obj in cutters if not self._old_file_instances(obj)}
        return [None if obj in left_out else obj for obj in objects]

    def _old_file_instances(self, obj: Any) -> bool:
        marks = [f"|{name}|Dupli|" for name in (obj.name, file_name_of(obj, "fbx"))]
        return any(mark in old_name for old_name in self._settings.old_objects for mark in marks)


def improves_on_stock(settings: Settings) -> bool:
    """Whether True Up may leave out modelling helpers and keep vertex parents, which Blender's exporters do not.

    It may, except in a new file that is to be just like one of theirs.
    """
    return settings.traits.written_by_true_up and (settings.stock is None or settings.old_files is not None)


def old_node_of(obj: Any, settings: Settings) -> OldNode | None:
    """The object's node in the file that is being replaced."""
    old_objects = settings.old_objects
    return (old_objects.get(file_name_of(obj, "fbx")) or old_objects.get(obj.name)) if old_objects else None


def _is_unrendered(obj: Any, in_rendered_collections: Collection[Any]) -> bool:
    return obj not in in_rendered_collections or is_on_throughout(obj, "hide_render")


def _is_skipped_type(obj: Any, settings: Settings) -> bool:
    kind = {"CAMERA": "cameras", "LIGHT": "lights", "EMPTY": "empties"}.get(obj.type)
    return kind is not None and settings.skips(kind) and not obj.is_instancer


def _in_left_out_children(top: Any) -> set[Any]:
    return {obj for collection in top.children_recursive if collection.get(LEAVE_OUT) for obj in collection.all_objects}


def exported_objects(scene_context: SceneContext, settings: Settings) -> list[Any]:
    """The objects that an export of the whole scene holds. Ask before the export enables hidden objects."""
    scene_context.view_layer.update()
    objects: Iterable[Any] = scene_context.view_layer.objects
    if settings.traits.written_by_gltf_exporter:
        objects = gltf_objects(scene_context.scene.objects)
    return ExportFilter(scene_context, settings).among(objects)


def gltf_objects(members: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """What the glTF exporter takes of a scene or a collection: its top objects and all their descendants."""
    inside = dict.fromkeys(members)
    return [obj for obj in inside | dict.fromkeys(bpy.data.objects) if _top_ancestor(obj) in inside]


def _top_ancestor(obj: bpy.types.Object) -> bpy.types.Object:
    while obj.parent is not None:
        obj = obj.parent
    return obj


def is_bone_shape(obj: Any) -> bool:
    """Whether it is the custom shape of a control bone, going by the prefix that Rigify and similar add-ons use."""
    return obj.name.startswith("WGT-") and obj.type == "MESH"


def deforming_bones(rig: Any) -> set[str]:
    """The bones that deform, and their ancestors."""
    return {bone.name for bone in with_ancestors(bone for bone in rig.data.bones if bone.use_deform)}


def with_instanced(objects: Iterable[Any]) -> list[Any]:
    """Each object once, followed by those in the collections that they instance."""
    found, entered = list(objects), set()
    for obj in found:
        if obj.instance_type == "COLLECTION" and (collection := obj.instance_collection) and collection not in entered:
            entered.add(collection)
            found += collection.all_objects
    return list(dict.fromkeys(found))


def file_name_of(data_block: Any, route: Route) -> str:
    """A data-block's name in the file. Blender's FBX exporter adds the library's name to that of a linked one."""
    if data_block.library and TRAITS[route].written_by_fbx_exporter:
        return f"{data_block.name}_L_{data_block.library.name}"
    return str(data_block.name)


def armature_modifiers(obj: Any) -> list[Any]:
    return [modifier for modifier in obj.modifiers if modifier.type == "ARMATURE"]


def skin_rigs(obj: Any, route: Route) -> list[Any]:
    """The armatures to which the exporter binds a mesh, provided that they are exported."""
    if not obj.modifiers or obj.type != "MESH":
        return []
    modifiers = armature_modifiers(obj)
    if not TRAITS[route].written_by_gltf_exporter:
        bound = [modifier.object for modifier in modifiers if modifier.use_vertex_groups]
        return [rig for rig in bound if rig is not None and rig.type == "ARMATURE" and rig.data.bones]
    rig = modifiers[-1].object if modifiers else None
    if rig is None or not obj.vertex_groups or (obj.parent == rig and obj.parent_type == "BONE"):
        return []
    return [rig] if any(vertex.groups for vertex in obj.data.vertices) else []


def set_left_out(data_block: Any, is_left_out: bool) -> None:
    if data_block.library is not None:
        raise EditError(f"{data_block.name} is linked from {data_block.library.name}, so leave it out there")
    if is_left_out:
        data_block[LEAVE_OUT] = True
    elif LEAVE_OUT in data_block:
        del data_block[LEAVE_OUT]
    data_block.update_tag()
