"""The Findings panel: one line for each cause, and the details of the chosen finding."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import bpy

from ...blender.state.storage import stored_text
from ...findings import MILDEST_FIRST, Finding
from ...report.grouping import grouped
from ...report.wording import counted
from .. import revision
from ..base import SidebarPanel, registrar
from ..export.presets import draw_character_offer
from ..live.switch import is_live
from ..live.watcher import live_problem, recheck_if_stale
from ..preview.fixes import draw_fix_preview
from ..settings.effective import effective_settings
from ..settings.properties import draw_setting
from ..settings.texts import THRESHOLDS
from ..state import unsaved
from ..transform import status
from ..viewing import viewed_actions
from ..widgets import SEVERITY_ICONS, split_layout, wrapped_label
from .navigation import draw_jump_buttons
from .operators import draw_fix_buttons
from .rows import Checked, dismissed_flags, is_out_of_date, last_check, scene_findings, scope_filter
from .titles import cause_of, title_of

_MOST_ROWS = 4


@dataclass
class _Cache:
    groups: revision.Latest[dict[int, list[int]]] = field(default_factory=revision.Latest)


def listed_groups(context: Any, checked: Checked) -> dict[int, list[int]]:
    """The indices of the listed findings of each cause, by the first of them."""
    state = context.window_manager.trueup_findings

    def groups() -> dict[int, list[int]]:
        in_scope, dismissed = scope_filter(context), dismissed_flags(context, checked)
        index_of = {
            finding: index
            for index, finding in enumerate(checked.findings)
            if dismissed[index] == state.show_dismissed
            and (state.show_notes or finding.severity != "note")
            and in_scope(finding)
        }
        members = ([index_of[finding] for finding in group.findings] for group in grouped(index_of))
        return {indices[0]: indices for indices in members}

    selected = state.scope == "SELECTION" and (revision.updates(), context.mode)
    key = checked, selected, state.show_notes, state.show_dismissed, str(stored_text(context.scene))
    return unsaved[_Cache].groups.get(key, groups)


def _group_of(context: Any, checked: Checked, index: int) -> list[int]:
    return next((group for group in listed_groups(context, checked).values() if index in group), [])


def _dismiss_button(layout: Any, index: int, dismissed: bool, **options: Any) -> None:
    button = layout.operator("trueup.dismiss", icon="LOOP_BACK" if dismissed else "X", **options)
    button.index, button.dismissed = index, not dismissed


class TRUEUP_UL_findings(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, state: Any, _row: Any, _icon: Any, _data: Any, _name: Any, index: int
    ) -> None:
        if (checked := last_check(context)) is None:
            return
        finding, count, row = checked.findings[index], len(_group_of(context, checked, index)), layout.row(align=True)
        cause = cause_of(finding)
        text = title_of(finding) if count == 1 else f"{cause[0].upper()}{cause[1:]} × {count:,}"
        row.label(text=text, icon=SEVERITY_ICONS[finding.severity], translate=False)
        if count == 1:
            _dismiss_button(row, index, state.show_dismissed, text="", emboss=False)

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")

    def filter_items(self, context: Any, state: Any, _name: str) -> tuple[list[int], list[int]]:
        """A cause is shown by the row of its chosen finding, or of its first that the search matches."""
        flags, wanted, chosen = [0] * len(state.rows), self.filter_name.casefold(), state.index
        if checked := last_check(context):
            for group in listed_groups(context, checked).values():
                matches = [index for index in group if not wanted or wanted in _search_text(checked.findings[index])]
                if matches:
                    flags[chosen if chosen in matches else matches[0]] = self.bitflag_filter_item
        return flags, []


def _search_text(finding: Finding) -> str:
    return f"{finding.code} {finding.message}".casefold()


class TRUEUP_PT_findings(SidebarPanel):
    bl_label = "Findings"
    bl_order = 2

    def draw_header_preset(self, context: Any) -> None:
        row = self.layout.row()  # type: ignore[union-attr]
        row.emboss = "NORMAL"
        row.prop(context.window_manager.trueup_live, "enabled", text="Live")
        row.separator()

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        recheck_if_stale(context)
        row = layout.row(align=True)
        row.operator("trueup.check", icon="VIEWZOOM")
        row.operator("trueup.fix_all", icon="TOOL_SETTINGS")
        for viewed in viewed_actions().values():
            box = layout.box().column()
            wrapped_label(box, context, f"Viewing the action {viewed.name}.", "ACTION")
            back = f"Back to {viewed.own_name or 'the Timeline'}"
            box.operator("trueup.stop_viewing", text=back, icon="LOOP_BACK", translate=False)
        if problem := live_problem(context):
            wrapped_label(layout, context, f"Not checked live: {problem}.", "ERROR")
        checked = last_check(context)
        if checked is None or effective_settings(context.scene).problem:
            return
        if is_out_of_date(context):
            text = "Out of date, but for keys." if is_live() else "Out of date. Check again."
            wrapped_label(layout, context, text, "FILE_REFRESH")
        _list(layout, context, checked)


def _list(layout: Any, context: Any, checked: Checked) -> None:
    state, groups = context.window_manager.trueup_findings, listed_groups(context, checked)
    counts: Counter[str] = Counter()
    for first, group in groups.items():
        counts[checked.findings[first].severity] += len(group)
    summary = ", ".join(counted(counts[level], level) for level in reversed(MILDEST_FIRST) if counts[level])
    row = layout.row()
    if state.show_dismissed:
        row.label(text=f"Dismissed: {summary or 'nothing'}")
    elif summary:
        row.label(text=summary)
    elif scene_findings(context).stamp is not None:
        row.label(text="Nothing found", icon="CHECKMARK")
    else:
        row.label(text="Nothing in the selection's keys", icon="BLANK1" if live_problem(context) else "CHECKMARK")
    if summary:
        draw_jump_buttons(row)
    if checked.findings or state.show_dismissed:
        row.menu("TRUEUP_MT_findings_filter", text="", icon="FILTER")
    if summary:
        rows = min(len(groups), _MOST_ROWS)
        layout.template_list("TRUEUP_UL_findings", "", state, "rows", state, "index", rows=rows, maxrows=_MOST_ROWS)
    if group := _group_of(context, checked, state.index):
        _details(layout.box().column(), context, checked.findings[state.index], group)


def _details(layout: Any, context: Any, finding: Finding, group: list[int]) -> None:
    state = context.window_manager.trueup_findings
    if len(group) > 1:
        position, row = group.index(state.index), layout.row(align=True)
        row.label(text=f"{position + 1:,} of {len(group):,}: {finding.bone or finding.object}", translate=False)
        for step, icon in ((-1, "TRIA_UP"), (1, "TRIA_DOWN")):
            row.operator("trueup.show_finding", text="", icon=icon).index = group[(position + step) % len(group)]
    wrapped_label(layout, context, finding.message)
    advice = layout.column()
    advice.active = False
    wrapped_label(advice, context, f"Fix: {finding.fix}")
    if reason := status.refusal():
        wrapped_label(layout, context, reason, "CANCEL", alert=True)
    draw_fix_preview(layout, finding)
    row = layout.row(align=True)
    draw_fix_buttons(row, state.index, finding)
    _dismiss_button(row, state.index, state.show_dismissed, text="Take Back" if state.show_dismissed else "Dismiss")
    draw_character_offer(layout, context, finding)


class TRUEUP_MT_findings_filter(bpy.types.Menu):
    """Choose which findings are listed"""

    bl_label = "Filter"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state = context.window_manager.trueup_findings
        layout.props_enum(state, "scope")
        layout.separator()
        layout.prop(state, "show_notes")
        layout.prop(state, "show_dismissed")


class TRUEUP_PT_thresholds(SidebarPanel):
    bl_label = "Warning Thresholds"
    bl_order = 7
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        column = split_layout(self.layout).column(align=True)
        for name in THRESHOLDS:
            draw_setting(column, context, name)


register, unregister = registrar(
    TRUEUP_UL_findings, TRUEUP_PT_findings, TRUEUP_MT_findings_filter, TRUEUP_PT_thresholds
)
