"""The steps of an export: check the scene, read it, write the files, prove them, and keep old files safe."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from ... import rules
from ...blender.animation.clips import takes_of
from ...blender.animation.dependencies.may_move import disabled_objects
from ...blender.data.context import SceneContext
from ...blender.digest import Digests
from ...blender.extract.sampled_takes import SampledTakes
from ...blender.extract.scene import Extracted, extract_assets, ready_to_read
from ...blender.reference.inventory import Inventory
from ...blender.state.restore import outside_modes
from ...blender.state.storage import dismissals_of
from ...files.staging import StagedFiles
from ...findings import Finding
from ...results import Result, joined
from ...settings import Settings
from ...steps import garbage_collection_paused
from ..check.scene import check_scene
from ..plan.export_plan import PlannedModel
from ..plan.files import files_of
from ..plan.matching import objects_in
from .clip_findings import clip_findings
from .findings import scene_findings
from .keep_safe import judged_models, with_way_to_overwrite
from .materials.claims import claims_of
from .materials.findings import material_findings, worn_materials
from .materials.in_use import in_use_of
from .outcome import outcome_of
from .proof import prove
from .unchanged import EarlierExports, UnchangedModels
from .unity_side import UnitySide
from .writing import WrittenModel, discard_model, finish_models, write_model


def write_steps(
    scene_context: SceneContext,
    plans: Sequence[PlannedModel],
    inventory: Inventory,
    staged: StagedFiles,
    unity: UnitySide,
    earlier: EarlierExports,
) -> Generator[str, None, Result]:
    """Stage the files of these models, and now and then yield what is being done.

    Models whose old files have different conventions each need a pass over the scene of their own.
    """
    passes: dict[Settings, list[PlannedModel]] = {}
    for plan in plans:
        passes.setdefault(replace(plan.scene_settings, importer_facts=None), []).append(plan)
    results, all_objects = [], set(objects_in(plan.part for plan in plans))
    with garbage_collection_paused():
        for group in passes.values():
            elsewhere = all_objects.difference(objects_in(plan.part for plan in group))
            share = inventory._replace(objects=[obj for obj in inventory.objects if obj not in elsewhere])
            results.append((yield from _pass_steps(scene_context, group, share, staged, unity, earlier)))
    return joined(results)


def _pass_steps(
    scene_context: SceneContext,
    plans: Sequence[PlannedModel],
    inventory: Inventory,
    staged: StagedFiles,
    unity: UnitySide,
    earlier: EarlierExports,
) -> Generator[str, None, Result]:
    settings, dismissals = plans[0].scene_settings, dismissals_of(scene_context.scene)
    objects, hidden = objects_in(plan.part for plan in plans), disabled_objects()
    digests = Digests()
    with outside_modes(scene_context, with_meshes=True):
        yield "Checking"
        sampled = SampledTakes(digests)
        checked = check_scene(scene_context, settings, objects, sampled).findings

        with ready_to_read(scene_context, objects):
            # Read from Blender all that the files will hold.
            takes = sampled.takes or takes_of(scene_context, settings, objects)
            models = UnchangedModels(earlier, scene_context, plans, inventory, takes, hidden)
            changed, materials = models.to_write, unity.materials
            parts = [plan.part.objects for plan in changed]
            in_use = [in_use_of(plan, materials.choice_for(plan), materials.projects) for plan in changed]
            extracted = yield from extract_assets(
                scene_context,
                settings,
                parts,
                takes if changed else [],
                hidden,
                in_use,
                may_bake=True,
                sampled=sampled.samples,
                digests=digests,
            )

            # Write each model under a temporary name, and work out what belongs beside it in the project.
            worn = [worn_materials(contents.asset) for contents in extracted]
            written = yield from _write_models(scene_context, changed, extracted, plans, staged, unity)
            # The proof needs the memory of these meshes, of which the files have their own copies.
            del extracted

            # Read the written files back, and compare them with Blender.
            models.note_files(written)
            by_staged_path = {staged.stage(file.path): file for model in written for file in model.files}
            claims = {
                model.files[0].path: claims_of(model.files[0], unity.written_materials[model.files[0].path], staged)
                for model in written
            }
            proof = yield from prove(
                scene_context, settings, models.inventory, by_staged_path, claims, digests, models.materials
            )
        unwritten, left_out = scene_findings(scene_context, objects, with_clips=bool(takes))
        all_files = [file for model in written for file in model.files]
        unheld, not_in_clips = clip_findings(scene_context.scene, objects, takes, all_files, unity.written_materials)
        unwritten, left_out = unwritten + unheld, left_out + not_in_clips

        # Hold back the models that would do harm, with all that was staged for them alone.
        written = judged_models(written, proof, settings, dismissals)
        for model in written:
            if model.reasons_to_keep_old:
                discard_model(model, staged)
        finish_models([model for model in written if not model.reasons_to_keep_old], staged, unity)

    outcomes = [outcome_of(*pair, takes, proof, unity) for pair in zip(written, worn, strict=True)]
    outcomes = models.all_outcomes(written, outcomes, proof)
    approximate, lost_images = material_findings(each for outcome in outcomes for each in outcome.materials)
    found = [
        *proof.findings,
        *(finding for model in written for finding in model.breaks),
        *unity.humanoid_findings,
        *(finding for outcome in outcomes for finding in outcome.in_project),
        *approximate,
        *unwritten,
        *(finding for outcome in outcomes for finding in outcome.in_files),
    ]
    found = with_way_to_overwrite(dismissals.without(dict.fromkeys(found)), written)
    return replace(
        joined([outcome.result for outcome in outcomes]),
        route=settings.imitated_route,
        findings=settings.judged(_merged(found, checked)),
        left_out=[*proof.left_out, *lost_images, *left_out],
        humanoid=unity.humanoid,
    )


def _write_models(
    scene_context: SceneContext,
    plans: Sequence[PlannedModel],
    extracted: Sequence[Extracted],
    all_plans: Sequence[PlannedModel],
    staged: StagedFiles,
    unity: UnitySide,
) -> Generator[str, None, list[WrittenModel]]:
    written, paths = [], {plan.path for plan in all_plans}
    for plan, contents in zip(plans, extracted, strict=True):
        yield f"Writing {plan.path.name}"
        files = yield from unity.set_up(plan, files_of(scene_context, plan, contents), paths, staged)
        written.append(write_model(plan, files, staged, unity))
    return written


def _merged(found: Sequence[Finding], checked: Sequence[Finding]) -> list[Finding]:
    """The export's findings and then the check's, with one finding for a skew that both have seen.

    That one has the size that the proof measured in the file, and the advice of the check, which knows the cause.
    """
    shear = rules.SHEAR.code
    causes = {finding.object: finding for finding in reversed(checked) if finding.code == shear}
    measured = {finding.object for finding in found if finding.code == shear}
    merged = []
    for finding in found:
        if finding.code == shear and (cause := causes.get(finding.object)):
            merged.append(replace(finding, fix=cause.fix, _remedy=cause._remedy, _settings=cause._settings))
        else:
            merged.append(finding)
    return merged + [finding for finding in checked if finding.code != shear or finding.object not in measured]
