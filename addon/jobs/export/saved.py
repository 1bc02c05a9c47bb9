"""Export All: writes the targets that a scene has saved, and those of its collection exporters."""

import os
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ... import rules
from ...blender.data.context import SceneContext, file_path, other_scenes
from ...blender.scope.export_filter import exported_objects, skin_rigs
from ...blender.scope.split import NothingToExportError
from ...blender.scope.targets import TargetFinder, saved_path
from ...blender.state.collection_exporters import collection_exporters
from ...blender.state.storage import dismissals_of, settings_of, stored_text
from ...errors import FileError, SettingsError, TrueUpError
from ...fbx.read.asset import read_fbx
from ...findings import Finding, Severity
from ...results import Result, joined
from ...settings import Settings
from ...settings.targets import (
    Target,
    has_saved_list,
    last_export_as_saved,
    last_origin,
    stored_targets,
    with_last_export,
    with_saved_targets,
)
from ...steps import garbage_collection_paused
from ..plan.batches import TargetPlan
from ..plan.output_names import Claim, file_identity
from .targets import Planner, write_plans


def export_all_steps(
    scene_context: SceneContext,
    folder: Path | None,
    options: Mapping[str, object],
    claim: Claim = lambda _: None,
    always_protects: bool = False,
) -> Generator[str, None, Result]:
    """Export all saved targets, each to its own path, or into `folder` if one is given. See `write_plans`.

    A target that cannot be written as it was saved gets a finding, and its file stays as it is.
    """
    yield "Listing assets"
    scene, planner = scene_context.scene, Planner(scene_context, options, always_protects=always_protects)
    exporters = collection_exporters(scene)
    targets = [*stored_targets(migrated_text(scene_context)), *exporters.targets]
    findings = list(_findings_on_unlisted(scene_context, targets, exporters.others))
    with garbage_collection_paused():
        plans = [plan for target in targets if (plan := _planned(planner, target, folder, findings))]
        results = yield from write_plans(scene_context, plans, claim)
    findings = settings_of(scene, options).judged(dismissals_of(scene).without(findings))
    return joined([Result("clean", findings=findings), *results])


def _planned(planner: Planner, target: Target, folder: Path | None, findings: list[Finding]) -> TargetPlan | None:
    """Plan one saved target, or add to `findings` why it cannot be written."""
    name = target.file_name if target.path else f"The exporter of {target.collection}"
    try:
        if target.lacks_names:
            target = _of_present_selection(planner.finder, target, findings)
        path = folder / target.file_name if folder and target.path else saved_path(target)
        members = planner.finder.members(target)
    except TrueUpError as error:
        advice = "Mend it under Settings > Assets, or in the collection's Exporters."
        findings.append(_finding("error", f"{name} was not written: {error}.", advice))
        return None
    try:
        return planner.plan(target, path, is_saved=True)
    except NothingToExportError:
        cause = "all its objects are left out" if members else "it has no object in this view layer"
        advice = "Give it objects, or remove it from the assets."
        findings.append(_finding("note" if members else "warning", f"{name} was not written: {cause}.", advice))
        return None


def _of_present_selection(finder: TargetFinder, target: Target, findings: list[Finding]) -> Target:
    """The migration found no FBX to read this target's objects from, so a guess can overwrite nothing."""
    if not finder.members(Target(target.path, selection=True)):
        raise SettingsError("it was exported from a selection whose names were not recorded")
    message = f"{target.file_name} holds the present selection, since the one it was made from was not recorded."
    advice = "Select its objects, and press Use Selection under Settings > Assets."
    findings.append(_finding("warning", message, advice))
    return target._replace(objects=None, selection=True)


def _findings_on_unlisted(
    scene_context: SceneContext, targets: list[Target], other_exporters: list[tuple[str, str]]
) -> Iterator[Finding]:
    """Name what the artist may expect Export All to write, although it does not."""
    for collection, exporter in other_exporters:
        message = f"The collection {collection} has another exporter than True Up's ({exporter}), which was not run."
        yield _finding("warning", message, "Run it in Blender, or give the collection a True Up FBX exporter instead.")
    paths = {target.path for target in targets}
    for other in other_scenes(scene_context.scene):
        with suppress(SettingsError):
            if any(target.path not in paths for target in stored_targets(stored_text(other))):
                message = f"The scene {other.name} has assets of its own, which were not written."
                yield _finding("note", message, "Make it the active scene to export them.")
    if not targets and not other_exporters:
        message = f"The scene {scene_context.scene.name} has no saved assets."
        yield _finding("warning", message, "Add them under Settings > Assets.")


def _finding(severity: Severity, message: str, advice: str) -> Finding:
    return rules.SAVED_ASSET.graded(severity).advising(advice).finding(message)


def means_export_all(scene_context: SceneContext, target: Target, options: Mapping[str, object]) -> bool:
    """Whether a call of the API asks for the saved targets in place of `target`.

    A call that names an FBX, a collection or the selection means just that, even if `trueup.toml` sets `saved`.
    """
    if options.get("saved") and not target.is_whole_scene:
        raise SettingsError("saved assets have their own objects, so saved takes no selection or collection")
    if options.get("saved") is None and (not target.is_whole_scene or _is_fbx(target.path)):
        return False
    return settings_of(scene_context.scene, options).saved


def output_folder(path: str) -> Path | None:
    """The folder that a call gives for the saved targets. It may name the folder itself, or an FBX in it."""
    if not path:
        return None
    return file_path(path if _is_fbx(path) else os.path.join(path, "any.fbx")).parent  # noqa: PTH118 (it keeps //)


def _is_fbx(path: str) -> bool:
    return Path(path).suffix.lower() == ".fbx"


def refuse_whole_scene_over_saved(scene_context: SceneContext, settings: Settings, path: Path) -> None:
    """Raise FileError if `path` is the file of a saved target, and the whole scene holds more than that target."""
    target = _target_saved_to(scene_context, path)
    if target is None or target.is_whole_scene:
        return
    with suppress(SettingsError):
        if TargetFinder(scene_context).members(target).issuperset(exported_objects(scene_context, settings)):
            return
    source = f"the collection {target.collection}" if target.objects is None else "a selection"
    raise FileError(
        f"{path} is saved as the export of {source}, so the whole scene was not written over it; "
        "pass --saved, or choose another --out-dir"
    )


def _target_saved_to(scene_context: SceneContext, path: Path) -> Target | None:
    """The saved target, the collection exporter or the last export whose file is at `path`."""
    text = stored_text(scene_context.scene)
    targets = [*stored_targets(text), *collection_exporters(scene_context.scene).targets, last_export_as_saved(text)]
    for target in filter(None, targets):
        with suppress(FileError):
            if file_identity(saved_path(target)) == file_identity(path):
                return target
    return None


def migrated_text(scene_context: SceneContext) -> object:
    """The scene's stored text, with the names of a selection that release 1.0 did not record read from its FBX.

    The add-on stores the result when it opens a file. The command line and the API use it and leave the scene as it is.
    """
    text = stored_text(scene_context.scene)
    last = last_export_as_saved(text)
    if last and last.lacks_names and (names := _names_in_file(scene_context, last)):
        origin = last_origin(text)._replace(selected=names)
        text = with_last_export(text, last._replace(selection=True), origin)
    if has_saved_list(text):
        saved = stored_targets(text)
        for index, target in enumerate(saved):
            if target.lacks_names and (names := _names_in_file(scene_context, target)):
                saved[index] = target._replace(objects=names)
                text = with_saved_targets(text, saved)
    return text


def _names_in_file(scene_context: SceneContext, target: Target) -> tuple[str, ...]:
    """The sorted names of the objects that the target's FBX was made from."""
    try:
        nodes = read_fbx(saved_path(target)).nodes
    except FileError:
        return ()
    names = {node.name for node in nodes if node.kind != "bone" and "|Dupli|" not in node.name}
    kinds = {node.kind for node in nodes}
    if "bone" in kinds and "armature" not in kinds:
        # The file was written without a node for the armature, so its meshes tell which rig was selected.
        objects = TargetFinder(scene_context).objects
        names |= {rig.name for name in names & objects.keys() for rig in skin_rigs(objects[name], "clean")}
    return tuple(sorted(names))
