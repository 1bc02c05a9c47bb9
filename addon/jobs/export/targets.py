"""Plans the files of targets, and writes them. Every export goes through here, whether of one target or of many."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ...blender.data.colliders import Pieces, is_collision_only
from ...blender.data.context import SceneContext, file_path, open_file
from ...blender.reference.inventory import take_inventory
from ...blender.scope.export_filter import ExportFilter
from ...blender.scope.split import parts_of, possible_part_names
from ...blender.scope.targets import TargetFinder
from ...blender.state.remembered import forget_all
from ...blender.state.storage import dismissals_of, stored_text
from ...files.staging import StagedFiles, replacing_all
from ...findings import Finding
from ...results import Result, joined
from ...settings import Settings
from ...settings.precedence import from_files, plain_path
from ...settings.presets import set_by
from ...settings.stored import stored_corrections
from ...settings.targets import Target
from ..plan.batches import Batch, TargetPlan, batches_of
from ..plan.existing import ExistingFiles
from ..plan.export_plan import Layout, plan_export, settings_for
from ..plan.output_names import Claim, OutputNames, refuse_repeated, safe_name
from ..plan.textures import TextureFiles
from .kept_verdicts import StaleClipError
from .leftovers import leftover_findings
from .scene import write_steps
from .unchanged import EarlierExports, NotIndependentError
from .unity_side import UnitySide


def export_steps(
    scene_context: SceneContext, target: Target, options: Mapping[str, object]
) -> Generator[str, None, Result]:
    """Export one target. See `write_plans`."""
    path = file_path(target.path)
    # Export Again has the first export's path relative to the `.blend`, and must come to the very same one.
    plan = Planner(scene_context, options).plan(target, plain_path(path) if target.path.startswith("//") else path)
    return joined((yield from write_plans(scene_context, [plan])))


class Planner:
    """Plans the targets of one export, which share what is read from the scene and their folders of images.

    `options` are those of the call, and win over all others. `longer_stems` is for `OutputNames`. With
    `always_protects`, old files are protected even where `keep_safe` is turned off.
    """

    def __init__(
        self,
        scene_context: SceneContext,
        options: Mapping[str, object],
        longer_stems: Sequence[str] = (),
        always_protects: bool = False,
    ) -> None:
        scene_context.view_layer.update()
        self.finder = TargetFinder(scene_context)
        self.existing = ExistingFiles()
        self._pieces = Pieces(scene_context.view_layer.objects)
        self._scene_context, self._longer_stems = scene_context, longer_stems
        self._always_protects = always_protects
        self._options = {name: value for name, value in options.items() if value is not None}
        self._filter_for = cache(lambda settings: ExportFilter(scene_context, settings))
        self._textures: dict[Path, TextureFiles] = {}

    def plan(self, target: Target, path: Path, is_saved: bool = False) -> TargetPlan:
        """Plan a target whose file is at `path` on this computer. Raises NothingToExportError if it has no objects."""
        scene_context, finder = self._scene_context, self.finder
        path = path if path.suffix.lower() == ".fbx" else path.with_name(f"{path.name}.fbx")
        options = self._options_for(target, path)
        members, named, pivot = finder.members(target), finder.named(target), finder.pivot(target)

        def layout_for(settings: Settings) -> Layout:
            names = OutputNames(path, settings.name, self._longer_stems)
            # Colliders are often hidden, so that they cannot be selected, or are kept in a collection apart.
            colliders = {obj for obj in self._pieces.colliders_of(members) if is_collision_only(obj, settings)}
            plain = replace(settings, importer_facts=None) if settings.importer_facts else settings
            chosen = self._filter_for(plain).among(members | colliders, named)

            def keeps_file(part: str) -> bool:
                return settings.match and names.plain_for_part(part).is_file()

            parts = parts_of(scene_context, chosen, settings, finder.collections.get(target.collection), keeps_file)
            return Layout({names.for_part(part.name): part._replace(pivot=pivot) for part in parts}, names)

        textures_for = partial(self._textures_for, target, path)
        export = plan_export(scene_context, path, options, layout_for, textures_for, self.existing)
        # A saved target has its path to itself, but an artist may split several selections to one path by hand.
        shares_path = export.settings.split != "none" and not is_saved and not target.is_whole_scene
        other_parts = list(map(export.names.plain_for_part, possible_part_names(scene_context))) if shares_path else []
        return TargetPlan(target, export, other_parts)

    def _options_for(self, target: Target, path: Path) -> dict[str, object]:
        """The target's options give way to those of `trueup.toml`, of the `.meta` and of the call."""
        options = dict(target.options)
        if options:
            files = from_files(path, open_file(), self.existing.meta_outline(path).values)
            set_by_files = {name for _, values in files for name in set_by(values)}
            options = {name: value for name, value in options.items() if name not in set_by_files}
        options |= self._options
        if target.one_file:
            options["split"] = "none"
        if self._always_protects and not settings_for(self._scene_context, path, options, self.existing).keep_safe:
            options["keep_safe"] = "auto"
        return options

    def _textures_for(self, target: Target, path: Path, settings: Settings) -> TextureFiles:
        if target.textures:
            path = path.with_stem(safe_name(target.textures))
        return self._textures.setdefault(path, TextureFiles(path, settings)).under(settings)


def write_plans(
    scene_context: SceneContext, plans: Sequence[TargetPlan], claim: Claim = lambda _: None
) -> Generator[str, None, list[Result]]:
    """Write and prove the planned files, and return a result for each batch of them.

    Between steps it yields what it is doing. Closing the generator cancels the export and restores the scene.
    Files take their names only once all are written and read back, so a failure leaves the earlier files as they were.
    """
    refuse_repeated(model.path for plan in plans for model in plan.export.models)
    batches = batches_of(plans, set(scene_context.scene.objects.keys()))
    try:
        results, staged = yield from _write_batches(scene_context, batches, claim)
    except (NotIndependentError, StaleClipError):
        forget_all()
        results, staged = yield from _write_batches(scene_context, batches, claim)
    if results:
        results[0] = replace(results[0], _replaced=list(map(str, staged.replaced)))
    return [_with_findings_of(batch, result, scene_context) for batch, result in zip(batches, results, strict=True)]


def _write_batches(
    scene_context: SceneContext, batches: Sequence[Batch], claim: Claim
) -> Generator[str, None, tuple[list[Result], StagedFiles]]:
    unity, results = UnitySide(stored_corrections(stored_text(scene_context.scene))), []
    with replacing_all() as staged:
        earlier = EarlierExports(staged, unity, sum(len(batch.models) for batch in batches))
        for batch in batches:
            inventory = take_inventory(scene_context, batch.settings, [plan.target for plan in batch.plans])
            results.append((yield from write_steps(scene_context, batch.models, inventory, staged, unity, earlier)))
        earlier.refuse_changed_files()
        outputs = [Path(output) for result in results for output in result.outputs]
        refuse_repeated(outputs)
        claim(outputs)
    return results, staged


def _with_findings_of(batch: Batch, result: Result, scene_context: SceneContext) -> Result:
    """Add what planning found out about the old files, and the files that a split has left over."""
    findings: list[Finding] = []
    for plan in batch.plans:
        if result.outputs:
            findings += plan.export.findings
        if plan.export.settings.split != "none":
            current = [model.path for model in plan.export.models]
            findings += leftover_findings(plan.export.path, [*current, *plan.other_parts])
    findings = dismissals_of(scene_context.scene).without(findings)
    return replace(result, findings=batch.settings.judged([*result.findings, *findings]))
