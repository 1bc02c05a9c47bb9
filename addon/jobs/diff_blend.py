"""Reads a `.blend` as the model that Unity would get from it."""

from collections.abc import Mapping
from pathlib import Path

from ..asset import Asset
from ..blender.state.context import SceneContext
from ..blender.state.files import open_blend
from ..blender.state.storage import stored_text
from ..errors import SettingsError
from ..settings import resolve
from .export.in_memory import scene_asset


def read_blend(path: Path, options: Mapping[str, object], imported: Path | None, run_scripts: bool = False) -> Asset:
    """It replaces the open file, so call it only in a worker. `imported` is the `.blend` whose `.meta` counts."""
    open_blend(path, run_scripts)
    scene_context = SceneContext.of()
    settings = resolve(options, imported, stored_text(scene_context.scene), source=path)
    if settings.route == "gltf":
        raise SettingsError("diff compares what Unity's FBX importer makes, so the route cannot be gltf")
    return scene_asset(scene_context, settings)
