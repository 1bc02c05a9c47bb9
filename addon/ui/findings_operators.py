"""Check, fix and dismiss."""

from collections.abc import Callable
from typing import Any

import bpy

from ..convert.snapshot import Source
from ..errors import EditError
from ..findings import Finding
from ..jobs.fixing import fix_flip, fix_safely
from ..motion.rotations import QUATERNION
from ..report.wording import counted, number
from ..scene.empties import replace_parent_inverse
from ..scene.modes import change_mode, order_ranking
from ..scene.stage import Stage, find_object, find_target, source_of
from ..scene.storage import dismissals_of, store_text
from ..settings.policy import ALWAYS_AN_ERROR
from ..unity.batch.euler import EULER_ORDERS
from . import findings_state
from .base import Command, registrar
from .in_force import usable_settings
from .selection import NOTHING_SELECTED, selection


def scope_filter(context: Any) -> Callable[[Finding], bool]:
    """Whether a finding is among those that the artist asked for. A selected rig brings its bones' findings."""
    if context.window_manager.trueup_findings.scope == "SCENE":
        return lambda _: True
    if context.mode == "POSE":
        bones = {source_of(bone.id_data, bone.name) for bone in context.selected_pose_bones or ()}
        return lambda finding: findings_state.source_of_finding(finding) in bones
    objects = {source_of(owner) for owner in context.view_layer.objects.selected if owner}
    return lambda finding: Source(finding.object or "", None, finding._library) in objects


def _finding_at(context: Any, index: int) -> Finding:
    checked = findings_state.last_check(context)
    if checked is None or not 0 <= index < len(checked.findings):
        raise EditError("Check the scene first")
    return checked.findings[index]


def _present(source: Source | None) -> tuple[Any, str | None]:
    if source is None or find_target(source) is None:
        raise EditError("It is gone, or has another name. Check again")
    return find_object(source), source.bone


class TRUEUP_OT_check(Command):
    """Look for gimbal lock, flips and other faults across whole clips. Nothing changes"""

    bl_idname = "trueup.check"
    bl_label = "Check"

    def run(self, context: Any) -> str:
        findings = dismissals_of(context.scene).without(findings_state.check(context))
        return counted(len(findings), "finding")


class _Fix(Command):
    bl_options = {"UNDO", "INTERNAL"}

    def fixed(self, context: Any, changes: list[str]) -> str:
        findings_state.check(context)
        for change in changes[:-1]:
            self.report({"INFO"}, change)
        return changes[-1] + (f" And {counted(len(changes) - 1, 'more change')}." if len(changes) > 1 else "")


class TRUEUP_OT_fix_all(_Fix):
    """Take the short way for every flip where that is safe. Each key keeps its time and its pose"""

    bl_idname = "trueup.fix_all"
    bl_label = "Fix All"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> str:
        changes = fix_safely(Stage.of(context), usable_settings(context.scene), scope_filter(context))
        return self.fixed(context, changes or ["Nothing has a safe fix."])


class TRUEUP_OT_fix(_Fix):
    """Fix this finding"""

    bl_idname = "trueup.fix"
    bl_label = "Fix"
    index: bpy.props.IntProperty()

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _finding_at(context, properties.index).fix.rstrip(".")

    def run(self, context: Any) -> str:
        finding = _finding_at(context, self.index)
        if finding._remedy == "empties":
            owner, _ = _present(findings_state.source_of_finding(finding))
            return self.fixed(context, [replace_parent_inverse(owner)])
        if finding._remedy not in ("safe", "short-way"):
            raise EditError(finding.fix)
        return self.fixed(context, fix_flip(Stage.of(context), usable_settings(context.scene), finding))


def _mode_target(context: Any, index: int) -> tuple[Any, str | None]:
    """A finding's object or bone, or the active one."""
    if index >= 0:
        return _present(findings_state.source_of_finding(_finding_at(context, index)))
    if not selection(context).sources:
        raise EditError(NOTHING_SELECTED)
    return _present(selection(context).active)


class TRUEUP_OT_change_mode(_Fix):
    """Rewrite its keys for this rotation mode. Each keeps its time and pose, but the path between them changes"""

    bl_idname = "trueup.change_mode"
    bl_label = "Change Rotation Mode"
    index: bpy.props.IntProperty(default=-1, options={"SKIP_SAVE"})
    mode: bpy.props.EnumProperty(items=[(mode, mode, "") for mode in (*EULER_ORDERS, QUATERNION)])

    def run(self, context: Any) -> str:
        flip_angle = usable_settings(context.scene).flip_angle
        return self.fixed(
            context, [change_mode(Stage.of(context), *_mode_target(context, self.index), self.mode, flip_angle)]
        )


class TRUEUP_OT_choose_mode(Command):
    """Rank the six Euler orders by how near its keys come to their lock, and pick one or a quaternion"""

    bl_idname = "trueup.choose_mode"
    bl_label = "Change Rotation Mode…"
    bl_options = {"INTERNAL"}
    index: bpy.props.IntProperty(default=-1, options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        index, link = self.index, _mode_target(context, self.index)
        now = find_target(source_of(*link)).rotation_mode
        choices = {
            order: f"{order} Euler: {number(distance, 0)}° from lock at worst"
            for order, distance in order_ranking(Stage.of(context), *link)
        } | {QUATERNION: "Quaternion: never locks"}

        def draw(menu: Any, _: Any) -> None:
            for mode, text in choices.items():
                row = menu.layout.row()
                row.enabled = mode != now
                choice = row.operator("trueup.change_mode", text=text, icon="CHECKMARK" if mode == now else "BLANK1")
                choice.index, choice.mode = index, mode

        context.window_manager.popup_menu(draw, title="Change Rotation Mode")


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
        finding = _finding_at(context, self.index)
        if finding.code == ALWAYS_AN_ERROR:
            raise EditError("A wrong file cannot be dismissed")
        store_text(context.scene, dismissals_of(context.scene).text_with(finding, self.dismissed))


register, unregister = registrar(
    TRUEUP_OT_check, TRUEUP_OT_fix_all, TRUEUP_OT_fix, TRUEUP_OT_change_mode, TRUEUP_OT_choose_mode, TRUEUP_OT_dismiss
)
