"""What there is to say about the values of the active object or bone."""

from collections.abc import Iterator
from typing import Any

import bpy

from ...report.wording import numbers
from ..common import status
from ..common.base import registrar
from ..common.effective import effective_settings
from ..common.selection import Selection, selection
from ..common.widgets import Remark, node_remarks, wrapped_label
from .fields import field_values, imported_values, in_world

_POPOVER_UNITS = 14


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
    shown = field_values(chosen, "rotation", in_world(context))
    angles, settings = imported_values(chosen.node, "rotation", in_world(context)), chosen.view.settings
    if any(abs(typed - angle) > 0.01 for typed, angle in zip(shown, angles, strict=True)):
        yield Remark(f"Unity will write these angles as {numbers(angles, 2)}.")
    yield from _lock_remarks(context, chosen)
    if settings.stock and (destination := effective_settings(context.scene).destination):
        yield Remark(f"These match {bpy.path.basename(destination.path)}, which has the axes of Blender's exporter.")
    if chosen.rest_remark:
        yield Remark(chosen.rest_remark, "TIME")
    if settings.traits.written_by_true_up and (settings.to_origin or settings.split != "none"):
        yield Remark("This is its place in the whole scene. Splitting or Move to Origin can change it.")


def _lock_remarks(context: Any, chosen: Selection) -> Iterator[Remark]:
    if not has_lock_meters(chosen):
        return
    limit, (in_blender, in_unity) = effective_settings(context.scene).settings.lock_angle, chosen.lock_distances
    if in_blender is not None and in_blender.degrees <= limit:
        yield Remark(
            f"{in_blender.order[0]} and {in_blender.order[2]} now turn about the same line. Keys here can wobble.",
            "ERROR",
        )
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


register, unregister = registrar(TRUEUP_PT_remarks)
