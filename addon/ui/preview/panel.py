"""The Slerp Preview panel, and its operators: show the preview, set its poses, and bake it."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...blender.animation.keys.tracks import NodeRef
from ...blender.data.context import SceneContext
from ...errors import EditError
from ...jobs.bake_slerp import WHOLE_ACTION, bake_slerp
from ...jobs.preview import POSE_NAMES, Outcome
from ...preview.drawing import METHOD_COLOURS
from ...preview.paths import METHODS, Method, Paths
from ...preview.trails import METHOD_NAMES
from ...report.wording import counted, number
from ..common.base import Command, FoldedPanel, SidebarPanel, menu_property
from ..common.effective import effective_settings
from ..common.overlay_options import overlays
from ..common.running import current_task
from ..common.selection import MOST_SHOWN, NOTHING_SELECTED, selection
from ..common.widgets import cells, split_layout, wrapped_label
from . import cache

_MAIN_METHODS, _OTHER_METHODS = METHODS[:2], METHODS[2:]
_SPANS = [
    ("KEYS", "Two Keys", "Between the two rotation keys around the playhead"),
    ("RANGE", "Frame Range…", "From key to key within a range of frames"),
    ("ACTION", "Whole Action", "From key to key through the active action"),
]


class _OnSelection(Command):
    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return None if selection(context).sources else NOTHING_SELECTED


class TRUEUP_OT_toggle_preview(Command):
    """Draw the slerp beside what Blender plays, between the keys around the playhead. Nothing changes"""

    bl_idname = "trueup.toggle_preview"
    bl_label = "Slerp Preview"

    def run(self, context: Any) -> None:
        state = overlays(context)
        state.show_paths = not state.show_paths
        if state.show_paths:
            cache.start_where_they_stand(context)


class TRUEUP_OT_capture(_OnSelection):
    """Remember the present pose of the selection as one end of the preview. Nothing is keyed"""

    bl_idname = "trueup.capture"
    bl_label = "Set Pose"
    bl_options = {"INTERNAL"}
    slot: bpy.props.EnumProperty(items=[("A", "A", "The start"), ("B", "B", "The end")])

    def run(self, context: Any) -> None:
        cache.capture(context, self.slot)
        state = overlays(context)
        outcome = cache.outcomes(context).get(selection(context).active)
        if state.between == "TYPED" or (outcome and outcome.timing):
            state.between = "POSES"
        state.show_paths = True


class TRUEUP_OT_bake_slerp(_OnSelection):
    """Add keys so that Blender plays a slerp from key to key, with the same ease. Long turns are left as they are"""

    bl_idname = "trueup.bake_slerp"
    bl_label = "Bake Slerp"
    bl_options = {"REGISTER", "UNDO"}
    span: menu_property("Bake", "Which keys of the active action to bake between", _SPANS, options={"SKIP_SAVE"})
    frame_start: bpy.props.IntProperty(name="Start", description="The range's first frame", options={"SKIP_SAVE"})
    frame_end: bpy.props.IntProperty(name="End", description="The range's last frame", options={"SKIP_SAVE"})
    tolerance: bpy.props.FloatProperty(
        name="Tolerance °",
        description="How far Blender may stray from the slerp, in degrees",
        default=0.25,
        min=0.01,
        max=10,
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._default_to_the_timeline(context.scene)
        return context.window_manager.invoke_props_dialog(self) if self.span == "RANGE" else self.execute(context)

    def draw(self, context: Any) -> None:
        layout = split_layout(self.layout)
        layout.prop(self, "span")
        if self.span == "RANGE":
            layout.prop(self, "frame_start")
            layout.prop(self, "frame_end")
        layout.prop(self, "tolerance")

    def run(self, context: Any) -> str | None:
        if self.span == "KEYS" and selection(context).count > MOST_SHOWN:
            raise EditError(f"Select no more than the {MOST_SHOWN} that the preview shows, or bake a frame range")
        self._default_to_the_timeline(context.scene)
        if self.span == "RANGE" and self.frame_end <= self.frame_start:
            raise EditError("The range must end after it starts")
        frames = {"KEYS": None, "RANGE": (self.frame_start, self.frame_end), "ACTION": WHOLE_ACTION}[self.span]
        flip_angle = effective_settings(context.scene).settings.flip_angle
        summary, warnings = bake_slerp(SceneContext.of(context), _selected(context), frames, self.tolerance, flip_angle)
        if not warnings:
            return summary
        # The status bar shows the last report only. The Info editor has them all.
        for warning in warnings[1:]:
            self.report({"WARNING"}, warning)
        more = f". The Info editor has {counted(len(warnings) - 1, 'more warning')}" if warnings[1:] else ""
        self.report({"WARNING"}, f"{summary}. {warnings[0]}{more}")
        return None

    def _default_to_the_timeline(self, scene: bpy.types.Scene) -> None:
        for end in ("start", "end"):
            if not self.properties.is_property_set(f"frame_{end}"):
                frame = getattr(scene, f"frame_preview_{end}" if scene.use_preview_range else f"frame_{end}")
                setattr(self, f"frame_{end}", frame)


def _selected(context: Any) -> list[NodeRef]:
    if context.mode == "POSE":
        return [(bone.id_data, bone.name) for bone in context.selected_pose_bones]
    return [(obj, None) for obj in context.view_layer.objects.selected if obj]


class TRUEUP_PT_paths(SidebarPanel):
    bl_label = "Slerp Preview"
    bl_parent_id = "TRUEUP_PT_previews"
    bl_order = 3

    def draw(self, context: Any) -> None:
        layout = self.layout
        state, chosen = overlays(context), selection(context)
        text, icon = ("Hide Preview", "HIDE_OFF") if state.show_paths else ("Show Preview", "HIDE_ON")
        row = layout.row(align=True)
        row.operator("trueup.toggle_preview", text=text, icon=icon, depress=state.show_paths)
        row.operator_context = "INVOKE_DEFAULT"
        row.operator_menu_enum("trueup.bake_slerp", "span", text="Bake Slerp")
        if not state.show_paths or current_task():
            return
        if not chosen.sources:
            wrapped_label(layout, context, f"{NOTHING_SELECTED}.", "INFO")
            return
        layout.row().prop(state, "between", expand=True)
        outcome = _active_outcome(context)
        _draw_ends(layout, context, outcome)
        if outcome.preview is not None:
            title = "Frames {} to {}".format(*outcome.preview.ends) if outcome.timing else ""
            _draw_table(layout, context, outcome.preview.paths, _MAIN_METHODS, title)
            if outcome.timing is None:
                _draw_phase(layout, context, outcome)
        if outcome.remark:
            wrapped_label(layout, context, outcome.remark, "INFO")


class TRUEUP_PT_more_paths(FoldedPanel):
    bl_label = "More Paths"
    bl_parent_id = "TRUEUP_PT_paths"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return overlays(context).show_paths and bool(selection(context).sources) and current_task() is None

    def draw(self, context: Any) -> None:
        preview = _active_outcome(context).preview
        _draw_table(self.layout, context, preview.paths if preview else {}, _OTHER_METHODS)
        self.layout.prop(overlays(context), "ghosts")


def _active_outcome(context: Any) -> Outcome:
    active = selection(context).active
    return cache.outcomes(context).get(active) or Outcome(None, f"{active} has no pose to show.")


def _draw_ends(layout: Any, context: Any, outcome: Outcome) -> None:
    """The controls that give the two rotations, unless keys give them."""
    state = overlays(context)
    if state.between == "TYPED":
        column = layout.column(align=True)
        for slot, name in zip("ab", POSE_NAMES, strict=True):
            row = column.split(factor=0.17, align=True)
            row.label(text=name)
            row.row(align=True).prop(state, f"typed_{slot}", text="")
    elif outcome.timing is None:
        if state.between == "KEYS":
            wrapped_label(layout, context, "No keys to compare. Set two poses:")
        row, captured = layout.row(align=True), cache.captures_of(selection(context).active)
        for slot, name in zip("AB", POSE_NAMES, strict=True):
            icon = "CHECKMARK" if slot in captured else "RADIOBUT_OFF"
            row.operator("trueup.capture", text=f"Set {name}", icon=icon).slot = slot


def _draw_phase(layout: Any, context: Any, outcome: Outcome) -> None:
    state, row = overlays(context), layout.row(align=True)
    slider = row.row(align=True)
    if state.follow:
        phase = cache.phase_of(context, outcome)
        slider.progress(text=f"Phase {number(phase, 2)}", factor=phase)
    else:
        slider.prop(state, "phase", slider=True)
    row.prop(state, "follow", text="", icon="TIME")


def _draw_table(layout: Any, context: Any, paths: Paths, methods: Iterable[Method], title: str = "") -> None:
    """A row for each method, with its colour, its switch and its numbers."""
    column = layout.column(align=True)
    row = column.split(factor=0.52)
    row.label(text=title)
    headings = row.row()
    headings.active = False
    cells(headings, ("Turn", "Off Slerp"))
    for method in methods:
        row, path = column.split(factor=0.52), paths.get(method)
        row.enabled = path is not None
        name = row.row(align=True)
        name.template_node_socket(color=(*METHOD_COLOURS[method], 1.0))
        name.prop(overlays(context), f"use_{method}", text=METHOD_NAMES[method].removeprefix("Unity "))
        doubt = "≈" if method == "playback" else ""
        cells(row, [f"{doubt}{value:.1f}°" for value in (path.turn, path.off_slerp)] if path else ("", ""))
