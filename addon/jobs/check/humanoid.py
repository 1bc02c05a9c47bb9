"""Finds what would make Unity refuse a Humanoid avatar, without exporting."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ...asset import Asset
from ...blender.data.context import SceneContext, file_path
from ...blender.scope.export_filter import exported_objects
from ...blender.scope.split import parts_of
from ...blender.state.storage import stored_text
from ...errors import FileError
from ...findings import Finding
from ...prepare.humanoid import HumanoidMap, map_humanoid
from ...settings import Settings
from ...settings.stored import stored_corrections
from ...settings.targets import last_target
from ...unity_project.model_meta import ModelMeta
from ..plan.in_memory import part_asset


def humanoid_findings(scene_context: SceneContext, settings: Settings) -> list[Finding]:
    if settings.rig != "humanoid" or not settings.traits.written_by_true_up:
        return []
    stored = stored_text(scene_context.scene)
    return [
        problem
        for asset in rigged_assets(scene_context, settings)
        for problem in corrected_map(asset, stored, map_in_unity(stored, settings)).problems
    ]


def rigged_assets(scene_context: SceneContext, settings: Settings) -> list[Asset]:
    """The Asset of each file with bones that an export would write, in its bind pose and without clips."""
    settings = replace(settings, route="clean", rig="humanoid", clips="none")
    objects = exported_objects(scene_context, settings)
    parts = parts_of(scene_context, objects, settings, None) if objects else []
    assets = (part_asset(scene_context, settings, part) for part in parts if any(obj.pose for obj in part.objects))
    return [asset for asset in assets if any(node.kind == "bone" for node in asset.nodes)]


def map_in_unity(stored: object, settings: Settings) -> dict[str, str]:
    """The bone map in the `.meta` of the last export. The next export keeps it for as long as it fits the rig."""
    if settings.split == "none" and (target := last_target(stored)):
        with suppress(FileError):
            return ModelMeta.beside(file_path(target.path)).human
    return {}


def corrected_map(asset: Asset, stored: object, in_unity: Mapping[str, str]) -> HumanoidMap:
    return map_humanoid(asset, stored_corrections(stored), in_unity)
