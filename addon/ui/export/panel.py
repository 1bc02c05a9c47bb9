"""The Export panel: its buttons, the last target, and the progress or the summary of an export."""

from typing import Any

import bpy

from ...blender.state.storage import stored_text
from ...settings.targets import has_saved_list
from ..common.base import SidebarPanel, registrar
from ..common.effective import effective_settings
from ..common.modal import progress_text
from ..common.running import current_task
from ..common.widgets import wrapped_label
from .summary import draw_summary


class TRUEUP_PT_export(SidebarPanel):
    bl_label = "Export"
    bl_order = 2

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        found, row, task = effective_settings(context.scene), layout.row(align=True), current_task()
        row.scale_y, row.enabled = 1.3, task is None
        if (last := found.destination) is None:
            row.operator("trueup.export_fbx", text="Export FBX…", icon="EXPORT")
        else:
            row.operator("trueup.export_again", icon="EXPORT")
            row.operator("trueup.export_fbx", text="", icon="FILE_FOLDER")
        if not found.problem and has_saved_list(stored_text(context.scene)):
            row.operator("trueup.export_all", text="Export All")
        if task:
            wrapped_label(layout.box(), context, f"{progress_text(task)}.", "TIME")
            return
        if last is not None:
            what = "Selection" if last.selection else last.collection or "Scene"
            wrapped_label(layout, context, f"{what} to {bpy.path.basename(last.path)}", "FILE")
        if not found.settings.traits.written_by_true_up:
            wrapped_label(
                layout, context, "This writes a True Up FBX. The numbers above are for another route.", "INFO"
            )
        draw_summary(layout, context)


register, unregister = registrar(TRUEUP_PT_export)
