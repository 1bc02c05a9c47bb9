"""Goes to a finding: its object or bone, its action and its frame."""

import math
from contextlib import suppress
from typing import Any

import bpy

from ...blender.animation.clips import TakeSources, takes_of
from ...blender.animation.viewed_action import is_silent
from ...blender.data.context import SceneContext, find_object
from ...blender.state.select import select_at_frame
from ...errors import SettingsError, TrueUpError
from ...findings import Finding
from ...jobs.clip_list import clip_objects
from ...rules import DEFORM_DIFFERS
from ..as_in_unity.skins import export_settings
from ..character.clip_rows import choose_clip
from ..checking import rows
from ..checking.stretches import Stretch, selected_stretches, stretches_of, timing_of
from ..common import status, viewing
from ..common.base import Command, redraw
from ..common.effective import effective_settings
from ..common.overlay_options import overlays


def go_to_chosen(context: Any) -> None:
    finding = rows.chosen_finding(context)
    if finding is None or (source := rows.source_of_finding(finding)) is None:
        return
    status.clear()
    if viewing.viewed_name(context):
        viewing.pause_playback(context)
    viewed_before = viewing.viewed_name(context)
    frame: float | None
    with rows.keeping_findings_current(context):
        try:
            if finding.code == DEFORM_DIFFERS.code:
                frame = _show_as_in_unity(context, finding)
            else:
                frame = _play_action_of(context, finding, find_object(source))
        except TrueUpError as error:
            frame = None
            status.refuse(f"{error}.")
        if reason := select_at_frame(SceneContext.of(context), source, frame):
            status.refuse(reason)
    if viewing.viewed_name(context) != viewed_before:
        with suppress(SettingsError):
            choose_clip(context, viewing.viewed_name(context) or "")
        viewing.push_undo_step("View Finding")
    redraw(context)


def _show_as_in_unity(context: Any, finding: Finding) -> float:
    """Turn the overlay on, view the clip in which the mesh strays most, and return that frame."""
    overlays(context).show_unity = True
    viewing.stop_viewing_actions(context)
    if finding.clip is None or finding.frames is None:
        return context.scene.frame_start
    scene_context, settings = SceneContext.of(context), export_settings(context)
    objects = clip_objects(scene_context, settings)
    takes = [*takes_of(scene_context, settings, objects), *TakeSources(context.scene, objects).all_actions.values()]
    # Over a file of Blender's exporter, a take is called Rig|Action.
    names = finding.clip, finding.clip.rpartition("|")[2]
    take = next((take for name in names for take in takes if take.name == name), None)
    if take is not None and not take.is_timeline:
        viewing.start_viewing_take(context, take, objects)
    return finding.frames[0]


def _play_action_of(context: Any, finding: Finding, obj: Any) -> float | None:
    """View the action of a finding if it is not playing, and return the frame at which the finding then starts."""
    if obj is None or finding.frames is None:
        return None
    if all(viewed.name != finding.clip for viewed in viewing.viewed_actions().values()):
        viewing.stop_viewing_actions(context)
        if finding.clip and is_silent(obj, finding.clip):
            whole_action = effective_settings(context.scene).settings.takes_whole_actions
            viewing.start_viewing(context, obj, finding.clip, whole_action)
    viewed = next(iter(viewing.viewed_actions().values()), None)
    return Stretch(-1, finding, True, *timing_of(context, finding, viewed)).frames[0]


class TRUEUP_OT_show_finding(Command):
    """Select this finding's object or bone and go to its frame. An action that is not playing is shown for a while"""

    bl_idname = "trueup.show_finding"
    bl_label = "Show Finding"
    bl_options = {"INTERNAL"}
    index: bpy.props.IntProperty()

    def run(self, context: Any) -> None:
        context.window_manager.trueup_findings.index = self.index


class TRUEUP_OT_stop_viewing(Command):
    """Go back to the action, the frame and the pose that you had"""

    bl_idname = "trueup.stop_viewing"
    bl_label = "Back to My Action"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Any) -> None:
        with rows.keeping_findings_current(context):
            viewing.stop_viewing_actions(context)


class _Jump(Command):
    direction = 1

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        checked = rows.last_check(context)
        return None if checked and checked.findings else "There are no findings"

    def run(self, context: Any) -> str:
        """Go to the next or previous warning, wrapping around at the ends. Several on one frame are each visited."""
        state, scene_context = rows.scene_findings(context), SceneContext.of(context)
        assert state.checked is not None
        stretches = selected_stretches(context) or stretches_of(context, state.checked)
        if not stretches:
            return "No warning lies in what the timeline plays"
        stops: list[tuple[float, int]] = [(math.floor(stretch.frames[0]), stretch.row) for stretch in stretches]
        stops.sort(reverse=self.direction < 0)
        here = scene_context.frame, state.chosen
        if here in stops:
            ahead = stops[stops.index(here) + 1 :]
        else:
            ahead = [stop for stop in stops if (stop[0] - here[0]) * self.direction > 0]
        frame, state.chosen = (ahead or stops)[0]
        if frame != scene_context.frame:
            scene_context.go_to(frame)
        return state.checked.findings[state.chosen].message


class TRUEUP_OT_next_finding(_Jump):
    """Move the playhead to the next warning of the selection, or of the scene if the selection has none"""

    bl_idname = "trueup.next_finding"
    bl_label = "Next Finding"


class TRUEUP_OT_previous_finding(_Jump):
    """Move the playhead to the previous warning of the selection, or of the scene if the selection has none"""

    bl_idname = "trueup.previous_finding"
    bl_label = "Previous Finding"
    direction = -1


def draw_back_button(layout: Any) -> None:
    """Draw the button that ends the viewing of an action or a clip."""
    actions = viewing.viewed_actions().values()
    names = (viewed.replaced_name for viewed in actions if viewed.replaced_name not in (None, viewed.name))
    text = f"Back to {next(names, 'the Timeline')}"
    layout.operator("trueup.stop_viewing", text=text, icon="LOOP_BACK", translate=False)


def draw_jump_buttons(layout: Any) -> None:
    row = layout.row(align=True)
    row.operator("trueup.previous_finding", text="", icon="TRIA_LEFT_BAR")
    row.operator("trueup.next_finding", text="", icon="TRIA_RIGHT_BAR")
