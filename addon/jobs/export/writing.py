"""Stages a model's FBX files under temporary names, and later either completes or discards them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...blender.data.context import blender_series
from ...blender.state.remembered import recall, remember
from ...fbx.write import encode_asset
from ...fbx.write.kept_takes import KeptTakes
from ...files.staging import StagedFiles
from ...findings import Finding
from ..plan.export_plan import PlannedModel
from ..plan.file_record import FileRecord
from ..plan.files import ExportFile
from .leftovers import split_mark
from .unity_side import UnitySide


@dataclass(frozen=True, eq=False)
class WrittenModel:
    """A model and its clip files, which are staged. They replace the old files together or not at all."""

    plan: PlannedModel
    files: Sequence[ExportFile]
    """The model's file comes first."""
    breaks: Sequence[Finding]
    """What would break in the project if these files replaced the old ones."""
    changes_old_file: bool
    accepted: frozenset[str]
    """The objects whose unavoidable mismatch the artist has accepted, as the staged file records them."""
    now_accepted: frozenset[str]
    """The same after this export's proof."""
    reasons_to_keep_old: Sequence[Finding] = ()

    @property
    def replacing_files(self) -> Sequence[ExportFile]:
        """Its files, or none if the old ones are to stay."""
        return () if self.reasons_to_keep_old else self.files


def write_model(plan: PlannedModel, files: Sequence[ExportFile], staged: StagedFiles, unity: UnitySide) -> WrittenModel:
    """Stage each file, and compare it with the old one, which is not needed after that."""
    record = plan.existing.fbx(plan.path).record
    accepted = record.accepted if record else frozenset()
    breaks, changes_old_file = [], False
    for file in files:
        content = _stage(plan, file, accepted, staged, unity)
        old = plan.existing.fbx(file.path)
        is_changed = old.would_change(content)
        breaks += unity.breaks(file, old, is_changed)
        changes_old_file |= is_changed
        plan.existing.release(file.path)
    return WrittenModel(plan, files, breaks, changes_old_file, accepted, accepted)


def discard_model(model: WrittenModel, staged: StagedFiles) -> None:
    for file in model.files:
        staged.stage(file.path).unlink()
        staged.withdraw(file.path)


def finish_models(models: Sequence[WrittenModel], staged: StagedFiles, unity: UnitySide) -> None:
    """Complete the models that will replace their old files."""
    for model in models:
        if model.now_accepted != model.accepted:
            _stage(model.plan, model.files[0], model.now_accepted, staged, unity)
        for file in model.files:
            unity.confirm(file, staged)


def _stage(
    plan: PlannedModel, file: ExportFile, accepted: frozenset[str], staged: StagedFiles, unity: UnitySide
) -> bytes:
    """Write the FBX, with the records that a later export reads from its header, and return its content."""
    record = FileRecord.of(file.settings, frozenset() if file.clip else accepted).with_parts_of(file.asset)
    comment = unity.record(file).as_text() + record.text()
    if plan.part.name:
        comment = f"{split_mark(plan.names.path)}\n{comment}"
    kept = KeptTakes(recall((KeptTakes, file.path))) if len(file.with_clips.clips) > 1 else None
    content = encode_asset(file.asset, blender_series(), comment, kept)
    if kept:
        remember((KeptTakes, file.path), kept, kept.size)
    staged.stage(file.path).write_bytes(content)
    return content
