"""The export's panel."""

from typing import Any

import bpy

from ..report.wording import counted
from .base import SidebarPanel, registrar
from .export_operator import draw_options, last_export, mismatches, worst_of
from .in_force import in_force
from .widgets import wrapped_label


class TRUEUP_PT_export(SidebarPanel):
    bl_label = "Export"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        found, row = in_force(context.scene), layout.row(align=True)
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
        if (result := last_export(context)) is None:
            return
        if wrong := mismatches(result):
            wrapped_label(layout, context, f"The file does not match Blender. {wrong[0]}", "CANCEL", alert=True)
        else:
            wrapped_label(
                layout, context, f"{counted(len(result.outputs), 'file')} read back: {worst_of(result)}.", "CHECKMARK"
            )


class TRUEUP_PT_export_options(SidebarPanel):
    bl_label = "Options"
    bl_parent_id = "TRUEUP_PT_export"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        draw_options(self.layout, context)


register, unregister = registrar(TRUEUP_PT_export, TRUEUP_PT_export_options)
