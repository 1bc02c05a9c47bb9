"""The Assets panel, which lists the scene's saved targets and edits the active one."""

from typing import Any

import bpy

from ...blender.scope.export_filter import LEAVE_OUT
from ...findings import names_text
from ...report.wording import counted
from ...settings.targets import Target
from ..common import status
from ..common.base import SidebarPanel
from ..common.running import current_task
from ..common.widgets import split_layout, wrapped_label
from ..export.saved_targets import TargetList, active_index, active_target, target_list
from ..settings.panels import draw_group, export_groups
from .operators import SOURCES

_MOST_ROWS, _MOST_NAMES = 5, 2


class TRUEUP_UL_assets(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, _state: Any, row: Any, _icon: Any, _data: Any, _name: Any, index: int
    ) -> None:
        listed = target_list(context)
        if index < len(listed.targets):
            layout.alert = bool(listed.problems[index])
            icon = "ERROR" if layout.alert else _icon_of(listed.targets[index])
            layout.label(text=row.name, icon=icon, translate=False)


class TRUEUP_MT_add_assets(bpy.types.Menu):
    """Add assets of the selection or of collections"""

    bl_label = "Add Assets"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for source, label, _ in SOURCES:
            icon = "OUTLINER_COLLECTION" if source.startswith("COLLECTION") else "OBJECT_DATA"
            layout.operator("trueup.add_assets", text=label, icon=icon).source = source


class TRUEUP_MT_all_assets(bpy.types.Menu):
    """Change all assets at once"""

    bl_label = "All Assets"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("trueup.move_assets", text="Set Folder of All…", icon="FILE_FOLDER")
        layout.operator("trueup.copy_drop_rotation", icon="COPYDOWN")
        layout.operator("trueup.remove_asset", text="Remove All", icon="X").all = True


class TRUEUP_PT_assets(SidebarPanel):
    bl_label = "Assets"
    bl_parent_id = "TRUEUP_PT_settings"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 8

    def draw(self, context: Any) -> None:
        layout, listed = self.layout.column(), target_list(context)
        if listed.damage:
            wrapped_label(layout, context, listed.damage, "CANCEL", alert=True)
            return
        layout.enabled = current_task() is None
        if listed.targets:
            _draw_list(layout, context, listed)
        else:
            wrapped_label(layout, context, "For a kit: save a list of pieces, each with its own file and pivot.")
            layout.menu("TRUEUP_MT_add_assets", icon="ADD")
        if listed.targets or any(collection.exporters for collection in bpy.data.collections):
            row = layout.row()
            row.scale_y = 1.2
            text = f"Export All ({len(listed.targets):,})".replace(" (0)", "")
            row.operator("trueup.export_all", text=text, icon="EXPORT")
        if listed.targets:
            index = active_index(context, len(listed.targets))
            _draw_target(layout.box().column(), context, listed.targets[index], listed.problems[index])
        if reason := status.refusal():
            wrapped_label(layout, context, f"Not changed: {reason}.", "CANCEL", alert=True)
        _draw_switches(layout, context)


class TRUEUP_PT_asset_options(SidebarPanel):
    bl_label = "This Asset's Options"
    bl_parent_id = "TRUEUP_PT_assets"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return active_target(context) is not None

    def draw(self, context: Any) -> None:
        if (target := active_target(context)) and target.options:
            self.layout.operator("trueup.reset_asset_options", icon="LOOP_BACK")
        else:
            wrapped_label(self.layout, context, "They follow the scene's, but for what you change here.")
        options = context.scene.trueup_asset.options
        for group in export_groups(context, options):
            self.layout.label(text=group.title)
            draw_group(self.layout, context, group, options)


def _icon_of(target: Target) -> str:
    if target.is_whole_scene:
        return "SCENE_DATA"
    return "OUTLINER_COLLECTION" if target.objects is None else "OBJECT_DATA"


def _draw_list(layout: Any, context: Any, listed: TargetList) -> None:
    state, names = context.window_manager.trueup_assets, [target.file_name for target in listed.targets]
    # A panel may write to the window manager, and the rows must follow undo and loading too.
    if [row.name for row in state.rows] != names:
        state.rows.clear()
        for name in names:
            state.rows.add().name = name
    if state.index != (index := active_index(context, len(names))):
        state.index = index
    row = layout.row()
    row.template_list("TRUEUP_UL_assets", "", state, "rows", state, "index", rows=min(max(len(names), 3), _MOST_ROWS))
    buttons = row.column(align=True)
    buttons.menu("TRUEUP_MT_add_assets", text="", icon="ADD")
    buttons.operator("trueup.remove_asset", text="", icon="REMOVE")
    buttons.menu("TRUEUP_MT_all_assets", text="", icon="DOWNARROW_HLT")
    broken = [name for name, problem in zip(names, listed.problems, strict=True) if problem]
    if broken and not listed.problems[index]:
        wrapped_label(layout, context, f"To mend: {names_text(broken, _MOST_NAMES)}.", "ERROR", alert=True)


def _draw_target(layout: Any, context: Any, target: Target, problem: str | None) -> None:
    holder = context.scene.trueup_asset
    layout.prop(holder, "path", text="")
    if problem:
        wrapped_label(layout, context, f"Needs mending: {problem}.", "ERROR", alert=True)
    if target.collection:
        layout.prop_search(holder, "collection", bpy.data, "collections", text="")
    if target.objects or target.is_whole_scene:
        names = target.objects or ["The whole scene"]
        text = names_text(names) if len(names) <= _MOST_NAMES + 1 else counted(len(names), "object")
        wrapped_label(layout, context, text, _icon_of(target))
    row = layout.row(align=True)
    row.operator("trueup.select_asset")
    row.operator("trueup.asset_from_selection")
    if not target.is_whole_scene:
        layout.prop(holder, "children")
    _draw_pivot(layout, context, holder)


def _draw_pivot(layout: Any, context: Any, holder: Any) -> None:
    fields = split_layout(layout.column())
    fields.prop(holder, "pivot")
    if holder.pivot == "NONE":
        if holder.options.to_origin:
            wrapped_label(layout, context, "Move to Origin may shift it when objects are added. A point stays.", "INFO")
        return
    if holder.pivot == "OBJECT":
        layout.prop_search(holder, "pivot_object", context.scene, "objects", text="")
    else:
        fields.prop(holder, "pivot_point")
        if holder.drop_rotation:
            fields.prop(holder, "pivot_rotation")
    layout.prop(holder, "drop_rotation")


def _draw_switches(layout: Any, context: Any) -> None:
    selected, collection = context.view_layer.objects.selected, context.view_layer.active_layer_collection.collection
    switches = []
    if selected:
        name = selected[0].name if len(selected) == 1 else counted(len(selected), "selected object")
        switches.append((name, False, all(obj.get(LEAVE_OUT) for obj in selected if obj)))
    if collection != context.scene.collection:
        switches.append((f"Collection {collection.name}", True, bool(collection.get(LEAVE_OUT))))
    if switches:
        layout.separator()
        layout.label(text="Leave out of exports:")
    for name, is_collection, is_on in switches:
        row = layout.row()
        row.alignment = "LEFT"
        icon = "CHECKBOX_HLT" if is_on else "CHECKBOX_DEHLT"
        button = row.operator("trueup.leave_out", text=name, icon=icon, emboss=False, translate=False)
        button.collection, button.left_out = is_collection, not is_on
