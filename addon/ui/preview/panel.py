"""The Slerp Preview panel."""

from collections.abc import Iterable
from typing import Any

from ...jobs.preview import POSE_NAMES, Outcome
from ...preview.drawing import METHOD_COLOURS
from ...preview.paths import METHODS, Method, Paths
from ...preview.trails import METHOD_NAMES
from ...report.wording import number
from ..common.base import FoldedPanel, SidebarPanel, registrar
from ..common.overlay_options import overlays
from ..common.running import current_task
from ..common.selection import NOTHING_SELECTED, selection
from ..common.widgets import cells, wrapped_label
from . import cache

_MAIN_METHODS, _OTHER_METHODS = METHODS[:2], METHODS[2:]


class TRUEUP_PT_paths(SidebarPanel):
    bl_label = "Slerp Preview"
    bl_parent_id = "TRUEUP_PT_previews"
    bl_order = 3

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state, chosen = overlays(context), selection(context)
        text, icon = ("Hide Preview", "HIDE_OFF") if state.show_paths else ("Show Preview", "HIDE_ON")
        row = layout.row(align=True)
        row.operator("trueup.toggle_preview", text=text, icon=icon, depress=state.show_paths)
        row.operator_context = "INVOKE_DEFAULT"
        row.operator_menu_enum("trueup.bake_slerp", "span", text="Bake Slerp")
        if not state.show_paths or current_task():
            return
        if not chosen.sources:
            wrapped_label(layout, context, f"{NOTHING_SELECTED}.", "INFO")
            return
        layout.row().prop(state, "between", expand=True)
        outcome = _active_outcome(context)
        _draw_ends(layout, context, outcome)
        if outcome.preview is not None:
            title = "Frames {} to {}".format(*outcome.preview.ends) if outcome.timing else ""
            _draw_table(layout, context, outcome.preview.paths, _MAIN_METHODS, title)
            if outcome.timing is None:
                _draw_phase(layout, context, outcome)
        if outcome.remark:
            wrapped_label(layout, context, outcome.remark, "INFO")


class TRUEUP_PT_more_paths(FoldedPanel):
    bl_label = "More Paths"
    bl_parent_id = "TRUEUP_PT_paths"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return overlays(context).show_paths and bool(selection(context).sources) and current_task() is None

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        preview = _active_outcome(context).preview
        _draw_table(layout, context, preview.paths if preview else {}, _OTHER_METHODS)
        layout.prop(overlays(context), "ghosts")


def _active_outcome(context: Any) -> Outcome:
    active = selection(context).active
    return cache.outcomes(context).get(active) or Outcome(None, f"{active} has no pose to show.")


def _draw_ends(layout: Any, context: Any, outcome: Outcome) -> None:
    """The controls that give the two rotations, unless keys give them."""
    state = overlays(context)
    if state.between == "TYPED":
        column = layout.column(align=True)
        for slot, name in zip("ab", POSE_NAMES, strict=True):
            row = column.split(factor=0.17, align=True)
            row.label(text=name)
            row.row(align=True).prop(state, f"typed_{slot}", text="")
    elif outcome.timing is None:
        if state.between == "KEYS":
            wrapped_label(layout, context, "No keys to compare. Set two poses:")
        row, captured = layout.row(align=True), cache.captures_of(selection(context).active)
        for slot, name in zip("AB", POSE_NAMES, strict=True):
            icon = "CHECKMARK" if slot in captured else "RADIOBUT_OFF"
            row.operator("trueup.capture", text=f"Set {name}", icon=icon).slot = slot


def _draw_phase(layout: Any, context: Any, outcome: Outcome) -> None:
    state, row = overlays(context), layout.row(align=True)
    slider = row.row(align=True)
    if state.follow:
        phase = cache.phase_of(context, outcome)
        slider.progress(text=f"Phase {number(phase, 2)}", factor=phase)
    else:
        slider.prop(state, "phase", slider=True)
    row.prop(state, "follow", text="", icon="TIME")


def _draw_table(layout: Any, context: Any, paths: Paths, methods: Iterable[Method], title: str = "") -> None:
    """A row for each method, with its colour, its switch and its numbers."""
    column = layout.column(align=True)
    row = column.split(factor=0.52)
    row.label(text=title)
    headings = row.row()
    headings.active = False
    cells(headings, ("Turn", "Off Slerp"))
    for method in methods:
        row, path = column.split(factor=0.52), paths.get(method)
        row.enabled = path is not None
        name = row.row(align=True)
        name.template_node_socket(color=(*METHOD_COLOURS[method], 1.0))
        name.prop(overlays(context), f"use_{method}", text=METHOD_NAMES[method].removeprefix("Unity "))
        doubt = "≈" if method == "playback" else ""
        cells(row, [f"{doubt}{value:.1f}°" for value in (path.turn, path.off_slerp)] if path else ("", ""))


register, unregister = registrar(TRUEUP_PT_paths, TRUEUP_PT_more_paths)
