"""Which findings the list shows, and in which order: one row for each cause, the most harmful first."""

from dataclasses import dataclass, field
from typing import Any

from ...blender.state.storage import stored_text
from ...report.grouping import grouped
from ...rules import harm_rank
from ..checking.rows import Checked, dismissed_flags, scope_filter
from ..common import revision
from ..common.state import unsaved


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
        by_cause = grouped(sorted(index_of, key=harm_rank))
        return [[index_of[finding] for finding in group.findings] for group in by_cause]

    selected = state.scope == "SELECTION" and (revision.updates(), context.mode)
    key = checked, selected, state.show_notes, state.show_dismissed, str(stored_text(context.scene))
    return unsaved[_Cache].groups.get(key, groups)


def group_of(context: Any, checked: Checked, index: int) -> list[int]:
    """The indices of the findings that share a row with this one. It is empty if the finding is not listed."""
    return next((group for group in listed_groups(context, checked) if index in group), [])
