"""Which findings the list shows, and in which order: one row for each cause, the most harmful first."""

from dataclasses import dataclass, field
from typing import Any

from ...blender.state.storage import stored_text
from ...findings import MILDEST_FIRST, Finding
from ...report.grouping import grouped
from ..checking.rows import Checked, dismissed_flags, scope_filter
from ..common import revision
from ..common.state import unsaved

_OTHER_CODES = "other"
_MOST_HARMFUL_FIRST = (
    # The file, or the project that uses it, is broken.
    "export-mismatch",
    "non-finite",
    "breaks-references",
    "missing-library",
    "driver-blocked",
    "humanoid",
    # Something turns the wrong way, does not move at all, or cannot be seen.
    "euler-flip",
    "quaternion-flip",
    "rotation-jump",
    "fast-spin",
    "unplayed-keys",
    "inside-out",
    _OTHER_CODES,
    # The shape or the motion is there, but somewhat off.
    "gimbal-lock",
    "shear",
    "deform-differs",
    "loop-seam",
    "too-many-weights",
    "playback-drift",
)


@dataclass
class _Cache:
    groups: revision.Latest[list[list[int]]] = field(default_factory=revision.Latest)


def listed_groups(context: Any, checked: Checked) -> list[list[int]]:
    """For each row of the list, the indices of its findings."""
    state = context.window_manager.trueup_findings

    def groups() -> list[list[int]]:
        in_scope, dismissed = scope_filter(context), dismissed_flags(context, checked)
        index_of = {
            finding: index
            for index, finding in enumerate(checked.findings)
            if dismissed[index] == state.show_dismissed
            and (state.show_notes or finding.severity != "note")
            and in_scope(finding)
        }
        by_cause = grouped(sorted(index_of, key=_rank_by_harm))
        return [[index_of[finding] for finding in group.findings] for group in by_cause]

    selected = state.scope == "SELECTION" and (revision.updates(), context.mode)
    key = checked, selected, state.show_notes, state.show_dismissed, str(stored_text(context.scene))
    return unsaved[_Cache].groups.get(key, groups)


def group_of(context: Any, checked: Checked, index: int) -> list[int]:
    """The indices of the findings that share a row with this one. It is empty if the finding is not listed."""
    return next((group for group in listed_groups(context, checked) if index in group), [])


def _rank_by_harm(finding: Finding) -> tuple[float, ...]:
    code = finding.code if finding.code in _MOST_HARMFUL_FIRST else _OTHER_CODES
    return -MILDEST_FIRST.index(finding.severity), _MOST_HARMFUL_FIRST.index(code), -finding._size
