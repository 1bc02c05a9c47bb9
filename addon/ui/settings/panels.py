"""Draws the options, a group at a time, and has the panels that hold nothing but options.

A `holder` has the options as properties: the export operator, or a saved asset. Without one, the scene's are drawn.
"""

from itertools import groupby
from typing import Any

import bpy

from ...settings import Options
from ...settings.option_types import Group, OneOf, SomeOf, Switch
from ...settings.options import OPTIONS, options_in
from ..common import status
from ..common.base import FoldedPanel, SettingsPanel
from ..common.effective import effective_settings
from ..common.widgets import split_layout, wrapped_label
from .properties import has_menu


def draw_option(layout: Any, context: Any, name: str, holder: Any = None, **keywords: Any) -> None:
    """Draw one option. It is greyed out where a `.meta` or `trueup.toml` decides it."""
    option, holder = OPTIONS[name], holder or context.scene.trueup
    row = layout.row()
    row.enabled = name not in effective_settings(context.scene).locked_by
    if isinstance(option.type, SomeOf):
        grid = row.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for choice in option.type.choices:
            grid.prop(holder, f"{name}_{choice.value}")
    elif has_menu(option):
        column = row.column()
        column.label(text=option.label)
        column.prop(holder, f"{name}_choice", text="")
    else:
        has_two_choices = isinstance(option.type, OneOf) and len(option.type.choices) == 2
        row.prop(holder, name, expand=has_two_choices, **keywords)


def draw_group(layout: Any, context: Any, group: Group, holder: Any = None) -> None:
    """Draw the options of a group that matter now. Switches take the whole width, and fields share it."""
    shown = _shown_options(context, group, holder)
    for is_whole_width, names in groupby(shown, lambda name: isinstance(OPTIONS[name].type, Switch | SomeOf)):
        column = split_layout(layout.column(align=is_whole_width))
        column.use_property_split = not is_whole_width
        for name in names:
            draw_option(column, context, name, holder)


def export_groups(context: Any, holder: Any) -> list[Group]:
    """Return the groups of export options that matter in this file. The preset is drawn apart from them."""
    groups = [group for group in Group if group.table == "export" and group is not Group.PRESET]
    if not has_animation(holder):
        groups.remove(Group.ANIMATION)
    if not bpy.data.armatures:
        groups.remove(Group.SKELETON)
    return [group for group in groups if _shown_options(context, group, holder)]


def has_animation(options: Options) -> bool:
    """Drivers and simulations move things without any action, so a choice of clips that was made stays in sight."""
    return bool(bpy.data.actions or bpy.data.armatures) or options.clips != Options.clips or options.clip_files


def _shown_options(context: Any, group: Group, holder: Any) -> list[str]:
    settings = effective_settings(context.scene).settings
    values = holder or settings
    names = [name for name, option in options_in(group).items() if option.has_property and option.shown_if(values)]
    if group is Group.OLDER:
        # A new file needs none of these, so each appears only where it is set or a finding may advise it.
        in_use = {name for name in names if name in settings.chosen or getattr(values, name) != getattr(Options, name)}
        if any(obj.parent and obj.parent.type in ("CAMERA", "LIGHT") for obj in context.scene.objects):
            in_use.add("camera_leaves")
        return [name for name in names if name in in_use]
    return names


class TRUEUP_PT_export_options(SettingsPanel):
    bl_label = "Export Options"
    bl_order = 1

    def draw(self, context: Any) -> None:
        draw_group(self.layout, context, Group.FILES)
        if reason := status.refusal():
            wrapped_label(self.layout, context, f"Not changed: {reason}.", "CANCEL", alert=True)


class TRUEUP_PT_route(SettingsPanel):
    bl_label = Group.ROUTE.title
    bl_order = 10

    def draw(self, context: Any) -> None:
        layout, found = split_layout(self.layout), effective_settings(context.scene)
        if found.problem:
            wrapped_label(layout, context, found.problem, "CANCEL", alert=True)
            return
        draw_group(layout, context, Group.ROUTE)
        if found.settings.traits.written_by_true_up:
            draw_option(layout, context, "forward")
        if files := sorted(set(found.locked_by.values())):
            wrapped_label(layout, context, f"Grey settings come from {' and '.join(files)}.", "LOCKED")


def _group_panel(name: str, group: Group, parent: str, order: int = 0) -> type:
    """Return the class of a panel that shows one group, and hides while that has nothing to show."""

    def poll(_: type, context: Any) -> bool:
        return bool(_shown_options(context, group, None))

    def draw(panel: Any, context: Any) -> None:
        draw_group(panel.layout, context, group)

    members = {"bl_label": group.title, "bl_parent_id": f"TRUEUP_PT_{parent}", "bl_order": order}
    return type(f"TRUEUP_PT_{name}", (FoldedPanel,), members | {"poll": classmethod(poll), "draw": draw})


TRUEUP_PT_importer = _group_panel("importer", Group.IMPORTER, "route")
TRUEUP_PT_export_left_out = _group_panel("export_left_out", Group.LEFT_OUT, "export_options")
TRUEUP_PT_export_data = _group_panel("export_data", Group.DATA, "export_options")
TRUEUP_PT_export_project = _group_panel("export_project", Group.PROJECT, "export_options")
TRUEUP_PT_export_older = _group_panel("export_older", Group.OLDER, "export_options")
TRUEUP_PT_thresholds = _group_panel("thresholds", Group.THRESHOLDS, "settings", order=11)
