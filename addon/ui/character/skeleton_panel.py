"""The Skeleton panel."""

from typing import Any

import bpy

from ...blender.state.select import selected_bones
from ...blender.state.storage import store_settings
from ...errors import EditError
from ...findings import names_text
from ...settings.option_types import Group
from ..common.base import Command, SettingsPanel
from ..common.effective import effective_settings, usable_settings
from ..common.widgets import wrapped_label
from ..settings.panels import draw_group


class TRUEUP_PT_skeleton(SettingsPanel):
    bl_label = "Skeleton"
    bl_order = 4

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(bpy.data.armatures)

    def draw(self, context: Any) -> None:
        draw_group(self.layout, context, Group.SKELETON)
        if (settings := effective_settings(context.scene).settings).rig == "as-is":
            return
        self.layout.operator("trueup.toggle_sockets", icon="BONE_DATA")
        names = sorted(filter(None, settings.socket_names))
        if unknown := [name for name in names if not any(name in rig.bones for rig in bpy.data.armatures)]:
            text = f"No rig has a bone called {names_text(unknown)}. Correct the name under Sockets."
            wrapped_label(self.layout, context, text, "ERROR")


class TRUEUP_OT_toggle_sockets(Command):
    """Keep the selected bones in the game skeleton though they deform nothing. If all are sockets, stop keeping them"""

    bl_idname = "trueup.toggle_sockets"
    bl_label = "Selected Bones as Sockets"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        if source := effective_settings(context.scene).locked_by.get("sockets"):
            return f"{source} decides the sockets"
        return None if context.mode == "POSE" and selected_bones(context) else "Select bones in Pose Mode"

    def run(self, context: Any) -> None:
        sockets, selected = usable_settings(context.scene).socket_names, {bone.name for bone in selected_bones(context)}
        if unlistable := sorted(name for name in selected if {",", ";"} & set(name)):
            raise EditError(f"Rename {names_text(unlistable)}: a socket's name cannot hold a comma or a semicolon")
        store_settings(context.scene, {"sockets": sockets - selected if selected <= sockets else sockets | selected})
