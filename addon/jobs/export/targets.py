"""Turns saved assets into the files to write, and says why any cannot be written."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...blender.data.context import SceneContext, file_path, open_file, other_scenes
from ...blender.scope.export_filter import ExportFilter, exported_objects, skin_rigs
from ...blender.scope.split import Part, parts_of
from ...blender.scope.targets import TargetFinder
from ...blender.state.collection_exporters import collection_exporters
from ...blender.state.storage import stored_text
from ...errors import FileError, SettingsError, TrueUpError
from ...fbx.read.asset import read_fbx
from ...findings import Finding, Severity
from ...settings import Settings
from ...settings.destination import stored_destination
from ...settings.precedence import from_files, plain_path
from ...settings.presets import set_by
from ...settings.targets import Target, stored_targets
from ...unity.batch.arrays import Floats
from ..plan.matching import matched
from ..plan.output_names import OutputNames, file_identity, safe_name
from ..plan.textures import TextureFiles
from .scene import PlannedModel, settings_for


class PlannedAsset(NamedTuple):
    saved: Target
    path: Path
    settings: Settings
    targets: dict[Path, PlannedModel]
    collection: Any


class SavedPlanner:
    def __init__(self, scene_context: SceneContext, folder: Path | None, options: Mapping[str, object]) -> None:
        self.findings: list[Finding] = []
        self._scene_context, self._folder = scene_context, folder
        self._options = {name: value for name, value in options.items() if value is not None}
        scene_context.view_layer.update()
        self._finder = TargetFinder(scene_context)
        self._filter = cache(lambda settings: ExportFilter(scene_context, settings))
        self._textures: dict[Path, TextureFiles] = {}

    def plan(self) -> list[PlannedAsset]:
        found = []
        for saved in self._listed():
            try:
                asset = self._with_recovered_selection(saved) if saved.objects == () else saved
                path = self._folder / asset.file_name if self._folder and asset.path else saved_path(asset)
                found.append((asset, path, self._finder.members(asset)))
            except TrueUpError as error:
                name = saved.file_name if saved.path else f"The exporter of {saved.collection}"
                fix = "Mend it under Settings > Assets, or in the collection's Exporters."
                self._tell("error", f"{name} was not written: {error}.", fix)
        pivots = self._finder.pivots(asset for asset, _, _ in found)
        return [own for each, pivot in zip(found, pivots, strict=True) if (own := self._planned(*each, pivot))]

    def _listed(self) -> list[Target]:
        scene = self._scene_context.scene
        exporters = collection_exporters(scene)
        assets = [*stored_targets(stored_text(scene)), *exporters.ours]
        for collection, exporter in exporters.others:
            message = (
                f"The collection {collection} has another exporter than True Up's ({exporter}), which was not run."
            )
            self._tell("warning", message, "Run it in Blender, or give the collection a True Up FBX exporter instead.")
        paths = {asset.path for asset in assets}
        for other in other_scenes(scene):
            with suppress(SettingsError):
                if any(asset.path not in paths for asset in stored_targets(stored_text(other))):
                    message = f"The scene {other.name} has assets of its own, which were not written."
                    self._tell("note", message, "Make it the active scene to export them.")
        if not assets and not exporters.others:
            self._tell("warning", f"The scene {scene.name} has no saved assets.", "Add them under Settings > Assets.")
        return assets

    def _planned(self, asset: Target, path: Path, members: set[Any], pivot: Floats | None) -> PlannedAsset | None:
        scene_context, collection = self._scene_context, self._finder.collections.get(asset.collection)
        dictated = {name for _, values in from_files(path, open_file()) for name in set_by(values)}
        options = {name: value for name, value in asset.options if name not in dictated} | self._options
        options |= {"split": "none"} if asset.one_file else {}
        settings = settings_for(scene_context, path, options)

        def plan(settings: Settings) -> tuple[dict[Path, Part], OutputNames]:
            names = OutputNames(path, settings.name)
            named = {self._finder.objects[name] for name in asset.objects or ()}
            chosen = self._filter(replace(settings, importer_facts=None)).among(members, named)
            parts = parts_of(scene_context, chosen, settings, collection)
            return {names.for_part(part.name): part._replace(pivot=pivot) for part in parts}, names

        try:
            parts, names = plan(settings)
        except SettingsError:
            cause = "all its objects are left out" if members else "it has no object in this view layer"
            fix = "Give it objects, or remove it from the assets."
            self._tell("note" if members else "warning", f"{asset.file_name} was not written: {cause}.", fix)
            return None
        given, (settings, guesses, others) = settings, matched(scene_context, settings, lambda own: plan(own)[0])
        self.findings += guesses
        if settings != given:
            parts, names = plan(settings)
        textures = self._textures_of(path.with_stem(safe_name(asset.textures)) if asset.textures else path, settings)
        targets = {file: PlannedModel(part, names, textures, options, others.get(file)) for file, part in parts.items()}
        return PlannedAsset(asset, path, settings, targets, collection)

    def _textures_of(self, model: Path, settings: Settings) -> TextureFiles:
        return self._textures.setdefault(model, TextureFiles(model, settings)).under(settings)

    def _with_recovered_selection(self, asset: Target) -> Target:
        """Release 1.0 stored no names for a selection. Its file tells them, and without one nothing is at stake."""
        objects = self._finder.objects
        try:
            nodes = read_fbx(saved_path(asset)).nodes
        except FileError:
            nodes = ()
        names = {node.name for node in nodes if node.kind != "bone" and "|Dupli|" not in node.name}
        if not any(node.kind == "armature" for node in nodes) and any(node.kind == "bone" for node in nodes):
            names |= {rig.name for name in names & objects.keys() for rig in skin_rigs(objects[name], "clean")}
        if not names:
            names = {obj.name_full for obj in self._scene_context.view_layer.objects.selected}
            if not names:
                raise SettingsError("it was exported from a selection whose names were not recorded")
            message = f"{asset.file_name} holds the present selection, since the one it was made from was not recorded."
            self._tell("warning", message, "Select its objects, and press Use Selection under Settings > Assets.")
        return asset._replace(objects=tuple(sorted(names)))

    def _tell(self, severity: Severity, message: str, fix: str) -> None:
        self.findings.append(Finding("saved-asset", severity, None, None, None, message, fix))


def saved_path(asset: Target) -> Path:
    """Where its file goes on this computer. Windows may have saved it with backslashes."""
    if not asset.path:
        raise FileError("it has no file path")
    path = file_path(asset.path.replace("\\", "/") if asset.path.startswith("//") else asset.path)
    if not path.is_absolute():
        raise FileError(f"{asset.path} is no path on this computer, nor relative to the .blend")
    return plain_path(path).with_name(asset.file_name)


def assets_saved_to(scene_context: SceneContext, path: Path) -> list[Target]:
    """The scene's assets and collection exporters whose file that is, and its last export if that went there."""
    scene, found = scene_context.scene, []
    assets = [*stored_targets(stored_text(scene)), *collection_exporters(scene).ours]
    if destination := stored_destination(stored_text(scene)):
        assets.append(Target.of_destination(destination))
    for asset in assets:
        with suppress(FileError):
            if file_identity(saved_path(asset)) == file_identity(path):
                found.append(asset)
    return found


def refuse_whole_scene_over_asset(scene_context: SceneContext, settings: Settings, path: Path) -> None:
    """Raises FileError if the whole scene is more than the saved asset whose file is at `path`."""
    for asset in (asset for asset in assets_saved_to(scene_context, path)[:1] if not asset.is_whole_scene):
        with suppress(SettingsError):
            if TargetFinder(scene_context).members(asset).issuperset(exported_objects(scene_context, settings)):
                return
        scope = f"the collection {asset.collection}" if asset.objects is None else "a selection"
        raise FileError(
            f"{path} is saved as the export of {scope}, so the whole scene was not written over it; "
            "pass --saved, or choose another --out-dir"
        )
