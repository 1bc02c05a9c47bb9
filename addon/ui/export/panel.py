"""The export's panel."""

from typing import Any

import bpy

from ..base import SidebarPanel, registrar
from ..modal import progress_text
from ..running import current_task
from ..settings.effective import effective_settings
from ..widgets import wrapped_label
from .presets import draw_presets
from .summary import draw_summary


class TRUEUP_PT_export(SidebarPanel):
    bl_label = "Export"
    bl_order = 4

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if (task := current_task()) and not task.is_playback:
            wrapped_label(layout.box(), context, f"{progress_text(task)}.", "TIME")
            return
        draw_presets(layout, context)
        found, row = effective_settings(context.scene), layout.row(align=True)
        row.scale_y = 1.2
        if (destination := found.destination) is None:
            row.operator("trueup.export_fbx", text="Export FBX…", icon="EXPORT")
        else:
            row.operator("trueup.export_again", icon="EXPORT")
            row.operator("trueup.export_fbx", text="", icon="FILE_FOLDER")
            what = "Selection" if destination.selection else destination.collection or "Scene"
            wrapped_label(layout, context, f"{what} to {bpy.path.basename(destination.path)}", "FILE")
        if found.settings.route != "clean":
            wrapped_label(
                layout, context, "This writes a True Up FBX. The numbers above are for another route.", "INFO"
            )
        draw_summary(layout, context)


register, unregister = registrar(TRUEUP_PT_export)
