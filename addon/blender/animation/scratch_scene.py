"""Evaluates some objects at other frames, while the artist's scene stays on its own frame and in its own pose."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..data.context import SceneContext

# Blender's menus hide a name that starts with a dot.
_NAME = ".True Up"
_MARK = "trueup_scratch"


class ScratchScene:
    """A temporary scene of a few objects, which play the timeline as they do in the artist's scene.

    Blender writes results to the objects only from the dependency graph of a window, so this scene's graph changes
    none of them. It also evaluates only what these objects depend on, and so none of the skins that they deform.
    The instance holds no Blender data. Keep it no longer than the work takes, and test `exists` after any pause,
    since saving and undoing remove the scene.
    """

    def __init__(self, scene_context: SceneContext, objects: Iterable[Any]) -> None:
        with _unnoticed(scene_context):
            scene = bpy.data.scenes.new(_NAME)
            scene[_MARK] = True
            for name in ("fps", "fps_base", "frame_map_old", "frame_map_new"):
                if (value := getattr(scene_context.scene.render, name)) != getattr(scene.render, name):
                    setattr(scene.render, name, value)
            for obj in objects:
                scene.collection.objects.link(obj)
        self._session_uid = scene.session_uid

    @property
    def exists(self) -> bool:
        return self._scene is not None

    def show(self, frame: float) -> None:
        """Evaluate a frame. The first call builds the dependency graph, which takes as long as ten frames."""
        whole = math.floor(frame)
        with _handlers_off():
            self._scene.frame_set(whole, subframe=frame - whole)

    def evaluated(self, obj: Any) -> Any:
        """The object as it is in the frame that was last shown."""
        return obj.evaluated_get(self._scene.view_layers[0].depsgraph)

    def close(self, scene_context: SceneContext) -> None:
        """Remove the scene. `scene_context` is the artist's."""
        if scene := self._scene:
            with _unnoticed(scene_context):
                bpy.data.scenes.remove(scene)

    @property
    def _scene(self) -> Any:
        return next((scene for scene in bpy.data.scenes if scene.session_uid == self._session_uid), None)


def remove_scratch_scenes() -> None:
    """Remove all scratch scenes: before saving, and after an undo step or an autosave has brought one back."""
    scratch = [scene for scene in bpy.data.scenes if scene.get(_MARK) and scene.library is None]
    if len(scratch) < len(bpy.data.scenes):
        for scene in scratch:
            bpy.data.scenes.remove(scene)


@contextmanager
def _unnoticed(scene_context: SceneContext) -> Iterator[None]:
    """Hide from handlers the update that Blender reports in every window when a scene is added or removed."""
    manager: Any = bpy.context.window_manager
    view_layers = {scene_context.view_layer, *(window.view_layer for window in manager.windows)}
    for view_layer in view_layers:
        view_layer.update()
    with _handlers_off():
        yield
        for view_layer in view_layers:
            view_layer.update()


@contextmanager
def _handlers_off() -> Iterator[None]:
    """Suspend update handlers. A script would take the update for one of the artist's scene, and might change that."""
    handlers = bpy.app.handlers
    hooks: list[Any] = [
        handlers.frame_change_pre,
        handlers.frame_change_post,
        handlers.depsgraph_update_pre,
        handlers.depsgraph_update_post,
    ]
    kept = [list(hook) for hook in hooks]
    for hook in hooks:
        hook.clear()
    try:
        yield
    finally:
        for hook, functions in zip(hooks, kept, strict=True):
            hook[:] = functions
