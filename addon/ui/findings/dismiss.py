"""Dismiss a finding, or take that back."""

from typing import Any

import bpy

from ...blender.state.storage import dismissals_of, store_text
from ...errors import EditError
from ...settings.policy import ALWAYS_AN_ERROR
from ..base import Command, registrar
from .rows import finding_at


class TRUEUP_OT_dismiss(Command):
    bl_idname = "trueup.dismiss"
    bl_label = "Dismiss"
    bl_options = {"UNDO", "INTERNAL"}
    index: bpy.props.IntProperty()
    dismissed: bpy.props.BoolProperty(default=True, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.dismissed:
            return "Stop reporting this finding, here and on the command line. It is saved in the .blend"
        return "Report this finding again"

    def run(self, context: Any) -> None:
        finding = finding_at(context, self.index)
        if finding.code == ALWAYS_AN_ERROR:
            raise EditError("A wrong file cannot be dismissed")
        store_text(context.scene, dismissals_of(context.scene).text_with(finding, self.dismissed))


register, unregister = registrar(TRUEUP_OT_dismiss)
