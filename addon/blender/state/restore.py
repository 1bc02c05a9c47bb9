"""Lets a job look at other frames, other modes and hidden objects, and then puts everything back."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import bpy
import numpy as np

from ..data import actions
from ..data.actions import HAS_SLOTS, animated_data_blocks, curve_collection, curves_in_any_action, slot_of, strips_of
from ..data.arrays import numbers
from ..data.context import SceneContext

# Blender deletes a bone of this length or less, with its constraints, on leaving Edit Mode.
_DELETED_LENGTH = 1e-6
_STAND_IN_LENGTH = 1e-4

SUSPENDED_SWITCHES: set[Any] = set()
"""The curves on Disable in Viewports that `all_evaluated` has muted for now. To the artist, they play."""
_ENABLED_FOR_NOW: set[Any] = set()


@contextmanager
def pose_restored(scene_context: SceneContext) -> Iterator[ExitStack]:
    """Restore the frame, the subframe, the camera, the selection and every value that is changed but not keyed yet.

    Register temporary changes on the stack that it yields: they are undone first.
    """
    scene = scene_context.scene
    scene_context.view_layer.update()
    frame, subframe, camera = scene.frame_current, scene.frame_subframe, scene.camera
    restorers = [restorer for data_block in animated_data_blocks() for restorer in _restorers(data_block)]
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
    """Wrap an edit to curves. The scene then shows the new curves, but values that were not keyed yet stay."""
    scene_context.view_layer.update()
    # Each value by itself, since the edit may be to the rotation mode.
    restorers = [
        partial(restore_value, data_block, *pair)
        for data_block in animated_data_blocks()
        for pair in values_at(data_block, {curve.data_path for curve in actions.played_curves(data_block)}).items()
    ]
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
    undo.callback(actions.assign, animation, animation.action, slot_of(animation))
    if animation.action != action:
        actions.assign(animation, action, action.slots[0] if HAS_SLOTS and action and action.slots else None)


def restore_values_later(undo: ExitStack, data_block: Any, curves: list[Any]) -> None:
    """Put back the values that `curves` would overwrite, when `undo` closes."""
    for restore in restorers_of(data_block, {curve.data_path for curve in curves}):
        undo.callback(restore)


@contextmanager
def all_evaluated(scene_context: SceneContext) -> Iterator[None]:
    """Enable for a while what is disabled in viewports, since Blender does not update the matrices of such objects.

    Keys and drivers on that switch are muted, also in actions that nothing plays yet. Collections can have none.
    """
    scene = scene_context.scene
    switch_curves = {obj: _curves_on(obj, "hide_viewport") for obj in bpy.data.objects if obj.animation_data}
    switched = [obj for obj, curves in switch_curves.items() if curves]
    curves = [*(curve for obj in switched for curve in switch_curves[obj]), *curves_in_any_action("hide_viewport")]
    objects = {obj for obj in (*scene.objects, *switched) if obj.hide_viewport}
    collections = {collection for collection in scene.collection.children_recursive if collection.hide_viewport}
    with ExitStack() as undo:
        if objects or collections or curves:
            undo.callback(_selection_restorer())
            _restore_animated_values_later(undo, scene_context)
        for noted, changed in ((SUSPENDED_SWITCHES, {c for c in curves if not c.mute}), (_ENABLED_FOR_NOW, objects)):
            noted |= changed
            undo.callback(noted.difference_update, changed)
        for curve in curves:
            set_temporarily(undo, curve, "mute", True)
        for collection, disabled in ((bpy.data.collections, collections), (bpy.data.objects, objects)):
            undo.callback(_set_disabled, collection, disabled, True)
            _set_disabled(collection, disabled, False)
        scene_context.view_layer.update()
        yield


def play_viewport_switches(undo: ExitStack, objects: Collection[Any]) -> None:
    """Within `all_evaluated`, let these objects be disabled again, and by their keys too, until `undo` closes."""
    if not objects:
        return
    enabled = [obj for obj in bpy.data.objects if not obj.hide_viewport]
    undo.callback(lambda: _set_disabled(bpy.data.objects, {obj for obj in enabled if obj.hide_viewport}, False))
    _set_disabled(bpy.data.objects, _ENABLED_FOR_NOW.intersection(objects), True)
    for curve in SUSPENDED_SWITCHES:
        set_temporarily(undo, curve, "mute", False)


def _set_disabled(collection: Any, data_blocks: set[Any], disabled: bool) -> None:
    """Set Disable in Viewports on many at once. Blender goes through the whole file each time that one is set."""
    if not data_blocks:
        return
    values = [disabled if data_block in data_blocks else data_block.hide_viewport for data_block in collection]
    collection.foreach_set("hide_viewport", values)
    for data_block in data_blocks:
        data_block.update_tag()
    next(iter(data_blocks)).hide_viewport = disabled


@contextmanager
def skins_shown(scene_context: SceneContext, objects: Iterable[Any]) -> Iterator[None]:
    """Show Armature modifiers for a while. Artists switch them off in viewports for speed, but exports need them."""
    modifiers = (modifier for obj in objects for modifier in obj.modifiers)
    skins = [modifier for modifier in modifiers if modifier.type == "ARMATURE" and modifier.show_render]
    switches = ((skin.id_data, skin.path_from_id("show_viewport")) for skin in skins if skin.id_data.animation_data)
    curves = [curve for obj, path in switches for curve in _curves_on(obj, path)]
    with ExitStack() as undo:
        undo.callback(scene_context.view_layer.update)
        if curves:
            _restore_animated_values_later(undo, scene_context)
        for curve in curves:
            set_temporarily(undo, curve, "mute", True)
        for skin in skins:
            set_temporarily(undo, skin, "show_viewport", True)
        yield


def _curves_on(obj: Any, path: str) -> list[Any]:
    """The driver and the played curves on one property of an object that has animation data."""
    animation = obj.animation_data
    played = (curve_collection(user.action, slot_of(user)) for user in (animation, *strips_of(animation)))
    return [curve for curves in (animation.drivers, *played) if curves and (curve := curves.find(path))]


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
    """Put these objects into a mode. Blender takes the selected, visible ones, so for a moment only these are.

    Edit Mode is toggled, as by Tab, so that Blender remembers the mode that it came from.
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
    """Put animated values back when `undo` closes. Enabling an object or changing its mode applies its keys again."""
    undo.callback(scene_context.view_layer.update)
    for data_block in animated_data_blocks():
        restore_values_later(undo, data_block, actions.drivers_and_curves(data_block))
    undo.callback(scene_context.view_layer.update)


def _selection_restorer() -> Callable[[], None]:
    """A function that restores the selection. Blender deselects an object in every view layer when it is disabled."""
    selections = [(layer, set(layer.objects.selected)) for scene in bpy.data.scenes for layer in scene.view_layers]

    def restore() -> None:
        for layer, selected in selections:
            _select_only(layer, selected)

    return restore


def _select_only(layer: Any, objects: set[Any]) -> None:
    for obj in objects.symmetric_difference(layer.objects.selected):
        obj.select_set(obj in objects, view_layer=layer)


def _restorers(data_block: Any) -> list[Callable[[], bool]]:
    modes = (curve for curve in data_block.animation_data.drivers if curve.data_path.endswith("rotation_mode"))
    return restorers_of(data_block, {curve.data_path for curve in (*actions.played_curves(data_block), *modes)})


def restorers_of(data_block: Any, paths: set[str]) -> list[Callable[[], bool]]:
    """For each data path, a function that puts its present value back and returns whether it had changed."""
    return [_restorer(data_block, path, value) for path, value in values_at(data_block, paths).items()]


def _restorer(data_block: Any, path: str, value: Any) -> Callable[[], bool]:
    if not path.endswith("rotation_mode"):
        return partial(restore_value, data_block, path, value)
    values = values_at(data_block, in_order_of_restoring([path]))
    return lambda: sum(restore_value(data_block, *pair) for pair in values.items()) > 0


def in_order_of_restoring(paths: Collection[str]) -> list[str]:
    """Blender converts a rotation whenever its mode changes, so the modes come first, and bring their rotations."""
    modes = [path for path in paths if path.endswith("rotation_mode")]
    rotations = (path.removesuffix("mode") + kind for path in modes for kind in ("euler", "quaternion", "axis_angle"))
    return list(dict.fromkeys([*modes, *rotations, *paths]))


def values_at(data_block: Any, paths: Iterable[str]) -> dict[str, Any]:
    """The values at these data paths. Paths that lead nowhere are skipped: a curve outlives a deleted bone."""
    values = {}
    for path in paths:
        with suppress(ValueError):
            values[path] = _value(data_block, path)
    return values


def _value(data_block: Any, path: str) -> Any:
    value = data_block.path_resolve(path)
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def restore_value(data_block: Any, path: str, value: Any) -> bool:
    """Set the value at a data path, and return whether it was different."""
    if _value(data_block, path) == value:
        return False
    if path.endswith('"]') and isinstance(value, tuple):
        data_block.path_resolve(path)[:] = value
    elif path.endswith('"]'):
        holder_path, _, key = path[:-2].rpartition('["')
        obj = data_block.path_resolve(holder_path) if holder_path else data_block
        obj[bpy.utils.unescape_identifier(key)] = value
    else:
        # Not by a slice: writing one to Euler angles also sets their order to XYZ.
        holder_path, _, name = path.rpartition(".")
        setattr(data_block.path_resolve(holder_path) if holder_path else data_block, name, value)
    return True


@contextmanager
def _edit_bones_kept(armature: Any) -> Iterator[None]:
    """Keep an armature's edit bones exactly as they are through a trip out of Edit Mode and back.

    Blender would delete bones of no length, round the others and forget which ends are selected. Values are set in
    bulk, since setting one also moves the connected and the mirrored bone.
    """
    bones = armature.edit_bones
    index_of = {name: index for index, name in enumerate(bones.keys())}
    values = {name: numbers(bones, name, np.float32, 3) for name in ("head", "tail")}
    values |= {name: numbers(bones, name, np.float32) for name in ("roll", "head_radius", "tail_radius")}
    values |= {name: numbers(bones, name, bool) for name in ("select", "select_head", "select_tail")}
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
