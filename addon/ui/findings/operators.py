"""The operators that check the scene and that fix or dismiss findings, and the buttons that call them."""

from typing import Any

import bpy

from ...blender.data.context import SceneContext, find_object, find_target, source_of
from ...blender.edit import rotation_modes
from ...blender.edit.markers import move_markers_into_action
from ...blender.edit.rig_scale import apply_rig_scale
from ...blender.edit.skew import replace_parent_inverse, turn_off_ik_stretch
from ...blender.scope.export_filter import set_left_out
from ...blender.state.storage import dismissals_of, store_current_names, store_dismissals, store_settings
from ...convert.snapshot import Source
from ...errors import EditError
from ...findings import Finding
from ...jobs.fix import fix_flip, fix_safely
from ...motion.rotations import QUATERNION
from ...report.wording import counted, number
from ...rules import FIX_BUTTONS
from ...settings.dismissals import can_be_dismissed
from ...unity.batch.euler import EULER_ORDERS
from ..checking.rows import check, check_after_fix, finding_at, group_of, last_check, scope_filter, source_of_finding
from ..common.base import Command
from ..common.effective import effective_settings, usable_settings
from ..common.events import on
from ..common.selection import NOTHING_SELECTED, selection


def _present(source: Source | None) -> tuple[Any, str | None]:
    """The object and the bone name that a finding is about. Raises if they are no longer in the scene."""
    if source is None or find_target(source) is None:
        raise EditError("The object or bone is gone, or has another name. Press Check again")
    return find_object(source), source.bone


def draw_fix_buttons(layout: Any, index: int, finding: Finding) -> None:
    """Draw a button for each way to fix the finding at `index` of the list. One without a remedy gets none."""
    remedy = finding._remedy
    if remedy == "unplayed":
        # With icons too, the labels do not fit beside Dismiss at the default width.
        layout.operator("trueup.fix", text=FIX_BUTTONS[remedy]).index = index
        layout.operator("trueup.convert_keys", text="Convert").index = index
    elif remedy == "leave-out":
        layout.operator("trueup.fix", text=FIX_BUTTONS[remedy]).index = index
        layout.operator("trueup.leave_out_helpers", text="All Such")
    elif remedy is not None:
        draw_wrench(layout, index, finding, FIX_BUTTONS[remedy])


def draw_wrench(layout: Any, index: int, finding: Finding, text: str = "") -> None:
    """Draw the button for the first way to fix a finding that has a remedy."""
    operator = "trueup.choose_mode" if finding._remedy == "mode" else "trueup.fix"
    layout.operator(operator, text=text, icon="TOOL_SETTINGS").index = index


def _store_fix_settings(scene: bpy.types.Scene, changes: dict[str, object]) -> str:
    locked_by = effective_settings(scene).locked_by
    if fixed := sorted(changes.keys() & locked_by.keys()):
        raise EditError(f"{locked_by[fixed[0]]} sets {fixed[0]}, so change it there")
    store_settings(scene, changes)
    return f"The scene now has {', '.join(f'{name} = {value}' for name, value in changes.items())}."


class TRUEUP_OT_check(Command):
    """Look for gimbal lock, flips and other faults across whole clips. Nothing changes"""

    bl_idname = "trueup.check"
    bl_label = "Check"
    ends_viewing = True

    def run(self, context: Any) -> str:
        findings = dismissals_of(context.scene).without(check(context))
        return counted(len(findings), "finding")


class _Fix(Command):
    ends_viewing = True
    bl_options = {"UNDO", "INTERNAL"}

    def fixed(self, context: Any, changes: list[str], finding: Finding | None = None) -> str:
        """Check the scene again, report the changes, and return the line for the status bar."""
        check_after_fix(context, finding)
        for change in changes[:-1]:
            self.report({"INFO"}, change)
        if len(changes) == 1:
            return changes[0]
        return f"{changes[-1]} And {counted(len(changes) - 1, 'more change')}."


class TRUEUP_OT_fix_all(_Fix):
    """Take the short way for every flip where that is safe. Each key keeps its time and its pose"""

    bl_idname = "trueup.fix_all"
    bl_label = "Fix All"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> str:
        changes = fix_safely(SceneContext.of(context), usable_settings(context.scene), scope_filter(context))
        return self.fixed(context, changes or ["Nothing has a safe fix."])


class TRUEUP_OT_fix(_Fix):
    """Fix this finding"""

    bl_idname = "trueup.fix"
    bl_label = "Fix"
    index: bpy.props.IntProperty()

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return finding_at(context, properties.index).fix.rstrip(".")

    def run(self, context: Any) -> str:
        finding = finding_at(context, self.index)
        return self.fixed(context, _apply_remedy(context, finding), finding)


def _apply_remedy(context: Any, finding: Finding) -> list[str]:
    if finding._settings:
        return [_store_fix_settings(context.scene, dict(finding._settings))]
    if finding._remedy in (None, "mode", "setting"):
        raise EditError(finding.fix)
    if finding._remedy == "markers":
        return [move_markers_into_action(SceneContext.of(context))]
    scene_context, settings = SceneContext.of(context), usable_settings(context.scene)
    obj, bone = _present(source_of_finding(finding))
    match finding._remedy:
        case "frame-range" if finding.frames:
            scene, (first, last) = context.scene, map(int, finding.frames)
            scene.frame_start, scene.frame_end = min(scene.frame_start, first), max(scene.frame_end, last)
            return [f"The timeline now runs from frame {scene.frame_start} to {scene.frame_end}."]
        case "empties":
            return [replace_parent_inverse(obj)]
        case "leave-out":
            set_left_out(obj, True)
            return [f"{obj.name} is now left out of exports."]
        case "ik-stretch":
            return [turn_off_ik_stretch(obj)]
        case "rig-scale":
            return [apply_rig_scale(scene_context, obj)]
        case "unplayed":
            return [rotation_modes.switch_to_unplayed_keys(scene_context, obj, bone, settings.flip_angle)]
    return fix_flip(scene_context, settings, finding)


class TRUEUP_OT_leave_out_helpers(_Fix):
    """Leave out of exports every boolean cutter and metarig that the list warns of"""

    bl_idname = "trueup.leave_out_helpers"
    bl_label = "Leave Out Helpers"

    def run(self, context: Any) -> str:
        checked = last_check(context)
        listed = dismissals_of(context.scene).without(checked.findings if checked else ())
        helpers = [finding for finding in filter(scope_filter(context), listed) if finding._remedy == "leave-out"]
        for obj, _ in [_present(source_of_finding(finding)) for finding in helpers]:
            set_left_out(obj, True)
        return self.fixed(context, [f"Left {counted(len(helpers), 'object')} out of exports."])


class TRUEUP_OT_convert_keys(_Fix):
    """Rewrite the keys that do not play for the rotation mode in use. Each keeps its time and its pose"""

    bl_idname = "trueup.convert_keys"
    bl_label = "Convert Keys"
    index: bpy.props.IntProperty()

    def run(self, context: Any) -> str:
        obj, bone = _present(source_of_finding(finding_at(context, self.index)))
        flip_angle = usable_settings(context.scene).flip_angle
        change = rotation_modes.convert_unplayed_keys(SceneContext.of(context), obj, bone, flip_angle)
        return self.fixed(context, [change])


def _mode_target(context: Any, index: int) -> tuple[Any, str | None]:
    """The object or bone of the finding at `index`, or the active one if that is negative."""
    if index >= 0:
        return _present(source_of_finding(finding_at(context, index)))
    if not selection(context).sources:
        raise EditError(NOTHING_SELECTED)
    return _present(selection(context).active)


class TRUEUP_OT_change_mode(_Fix):
    """Rewrite its keys for this rotation mode. Each keeps its frame, pose and ease"""

    bl_idname = "trueup.change_mode"
    bl_label = "Change Rotation Mode"
    index: bpy.props.IntProperty(default=-1, options={"SKIP_SAVE"})
    mode: bpy.props.EnumProperty(items=[(mode, mode, "") for mode in (*EULER_ORDERS, QUATERNION)])

    def run(self, context: Any) -> str:
        flip_angle = usable_settings(context.scene).flip_angle
        obj, bone = _mode_target(context, self.index)
        change = rotation_modes.change_mode(SceneContext.of(context), obj, bone, self.mode, flip_angle)
        return self.fixed(context, [change])


class TRUEUP_OT_choose_mode(Command):
    """Rank the six Euler orders by how near its keys come to their lock, and pick one or a quaternion"""

    bl_idname = "trueup.choose_mode"
    bl_label = "Change Rotation Mode…"
    ends_viewing = True
    bl_options = {"INTERNAL"}
    index: bpy.props.IntProperty(default=-1, options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        index, node_ref = self.index, _mode_target(context, self.index)
        now = find_target(source_of(*node_ref)).rotation_mode
        scene_context, action = SceneContext.of(context), finding_at(context, index).clip if index >= 0 else None
        flip_angle = usable_settings(context.scene).flip_angle
        detours = rotation_modes.order_detours(scene_context, *node_ref, action, flip_angle)
        choices = {QUATERNION: "Quaternion: never locks, and takes the direct way"}
        for order, distance in rotation_modes.order_ranking(scene_context, *node_ref):
            detour = f", {number(detours[order], 0)}° off the direct way" if order in detours else ""
            choices[order] = f"{order} Euler: {number(distance, 0)}° from lock{detour}"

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


@on("load_post", "save_pre")
def _follow_renames(*_: object) -> None:
    """Update the names in the stored dismissals, and mark their objects so that later renames can be followed."""
    store_current_names()
