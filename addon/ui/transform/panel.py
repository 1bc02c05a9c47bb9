"""Unity's Transform for the active object or bone."""

from typing import Any

import numpy as np

from ...convert.edit import Channel
from ...convert.nodes import Node
from ...preview.drawing import Colour
from ...preview.gizmos import CALM, CAUTION, lock_colour
from ...report.wording import number, numbers
from ...unity import batch
from ..base import SidebarPanel, registrar
from ..selection import Selection, selection
from ..settings.effective import effective_settings
from ..widgets import node_notes, node_values, number_rows, wrapped_label
from . import status
from .fields import draw_field, imported_values, in_world

_CHANNELS: tuple[Channel, ...] = ("position", "rotation", "scale")
_ROUTE_NAMES = {"clean": "", "fbx": "Blender's FBX", "blend": ".blend", "gltf": "glTF"}
_LAMPS, _UNLIT = 6, (0.15, 0.15, 0.15, 1.0)
_KIND_ICONS = {
    "mesh": "OUTLINER_OB_MESH",
    "empty": "OUTLINER_OB_EMPTY",
    "armature": "OUTLINER_OB_ARMATURE",
    "bone": "BONE_DATA",
    "camera": "OUTLINER_OB_CAMERA",
    "light": "OUTLINER_OB_LIGHT",
}


class TRUEUP_PT_transform(SidebarPanel):
    bl_label = "Transform in Unity"
    bl_order = 1

    def draw_header_preset(self, context: Any) -> None:
        """The numbers depend on the route, whose panel starts folded."""
        layout: Any = self.layout
        layout.active = False
        layout.label(text=_ROUTE_NAMES[effective_settings(context.scene).settings.route])

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        chosen = selection(context)
        if node := chosen.deforming_node:
            wrapped_label(layout, context, f"{chosen.active} is a control. In Unity it moves:")
            _title(layout, context, node)
            node_values(layout, node, in_world(context))
            node_notes(layout, context, node)
        elif chosen.disabled_reason:
            wrapped_label(layout, context, f"{chosen.disabled_reason}.", "INFO")
            if problem := effective_settings(context.scene).problem:
                wrapped_label(layout, context, problem, "CANCEL", alert=True)
        else:
            _title(layout, context, chosen.node)
            shown = _fields(layout, context, chosen)
            _remarks(layout, context, chosen, shown["rotation"])


def _title(layout: Any, context: Any, node: Node) -> None:
    row = layout.split(factor=0.58)
    row.label(text=node.name, icon=_KIND_ICONS[node.kind], translate=False)
    row.row().prop(context.window_manager.trueup_space, "space", expand=True)


def _fields(layout: Any, context: Any, chosen: Selection) -> dict[Channel, list[float]]:
    """The axes are named beside the fields, since Blender drops a name inside a field to fit a long number."""
    table = layout.split(factor=0.06, align=True)
    axes, columns = table.column(align=True), table.row()
    for name in ("", *"XYZ"):
        axes.label(text=name)
    shown = {}
    for channel in _CHANNELS:
        column = columns.column(align=True)
        column.label(text=channel.title())
        shown[channel] = draw_field(column, context, chosen, channel)
    return shown


def _remarks(layout: Any, context: Any, chosen: Selection, shown_angles: list[float]) -> None:
    node, settings = chosen.node, chosen.view.settings
    if reason := status.refusal():
        wrapped_label(layout, context, reason, "CANCEL", alert=True)
    angles = imported_values(node, "rotation", in_world(context))
    if any(abs(typed - angle) > 0.01 for typed, angle in zip(shown_angles, angles, strict=True)):
        wrapped_label(layout, context, f"Unity will write these angles as {numbers(angles, 2)}.", "INFO")
    node_notes(layout, context, node)
    if chosen.rest_remark:
        wrapped_label(layout, context, chosen.rest_remark, "TIME")
    if settings.route == "clean" and (settings.to_origin or settings.split != "none"):
        remark = "This is its place in the whole scene. Splitting or Move to Origin can change it."
        wrapped_label(layout, context, remark, "INFO")


class TRUEUP_PT_gimbal(SidebarPanel):
    bl_label = "Gimbal Lock"
    bl_parent_id = "TRUEUP_PT_transform"
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        chosen = selection(context)
        return not chosen.math_disabled_reason or bool(chosen.sources and chosen.active.bone and chosen.drawn.sources)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        limit = effective_settings(context.scene).settings.lock_angle
        (own, unitys), column = selection(context).lock_distances, layout.column(align=True)
        if own is not None:
            _meter(column, f"Blender {own.order}", own.degrees, lock_colour(own.degrees, limit))
            if own.degrees <= limit:
                warning = f"{own.order[0]} and {own.order[2]} now turn about the same line. Keys here can wobble."
                wrapped_label(column, context, warning, "ERROR")
        if unitys is not None:
            # Unity's lock harms no motion, so its meter never turns red.
            is_near = unitys.degrees <= limit
            _meter(column, f"Unity {unitys.order}", unitys.degrees, CAUTION if is_near else CALM)
            if is_near:
                wrapped_label(column, context, "Y and Z can jump in Unity's Inspector. The pose is fine.", "INFO")


def _meter(layout: Any, name: str, distance: float, colour: Colour) -> None:
    """A row of lamps that light up toward the lock. Blender's own progress bar has only one colour."""
    row = layout.row(align=True)
    row.label(text=f"{name}: {number(distance, 0)}° from lock", translate=False)
    lamps = row.row(align=True)
    lamps.scale_x = 0.55
    for lamp in range(_LAMPS):
        is_lit = distance <= 90 * (1 - lamp / _LAMPS)
        lamps.template_node_socket(color=(*colour, 1.0) if is_lit else _UNLIT)


class TRUEUP_PT_more(SidebarPanel):
    bl_label = "Quaternion and Matrix"
    bl_parent_id = "TRUEUP_PT_transform"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not selection(context).math_disabled_reason

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        rotation = _rotation(context)
        angle_axis = np.append(*batch.quaternion_to_angle_axis(np.round(rotation, 7)))
        number_rows(layout, [rotation], 4, "XYZW")
        number_rows(layout, [angle_axis.tolist()], 3, ("Angle", "Axis X", "Axis Y", "Axis Z"))
        number_rows(layout, shown_matrix(context).tolist())


def _rotation(context: Any) -> tuple[float, ...]:
    node = selection(context).node
    return node.rotation if in_world(context) else node.local_rotation


def shown_matrix(context: Any) -> Any:
    hierarchy, row = (view := selection(context).view).hierarchy, view.hierarchy.row_of[selection(context).active]
    return (
        hierarchy.world[0][row]
        if in_world(context)
        else batch.trs(hierarchy.positions[row], hierarchy.rotations[row], hierarchy.scales[row])
    )


class TRUEUP_PT_others(SidebarPanel):
    bl_label = "Also Selected"
    bl_parent_id = "TRUEUP_PT_transform"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return selection(context).count > 1 and not effective_settings(context.scene).problem

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        chosen = selection(context)
        for node in chosen.others.nodes.values():
            box = layout.box().column(align=True)
            title, icon = (
                (node.name, _KIND_ICONS[node.kind]) if node.certain else (f"{node.name} (not certain)", "QUESTION")
            )
            box.label(text=title, icon=icon, translate=False)
            node_values(box, node, in_world(context))
        if more := chosen.count - 1 - len(chosen.others.nodes):
            layout.label(text=f"And {more:,} more")


register, unregister = registrar(TRUEUP_PT_transform, TRUEUP_PT_gimbal, TRUEUP_PT_more, TRUEUP_PT_others)
