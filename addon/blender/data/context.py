"""The scene and view layer that a job works on, the open file, and looking objects up by name."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ...convert.snapshot import Source
from ...errors import FileError


class SceneContext(NamedTuple):
    scene: Any
    view_layer: Any

    @classmethod
    def of(cls, context: Any = None) -> "SceneContext":
        context = context or bpy.context
        return cls(context.scene, context.view_layer)

    @property
    def depsgraph(self) -> Any:
        """The dependency graph, brought up to date. Not for use while drawing."""
        self.view_layer.update()
        return self.view_layer.depsgraph

    @property
    def frame(self) -> float:
        return self.scene.frame_current + self.scene.frame_subframe

    @property
    def unit_scale(self) -> float:
        """Metres per Blender unit."""
        units = self.scene.unit_settings
        return 1.0 if units.system == "NONE" else units.scale_length

    @property
    def frame_rate(self) -> float:
        return self.scene.render.fps / self.scene.render.fps_base

    def go_to(self, frame: float) -> None:
        """Evaluate a frame. This discards poses that are not keyed: see `restore.pose_restored`."""
        whole = math.floor(frame)
        self.scene.frame_set(whole, subframe=frame - whole)


def local_scenes() -> list[bpy.types.Scene]:
    return [scene for scene in bpy.data.scenes if scene.library is None]


def other_scenes(scene: bpy.types.Scene) -> list[bpy.types.Scene]:
    return [other for other in local_scenes() if other != scene]


def switch_to_scene(scene_name: str, view_layer_name: str) -> SceneContext:
    """Make a local scene and one of its view layers the active ones."""
    context: Any = bpy.context
    window = context.window or context.window_manager.windows[0]
    scene = next(scene for scene in bpy.data.scenes if scene.name_full == scene_name)
    if context.scene != scene:
        window.scene = scene
    if context.view_layer.name != view_layer_name:
        window.view_layer = scene.view_layers[view_layer_name]
    return SceneContext.of()


def preferences_folder() -> Path:
    """Where Blender keeps this user's preferences."""
    return Path(bpy.utils.user_resource("CONFIG"))


def blender_series() -> tuple[int, int]:
    return bpy.app.version[0], bpy.app.version[1]


def open_file() -> Path | None:
    """The path of the open `.blend`, unless it was never saved."""
    return Path(bpy.data.filepath) if bpy.data.filepath else None


def file_path(path: str | os.PathLike[str]) -> Path:
    """A path as artists type it, where `//` stands for the folder of the open file."""
    text = os.fspath(path)
    if not Path(text).name or text.endswith(("/", os.sep)):
        raise FileError(f"{text!r} names no file")
    if text.startswith("//") and not bpy.data.filepath:
        raise FileError(f"{text} is relative to a .blend that is not saved yet")
    return Path(bpy.path.abspath(text)).expanduser()


def source_of(obj: Any, bone: str | None = None) -> Source:
    """Name an object or a bone in a form that holds no Blender data, and so survives undo."""
    return Source(obj.name, bone, obj.library.filepath if obj.library else None)


def find_object(source: Source) -> Any:
    """The object that `source` names, or None."""
    # A search by name walks the whole file, and the panel asks for the active object at every change.
    active = bpy.context.view_layer and bpy.context.view_layer.objects.active
    if active and source_of(active, source.bone) == source:
        return active
    return bpy.data.objects.get((source.object, source.library))


def find_target(source: Source) -> Any:
    """The object or the pose bone that `source` names, or None."""
    obj = find_object(source)
    if obj is None or source.bone is None:
        return obj
    return obj.pose.bones.get(source.bone) if obj.pose else None


def has_action(name: str) -> bool:
    """Whether the file has an action of this name."""
    return name in bpy.data.actions


def applying_a_mirror_flips_faces() -> bool:
    """Whether Object > Apply > Scale keeps a mirrored mesh right side out, as only newer versions do."""
    operator: Any = bpy.ops.object.transform_apply
    return "corrective_flip_normals" in operator.get_rna_type().properties
