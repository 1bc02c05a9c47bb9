"""How the model reaches Unity."""

from typing import Any

import bpy

from ..common.base import SidebarPanel, registrar
from ..common.effective import effective_settings
from ..common.widgets import split_layout, wrapped_label
from . import texts
from .properties import draw_setting, scene_extras, scene_property


class TRUEUP_settings(bpy.types.PropertyGroup):
    home = bpy.types.Scene, "trueup"
    __annotations__ = {
        name: scene_property(name, text)
        for name, text in (texts.ROUTE | texts.IMPORTER | texts.THRESHOLDS | texts.EXPORT).items()
    } | scene_extras()


class TRUEUP_PT_route(SidebarPanel):
    bl_label = "Route into Unity"
    bl_parent_id = "TRUEUP_PT_settings"
    bl_order = 10
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, found = split_layout(self.layout), effective_settings(context.scene)
        if found.problem:
            wrapped_label(layout, context, found.problem, "CANCEL", alert=True)
            return
        draw_setting(layout, context, "route")
        if found.settings.route == "clean":
            draw_setting(layout, context, "forward", expand=True)
        if files := sorted(set(found.dictated.values())):
            wrapped_label(layout, context, f"Grey settings come from {' and '.join(files)}.", "LOCKED")


class TRUEUP_PT_importer(SidebarPanel):
    bl_label = "Unity's Import Settings"
    bl_parent_id = "TRUEUP_PT_route"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        is_gltf = effective_settings(context.scene).settings.route == "gltf"
        for name in ("import_cameras", "import_lights") if is_gltf else texts.IMPORTER:
            draw_setting(self.layout, context, name)


register, unregister = registrar(TRUEUP_settings, TRUEUP_PT_route, TRUEUP_PT_importer)
