"""The panel of the overlay As in Unity."""

from typing import Any

from ..base import registrar
from ..overlays.options import overlays
from ..overlays.panel import OverlayPanel
from ..running import current_task
from ..widgets import fixed_height, wrapped_label
from .reading import reading


def draw_reading(layout: Any, context: Any) -> None:
    """The distance changes as a clip plays, so it has a fixed height."""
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
        layout: Any = self.layout
        if overlays(context).show_unity:
            draw_reading(layout, context)
        else:
            hint = fixed_height(layout, 1.5)
            hint.active = False
            wrapped_label(hint, context, "Draws the exported skin over Blender's, tinted where it strays.")


register, unregister = registrar(TRUEUP_PT_as_in_unity)
