"""The panels of the overlays that have few options."""

from typing import Any

from ..as_in_unity.reading import reading
from ..common.base import FoldedPanel, SidebarPanel
from ..common.overlay_options import overlays
from ..common.running import current_task
from ..common.selection import MOST_SHOWN, selection
from ..common.widgets import fixed_height, number_rows, wrapped_label


class TRUEUP_PT_overlays(SidebarPanel):
    bl_label = "Overlays"
    bl_parent_id = "TRUEUP_PT_previews"
    bl_order = 9
    bl_options = {"HIDE_HEADER"}

    def draw(self, context: Any) -> None:
        self.layout.prop(overlays(context), "several")
        if selection(context).count > MOST_SHOWN:
            wrapped_label(self.layout, context, f"Only {MOST_SHOWN} of the selection are drawn.", "INFO")


class OverlayPanel(FoldedPanel):
    """A subpanel with its overlay's switch in the header."""

    bl_parent_id = "TRUEUP_PT_previews"
    bl_order = 5
    switch = ""

    def draw_header(self, context: Any) -> None:
        self.layout.prop(overlays(context), self.switch, text="")


class TRUEUP_PT_rings(OverlayPanel):
    bl_label = "Gimbal Rings"
    switch = "show_rings"

    def draw(self, context: Any) -> None:
        state, chosen = overlays(context), selection(context)
        self.layout.row().prop(state, "rings_of", expand=True)
        self.layout.operator("trueup.choose_mode")
        if state.rings_of == "OWN" and not chosen.math_disabled_reason and chosen.lock_distances[0] is None:
            wrapped_label(self.layout, context, f"{chosen.active} has no Euler angles, so it has no rings.", "INFO")


class TRUEUP_PT_axes(OverlayPanel):
    bl_label = "Unity's Axes"
    switch = "show_axes"

    def draw(self, context: Any) -> None:
        state, chosen = overlays(context), selection(context)
        self.layout.prop(state, "inverse_axes")
        if state.inverse_axes and not chosen.math_disabled_reason:
            number_rows(self.layout, chosen.matrices["world_to_local"].tolist())


def draw_reading(layout: Any, context: Any) -> None:
    """Draw As in Unity's worst distance and its doubts. The distance changes in playback, so its height is fixed."""
    if current_task():
        return
    shown = reading(context)
    icon = "QUESTION" if shown.doubts else "DRIVER_DISTANCE"
    wrapped_label(fixed_height(layout, 1.5), context, shown.headline, icon, most_lines=2)
    for doubt in shown.doubts:
        wrapped_label(layout, context, doubt)


class TRUEUP_PT_as_in_unity(OverlayPanel):
    bl_label = "As in Unity"
    bl_options = set()
    bl_order = 2
    switch = "show_unity"

    def draw(self, context: Any) -> None:
        if overlays(context).show_unity:
            draw_reading(self.layout, context)
        else:
            hint = fixed_height(self.layout, 1.5)
            hint.active = False
            wrapped_label(hint, context, "Draws the exported skin over Blender's, tinted where it strays.")
