"""Lets a job look at other frames, other modes and hidden objects, and then puts everything back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import bpy
import numpy as np

from ..data.actions import (
    HAS_SLOTS,
    animated_blocks,
    assign,
    curve_collection,
    drivers_and_curves,
    played_curves,
    slot_of,
    slots_in,
    strips_of,
)
from ..data.arrays import numbers
from ..data.context import SceneContext

_BONE_VECTORS = ("head", "tail")
_BONE_NUMBERS = ("roll", "head_radius", "tail_radius")
_BONE_FLAGS = ("select", "select_head", "select_tail")
# Blender deletes a bone of this length or less, with its constraints, on leaving Edit Mode.
_DELETED_LENGTH = 1e-6
_STAND_IN_LENGTH = 1e-4


@contextmanager
def pose_restored(scene_context: SceneContext) -> Iterator[ExitStack]:
    """Restore the frame, the subframe, the camera, the selection and every value that is changed but not keyed yet.

    Register temporary changes on the stack that it yields: they are undone first.
    """
    scene = scene_context.scene
    scene_context.view_layer.update()
    frame, subframe, camera = scene.frame_current, scene.frame_subframe, scene.camera
    restorers = [restorer for block in animated_blocks() for restorer in _restorers(block)]
    restore_selection = _selection_restorer()
    try:
        with ExitStack() as undo:
            yield undo
    finally:
        scene.frame_set(frame, subframe=subframe)
        for restore in restorers:
            restore()
        if scene.camera != camera:
            scene.camera = camera
        scene_context.view_layer.update()
        restore_selection()


@contextmanager
def unkeyed_poses_restored(scene_context: SceneContext) -> Iterator[None]:
    """For edits to curves: the scene shows the new curves, but values that were not keyed yet stay."""
    scene_context.view_layer.update()
    restorers = [restorer for block in animated_blocks() for restorer in _restorers(block)]
    restore_selection = _selection_restorer()
    scene_context.go_to(scene_context.frame)
    unkeyed = [restore for restore in restorers if restore()]
    try:
        yield
    finally:
        scene_context.go_to(scene_context.frame)
        for restore in unkeyed:
            restore()
        scene_context.view_layer.update()
        restore_selection()


def set_temporarily(undo: ExitStack, obj: Any, name: str, value: object) -> None:
    """Set a property until `undo` closes."""
    if (before := getattr(obj, name)) != value:
        undo.callback(setattr, obj, name, before)
        setattr(obj, name, value)


def assign_temporarily(undo: ExitStack, animation: Any, action: Any) -> None:
    """Play `action`, from its first slot, until `undo` closes."""
    if HAS_SLOTS:
        undo.callback(setattr, animation, "last_slot_identifier", animation.last_slot_identifier)
    undo.callback(assign, animation, animation.action, slot_of(animation))
    if animation.action != action:
        assign(animation, action, action.slots[0] if HAS_SLOTS and action and action.slots else None)


def restore_values_later(undo: ExitStack, block: Any, curves: list[Any]) -> None:
    """Put back the values that `curves` would overwrite, when `undo` closes."""
    for restore in restorers_of(block, {curve.data_path for curve in curves}):
        undo.callback(restore)


@contextmanager
def all_evaluated(scene_context: SceneContext) -> Iterator[None]:
    """Enable what is disabled in viewports for a while, on every frame: Blender leaves its matrices stale.

    Keys and drivers on the switch are muted, in actions that nothing plays yet too. Collections can have none.
    """
    scene = scene_context.scene
    own_curves = {obj: _own_curves(obj, "hide_viewport") for obj in bpy.data.objects if obj.animation_data}
    switched = [obj for obj, curves in own_curves.items() if curves]
    curves = [*(curve for obj in switched for curve in own_curves[obj]), *_curves_in_any_action("hide_viewport")]
    objects = {obj for obj in (*scene.objects, *switched) if obj.hide_viewport}
    collections = {collection for collection in scene.collection.children_recursive if collection.hide_viewport}
    with ExitStack() as undo:
        if objects or collections or curves:
            undo.callback(_selection_restorer())
            _restore_animated_values_later(undo, scene_context)
        for curve in curves:
            set_temporarily(undo, curve, "mute", True)
        for all_blocks, disabled in ((bpy.data.collections, collections), (bpy.data.objects, objects)):
            undo.callback(_set_disabled, all_blocks, disabled, True)
            _set_disabled(all_blocks, disabled, False)
        scene_context.view_layer.update()
        yield


def _set_disabled(all_blocks: Any, blocks: set[Any], disabled: bool) -> None:
    """In bulk, since Blender goes through the whole file each time that one switch is set."""
    if not blocks:
        return
    all_blocks.foreach_set(
        "hide_viewport", [disabled if block in blocks else block.hide_viewport for block in all_blocks]
    )
    for block in blocks:
        block.update_tag()
    next(iter(blocks)).hide_viewport = disabled


@contextmanager
def skins_shown(scene_context: SceneContext, objects: Iterable[Any]) -> Iterator[None]:
    """Artists switch an Armature modifier off in viewports for speed, but the file has the skin."""
    skins = [
        modifier
        for obj in objects
        for modifier in obj.modifiers
        if modifier.type == "ARMATURE" and modifier.show_render
    ]
    switches = ((skin.id_data, skin.path_from_id("show_viewport")) for skin in skins if skin.id_data.animation_data)
    curves = [curve for obj, path in switches for curve in _own_curves(obj, path)]
    with ExitStack() as undo:
        undo.callback(scene_context.view_layer.update)
        if curves:
            _restore_animated_values_later(undo, scene_context)
        for curve in curves:
            set_temporarily(undo, curve, "mute", True)
        for skin in skins:
            set_temporarily(undo, skin, "show_viewport", True)
        yield


def _own_curves(obj: Any, path: str) -> list[Any]:
    """The driver and the played curves on one property of an object that has animation data."""
    animation = obj.animation_data
    actions = (curve_collection(user.action, slot_of(user)) for user in (animation, *strips_of(animation)))
    return [curve for curves in (animation.drivers, *actions) if curves and (curve := curves.find(path))]


def _curves_in_any_action(path: str) -> list[Any]:
    collections = (curve_collection(action, slot) for action in bpy.data.actions for slot in slots_in(action))
    return [curve for curves in collections if curves and (curve := curves.find(path))]


@contextmanager
def outside_modes(scene_context: SceneContext, with_meshes: bool = False) -> Iterator[None]:
    """Leave Edit Mode for a while: it stops a rig from being posed, and keeps a mesh's changes to itself."""
    active, layer = scene_context.view_layer.objects.active, scene_context.view_layer
    mode: Any = active.mode if active else "OBJECT"
    if mode not in ("EDIT", "SCULPT") or not (with_meshes or active.type == "ARMATURE"):
        yield
        return
    in_mode = [obj for obj in layer.objects if obj.mode == mode]
    had_dyntopo = active.use_dynamic_topology_sculpting
    with ExitStack() as undo:
        undo.callback(_selection_restorer())
        _restore_animated_values_later(undo, scene_context)
        for armature in {obj.data for obj in in_mode if obj.type == "ARMATURE"}:
            undo.enter_context(_edit_bones_kept(armature))
        # Blender does not say which mode Tab would go back to, so go there as Tab does.
        _set_mode(layer, in_mode, "EDIT" if mode == "EDIT" else "OBJECT")
        earlier_mode = active.mode
        if earlier_mode != "OBJECT":
            _set_mode(layer, in_mode, "OBJECT")
        try:
            yield
        finally:
            if earlier_mode != "OBJECT":
                _set_mode(layer, in_mode, earlier_mode)
            _set_mode(layer, in_mode, mode)
            if had_dyntopo and not active.use_dynamic_topology_sculpting:
                bpy.ops.sculpt.dynamic_topology_toggle()


def _set_mode(layer: Any, objects: list[Any], mode: Any) -> None:
    """Blender takes the selected, visible objects into a mode, so for a moment these are, and no others.

    Edit Mode is toggled, as by Tab, which has Blender remember the mode that it came from.
    """
    with ExitStack() as undo:
        undo.callback(_selection_restorer())
        for obj in objects:
            set_temporarily(undo, obj, "hide_viewport", False)
            set_temporarily(undo, obj, "hide_select", False)
            if obj.hide_get(view_layer=layer):
                undo.callback(obj.hide_set, True, view_layer=layer)
                obj.hide_set(False, view_layer=layer)
        _select_only(layer, set(objects))
        bpy.ops.object.mode_set(mode=mode, toggle=mode == "EDIT")


def _restore_animated_values_later(undo: ExitStack, scene_context: SceneContext) -> None:
    """Enabling an object, or switching its mode, has Blender apply its keys and drivers again."""
    undo.callback(scene_context.view_layer.update)
    for block in animated_blocks():
        restore_values_later(undo, block, drivers_and_curves(block))
    undo.callback(scene_context.view_layer.update)


def _selection_restorer() -> Callable[[], None]:
    """Blender deselects an object in every view layer when it is disabled, by us or by a key."""
    selections = [(layer, set(layer.objects.selected)) for scene in bpy.data.scenes for layer in scene.view_layers]

    def restore() -> None:
        for layer, selected in selections:
            _select_only(layer, selected)

    return restore


def _select_only(layer: Any, objects: set[Any]) -> None:
    for obj in objects.symmetric_difference(layer.objects.selected):
        obj.select_set(obj in objects, view_layer=layer)


def _restorers(block: Any) -> list[Callable[[], bool]]:
    return restorers_of(block, {curve.data_path for curve in played_curves(block)})


def restorers_of(block: Any, paths: set[str]) -> list[Callable[[], bool]]:
    return [partial(restore_value, block, path, value) for path, value in values_at(block, paths).items()]


def values_at(block: Any, paths: Iterable[str]) -> dict[str, Any]:
    """By path, for those that still lead somewhere: a curve outlives the bone or the property that it animated."""
    values = {}
    for path in paths:
        with suppress(ValueError):
            values[path] = _value(block, path)
    return values


def _value(block: Any, path: str) -> Any:
    value = block.path_resolve(path)
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def restore_value(block: Any, path: str, value: Any) -> bool:
    """Whether there was anything to put back."""
    if _value(block, path) == value:
        return False
    if path.endswith('"]') and isinstance(value, tuple):
        block.path_resolve(path)[:] = value
    elif path.endswith('"]'):
        holder_path, _, key = path[:-2].rpartition('["')
        obj = block.path_resolve(holder_path) if holder_path else block
        obj[bpy.utils.unescape_identifier(key)] = value
    else:
        # Not by a slice: writing one to Euler angles also sets their order to XYZ.
        holder_path, _, name = path.rpartition(".")
        setattr(block.path_resolve(holder_path) if holder_path else block, name, value)
    return True


@contextmanager
def _edit_bones_kept(armature: Any) -> Iterator[None]:
    """Blender would delete bones of no length, round the others and forget which ends are selected.

    Values go in bulk, since setting one also moves the connected and the mirrored bone.
    """
    bones = armature.edit_bones
    index_of = {name: index for index, name in enumerate(bones.keys())}
    values = {name: _edit_bone_values(bones, name) for name in (*_BONE_VECTORS, *_BONE_NUMBERS, *_BONE_FLAGS)}
    heads, tails = values["head"], values["tail"].copy()
    too_short = np.linalg.norm(tails - heads, axis=1) <= 2 * _DELETED_LENGTH
    tails[too_short, 1] += _STAND_IN_LENGTH * np.abs(heads[too_short]).max(axis=1, initial=1.0)
    bones.foreach_set("tail", tails.ravel())
    try:
        yield
    finally:
        bones = armature.edit_bones
        order = [index_of[bone.name] for bone in bones]
        for name, column in values.items() if order else ():
            bones.foreach_set(name, column[order].ravel())


def _edit_bone_values(bones: Any, name: str) -> Any:
    return numbers(bones, name, bool if name in _BONE_FLAGS else np.float32, 3 if name in _BONE_VECTORS else 1)
