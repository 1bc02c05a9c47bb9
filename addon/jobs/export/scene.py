"""Writes a scene as FBX, and proves each file."""

import gc
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...blender.animation.clips import takes_of
from ...blender.animation.dependencies.may_move import disabled_objects
from ...blender.data.context import SceneContext, blender_series, open_file
from ...blender.extract.scene import extract_assets, ready_to_read
from ...blender.reference.inventory import Inventory
from ...blender.scope.split import Part
from ...blender.state.restore import outside_modes
from ...blender.state.storage import dismissals_of, stored_text
from ...fbx.write import encode_asset
from ...files.staging import StagedFiles
from ...findings import Finding
from ...results import Result, joined
from ...settings import IMPORTER_FIELDS, Settings, resolve
from ...settings.meta import find_meta
from ...unity_project.project import has_default_model_preset, project_of
from ..check.scene import check_scene
from ..plan.drop_in import in_style_of_route
from ..plan.file_record import FileRecord
from ..plan.files import ExportFile, planned_files
from ..plan.matching import objects_of
from ..plan.output_names import OutputNames
from ..plan.textures import TextureFiles
from .findings import file_findings, scene_findings
from .keep_safe import KeepSafe
from .leftovers import split_mark
from .proof import prove
from .unity_side import UnitySide


class PlannedModel(NamedTuple):
    """A model to write."""

    part: Part
    names: OutputNames
    textures: TextureFiles
    options: Mapping[str, object]
    own_settings: Settings | None = None
    """For a part whose old file has other conventions than the rest of its split."""


def write_steps(
    scene_context: SceneContext,
    settings: Settings,
    targets: Mapping[Path, PlannedModel],
    inventory: Inventory,
    staged: StagedFiles,
    unity: UnitySide,
) -> Generator[str, None, Result]:
    """Check, write and prove these models, in a pass over the scene for each set of conventions. They are staged."""
    groups: dict[Settings, dict[Path, PlannedModel]] = {}
    for path, target in targets.items():
        groups.setdefault(target.own_settings or settings, {})[path] = target
    results, written = [], {obj for target in targets.values() for obj in target.part.objects}
    for own, group in groups.items():
        elsewhere = written.difference(*(target.part.objects for target in group.values()))
        share = inventory._replace(objects=[obj for obj in inventory.objects if obj not in elsewhere])
        results.append((yield from _one_pass(scene_context, own, group, share, staged, unity)))
    return joined(results)


def _one_pass(
    scene_context: SceneContext,
    settings: Settings,
    targets: Mapping[Path, PlannedModel],
    inventory: Inventory,
    staged: StagedFiles,
    unity: UnitySide,
) -> Generator[str, None, Result]:
    parts = {path: target.part for path, target in targets.items()}
    objects, hidden, dismissals = objects_of(parts), disabled_objects(), dismissals_of(scene_context.scene)
    safe = KeepSafe(settings, parts)
    with _garbage_left_alone(), outside_modes(scene_context, with_meshes=True):
        yield "Checking"
        checked = check_scene(scene_context, settings, objects).findings
        with ready_to_read(scene_context, objects):
            takes = takes_of(scene_context, settings, objects)
            extracted = yield from extract_assets(
                scene_context, settings, [p.objects for p in parts.values()], takes, hidden
            )
            files: list[ExportFile] = []
            breaks: dict[Path, list[Finding]] = {}
            for (target, (part, names, textures, options, _)), raw in zip(targets.items(), extracted, strict=True):
                yield f"Writing {target.name}"
                own = _with_importer_of(settings, settings_for(scene_context, target, options))
                planned = list(planned_files(scene_context, part, raw, target, own, names, textures))
                for file in unity.set_up(planned, targets, staged):
                    content = _encoded(file, targets[target], safe.accepted[target], unity)
                    staged.stage(file.path).write_bytes(content)
                    breaks.setdefault(target, []).extend(dismissals.without(unity.breaks(file, content)))
                    files.append(file)
            proof = yield from prove(scene_context, settings, inventory, {staged.stage(f.path): f for f in files})
        unwritten, left_out = scene_findings(scene_context, objects, with_clips=bool(takes))
        safe.judge(files, breaks, dismissals.without(proof.findings), proof.proofs, staged)
        files = [file for file in files if file.path not in safe.kept]
        for file in (file for file in files if file.path in safe.newly_accepted):
            content = _encoded(file, targets[file.path], safe.newly_accepted[file.path], unity)
            staged.stage(file.path).write_bytes(content)
        for file in files:
            unity.stage_companions(file, staged)
        for textures in dict.fromkeys(targets[file.path].textures for file in files if file.clip is None):
            textures.stage(staged)

    found = [*proof.findings, *(finding for own in breaks.values() for finding in own), *unity.findings, *unwritten]
    found += (finding for file in files for finding in file_findings(file))
    outputs = [str(file.path) for file in files]
    return Result(
        settings.stock.route if settings.stock else settings.route,
        [node for file in files if file.clip is None for node in file.unity_nodes()],
        settings.judged(_merged(safe.with_way_to_overwrite(dismissals.without(dict.fromkeys(found))), checked)),
        outputs=outputs,
        proofs=[proof.proofs[output] for output in outputs],
        clips=[clip for file in files for clip in file.clips(takes)],
        left_out=[*proof.left_out, *left_out],
        humanoid=unity.humanoid,
        kept=[str(path) for path in safe.kept if path.is_file()],
        _shapes=sum(len(mesh.shapes) for file in files if file.clip is None for mesh in file.asset.meshes),
    )


def settings_for(scene_context: SceneContext, path: Path, options: Mapping[str, object]) -> Settings:
    """A stored route only says how the model reaches Unity otherwise, so the export takes none but the call's."""
    settings = resolve(options, path, stored_text(scene_context.scene), source=open_file())
    if not options.get("route"):
        settings = replace(settings, route="clean", chosen=settings.chosen - {"route"})
    if settings.meta == "auto":
        settings = replace(settings, meta=_writes_meta_unasked(path))
    return in_style_of_route(settings, scene_context.unit_scale)


def _writes_meta_unasked(path: Path) -> bool:
    """In a project, unless a first `.meta` from us would keep the project's own default Preset from the model."""
    project = project_of(path)
    return project is not None and (find_meta(path) is not None or not has_default_model_preset(project))


def _with_importer_of(settings: Settings, other: Settings) -> Settings:
    return replace(settings, **{name: getattr(other, name) for name in (*IMPORTER_FIELDS, "importer_facts", "meta")})


def _encoded(file: ExportFile, target: PlannedModel, accepted: frozenset[str], unity: UnitySide) -> bytes:
    record = unity.record(file).as_text() + FileRecord.of(file.settings, frozenset() if file.clip else accepted).text()
    comment = f"{split_mark(target.names.path)}\n{record}" if target.part.name else record
    return encode_asset(file.asset, blender_series(), comment)


@contextmanager
def _garbage_left_alone() -> Iterator[None]:
    """An export's many small objects set off collections that take a third of the time and free nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _merged(found: Sequence[Finding], checked: Sequence[Finding]) -> list[Finding]:
    """The proof has measured a skew in the file itself, and the check knows its cause: take the size and the advice."""
    advised = {finding.object: finding for finding in reversed(checked) if finding.code == "shear"}
    measured = {finding.object for finding in found if finding.code == "shear"}
    return [
        *(
            replace(finding, fix=cause.fix, _remedy=cause._remedy, _settings=cause._settings)
            if finding.code == "shear" and (cause := advised.get(finding.object))
            else finding
            for finding in found
        ),
        *(finding for finding in checked if finding.code != "shear" or finding.object not in measured),
    ]
