"""Spares an export the models that are just as an earlier one wrote and proved them.

Models share materials, so one that has not changed may have to be written along with one that has. Where that only
shows afterward, `NotIndependentError` has the export start again and write them all.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...blender.animation.clips import Take
from ...blender.data.context import SceneContext
from ...blender.reference.inventory import Inventory
from ...blender.scope.part_digests import part_digests
from ...files.digests import FileDigests
from ...files.staging import StagedFiles
from ...files.value_digests import value_digest
from ..plan.export_plan import PlannedModel
from ..plan.matching import objects_in
from .kept_models import KeptModel, KeptModels, store
from .materials.proven import EarlierMaterials, ProvenMaterial
from .outcome import ModelOutcome
from .proof import Proven
from .unity_side import UnitySide
from .writing import WrittenModel


class NotIndependentError(Exception):
    """The models that were written have changed something that the others rely on."""


class EarlierExports:
    """Serves all passes of one export."""

    def __init__(self, staged: StagedFiles, unity: UnitySide, model_count: int) -> None:
        self.kept, self._staged = KeptModels(staged, unity), staged
        self.is_of_use = model_count > 1
        """An edit to a lone model leaves nothing to reuse, so its digest would be wasted."""
        self.relied_on: dict[Path, bytes | None] = {}
        """The digests of the files that belong to the reused models."""

    def refuse_changed_files(self) -> None:
        """Raise NotIndependentError if a file of a reused model is about to be replaced."""
        digests = FileDigests()
        for path, digest in self.relied_on.items():
            if (staged := self._staged.current(path)) is not path and digests.of(staged) != digest:
                raise NotIndependentError


class UnchangedModels:
    """Divides the models of one pass into those to write and those to reuse. The scene must be ready to read."""

    def __init__(
        self,
        earlier: EarlierExports,
        scene_context: SceneContext,
        plans: Sequence[PlannedModel],
        inventory: Inventory,
        takes: Sequence[Take],
        hidden: Collection[Any],
    ) -> None:
        self._earlier, self._numbers = earlier, {plan.path: number for number, plan in enumerate(plans)}
        self._in_blender = _digests_of(scene_context, plans, takes, hidden) if earlier.is_of_use else {}
        found, listed = {}, set(inventory.objects)
        for plan in () if inventory.unwritable else plans:
            digest = self._in_blender.get(plan.path)
            if digest and listed.issuperset(plan.part.objects) and (kept := earlier.kept.if_unchanged(plan, digest)):
                found[plan.path] = kept
        found = _with_all_sharers(found)
        verdicts = [pair for kept in found.values() for pair in kept.materials.items()]
        self._stale = {key for key, proven in verdicts if not _models_sampled(proven) <= found.keys()}
        # A material is compared again on the same meshes as before.
        sampled = {path for key, proven in verdicts if key in self._stale for path in _models_sampled(proven)}
        self._reused = _with_all_sharers({path: kept for path, kept in found.items() if path not in sampled})

        self.to_write = [plan for plan in plans if plan.path not in self._reused]
        standing = {key: proven for key, proven in verdicts if key not in self._stale}
        self.materials = EarlierMaterials(standing, self._numbers)
        needed = objects_in(plan.part for plan in self.to_write)
        spared = set(objects_in(plan.part for plan in plans)).difference(needed)
        self.inventory = inventory._replace(objects=[obj for obj in inventory.objects if obj not in spared])
        """What the proof still has to account for."""

    def note_files(self, written: Sequence[WrittenModel]) -> None:
        """Call this between writing the files and proving them."""
        self._earlier.kept.note_files([model for model in written if model.plan.path in self._in_blender])

    def all_outcomes(
        self, written: Sequence[WrittenModel], outcomes: Sequence[ModelOutcome], proof: Proven
    ) -> list[ModelOutcome]:
        """The outcomes of the written and the reused models, in the export's order. Raises NotIndependentError."""
        by_path = {model.plan.path: outcome for model, outcome in zip(written, outcomes, strict=True)}
        fitted = {material.name for outcome in outcomes for material in outcome.materials if material.is_fitted}
        users = _users_of_materials(by_path)
        measured = {key: proven for model in proof.models.values() for key, proven in model.materials.items()}
        for path, kept in self._reused.items():
            names = {material.name for material in kept.outcome.materials}
            if not (proof.is_complete and fitted.isdisjoint(names) and users.keys().isdisjoint(kept.sharing)):
                raise NotIndependentError
            by_path[path] = self._with_verdicts(path, kept, measured).outcome
            self._earlier.relied_on |= kept.files
        for model in written:
            path = model.plan.path
            sharing = {each.name: users[each.name] for each in by_path[path].materials if each.name in fitted}
            self._earlier.kept.keep(model, self._in_blender.get(path), proof.models[path], by_path[path], sharing)
        return [by_path[path] for path in self._numbers]

    def _with_verdicts(self, path: Path, kept: KeptModel, measured: Mapping[Hashable, ProvenMaterial]) -> KeptModel:
        """The reused model with the figures of its materials that were compared again."""
        materials = {key: measured.get(key, proven) for key, proven in kept.materials.items()}
        for key, proven in kept.materials.items():
            is_lost = key in self._stale and key not in measured
            if is_lost or (materials[key] is not proven and not self._stands_for(materials[key], proven)):
                raise NotIndependentError
        if all(materials[key] is proven for key, proven in kept.materials.items()):
            return kept
        (proof,) = kept.outcome.result.proofs
        proof = replace(proof, materials=tuple(proven.result for proven in materials.values()))
        outcome = kept.outcome._replace(result=replace(kept.outcome.result, proofs=[proof]))
        kept = kept._replace(materials=materials, outcome=outcome)
        store(path, kept)
        return kept

    def _stands_for(self, new: ProvenMaterial, old: ProvenMaterial) -> bool:
        """Whether a proof of all models would have come to the new verdict, which differs at most in its figure."""
        if new.result.note != old.result.note or not _models_sampled(old) <= self._numbers.keys():
            return False
        return self.materials.chosen_among([*new.meshes, *old.meshes]) == new.meshes


def _digests_of(
    scene_context: SceneContext, plans: Sequence[PlannedModel], takes: Sequence[Take], hidden: Collection[Any]
) -> dict[Path, bytes]:
    """The digests of the models that have one. The proof compares a still model on the frames of each take too."""
    first, frames = plans[0], [(take.name, take.first, take.last) for take in takes]
    parts = [plan.part for plan in plans]
    digests = part_digests(scene_context, first.scene_settings, parts, hidden, first.existing.digests)
    pairs = zip(plans, digests, strict=True)
    return {plan.path: value_digest(digest, frames, str(plan.path.absolute())) for plan, digest in pairs if digest}


def _with_all_sharers(models: Mapping[Path, KeptModel]) -> dict[Path, KeptModel]:
    """Those of the models whose fitted materials are on the same models as before, and only on these."""
    models = dict(models)
    while True:
        users = _users_of_materials({path: kept.outcome for path, kept in models.items()})
        upset = {name for kept in models.values() for name, paths in kept.sharing.items() if users[name] != paths}
        if not upset:
            return models
        for path in frozenset().union(*(users[name] for name in upset)):
            del models[path]


def _users_of_materials(outcomes: Mapping[Path, ModelOutcome]) -> dict[str, frozenset[Path]]:
    users = defaultdict(list)
    for path, outcome in outcomes.items():
        for material in outcome.materials:
            users[material.name].append(path)
    return {name: frozenset(paths) for name, paths in users.items()}


def _models_sampled(proven: ProvenMaterial) -> set[Path]:
    return {mesh.model for mesh in proven.meshes}
