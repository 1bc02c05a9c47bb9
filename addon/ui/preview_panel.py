"""The interpolation preview's panel."""

from typing import Any

from ..jobs.previewing import Outcome
from ..preview.drawing import METHOD_COLOURS
from ..preview.trails import METHOD_NAMES
from ..report.wording import number
from . import previews
from .base import registrar
from .overlay_panel import OverlayPanel
from .overlay_state import overlays
from .selection import NOTHING_SELECTED, selection
from .widgets import cells, wrapped_label


class TRUEUP_PT_paths(OverlayPanel):
    bl_label = "Interpolation"
    bl_order = 0
    switch = "show_paths"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state, chosen = overlays(context), selection(context)
        layout.row().prop(state, "between", expand=True)
        if not chosen.sources:
            wrapped_label(layout, context, f"{NOTHING_SELECTED}.", "INFO")
            return
        outcome = previews.outcomes(context).get(chosen.active) or Outcome(
            None, f"{chosen.active} has no pose to show."
        )
        _ends(layout, context, outcome)
        if outcome.remark:
            wrapped_label(layout, context, outcome.remark, "INFO")
        if outcome.wants_sampling:
            layout.operator("trueup.sample", icon="PLAY")
        if outcome.preview is None:
            return
        row = layout.row(align=True)
        slider = row.row(align=True)
        if state.follow:
            phase = previews.phase_of(context, outcome)
            slider.progress(text=f"Phase {phase:.2f}", factor=phase)
        else:
            slider.prop(state, "phase", slider=True)
        row.prop(state, "follow", text="", icon="TIME")
        _table(layout, context, outcome)
        layout.prop(state, "ghosts")
        if state.between == "KEYS":
            layout.operator("trueup.bake_slerp", icon="KEY_HLT")


def _ends(layout: Any, context: Any, outcome: Outcome) -> None:
    state = overlays(context)
    if state.between == "POSES":
        row, captured = layout.row(align=True), previews.captures_of(selection(context).active)
        for slot in "AB":
            icon = "CHECKMARK" if slot in captured else "RADIOBUT_OFF"
            row.operator("trueup.capture", text=f"Capture {slot}", icon=icon).slot = slot
    elif state.between == "TYPED":
        column = layout.column(align=True)
        for slot in "AB":
            row = column.split(factor=0.08, align=True)
            row.label(text=slot)
            row.row(align=True).prop(state, f"typed_{slot.lower()}", text="")
    elif outcome.timing:
        layout.label(text="Frames {} to {}".format(*(number(frame, 2) for frame in outcome.timing.keys)))


def _table(layout: Any, context: Any, outcome: Outcome) -> None:
    """The legend too."""
    assert outcome.preview is not None
    column, paths = layout.column(align=True), outcome.preview.paths
    row = column.split(factor=0.52)
    row.active = False
    row.label(text="")
    cells(row, ("Turn", "Off Slerp"))
    for method, colour in METHOD_COLOURS.items():
        row, path = column.split(factor=0.52), paths.get(method)
        row.enabled = path is not None
        name = row.row(align=True)
        name.template_node_socket(color=(*colour, 1.0))
        name.prop(overlays(context), f"use_{method}", text=METHOD_NAMES[method].removeprefix("Unity "))
        doubt = "≈" if method == "playback" else ""
        cells(row, [f"{doubt}{value:.1f}°" for value in (path.turn, path.off_slerp)] if path else ("", ""))


register, unregister = registrar(TRUEUP_PT_paths)
