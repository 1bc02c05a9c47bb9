"""The list of findings."""

from collections import Counter
from typing import Any

import bpy

from ..findings import MILDEST_FIRST, Finding
from ..report.wording import counted
from ..scene.storage import stored_text
from . import revision, setting_texts, status
from .base import SidebarPanel, registrar
from .findings_operators import scope_filter
from .findings_state import Checked, chosen_finding, dismissed_flags, is_out_of_date, last_check
from .in_force import in_force
from .setting_properties import draw_setting
from .widgets import SEVERITY_ICONS, split_layout, wrapped_label

# For the codes that do not fit beside a name.
_SHORT_TITLES = {
    "euler-flip": "flip",
    "quaternion-flip": "flip",
    "negative-scale": "mirrored",
    "unapplied-scale": "scaled",
    "unity-gimbal-lock": "Unity's lock",
    "shape-keys-lost": "shape keys",
    "playback-drift": "drift",
    "export-mismatch": "mismatch",
}
_listed: revision.Latest[list[bool]] = revision.Latest()


def _listed_flags(context: Any, checked: Checked) -> list[bool]:
    state = context.window_manager.trueup_findings

    def flags() -> list[bool]:
        in_scope = scope_filter(context)
        return [
            dismissed == state.show_dismissed and (state.show_notes or finding.severity != "note") and in_scope(finding)
            for finding, dismissed in zip(checked.findings, dismissed_flags(context, checked), strict=True)
        ]

    selected = state.scope == "SELECTION" and (revision.current(), context.mode)
    return _listed.get(
        (checked, selected, state.show_notes, state.show_dismissed, str(stored_text(context.scene))), flags
    )


def _buttons(layout: Any, finding: Finding, index: int, dismissed: bool, with_text: bool) -> None:
    def add(operator: str, text: str, icon: str, enabled: bool = True) -> Any:
        row = layout.row(align=True)
        row.enabled = enabled
        button = row.operator(operator, text=text if with_text else "", icon=icon, emboss=with_text)
        button.index = index
        return button

    if with_text or finding._remedy:
        add(
            "trueup.choose_mode" if finding._remedy == "mode" else "trueup.fix",
            "Fix",
            "TOOL_SETTINGS",
            bool(finding._remedy),
        )
    add("trueup.dismiss", *(("Take Back", "LOOP_BACK") if dismissed else ("Dismiss", "X"))).dismissed = not dismissed


class TRUEUP_UL_findings(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, state: Any, _row: Any, _icon: Any, _data: Any, _name: Any, index: int
    ) -> None:
        if checked := last_check(context):
            finding, row = checked.findings[index], layout.row(align=True)
            name = finding.bone or finding.object or "File"
            title = _SHORT_TITLES.get(finding.code) or finding.code.replace("-", " ")
            row.label(text=f"{name}: {title}", icon=SEVERITY_ICONS[finding.severity], translate=False)
            _buttons(row, finding, index, state.show_dismissed, with_text=False)

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")

    def filter_items(self, context: Any, state: Any, _name: str) -> tuple[list[int], list[int]]:
        checked, wanted, shown = last_check(context), self.filter_name.casefold(), self.bitflag_filter_item
        if checked is None:
            return [0] * len(state.rows), []
        pairs = zip(checked.findings, _listed_flags(context, checked), strict=True)
        return [
            shown * (listed and (not wanted or wanted in f"{found.code} {found.message}".casefold()))
            for found, listed in pairs
        ], []


class TRUEUP_PT_findings(SidebarPanel):
    bl_label = "Findings"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state, checked = context.window_manager.trueup_findings, last_check(context)
        row = layout.row(align=True)
        row.operator("trueup.check", icon="VIEWZOOM")
        row.operator("trueup.fix_all", icon="TOOL_SETTINGS")
        if checked is None or in_force(context.scene).problem:
            return
        if is_out_of_date(context):
            wrapped_label(layout, context, "Out of date. Check again.", "FILE_REFRESH", alert=True)
        row = layout.row(align=True)
        row.prop(state, "scope", expand=True)
        row.separator()
        row.prop(state, "show_notes", text="", icon="INFO")
        row.prop(state, "show_dismissed", text="", icon="HIDE_ON")
        listed = _listed_flags(context, checked)
        counts = Counter(found.severity for found, is_listed in zip(checked.findings, listed, strict=True) if is_listed)
        summary = ", ".join(counted(counts[level], level) for level in reversed(MILDEST_FIRST) if counts[level])
        if state.show_dismissed:
            layout.label(text=f"Dismissed: {summary or 'nothing'}", icon="HIDE_ON")
        else:
            layout.label(text=summary or "Nothing found", icon="NONE" if summary else "CHECKMARK")
        if summary:
            layout.template_list("TRUEUP_UL_findings", "", state, "rows", state, "index", rows=min(counts.total(), 6))
        if (finding := chosen_finding(context)) and listed[state.index]:
            _details(layout.box(), context, finding)


def _details(layout: Any, context: Any, finding: Finding) -> None:
    state = context.window_manager.trueup_findings
    layout.label(text=finding.code, icon=SEVERITY_ICONS[finding.severity], translate=False)
    wrapped_label(layout, context, finding.message)
    advice = layout.column()
    advice.active = False
    wrapped_label(advice, context, f"Fix: {finding.fix}")
    if reason := status.refusal():
        wrapped_label(layout, context, reason, "CANCEL", alert=True)
    _buttons(layout.row(align=True), finding, state.index, state.show_dismissed, with_text=True)


class TRUEUP_PT_thresholds(SidebarPanel):
    bl_label = "Thresholds"
    bl_parent_id = "TRUEUP_PT_findings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        column = split_layout(self.layout).column(align=True)
        for name in setting_texts.THRESHOLDS:
            draw_setting(column, context, name)


register, unregister = registrar(TRUEUP_UL_findings, TRUEUP_PT_findings, TRUEUP_PT_thresholds)
