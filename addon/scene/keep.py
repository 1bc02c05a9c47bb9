"""Lets a job look at other frames and hidden objects, then puts everything back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import bpy

from .actions import HAS_SLOTS, animated_blocks, assign, played_curves, slot_of
from .stage import Stage


@contextmanager
def pose_kept(stage: Stage) -> Iterator[ExitStack]:
    """Restore the frame, the subframe, the camera and every value that is changed but not keyed yet.

    Register temporary changes on the stack that it yields: they are undone first.
    """
    scene = stage.scene
    stage.view_layer.update()
    frame, subframe, camera = scene.frame_current, scene.frame_subframe, scene.camera
    restorers = [restorer for block in animated_blocks() for restorer in _restorers(block)]
    try:
        with ExitStack() as undo:
            yield undo
    finally:
        scene.frame_set(frame, subframe=subframe)
        for restore in restorers:
            restore()
        if scene.camera != camera:
            scene.camera = camera
        stage.view_layer.update()


@contextmanager
def unkeyed_poses_kept(stage: Stage) -> Iterator[None]:
    """For edits to curves: the scene shows the new curves, but values that were not keyed yet stay."""
    stage.view_layer.update()
    restorers = [restorer for block in animated_blocks() for restorer in _restorers(block)]
    stage.go_to(stage.frame)
    unkeyed = [restore for restore in restorers if restore()]
    try:
        yield
    finally:
        stage.go_to(stage.frame)
        for restore in unkeyed:
            restore()
        stage.view_layer.update()


def set_for_now(undo: ExitStack, owner: Any, name: str, value: object) -> None:
    """Set a property until `undo` closes."""
    if (before := getattr(owner, name)) != value:
        undo.callback(setattr, owner, name, before)
        setattr(owner, name, value)


def assign_for_now(undo: ExitStack, animation: Any, action: Any) -> None:
    """Play `action`, from its first slot, until `undo` closes."""
    if HAS_SLOTS:
        undo.callback(setattr, animation, "last_slot_identifier", animation.last_slot_identifier)
    undo.callback(assign, animation, animation.action, slot_of(animation))
    if animation.action != action:
        assign(animation, action, action.slots[0] if HAS_SLOTS and action and action.slots else None)


def keep_values(undo: ExitStack, block: Any, curves: list[Any]) -> None:
    """Put back the values that `curves` would overwrite, when `undo` closes."""
    for restore in restorers_of(block, {curve.data_path for curve in curves}):
        undo.callback(restore)


@contextmanager
def all_evaluated(stage: Stage) -> Iterator[None]:
    """Enable what is disabled in viewports for a while: Blender leaves its matrices stale."""
    blocks = (*stage.scene.collection.children_recursive, *stage.scene.objects)
    disabled = [block for block in blocks if block.hide_viewport]
    with ExitStack() as undo:
        if disabled:
            _keep_animated_values(undo, stage)
        for block in disabled:
            _keep_selection(undo, stage, block)
            set_for_now(undo, block, "hide_viewport", False)
        stage.view_layer.update()
        yield


@contextmanager
def skins_shown(stage: Stage, objects: Iterable[Any]) -> Iterator[None]:
    """Artists switch an Armature modifier off in viewports for speed, but the file has the skin."""
    with ExitStack() as undo:
        undo.callback(stage.view_layer.update)
        for modifier in (modifier for owner in objects for modifier in owner.modifiers):
            if modifier.type == "ARMATURE" and modifier.show_render:
                set_for_now(undo, modifier, "show_viewport", True)
        yield


@contextmanager
def outside_modes(stage: Stage, with_meshes: bool = False) -> Iterator[None]:
    """Leave Edit Mode for a while: it stops a rig from being posed, and keeps a mesh's changes to itself."""
    active, layer = stage.view_layer.objects.active, stage.view_layer
    mode: Any = active.mode if active else "OBJECT"
    if mode not in ("EDIT", "SCULPT") or not (with_meshes or active.type == "ARMATURE"):
        yield
        return
    # Blender takes all selected objects of one type into the mode, so the selection must be those that were in it.
    odd = [owner for owner in layer.objects if (owner.mode == mode) != owner.select_get(view_layer=layer)]
    with ExitStack() as undo:
        _keep_animated_values(undo, stage)
        bpy.ops.object.mode_set(mode="OBJECT")
        try:
            yield
        finally:
            _toggle_selection(odd, layer)
            bpy.ops.object.mode_set(mode=mode)
            _toggle_selection(odd, layer)


def _keep_animated_values(undo: ExitStack, stage: Stage) -> None:
    """Enabling an object, or switching its mode, has Blender apply its keys and drivers again."""
    undo.callback(stage.view_layer.update)
    for block in animated_blocks():
        keep_values(undo, block, [*block.animation_data.drivers, *played_curves(block)])
    undo.callback(stage.view_layer.update)


def _toggle_selection(objects: Iterable[Any], layer: Any) -> None:
    for owner in objects:
        owner.select_set(not owner.select_get(view_layer=layer), view_layer=layer)


def _keep_selection(undo: ExitStack, stage: Stage, block: Any) -> None:
    """Disabling an object again deselects it."""
    if isinstance(block, bpy.types.Object) and block.select_get(view_layer=stage.view_layer):
        undo.callback(block.select_set, True, view_layer=stage.view_layer)


def _restorers(block: Any) -> list[Callable[[], bool]]:
    return restorers_of(block, {curve.data_path for curve in played_curves(block)})


def restorers_of(block: Any, paths: set[str]) -> list[Callable[[], bool]]:
    restorers: list[Callable[[], bool]] = []
    for path in paths:
        # A curve outlives the bone or the property that it animated.
        with suppress(ValueError):
            restorers.append(partial(_restore, block, path, _value(block, path)))
    return restorers


def _value(block: Any, path: str) -> Any:
    value = block.path_resolve(path)
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def _restore(block: Any, path: str, value: Any) -> bool:
    """Whether there was anything to put back."""
    if _value(block, path) == value:
        return False
    if isinstance(value, tuple):
        block.path_resolve(path)[:] = value
    elif path.endswith('"]'):
        owner_path, _, key = path[:-2].rpartition('["')
        owner = block.path_resolve(owner_path) if owner_path else block
        owner[bpy.utils.unescape_identifier(key)] = value
    else:
        owner_path, _, name = path.rpartition(".")
        setattr(block.path_resolve(owner_path) if owner_path else block, name, value)
    return True
