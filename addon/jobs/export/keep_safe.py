"""Decides which old files stay, because the new ones would break the project or are not as Blender shows them."""

import filecmp
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ...blender.scope.split import Part
from ...files.staging import StagedFiles
from ...findings import MISMATCH, Finding
from ...results import Proof
from ...settings import Settings
from ..plan.file_record import read_record
from ..plan.files import ExportFile

HOW_TO_OVERWRITE = "The old file was kept. To replace it all the same, choose Overwrite, or pass --no-keep-safe."


class KeepSafe:
    """Serves the models of one pass over the scene. A model and its clip files stay or are replaced together."""

    def __init__(self, settings: Settings, parts: Mapping[Path, Part]) -> None:
        self._settings, self._parts = settings, parts
        self.accepted = {path: record.accepted if (record := read_record(path)) else frozenset() for path in parts}
        """For each model, the objects whose unavoidable mismatch the artist has accepted by overwriting it."""
        self.newly_accepted: dict[Path, frozenset[str]] = {}
        """The same after this export, for the models where that changes."""
        self.kept: dict[Path, None] = {}
        self._reasons: set[Finding] = set()

    def judge(
        self,
        files: Sequence[ExportFile],
        breaks: Mapping[Path, Sequence[Finding]],
        proof_findings: Sequence[Finding],
        proofs: Mapping[str, Proof],
        staged: StagedFiles,
    ) -> None:
        """Unstage the files that must not take the old ones' places. `breaks` is by model."""
        for model, paths in _paths_by_model(files).items():
            is_off = not all(proofs[str(path)].matches for path in paths)
            mismatches = self._mismatches_of(model, proof_findings) if is_off else []
            unavoidable = frozenset(own.object for own in mismatches if own.is_unavoidable and own.object)
            accepted = unavoidable & self.accepted[model] if self._settings.keep_safe else unavoidable
            reasons = [own for own in breaks[model] if self._is_grave(own)]
            if mismatches and any(_replaces_another(path, staged) for path in paths):
                reasons += (own for own in mismatches if not (own.is_unavoidable and own.object in accepted))
            if reasons and self._settings.keep_safe:
                self._reasons.update(reasons)
                self.kept |= dict.fromkeys(paths)
                for path in paths:
                    staged.stage(path).unlink()
            elif accepted != self.accepted[model]:
                self.newly_accepted[model] = accepted

    def with_way_to_overwrite(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings, of which those that kept an old file in place say how to replace it."""
        return [
            replace(own, fix=f"{own.fix} {HOW_TO_OVERWRITE}".lstrip()) if own in self._reasons else own
            for own in findings
        ]

    def _is_grave(self, finding: Finding) -> bool:
        return any(own.severity != "note" for own in self._settings.judged([finding]))

    def _mismatches_of(self, model: Path, findings: Sequence[Finding]) -> list[Finding]:
        """All but those about the objects of other models."""
        own = {obj.name_full for obj in self._parts[model].objects}
        mismatches = (finding for finding in findings if finding.code == MISMATCH)
        return [finding for finding in mismatches if finding.object in own or finding.object not in self._written]

    @cached_property
    def _written(self) -> set[str]:
        return {obj.name_full for part in self._parts.values() for obj in part.objects}


def _paths_by_model(files: Sequence[ExportFile]) -> dict[Path, list[Path]]:
    """Each model's path, followed by those of its clip files."""
    groups: list[list[Path]] = []
    for file in files:
        if file.clip is None:
            groups.append([])
        groups[-1].append(file.path)
    return {paths[0]: paths for paths in groups}


def _replaces_another(path: Path, staged: StagedFiles) -> bool:
    """Whether something would be lost. An empty file is no loss."""
    if not path.is_file() or not path.stat().st_size:
        return False
    filecmp.clear_cache()
    return not filecmp.cmp(path, staged.stage(path), shallow=False)
