"""The Python that an overlay's redraw runs before it hands its kept batches to the GPU."""

import bpy

import trueup
from trueup.ui.drawings import drawings

from .measure import Figure, best_of
from .scenes import crates


def run():
    made = crates(10)
    trueup.register()
    for crate in made:
        for frame in (1, 30):
            crate.rotation_euler.z += 2
            crate.keyframe_insert("rotation_euler", frame=frame)
        crate.select_set(True)
    overlays = bpy.context.window_manager.trueup_overlays
    overlays.between, overlays.show_paths = "KEYS", True
    bpy.context.view_layer.update()

    def redraw():
        """Lines and text each ask for the drawings."""
        return [list(drawings(bpy.context)) for _ in range(2)]

    first = best_of(1, redraw)
    yield Figure("Overlay, 10 previews, unchanged redraw", best_of(50, redraw), "Its first redraw", first)
    trueup.unregister()
