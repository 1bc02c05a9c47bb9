"""Copy and paste, in Unity's formats."""

from typing import Any

import bpy

from ...clipboard.reading import read_pasted
from ...clipboard.writing import as_csharp, as_unity_text
from ...errors import PasteError
from ..common.base import Command, registrar
from ..common.selection import selection
from ..transform.fields import in_world, set_values
from .fields import bench, shown_matrix
from .panel import MathPanel

_PARTS = [
    ("position", "Position", "Its position"),
    ("rotation", "Rotation", "Its Euler angles"),
    ("quaternion", "Quaternion", "Its rotation as a quaternion"),
    ("scale", "Scale", "Its scale"),
    ("matrix", "Matrix", "Its 4×4 matrix"),
    ("transform", "Transform", "Its position, rotation and scale together"),
]
_CHANNELS: dict[str, Any] = {"position": "position", "rotation": "rotation", "quaternion": "rotation", "scale": "scale"}


class _Clipboard(Command):
    part: bpy.props.EnumProperty(name="Part", items=_PARTS, default="transform")

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return selection(context).math_disabled_reason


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
        layout: Any = self.layout
        layout.row().prop(bench(context), "language", expand=True)
        layout.row().prop(context.window_manager.trueup_space, "space", expand=True)
        column = layout.column(align=True)
        for part, name, _ in _PARTS:
            row = column.split(factor=0.36, align=True)
            row.label(text=name)
            buttons = row.row(align=True)
            buttons.operator("trueup.copy", text="Copy", icon="COPYDOWN").part = part
            buttons.operator("trueup.paste", text="Paste", icon="PASTEDOWN").part = part


register, unregister = registrar(TRUEUP_OT_copy, TRUEUP_OT_paste, TRUEUP_PT_clipboard)
