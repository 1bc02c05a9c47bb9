"""What an export notes of a model that it has proven, so that the next one can tell that nothing has changed."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...blender.scope.export_filter import improves_on_stock
from ...blender.scope.part_digests import Namesakes
from ...blender.state.remembered import forget, recall, remember
from ...files.digests import FileDigests
from ...files.staging import StagedFiles, refuse_read_only
from ...settings import IMPORTER_FIELDS, Settings
from ..plan.existing import remember_model
from ..plan.export_plan import PlannedModel
from ..plan.file_record import FileRecord
from ..plan.outlines import FbxOutline, KnownModel
from ..plan.textures import has_no_path_choice
from .materials.proven import ProvenMaterial
from .outcome import ModelOutcome
from .proof import ProvenModel
from .props import old_convention_findings
from .unity_side import UnitySide, meta_path
from .writing import WrittenModel

_BYTES_PER_MODEL, _BYTES_PER_NODE = 8000, 1500


class _Inputs(NamedTuple):
    """All that a model was made from, besides files."""

    in_blender: bytes
    settings: Settings
    chosen: frozenset[str]
    improves_on_stock: bool
    project: object
    namesakes: frozenset[str]


class KeptModel(NamedTuple):
    inputs: _Inputs
    follows_old_file: bool
    known: KnownModel
    files: Mapping[Path, bytes | None]
    """The digests of the `.mat` files, images and prefabs that belong to it, and of their `.meta` files."""
    uses_in_project: object
    """What the project's assets use of it. None if that decided nothing."""
    sharing: Mapping[str, frozenset[Path]]
    """For each of its materials that is fitted to the meshes which have it: all models that have it."""
    materials: Mapping[Hashable, ProvenMaterial]
    outcome: ModelOutcome


class KeptModels:
    """Keeps the models of one export, and finds those of earlier ones."""

    def __init__(self, staged: StagedFiles, unity: UnitySide) -> None:
        self._staged, self._unity, self._namesakes = staged, unity, Namesakes()
        self._files: dict[Path, dict[Path, bytes | None]] = {}
        self._comparable: dict[int, tuple[Settings, Settings, frozenset[str]]] = {}

    def if_unchanged(self, plan: PlannedModel, in_blender: bytes) -> KeptModel | None:
        """The earlier export of a model, if it was made from the same things and its files are as it left them."""
        kept: KeptModel | None = recall((KeptModel, plan.path))
        if kept is None or plan.existing.known(plan.path) is not kept.known:
            return None
        old = plan.settings.old_files
        # The nodes of a split's old files are looked up by name, so another file may speak for one of these.
        if old and not kept.known.fbx.objects.items() <= old.objects.items():
            return None
        is_same = (
            (old is not None or not kept.follows_old_file)
            and kept.inputs == self._inputs_of(plan, plan.settings, in_blender, kept.known.fbx)
            and all(plan.existing.digests.of(path) == digest for path, digest in kept.files.items())
            and (kept.uses_in_project is None or kept.uses_in_project == self._uses_of(plan, kept.known))
        )
        if not is_same:
            return None
        refuse_read_only(plan.path)
        return kept

    def note_files(self, models: list[WrittenModel]) -> None:
        """Take the digests of what these models' files are going to hold. Call it before they are proven."""
        digests = FileDigests()
        for file in (model.files[0] for model in models):
            paths = file.path, *self._unity.files_beside(file)
            self._files[file.path] = {path: digests.of(self._staged.current(path)) for path in paths}

    def keep(
        self,
        model: WrittenModel,
        in_blender: bytes | None,
        proven: ProvenModel,
        outcome: ModelOutcome,
        sharing: Mapping[str, frozenset[Path]],
    ) -> None:
        """Remember a model, if another export of it would give these very files and this outcome."""
        plan, file = model.plan, model.files[0]
        if in_blender is None or not proven.is_faultless or not self._would_repeat(model, outcome):
            forget((KeptModel, plan.path))
            return
        files = self._files.pop(plan.path)
        record = FileRecord.of(file.settings, model.accepted).with_parts_of(file.asset)
        outline = FbxOutline.of(proven.asset, record, is_written_by_true_up=True)
        known = KnownModel(files.pop(plan.path), outline, self._unity.new_meta(file))
        is_decided_by_uses = self._unity.materials.may_follow_uses(plan, file.asset)
        kept = KeptModel(
            self._inputs_of(plan, file.settings, in_blender, outline),
            plan.settings.old_files is not None,
            known,
            files,
            self._uses_of(plan, known) if is_decided_by_uses else None,
            sharing,
            proven.materials,
            outcome,
        )
        remember_model(plan.path, known)
        store(plan.path, kept)

    def _would_repeat(self, model: WrittenModel, outcome: ModelOutcome) -> bool:
        plan, file = model.plan, model.files[0]
        if model.reasons_to_keep_old or file.with_clips.clips or model.now_accepted != model.accepted:
            return False
        # With a path mode, an image's name depends on all images that were named before it.
        if not has_no_path_choice(plan.settings) and any(material.textures for material in file.asset.materials):
            return False
        if plan.settings.old_files is None and any(old_convention_findings(file)):
            return False
        if not outcome.in_project or not self._unity.new_meta(file).exists:
            return True
        # Some findings about the project tell of a change, and do not come again.
        beside = {*self._files[plan.path], meta_path(plan.path)} - {plan.path}
        is_settled = plan.path.exists() and not model.changes_old_file
        return is_settled and all(self._staged.current(path) == path for path in beside)

    def _uses_of(self, plan: PlannedModel, known: KnownModel) -> object:
        return self._unity.uses_in_project(plan.path, known.meta.guid)

    def _inputs_of(self, plan: PlannedModel, settings: Settings, in_blender: bytes, outline: FbxOutline) -> _Inputs:
        if id(settings) not in self._comparable:
            self._comparable[id(settings)] = settings, *_without_old_files(settings)
        _, comparable, chosen = self._comparable[id(settings)]
        names = [*outline.objects, *(name for node in outline.objects.values() for name in node.materials)]
        project = plan.project, self._unity.materials.rendering(plan)
        return _Inputs(in_blender, comparable, chosen, improves_on_stock(settings), project, self._namesakes.of(names))


def store(path: Path, kept: KeptModel) -> None:
    remember((KeptModel, path), kept, _BYTES_PER_MODEL + _BYTES_PER_NODE * len(kept.outcome.result.nodes))


def _without_old_files(settings: Settings) -> tuple[Settings, frozenset[str]]:
    """The settings without what the first export of a model and a later one differ in, and the chosen options."""
    plain = replace(
        settings, match=True, old_files=None, named_takes=(), takes_without_length=frozenset(), samples_per_frame=()
    )
    return plain, settings.chosen.difference(IMPORTER_FIELDS, ["importer_facts"])
