"""Decides which old files stay, because the new ones would break the project or are not as Blender shows them."""

from collections.abc import Sequence
from dataclasses import replace

from ...findings import MISMATCH, Finding
from ...results import Result
from ...settings import Settings
from ...settings.dismissals import Dismissals
from .proof import Proven
from .writing import WrittenModel

HOW_TO_OVERWRITE = "The old file was kept. To replace it all the same, choose Overwrite, or pass --no-keep-safe."


def judged_models(
    models: Sequence[WrittenModel], proof: Proven, settings: Settings, dismissals: Dismissals
) -> list[WrittenModel]:
    """The models, each with its reasons to keep the old files, and with the mismatches that are now accepted."""
    all_mismatches = [finding for finding in dismissals.without(proof.findings) if finding.code == MISMATCH]
    all_names = set().union(*map(_object_names, models))
    judged = []
    for model in models:
        mismatches = []
        if not all(proof.proofs[str(file.path)].matches for file in model.files):
            in_other_models = all_names - _object_names(model)
            mismatches = [finding for finding in all_mismatches if finding.object not in in_other_models]
        unavoidable = frozenset(finding.object for finding in mismatches if finding.is_unavoidable and finding.object)
        if not settings.keep_safe:
            # To overwrite the file is to accept its unavoidable mismatches, in later exports too.
            judged.append(replace(model, now_accepted=unavoidable))
            continue
        accepted = unavoidable & model.accepted
        reasons = [finding for finding in dismissals.without(model.breaks) if _is_grave(finding, settings)]
        if model.changes_old_file:
            reasons += (found for found in mismatches if not (found.is_unavoidable and found.object in accepted))
        judged.append(replace(model, now_accepted=accepted, reasons_to_keep_old=reasons))
    return judged


def with_way_to_overwrite(findings: Sequence[Finding], models: Sequence[WrittenModel]) -> list[Finding]:
    """The findings, of which those that kept an old file in place now say how to replace it."""
    reasons = {reason for model in models for reason in model.reasons_to_keep_old}
    return [
        replace(finding, fix=f"{finding.fix} {HOW_TO_OVERWRITE}".lstrip()) if finding in reasons else finding
        for finding in findings
    ]


def reasons_to_keep(result: Result) -> list[Finding]:
    """The findings that made the export leave old files in place."""
    return [finding for finding in result.findings if finding.fix.endswith(HOW_TO_OVERWRITE)]


def _is_grave(finding: Finding, settings: Settings) -> bool:
    """Whether it is more than a note, once `ignore` and `severity` have had their say."""
    return any(judged.severity != "note" for judged in settings.judged([finding]))


def _object_names(model: WrittenModel) -> set[str]:
    return {obj.name_full for obj in model.plan.part.objects}
