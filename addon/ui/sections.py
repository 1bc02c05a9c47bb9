"""The folded panels at the foot of the sidebar, which hold all that is not needed at first."""

from typing import Any

from .common.base import FoldedPanel
from .export.presets import draw_presets


class TRUEUP_PT_previews(FoldedPanel):
    bl_label = "Clips and Previews"
    bl_order = 4

    def draw(self, context: Any) -> None:
        """It only holds other panels."""


class TRUEUP_PT_settings(FoldedPanel):
    bl_label = "Settings"
    bl_order = 5

    def draw(self, context: Any) -> None:
        draw_presets(self.layout, context)
