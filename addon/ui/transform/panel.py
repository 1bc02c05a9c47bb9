"""The panel that shows Unity's Transform for the active object or bone, with remarks on its values."""

from collections.abc import Iterator
from typing import Any

import bpy

from ...convert.edit import Channel, imported_values
from ...convert.nodes import Node
from ...preview.drawing import Colour
from ...preview.gizmos import CALM, CAUTION, lock_colour
from ...report.wording import number, numbers
from ..common import status
from ..common.base import SidebarPanel
from ..common.effective import effective_settings
from ..common.selection import Selection, selection
from ..common.widgets import Remark, fixed_height, node_remarks, wrapped_label
from ..settings.panels import draw_option
from .fields import draw_field, field_values, in_world

_POPOVER_UNITS = 14
_CHANNELS: tuple[Channel, ...] = ("position", "rotation", "scale")
_LAMPS, _UNLIT = 6, (0.15, 0.15, 0.15, 1.0)
KIND_ICONS = {
    "mesh": "OUTLINER_OB_MESH",
    "empty": "OUTLINER_OB_EMPTY",
    "armature": "OUTLINER_OB_ARMATURE",
    "bone": "BONE_DATA",
    "camera": "OUTLINER_OB_CAMERA",
    "light": "OUTLINER_OB_LIGHT",
}


def draw_remarks(layout: Any, context: Any) -> None:
    """Draw the first remark on two lines at most. A button beside it shows all of them in full."""
    if not (remarks := list(_remarks(context))):
        return
    row = layout.row(align=True)
    is_whole = wrapped_label(row, context, *remarks[0], most_lines=2)
    if len(remarks) > 1 or not is_whole:
        button = row.row()
        button.ui_units_x = 1
        button.popover("TRUEUP_PT_remarks", text="")


def has_lock_meters(chosen: Selection) -> bool:
    """Whether to show how near gimbal lock is. That matters for a control bone too, though Unity never gets it."""
    return not chosen.math_disabled_reason or bool(chosen.sources and chosen.active.bone and chosen.drawn.sources)


def _remarks(context: Any) -> Iterator[Remark]:
    """Yield the remarks on the selection, the most pressing first."""
    chosen, effective = selection(context), effective_settings(context.scene)
    if reason := status.refusal():
        yield Remark(reason, "CANCEL", alert=True)
    if node := chosen.deforming_node:
        yield from node_remarks(node)
        yield from _lock_remarks(context, chosen)
        yield Remark(f"{chosen.active} is a control. In Unity it moves {node.name}.")
    elif chosen.disabled_reason:
        yield Remark(f"{chosen.disabled_reason}.")
        yield from _lock_remarks(context, chosen)
        if effective.problem:
            yield Remark(effective.problem, "CANCEL", alert=True)
    else:
        yield from node_remarks(chosen.node)
        yield from _value_remarks(context, chosen)


def _value_remarks(context: Any, chosen: Selection) -> Iterator[Remark]:
    if chosen.collider_remark:
        yield Remark(chosen.collider_remark, "PHYSICS")
    shown = field_values(chosen, "rotation", in_world(context))
    angles, settings = imported_values(chosen.node, "rotation", in_world(context)), chosen.view.settings
    if any(abs(typed - angle) > 0.01 for typed, angle in zip(shown, angles, strict=True)):
        yield Remark(f"Unity will write these angles as {numbers(angles, 2)}.")
    yield from _lock_remarks(context, chosen)
    if settings.stock and (destination := effective_settings(context.scene).last_target):
        yield Remark(f"These match {bpy.path.basename(destination.path)}, which has the axes of Blender's exporter.")
    if chosen.stretch_remark:
        yield Remark(chosen.stretch_remark, "CON_STRETCHTO")
    if chosen.rest_remark:
        yield Remark(chosen.rest_remark, "TIME")
    if settings.traits.written_by_true_up and (settings.to_origin or settings.split != "none"):
        yield Remark("This is its place in the whole scene. Splitting or Move to Origin can change it.")


def _lock_remarks(context: Any, chosen: Selection) -> Iterator[Remark]:
    if not has_lock_meters(chosen):
        return
    limit, (in_blender, in_unity) = effective_settings(context.scene).settings.lock_angle, chosen.lock_distances
    if in_blender is not None and in_blender.degrees <= limit:
        first, _, last = list(in_blender.order)
        yield Remark(f"{first} and {last} now turn about the same line. Keys here can wobble.", "ERROR")
    if in_unity is not None and in_unity.degrees <= limit:
        yield Remark("Y and Z can jump in Unity's Inspector. The pose is fine.")


class TRUEUP_PT_remarks(bpy.types.Panel):
    bl_label = "All Remarks"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = _POPOVER_UNITS

    def draw(self, context: Any) -> None:
        for remark in _remarks(context):
            wrapped_label(self.layout, context, *remark, units=_POPOVER_UNITS)


class TRUEUP_PT_transform(SidebarPanel):
    """This panel is equally high whatever is selected, so that a click on a finding below it moves nothing."""

    bl_label = "Transform in Unity"
    bl_order = 1

    def draw(self, context: Any) -> None:
        layout = self.layout
        chosen = selection(context)
        node = chosen.deforming_node if chosen.disabled_reason else chosen.node
        row = layout.split(factor=0.22)
        row.label(text="Route")
        draw_option(row, context, "route", text="")
        _title(layout, context, node)
        _table(fixed_height(layout, 4), context, chosen, node)
        _lock_meters(fixed_height(layout, 1.5), context, chosen)
        draw_remarks(fixed_height(layout, 1.5), context)


def _title(layout: Any, context: Any, node: Node | None) -> None:
    row = layout.split(factor=0.58)
    row.active = node is not None
    row.label(text=node.name if node else "No values", icon=KIND_ICONS[node.kind] if node else "NONE", translate=False)
    row.row().prop(context.window_manager.trueup_space, "space", expand=True)


def _table(layout: Any, context: Any, chosen: Selection, node: Node | None) -> None:
    """Draw the nine values. X, Y and Z stand outside the fields, where Blender cannot drop them for a long number."""
    table = layout.split(factor=0.06, align=True)
    table.active = node is not None
    axes, columns = table.column(align=True), table.row()
    for name in ("", *"XYZ"):
        axes.label(text=name)
    for channel in _CHANNELS:
        column = columns.column(align=True)
        column.label(text=channel.title())
        if not chosen.disabled_reason:
            draw_field(column, context, chosen, channel)
            continue
        # The bone that a control moves is shown, but cannot be edited.
        for axis in range(3):
            column.label(text=number(imported_values(node, channel, in_world(context))[axis], 3) if node else "-")


def _lock_meters(layout: Any, context: Any, chosen: Selection) -> None:
    if not has_lock_meters(chosen):
        return
    limit = effective_settings(context.scene).settings.lock_angle
    (in_blender, in_unity), column = chosen.lock_distances, layout.column(align=True)
    column.scale_y = 0.8
    if in_blender is not None:
        _meter(column, f"Blender {in_blender.order}", in_blender.degrees, lock_colour(in_blender.degrees, limit))
    if in_unity is not None:
        # Unity's lock harms no motion, so its meter never turns red.
        _meter(column, f"Unity {in_unity.order}", in_unity.degrees, CAUTION if in_unity.degrees <= limit else CALM)


def _meter(layout: Any, name: str, distance: float, colour: Colour) -> None:
    """Draw a row of lamps that light up toward the lock. Blender's own progress bar has only one colour."""
    row = layout.row(align=True)
    row.label(text=f"{name}: {number(distance, 0)}° from lock", translate=False)
    lamps = row.row(align=True)
    lamps.scale_x = 0.55
    for lamp in range(_LAMPS):
        is_lit = distance <= 90 * (1 - lamp / _LAMPS)
        lamps.template_node_socket(color=(*colour, 1.0) if is_lit else _UNLIT)
