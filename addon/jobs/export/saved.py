"""Export All: writes the assets that a scene has saved, and its collection exporters."""

import os
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...blender.data.context import SceneContext, file_path
from ...blender.reference.inventory import take_inventory
from ...blender.scope.export_filter import skin_rigs
from ...blender.state.storage import dismissals_of, settings_of, stored_text
from ...errors import SettingsError
from ...files.staging import replacing_all
from ...results import Result, joined
from ...settings import Settings
from ...settings.humanoid import stored_corrections
from ..plan.output_names import Claim, refuse_repeated
from .leftovers import leftover_findings
from .scene import Scope, write_steps
from .targets import PlannedAsset, SavedPlanner
from .unity_side import UnitySide


@dataclass
class _Batch:
    """Assets that one pass over the scene can write and prove, each as it would be alone."""

    settings: Settings
    assets: list[PlannedAsset] = field(default_factory=list)
    rigged: set[Any] = field(default_factory=set)


def is_asked_for(
    scene_context: SceneContext, path: str | os.PathLike[str] | None, options: Mapping[str, object], scope: Scope
) -> bool:
    """A call that names an FBX or a scope means just that, whatever `trueup.toml` or the scene says of `saved`."""
    has_scope = scope.selection or bool(scope.collection)
    if options.get("saved") and has_scope:
        raise SettingsError("saved assets have their own objects, so saved takes no selection or collection")
    if options.get("saved") is None and (has_scope or _is_fbx(path)):
        return False
    return settings_of(scene_context.scene, options).saved


def folder_named(path: str | os.PathLike[str] | None) -> Path | None:
    """The folder that a call names for saved assets, itself or by an FBX in it."""
    if not path:
        return None
    return file_path(path if _is_fbx(path) else os.path.join(path, "any.fbx")).parent  # noqa: PTH118 (it keeps //)


def _is_fbx(path: str | os.PathLike[str] | None) -> bool:
    return Path(path or "").suffix.lower() == ".fbx"


def saved_steps(
    scene_context: SceneContext,
    folder: Path | None,
    options: Mapping[str, object],
    claim: Claim = lambda _: None,
) -> Generator[str, None, Result]:
    """As `export_steps`. With a `folder`, the files go there under their own names.

    An asset that cannot be written as it was saved gets a finding, and its file stays as it is.
    """
    scene = scene_context.scene
    yield "Listing assets"
    planner = SavedPlanner(scene_context, folder, options)
    planned = planner.plan()
    refuse_repeated(path for asset in planned for path in asset.targets)
    unity, results = UnitySide(stored_corrections(stored_text(scene))), []
    with replacing_all() as staged:
        for batch in _batches(planned):
            within = batch.assets[0].collection if batch.settings.split != "none" else None
            inventory = take_inventory(
                scene_context, batch.settings, False, within, [own.saved for own in batch.assets]
            )
            targets = {path: target for asset in batch.assets for path, target in asset.targets.items()}
            results.append((yield from write_steps(scene_context, batch.settings, targets, inventory, staged, unity)))
        outputs = [Path(output) for result in results for output in result.outputs]
        refuse_repeated(outputs)
        claim(outputs)
    found = list(planner.findings)
    for asset in (asset for asset in planned if asset.settings.split != "none"):
        found += leftover_findings(asset.path, asset.targets)
    found = settings_of(scene, options).judged(dismissals_of(scene).without(found))
    return joined([Result("clean", findings=found), *results])


def _batches(planned: Iterable[PlannedAsset]) -> list[_Batch]:
    """A mesh is read once in a pass, so assets that share a skin or its rig need a pass each."""
    by_settings: dict[object, list[_Batch]] = {}
    for asset in planned:
        objects = [obj for target in asset.targets.values() for obj in target.part.objects]
        skins = {obj: rigs for obj in objects if obj.modifiers and (rigs := skin_rigs(obj, "clean"))}
        rigged = {*skins, *(obj for obj in objects if obj.pose), *(rig for rigs in skins.values() for rig in rigs)}
        key = replace(asset.settings, importer_facts=None) if asset.settings.split == "none" else asset.path
        alike = by_settings.setdefault(key, [])
        if (batch := next((batch for batch in alike if batch.rigged.isdisjoint(rigged)), None)) is None:
            alike.append(batch := _Batch(asset.settings))
        batch.assets.append(asset)
        batch.rigged |= rigged
    return [batch for alike in by_settings.values() for batch in alike]
