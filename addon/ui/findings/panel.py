"""The Findings panel: one line for each cause, and the details of the chosen finding."""

from collections import Counter
from typing import Any

import bpy

from ...findings import MILDEST_FIRST, Finding
from ...report.wording import counted
from ...rules import DEFORM_DIFFERS, RULES
from ..checking.rows import Checked, group_of, is_out_of_date, last_check, listed_groups, scene_findings
from ..checking.stretches import title_of
from ..checking.watcher import live_problem, recheck_if_stale
from ..common import status
from ..common.base import SidebarPanel, TrueUpListRow, menu_property
from ..common.effective import effective_settings
from ..common.overlay_options import overlays
from ..common.viewing import viewed_name
from ..common.widgets import SEVERITY_ICONS, wrapped_label
from ..overlays.panel import draw_reading
from ..preview.fixes import draw_fix_preview
from .navigation import draw_back_button, draw_jump_buttons, go_to_chosen
from .operators import draw_fix_buttons, draw_wrench

_MOST_ROWS = 4
_SCOPES = [
    ("SCENE", "Scene", "The findings of everything in the scene"),
    ("SELECTION", "Selection", "The findings of the selected objects or bones"),
]


def _choose(_: Any, index: int) -> None:
    scene_findings(bpy.context).chosen = index


class TRUEUP_findings(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_findings"
    # Blender's list needs an item for each row. It holds nothing: only its index is used.
    rows: bpy.props.CollectionProperty(type=TrueUpListRow)
    index: bpy.props.IntProperty(
        name="Finding",
        description="Click to select its object or bone and go to its frame",
        default=-1,
        get=lambda _: scene_findings(bpy.context).chosen,
        set=_choose,
        update=lambda _, context: go_to_chosen(context),
    )
    scope: menu_property("List", "Whose findings to list and fix", _SCOPES)
    show_notes: bpy.props.BoolProperty(name="Notes", description="List notes, beside warnings and errors", default=True)
    show_dismissed: bpy.props.BoolProperty(name="Dismissed", description="List dismissed findings, to take them back")


def _dismiss_button(layout: Any, index: int, dismissed: bool, whole_group: bool = False, **options: Any) -> None:
    button = layout.operator("trueup.dismiss", **{"icon": "LOOP_BACK" if dismissed else "X", **options})
    button.index, button.dismissed, button.whole_group = index, not dismissed, whole_group


class TRUEUP_UL_findings(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, state: Any, _row: Any, _icon: Any, _data: Any, _name: Any, index: int
    ) -> None:
        if (checked := last_check(context)) is None:
            return
        finding, count, row = checked.findings[index], len(group_of(context, checked, index)), layout.row(align=True)
        cause = RULES[finding.code].title
        text = title_of(finding) if count == 1 else f"{cause[0].upper()}{cause[1:]} × {count:,}"
        row.label(text=text, icon=SEVERITY_ICONS[finding.severity], translate=False)
        # After an export, the buttons below the list often lie beyond the foot of the sidebar.
        if index == state.index and finding._remedy and not state.show_dismissed:
            draw_wrench(row, index, finding)
        _dismiss_button(row, index, state.show_dismissed, whole_group=count > 1, text="", emboss=False)

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")

    def filter_items(self, context: Any, state: Any, _name: str) -> tuple[list[int], list[int]]:
        """Show one row for each group: that of its chosen finding, or else of the first that matches the search."""
        wanted, chosen, checked, shown = self.filter_name.casefold(), state.index, last_check(context), []
        for group in listed_groups(context, checked) if checked else ():
            assert checked is not None
            if matches := [index for index in group if not wanted or wanted in _search_text(checked.findings[index])]:
                shown.append(chosen if chosen in matches else matches[0])
        flags, places = [0] * len(state.rows), [0] * len(state.rows)
        for place, index in enumerate(dict.fromkeys([*shown, *range(len(state.rows))])):
            flags[index], places[index] = self.bitflag_filter_item * (place < len(shown)), place
        return flags, places


def _search_text(finding: Finding) -> str:
    return f"{finding.code} {finding.message}".casefold()


class TRUEUP_PT_findings(SidebarPanel):
    bl_label = "Findings"
    bl_order = 3

    def draw_header_preset(self, context: Any) -> None:
        row = self.layout.row()
        row.emboss = "NORMAL"
        row.prop(context.window_manager.trueup_live, "enabled", text="Live")
        row.separator()

    def draw(self, context: Any) -> None:
        layout = self.layout
        recheck_if_stale(context)
        row = layout.row(align=True)
        row.operator("trueup.check", icon="VIEWZOOM")
        row.operator("trueup.fix_all", icon="TOOL_SETTINGS")
        checked = None if effective_settings(context.scene).problem else last_check(context)
        if checked is not None:
            _list(layout, context, checked)
        _status_line(layout, context, checked)
        index = context.window_manager.trueup_findings.index
        if checked is not None and (group := group_of(context, checked, index)):
            _details(layout.box().column(), context, checked.findings[index], group)
        if problem := live_problem(context):
            wrapped_label(layout, context, f"Not checked live: {problem}.", "ERROR")


def _status_line(layout: Any, context: Any, checked: Checked | None) -> None:
    """Draw the line below the list. It always takes one row, so that its changing text moves no control."""
    row = layout.row()
    if viewed_name(context):
        draw_back_button(row)
    elif is_out_of_date(context):
        row.label(text="Out of date. Press Check again.", icon="FILE_REFRESH")
    else:
        row.active = False
        if checked is not None and group_of(context, checked, scene_findings(context).chosen):
            row.label(text="Details:")
        elif checked is not None and listed_groups(context, checked):
            row.label(text="Click a finding to go to it.")
        elif scene_findings(context).stamp is None:
            row.label(text="Start with Check. It changes nothing.")
        else:
            row.label(text="")


def _list(layout: Any, context: Any, checked: Checked) -> None:
    state, groups = context.window_manager.trueup_findings, listed_groups(context, checked)
    counts = Counter(checked.findings[index].severity for group in groups for index in group)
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
    row = layout.row(align=True)
    draw_fix_buttons(row, state.index, finding)
    if state.show_dismissed:
        _dismiss_button(row, state.index, True, text="Take Back")
    elif finding._remedy == "short-way":
        _dismiss_button(row, state.index, False, text="Long Way", icon="NONE")
    else:
        _dismiss_button(row, state.index, False, text="Dismiss")
    draw_fix_preview(layout, finding)
    if finding.code == DEFORM_DIFFERS.code:
        is_on = overlays(context).show_unity
        layout.prop(overlays(context), "show_unity", icon="HIDE_OFF" if is_on else "HIDE_ON", toggle=True)
        if is_on:
            draw_reading(layout, context)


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
