"""Reads a `.blend` as the model that Unity would get from it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...asset import Asset
from ...blender.data.context import SceneContext
from ...blender.scope.export_filter import exported_objects
from ...blender.scope.split import Part
from ...blender.state.files import open_blend
from ...blender.state.storage import stored_text
from ...errors import SettingsError
from ...settings import Settings, resolve
from ..plan.existing import ExistingFiles
from ..plan.export_plan import in_style_of_route
from ..plan.in_memory import part_asset
from ..plan.matching import matched
from ..plan.old_takes import with_route_takes


def read_blend(
    path: Path, options: Mapping[str, object], imported: Path | None, replaced: Path | None, run_scripts: bool = False
) -> Asset:
    """Open the `.blend` in place of the open file, and read its whole scene. Call this only in a worker.

    `imported` is the `.blend` whose `.meta` counts, and `replaced` the FBX that an export of this one would match.
    """
    open_blend(path, run_scripts)
    scene_context = SceneContext.of()
    settings = resolve(options, imported, stored_text(scene_context.scene), source=path)
    if settings.traits.written_by_gltf_exporter:
        raise SettingsError("diff compares what Unity's FBX importer makes, so the route cannot be gltf")

    def whole_scene(settings: Settings) -> Part:
        return Part(None, exported_objects(scene_context, settings))

    if replaced is None or not settings.traits.written_by_true_up:
        settings = in_style_of_route(settings, scene_context.unit_scale)
        settings = with_route_takes(scene_context, settings, whole_scene(settings).objects)
    else:
        if not options.get("route"):
            settings = replace(settings, chosen=settings.chosen - {"route"})
        settings = matched(
            scene_context, settings, lambda tried: {replaced: whole_scene(tried)}, ExistingFiles()
        ).settings
    return part_asset(scene_context, settings, whole_scene(settings))
