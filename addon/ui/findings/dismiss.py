"""Dismiss a finding or a group of them, or take that back."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...blender.state.storage import store_current_names, store_dismissals
from ...errors import EditError
from ...settings.dismissals import can_be_dismissed
from ..checking.rows import finding_at, last_check
from ..common.base import Command
from .groups import group_of


class TRUEUP_OT_dismiss(Command):
    bl_idname = "trueup.dismiss"
    bl_label = "Dismiss"
    bl_options = {"UNDO", "INTERNAL"}
    index: bpy.props.IntProperty()
    dismissed: bpy.props.BoolProperty(default=True, options={"SKIP_SAVE"})
    whole_group: bpy.props.BoolProperty(options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        what = "every finding of this row" if properties.whole_group else "this finding"
        if properties.dismissed:
            return f"Stop reporting {what}, here and on the command line. That is saved in the .blend"
        return f"Report {what} again"

    def run(self, context: Any) -> None:
        findings, checked = [finding_at(context, self.index)], last_check(context)
        if self.whole_group and checked:
            findings = [checked.findings[index] for index in group_of(context, checked, self.index) or [self.index]]
        if not (findings := list(filter(can_be_dismissed, findings))):
            raise EditError("This cannot be dismissed, since the exported file is wrong")
        store_dismissals(context.scene, findings, self.dismissed)


@persistent
def _follow_renames(*_: object) -> None:
    """Update the names in the stored dismissals, and mark their objects so that later renames can be followed."""
    store_current_names()


def register() -> None:
    bpy.utils.register_class(TRUEUP_OT_dismiss)
    for hook in (bpy.app.handlers.load_post, bpy.app.handlers.save_pre):
        hook.append(_follow_renames)


def unregister() -> None:
    for hook in (bpy.app.handlers.load_post, bpy.app.handlers.save_pre):
        hook.remove(_follow_renames)
    bpy.utils.unregister_class(TRUEUP_OT_dismiss)
