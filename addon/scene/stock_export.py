"""Runs Blender's own FBX exporter, for meshes, materials and skin weights."""

import io
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy
from mathutils import Matrix

from ..convert.axes import to_y_up
from ..errors import FileError
from ..settings import Settings
from ..settings.exporting import PASSED_THROUGH
from .keep import set_for_now
from .stage import Stage


def write_stock_fbx(
    stage: Stage, objects: Collection[Any], path: Path, settings: Settings
) -> Callable[[Any, str | None], int]:
    """No animation and no instances. Returns a function that gives an object's or a bone's number in the file.

    Its operator is bypassed, which would switch modes and read the selection. Call it within `mended_after_failure`.
    """
    from io_scene_fbx import export_fbx_bin, fbx_utils

    with ExitStack() as undo, redirect_stdout(io.StringIO()):
        # It walks all of the scene's instances once for each instancer.
        set_for_now(undo, fbx_utils.ObjectWrapper, "dupli_list_gen", lambda *_: ())
        try:
            export_fbx_bin.save_single(
                SimpleNamespace(report=lambda *_: None),
                stage.scene,
                # Not updated: the meshes made for one file would have Blender rebuild the scene for the next.
                stage.view_layer.depsgraph,
                str(path),
                context_objects=objects,
                global_matrix=Matrix(to_y_up(settings.forward).tolist()).to_4x4(),
                axis_up="Y",
                axis_forward="-Z",
                # Multiplied by 100, this puts the ranges of cameras and lights in metres.
                global_scale=stage.unit_scale / 100,
                bake_anim=False,
                mesh_smooth_type="OFF",
                use_mesh_edges=False,
                use_armature_deform_only=settings.deform_only,
                **{name: getattr(settings, name) for name in PASSED_THROUGH},
            )
        except OSError:
            raise
        except Exception as error:
            raise FileError(f"Blender's FBX exporter failed: {type(error).__name__}: {error}") from error

    def number_of(owner: Any, bone: str | None) -> int:
        key = fbx_utils.get_blenderID_key(owner if bone is None else (owner, owner.data.bones[bone]))
        return int(fbx_utils.get_fbx_uuid_from_key(key))

    return number_of


@contextmanager
def mended_after_failure(objects: Collection[Any]) -> Iterator[None]:
    """The exporter puts rigs in their rest position and makes meshes, and tidies up only if it gets to the end."""
    modifiers = (modifier for owner in objects for modifier in owner.modifiers if modifier.type == "ARMATURE")
    armatures = {modifier.object.data for modifier in modifiers if modifier.object and modifier.object.pose}
    positions = {armature: armature.pose_position for armature in armatures}
    # Blender numbers data-blocks in the order in which it makes them.
    last_old = max((mesh.session_uid for mesh in bpy.data.meshes), default=0)
    try:
        yield
    except BaseException:
        for armature, position in positions.items():
            armature.pose_position = position
        bpy.data.batch_remove([mesh for mesh in bpy.data.meshes if mesh.session_uid > last_old])
        raise
