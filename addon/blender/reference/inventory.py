"""Lists every object, bone and instance that an export answers for, with its parent, or why it is left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import bpy

from ...asset import Kind, node_id
from ...results import LeftOut
from ...settings import Settings
from ...settings.targets import Target
from ...verify.proof.expected import ExpectedParent
from ..data.actions import is_hidden_throughout, is_on_throughout
from ..data.colliders import Pieces, is_collision_only
from ..data.context import SceneContext
from .helpers import HelperReasons

KINDS: dict[str, Kind] = {
    **{"EMPTY": "empty", "ARMATURE": "armature", "CAMERA": "camera", "LIGHT": "light"},
    **{"MESH": "mesh", "CURVE": "mesh", "FONT": "mesh", "META": "mesh", "SURFACE": "mesh"},
}
_DRAWN_TYPES = frozenset({"CURVES", "GPENCIL", "GREASEPENCIL", "POINTCLOUD", "VOLUME"})
_NO_INDEX = 2**31 - 1


class Inventory(NamedTuple):
    """The objects that the files must hold, and what is left out."""

    objects: list[Any]
    left_out: list[LeftOut]
    unwritable: list[str]
    """Objects that show in a render, but are of a type that FBX lacks."""


class ShownInstance(NamedTuple):
    id: int
    instancer: Any
    source: Any
    world: Any
    bare: Any
    """For geometry that is no object, a temporary object that is valid until the next instance is asked for."""


class _Scope(NamedTuple):
    """The objects that one target asks for, and those of them that the artist named."""

    objects: set[Any]
    named: set[Any]


def take_inventory(scene_context: SceneContext, settings: Settings, targets: Sequence[Target]) -> Inventory:
    """List the objects of these targets, as written or as left out. Call it before hidden objects are enabled."""
    layer, inventory = scene_context.view_layer, Inventory([], [], [])
    piece_of = {
        obj: piece for obj, piece in Pieces(layer.objects).by_collider.items() if is_collision_only(obj, settings)
    }
    scopes = [
        scope._replace(objects=scope.objects | {obj for obj, piece in piece_of.items() if piece in scope.objects})
        for scope in _scopes_of(scene_context, targets)
    ]
    in_layer, members = set(layer.objects), set().union(*(scope.objects for scope in scopes))
    reasons = _reasons_by_collection(scene_context.scene.collection, settings)
    modifiers = (modifier for obj in in_layer for modifier in obj.modifiers) if settings.rig != "as-is" else ()
    deforming = {
        modifier.object for modifier in modifiers if modifier.type == "ARMATURE" and modifier.use_vertex_groups
    }
    for obj in scene_context.scene.objects:
        if obj not in members:
            continue
        reason = None if obj in in_layer else "its collection is excluded from the view layer"
        if not reason:
            reason = reasons.get(obj) or _reason_in_scene(obj, settings, layer)
            if not reason and settings.skip and (piece := piece_of.get(obj)) and piece.type != "EMPTY":
                is_skipped = reasons.get(piece) or _reason_in_scene(piece, settings, layer)
                reason = f"it is a collider of {piece.name}, which is left out" if is_skipped else None
            if obj.type == "ARMATURE" and deforming - {None} and obj not in deforming and not obj.children:
                reason = reason or "it is a metarig or a control rig, which deforms nothing"
        if not reason and obj.type not in KINDS:
            if obj.type in _DRAWN_TYPES and not obj.hide_render:
                inventory.unwritable.append(obj.name)
            reason = "FBX has no such type of object"
        if reason:
            inventory.left_out.append(LeftOut("object", obj.name, reason))
        else:
            inventory.objects.append(obj)
    inventory = _without(inventory, _spare_helpers(scene_context, settings, inventory.objects, scopes))
    # A split is always written on its own, so the first target is the one that is split.
    top = _named(bpy.data.collections).get(targets[0].collection, scene_context.scene.collection)
    lone = _lone_images(inventory.objects, settings, top)
    inventory = _without(inventory, dict.fromkeys(lone, "it is a reference image on its own"))
    inventory.left_out.extend(InstanceChoices(scene_context, settings).left_out_of(inventory.objects))
    return inventory


def _without(inventory: Inventory, reasons: Mapping[Any, str]) -> Inventory:
    return inventory._replace(
        objects=[obj for obj in inventory.objects if obj not in reasons],
        left_out=[*inventory.left_out, *(LeftOut("object", obj.name, reason) for obj, reason in reasons.items())],
    )


def _spare_helpers(
    scene_context: SceneContext, settings: Settings, objects: Sequence[Any], scopes: Sequence[_Scope]
) -> dict[Any, str]:
    """The modelling helpers that may be left out, with reasons. Not those that are named, or alone in a target."""
    helpers = HelperReasons(scene_context, settings)
    reasons = {obj: reason for obj in objects if (reason := helpers.in_scene(obj))}
    others = set(objects) - reasons.keys()
    wanted = set().union(*(scope.objects if others.isdisjoint(scope.objects) else scope.named for scope in scopes))
    return {obj: reason for obj, reason in reasons.items() if obj not in wanted}


def _scopes_of(scene_context: SceneContext, targets: Sequence[Target]) -> list[_Scope]:
    scene = scene_context.scene
    objects, collections = _named(scene.objects), _named(bpy.data.collections)
    in_scene, below = set(scene.objects), defaultdict(set)
    for obj in scene.objects:
        for above in _lineage(obj):
            below[above].add(obj)
    scopes = []
    for target in targets:
        chosen = set(collections[target.collection].all_objects) if target.collection else in_scene
        if target.objects is not None:
            chosen = chosen & {objects[name] for name in target.objects}
        if target.selection:
            chosen = {obj for obj in chosen if obj.select_get(view_layer=scene_context.view_layer)}
        members = chosen.union(*(below[obj] for obj in chosen)) if target.children else chosen
        are_named = target.selection or target.objects is not None
        scopes.append(_Scope(members, chosen if are_named else set()))
    return scopes


def _named(data_blocks: Iterable[Any]) -> dict[str, Any]:
    """Data-blocks by their plain and their full names. A local one wins over a linked one of the same name."""
    local_last = sorted(data_blocks, key=lambda data_block: data_block.library is None)
    return {name: data_block for data_block in local_last for name in (data_block.name, data_block.name_full)}


def _lineage(obj: Any) -> Iterator[Any]:
    while obj is not None:
        yield obj
        obj = obj.parent


def _lone_images(objects: Sequence[Any], settings: Settings, top: Any) -> dict[Any, None]:
    """The reference images that a split would put into no file with anything else."""
    images = [
        obj for obj in objects if obj.type == "EMPTY" and obj.empty_display_type == "IMAGE" and not obj.is_instancer
    ]
    if settings.split == "none" or not images:
        return {}
    listed, groups = set(objects), defaultdict(set)
    if settings.split == "object":
        for obj in objects:
            groups[[above for above in _lineage(obj) if above in listed][-1]].add(obj)
    else:
        groups.update({child: listed.intersection(child.all_objects) for child in top.children})
        groups[top] = listed.difference(*groups.values())
    in_company = set().union(*(group for group in groups.values() if not group.issubset(images)))
    return dict.fromkeys(obj for obj in images if obj not in in_company)


class InstanceChoices:
    """What is left out of the collections that are instanced."""

    def __init__(self, scene_context: SceneContext, settings: Settings) -> None:
        self._settings, self._helpers = settings, HelperReasons(scene_context, settings)
        self._listed = cache(self._list)

    def left_out_of(self, objects: Iterable[Any]) -> Iterator[LeftOut]:
        pending = list(dict.fromkeys(filter(None, map(_instanced_by, objects))))
        for collection in pending:
            for obj, reason in self._listed(collection):
                if reason:
                    yield LeftOut("instance", obj.name, f"in the instances of {collection.name}, {reason}")
                elif (inner := _instanced_by(obj)) and inner not in pending:
                    pending.append(inner)

    def leave_out(self, instancer: Any, source: Any, number: tuple[int, ...]) -> bool:
        holder, steps = instancer, list(number or [0])
        while steps and (collection := _instanced_by(holder)):
            holder, reason = self._listed(collection)[steps.pop()]
            if reason:
                return True
        return self._settings.traits.written_by_true_up and bool(_type_reason(source, self._settings))

    def _list(self, collection: Any) -> list[tuple[Any, str | None]]:
        settings = self._settings
        if not settings.traits.written_by_true_up:
            return [(obj, None) for obj in collection.all_objects]
        reasons = self._helpers.in_instances_of(collection) | _reasons_by_collection(collection, settings)
        return [(obj, reasons.get(obj) or _reason_anywhere(obj, settings)) for obj in collection.all_objects]


def _instanced_by(obj: Any) -> Any:
    return obj.instance_collection if obj.instance_type == "COLLECTION" else None


def _reasons_by_collection(top: Any, settings: Settings) -> dict[Any, str]:
    reasons = {}
    if settings.skips("unrendered"):
        drawn = (obj for obj in top.all_objects if not is_collision_only(obj, settings))
        reasons = dict.fromkeys(drawn, "its collection is disabled in renders")
        pending = [] if top.hide_render else [top]
        for collection in pending:
            pending += [child for child in collection.children if not child.hide_render]
            for obj in collection.objects:
                reasons.pop(obj, None)
    for collection in top.children_recursive:
        if collection.get("trueup_leave_out"):
            reasons |= dict.fromkeys(collection.all_objects, f"its collection {collection.name} is set to be left out")
    return reasons


def _reason_in_scene(obj: Any, settings: Settings, layer: Any) -> str | None:
    if obj.type == "MESH" and obj.name[:4] == "WGT-" and not (settings.stock and settings.stock.keeps_bone_shapes):
        return "it is the shape of a bone"
    if settings.skips("hidden") and is_hidden_throughout(obj, layer) and not is_collision_only(obj, settings):
        return "the export skips hidden objects"
    return _reason_anywhere(obj, settings)


def _reason_anywhere(obj: Any, settings: Settings) -> str | None:
    """A reason to leave the object out that holds both in the scene and in an instanced collection."""
    if obj.get("trueup_leave_out"):
        return "it is set to be left out"
    if settings.skips("unrendered") and is_on_throughout(obj, "hide_render") and not is_collision_only(obj, settings):
        return "the export skips unrendered objects"
    return _type_reason(obj, settings)


def _type_reason(obj: Any, settings: Settings) -> str | None:
    if not settings.skip or obj.is_instancer:
        return None
    kind = {"CAMERA": "cameras", "LIGHT": "lights", "EMPTY": "empties"}.get(obj.type)
    return f"the export skips {kind}" if kind and settings.skips(kind) else None


def is_bone_required(bone: Any, settings: Settings) -> bool:
    """Whether the file must have this bone. The options may leave out the others."""
    if settings.rig == "as-is" and not settings.deform_only:
        return True
    return bone.use_deform or (settings.rig != "as-is" and bone.name in settings.socket_names)


def shown_instances(depsgraph: Any, instancers: set[Any], choices: InstanceChoices) -> Iterator[ShownInstance]:
    """All that these objects instance, but for the mesh by which a curve or a text shows itself."""
    lengths: dict[object, int] = {}
    for instance in depsgraph.object_instances:
        if not instance.is_instance or (instancer := instance.parent.original) not in instancers:
            continue
        evaluated, shown, steps = instance.instance_object, instance.object, instance.persistent_id[:]
        source, number = evaluated.original, tuple(filter(_NO_INDEX.__ne__, steps))
        is_object = shown.data == evaluated.data
        if is_object:
            lengths[instancer, source] = len(number)
        elif source.type != "MESH" and len(number) == lengths.get((instancer, source), 0) + 1:
            continue
        if choices.leave_out(instancer, source, number):
            continue
        if not is_object or KINDS.get(source.type, "armature") != "armature":
            identity = node_id(instancer.name_full, source.name_full, number)
            yield ShownInstance(identity, instancer, source, instance.matrix_world.copy(), None if is_object else shown)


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
