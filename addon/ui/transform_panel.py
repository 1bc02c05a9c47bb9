"""Unity's Transform for the active object or bone."""

from typing import Any

import numpy as np

from ..convert.edit import Channel
from ..preview.gizmos import Gimbal
from ..report.wording import number, numbers
from ..unity import batch
from . import status
from .base import SidebarPanel, registrar
from .in_force import in_force
from .selection import selection
from .transform_fields import imported_values, in_world
from .widgets import node_notes, node_values, number_rows, wrapped_label

_CHANNELS: tuple[Channel, ...] = ("position", "rotation", "scale")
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

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        chosen = selection(context)
        if chosen.hindrance:
            wrapped_label(layout, context, f"{chosen.hindrance}.", "INFO")
            return
        node, fields = chosen.node, context.scene.trueup_transform
        row = layout.split(factor=0.5)
        row.label(text=node.name, icon=_KIND_ICONS[node.kind], translate=False)
        row.row().prop(context.window_manager.trueup_space, "space", expand=True)
        if not node.certain:
            wrapped_label(layout, context, f"Not certain: {node.evidence}.", "QUESTION", alert=True)
        for channel in _CHANNELS:
            column = layout.column(align=True)
            column.label(text=channel.title())
            row = column.row(align=True)
            for index, axis in enumerate("XYZ"):
                row.prop(fields, channel, index=index, text=axis)
        if reason := status.refusal():
            wrapped_label(layout, context, reason, "CANCEL", alert=True)
        angles = imported_values(node, "rotation", in_world(context))
        if any(abs(shown - angle) > 0.01 for shown, angle in zip(fields.rotation[:], angles, strict=True)):
            wrapped_label(layout, context, f"Unity will write these angles as {numbers(angles, 2)}.", "INFO")
        node_notes(layout, context, node)
        if chosen.rest_remark:
            wrapped_label(layout, context, chosen.rest_remark, "TIME")
        settings = chosen.view.settings
        if settings.route == "clean" and (settings.to_origin or settings.split != "none"):
            remark = "This is its place in the whole scene. Splitting or Move to Origin can change it."
            wrapped_label(layout, context, remark, "INFO")


class _Detail(SidebarPanel):
    bl_parent_id = "TRUEUP_PT_transform"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not selection(context).hindrance_to_sums


class TRUEUP_PT_gimbal(_Detail):
    bl_label = "Gimbal Lock"
    bl_options = set()

    @classmethod
    def poll(cls, context: Any) -> bool:
        chosen = selection(context)
        return bool(chosen.sources and chosen.active.bone and chosen.drawn.sources) or super().poll(context)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        chosen, limit = selection(context), in_force(context.scene).settings.lock_angle
        own, unitys = chosen.gimbals
        if own is None:
            layout.label(text="Blender: no Euler angles, so no lock")
        elif _meter(layout, f"Blender {own.order}", own, limit):
            warning = f"{own.order[0]} and {own.order[2]} now turn about the same line. Keys here can wobble."
            wrapped_label(layout, context, warning, "ERROR", alert=True)
        if unitys is not None and _meter(layout, f"Unity {unitys.order}", unitys, limit):
            wrapped_label(layout, context, "Y and Z can jump in Unity's Inspector. The pose is fine.", "ERROR")


def _meter(layout: Any, name: str, gimbal: Gimbal, limit: float) -> bool:
    """Whether it is close."""
    distance = gimbal.lock_distance
    layout.progress(text=f"{name}: {number(distance, 0)}° from lock", factor=1 - distance / 90, translate=False)
    return distance <= limit


def _rotation(context: Any) -> tuple[float, ...]:
    node = selection(context).node
    return node.rotation if in_world(context) else node.local_rotation


def shown_matrix(context: Any) -> Any:
    tree, row = (view := selection(context).view).tree, view.tree.row_of[selection(context).active]
    return (
        tree.world[0][row]
        if in_world(context)
        else batch.trs(tree.positions[row], tree.rotations[row], tree.scales[row])
    )


class TRUEUP_PT_quaternion(_Detail):
    bl_label = "Quaternion"

    def draw(self, context: Any) -> None:
        number_rows(self.layout, [_rotation(context)], 4, "XYZW")


class TRUEUP_PT_angle_axis(_Detail):
    bl_label = "Angle and Axis"

    def draw(self, context: Any) -> None:
        values = np.append(*batch.quaternion_to_angle_axis(np.round(_rotation(context), 7)))
        number_rows(self.layout, [values.tolist()], 3, ("Angle", "X", "Y", "Z"))


class TRUEUP_PT_matrix(_Detail):
    bl_label = "Matrix"

    def draw(self, context: Any) -> None:
        number_rows(self.layout, shown_matrix(context).tolist())


class TRUEUP_PT_others(_Detail):
    bl_label = "Also Selected"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return selection(context).count > 1 and not in_force(context.scene).problem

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


register, unregister = registrar(
    TRUEUP_PT_transform,
    TRUEUP_PT_gimbal,
    TRUEUP_PT_quaternion,
    TRUEUP_PT_angle_axis,
    TRUEUP_PT_matrix,
    TRUEUP_PT_others,
)
