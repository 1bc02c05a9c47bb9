"""The Workbench's panels: spaces, matrices, turns, and copy and paste, all in Unity's terms."""

from typing import Any

import bpy
import numpy as np

from ...clipboard import as_csharp, as_unity_text, read_pasted
from ...convert.edit import Wanted
from ...errors import EditError, PasteError
from ...report.wording import numbers
from ...unity import batch
from ..common.base import Command, FoldedPanel, WorkbenchPanel
from ..common.effective import effective_settings
from ..common.overlay_options import overlays
from ..common.selection import selection
from ..common.widgets import named_value, node_values, number_rows, wrapped_label
from ..transform.fields import in_world, set_values
from ..transform.panel import KIND_ICONS
from .fields import bench, converted, shown_matrix, turned

_SPACE_NAMES = {"local": "Local", "parent": "Parent", "world": "World", "view": "Camera"}
_PARTS = [
    ("position", "Position", "Its position"),
    ("rotation", "Rotation", "Its Euler angles"),
    ("quaternion", "Quaternion", "Its rotation as a quaternion"),
    ("scale", "Scale", "Its scale"),
    ("matrix", "Matrix", "Its 4×4 matrix"),
    ("transform", "Transform", "Its position, rotation and scale together"),
]
_CHANNELS: dict[str, Any] = {"position": "position", "rotation": "rotation", "quaternion": "rotation", "scale": "scale"}


class _MathCommand(Command):
    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return selection(context).math_disabled_reason


class TRUEUP_OT_apply_turn(_MathCommand):
    """Give the object or bone this rotation"""

    bl_idname = "trueup.apply_turn"
    bl_label = "Apply"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Any) -> None:
        context.view_layer.update()
        set_values(context, [Wanted("rotation", turned(context).rotation, True)])


class TRUEUP_PT_workbench(FoldedPanel):
    bl_label = "Workbench"
    bl_order = 6

    def draw(self, context: Any) -> None:
        chosen = selection(context)
        if reason := chosen.math_disabled_reason:
            wrapped_label(self.layout, context, f"{reason}.", "INFO")
        elif not chosen.node.certain:
            wrapped_label(self.layout, context, f"These values are not certain: {chosen.node.evidence}.", "QUESTION")


class MathPanel(WorkbenchPanel):
    """A panel that is hidden unless Unity's values for the active object or bone are known."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not selection(context).math_disabled_reason


def _named_row(layout: Any, name: str) -> Any:
    row = layout.split(factor=0.2, align=True)
    row.label(text=name)
    return row.row(align=True)


class TRUEUP_PT_spaces(MathPanel):
    bl_label = "Spaces"

    def draw(self, context: Any) -> None:
        layout = self.layout
        state = bench(context)
        layout.row().prop(state, "quantity", expand=True)
        _named_row(layout, "From").prop(state, "origin", expand=True)
        if state.origin == "TYPED":
            _named_row(layout, "Value").prop(state, "value", text="")
            _named_row(layout, "In").prop(state, "given_in", text="")
        elif state.origin == "OBJECT":
            layout.prop_search(state, "other", context.scene, "objects", text="")
        try:
            by_space = converted(context).by_space
        except EditError as error:
            wrapped_label(layout, context, f"{error}.", "INFO")
            return
        column = layout.box().column(align=True)
        for space, value in by_space.items():
            named_value(column, _SPACE_NAMES[space], "Flattened" if value is None else numbers(value, 3))
        _named_row(layout, "Polar").prop(state, "polar_in", text="")
        if (value := by_space.get(state.polar_in)) is not None:
            number_rows(layout, [batch.to_cylindrical(value).tolist()], 3, ("Radius", "Azimuth", "Height"))
            number_rows(layout, [batch.to_spherical(value).tolist()], 3, ("Distance", "Azimuth", "Elevation"))
        layout.prop(overlays(context), "show_marker", toggle=True, icon="OVERLAY")


class TRUEUP_PT_matrices(MathPanel):
    bl_label = "Matrices"

    def draw(self, context: Any) -> None:
        state, matrices = bench(context), selection(context).matrices
        column = self.layout.column(align=True)
        for names in (list(matrices)[:2], list(matrices)[2:]):
            row = column.row(align=True)
            for name in names:
                row.prop_enum(state, "matrix", name)
        number_rows(self.layout, matrices[state.matrix].tolist())
        if not batch.valid_trs(matrices["local_to_world"]):
            wrapped_label(self.layout, context, "It is skewed or flat, so the factors do not give its matrix.", "ERROR")


class TRUEUP_PT_turn(MathPanel):
    bl_label = "Rotate"

    def draw(self, context: Any) -> None:
        layout = self.layout
        state = bench(context)
        layout.row().prop(state, "turn", expand=True)
        if state.turn == "LOOK":
            _named_row(layout, "Target").prop(state, "aim", expand=True)
            if state.aim == "TYPED":
                _named_row(layout, "Point").prop(state, "aim_point", text="")
            elif state.aim == "OBJECT":
                layout.prop_search(state, "aim_object", context.scene, "objects", text="")
        else:
            fields = {"Angle": "angle", "Axis": "axis"} if state.turn == "AXIS" else {"From": "start", "To": "end"}
            for name, field in fields.items():
                _named_row(layout, name).prop(state, field, text="")
            _named_row(layout, "In").prop(state, "side", expand=True)
        try:
            rotation = turned(context).rotation
        except EditError as error:
            wrapped_label(layout, context, f"{error}.", "INFO")
            return
        layout.label(text=f"Then, in the world: {numbers(batch.inspector_angles(rotation), 1)}", translate=False)
        row = layout.row(align=True)
        row.prop(overlays(context), "show_turn", toggle=True, icon="OVERLAY")
        row.operator("trueup.apply_turn", icon="CHECKMARK")


class TRUEUP_PT_more(MathPanel):
    bl_label = "Quaternion and Matrix"
    bl_order = 1

    def draw(self, context: Any) -> None:
        node = selection(context).node
        rotation = node.rotation if in_world(context) else node.local_rotation
        angle_axis = np.append(*batch.quaternion_to_angle_axis(np.round(rotation, 7)))
        number_rows(self.layout, [rotation], 4, "XYZW")
        number_rows(self.layout, [angle_axis.tolist()], 3, ("Angle", "Axis X", "Axis Y", "Axis Z"))
        number_rows(self.layout, shown_matrix(context).tolist())


class TRUEUP_PT_others(WorkbenchPanel):
    bl_label = "Also Selected"
    bl_order = 2

    @classmethod
    def poll(cls, context: Any) -> bool:
        return selection(context).count > 1 and not effective_settings(context.scene).problem

    def draw(self, context: Any) -> None:
        chosen = selection(context)
        for node in chosen.others.nodes.values():
            box = self.layout.box().column(align=True)
            if node.certain:
                box.label(text=node.name, icon=KIND_ICONS[node.kind], translate=False)
            else:
                box.label(text=f"{node.name} (not certain)", icon="QUESTION", translate=False)
            node_values(box, node, in_world(context))
        if more := chosen.count - 1 - len(chosen.others.nodes):
            self.layout.label(text=f"And {more:,} more")


class _Clipboard(_MathCommand):
    part: bpy.props.EnumProperty(name="Part", items=_PARTS, default="transform")


class TRUEUP_OT_copy(_Clipboard):
    """Copy Unity's value to the clipboard"""

    bl_idname = "trueup.copy"
    bl_label = "Copy Unity Value"

    def run(self, context: Any) -> str:
        context.view_layer.update()
        node = selection(context).node
        write = as_csharp if bench(context).language == "CSHARP" else as_unity_text
        context.window_manager.clipboard = write(node, self.part, shown_matrix(context), in_world(context))
        return f"Copied the {self.part}" + ("" if node.certain else f", which is not certain: {node.evidence}")


class TRUEUP_OT_paste(_Clipboard):
    """Move the object or bone to a value copied from Unity's Inspector, its console, a script or a prefab"""

    bl_idname = "trueup.paste"
    bl_label = "Paste Unity Value"
    bl_options = {"UNDO"}
    text: bpy.props.StringProperty(
        description="Text to take in place of the clipboard's", options={"SKIP_SAVE", "HIDDEN"}
    )

    def run(self, context: Any) -> str:
        text = self.text if self.properties.is_property_set("text") else context.window_manager.clipboard
        try:
            values = read_pasted(text, _CHANNELS.get(self.part), in_world(context))
        except PasteError as error:
            raise PasteError(f"Nothing was pasted: {error}") from error
        set_values(context, values)
        return f"Pasted the {', '.join(wanted.channel for wanted in values)}"


class TRUEUP_PT_clipboard(MathPanel):
    bl_label = "Copy and Paste"

    def draw(self, context: Any) -> None:
        self.layout.row().prop(bench(context), "language", expand=True)
        self.layout.row().prop(context.window_manager.trueup_space, "space", expand=True)
        column = self.layout.column(align=True)
        for part, name, _ in _PARTS:
            row = column.split(factor=0.36, align=True)
            row.label(text=name)
            buttons = row.row(align=True)
            buttons.operator("trueup.copy", text="Copy", icon="COPYDOWN").part = part
            buttons.operator("trueup.paste", text="Paste", icon="PASTEDOWN").part = part
