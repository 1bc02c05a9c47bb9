"""The operators of the slerp preview: show it, set its poses, and bake it."""

from typing import Any

import bpy

from ...blender.animation.keys.tracks import NodeRef
from ...blender.data.context import SceneContext
from ...errors import EditError
from ...jobs.bake_slerp import WHOLE_ACTION, bake_slerp
from ...report.wording import counted
from ..common.base import Command, registrar
from ..common.effective import effective_settings
from ..common.overlay_options import overlays
from ..common.selection import MOST_SHOWN, NOTHING_SELECTED, selection
from ..common.widgets import split_layout
from . import cache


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
    span: bpy.props.EnumProperty(
        name="Bake",
        description="Which keys of the active action to bake between",
        items=[
            ("KEYS", "Two Keys", "Between the two rotation keys around the playhead"),
            ("RANGE", "Frame Range…", "From key to key within a range of frames"),
            ("ACTION", "Whole Action", "From key to key through the active action"),
        ],
        options={"SKIP_SAVE"},
    )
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


register, unregister = registrar(TRUEUP_OT_toggle_preview, TRUEUP_OT_capture, TRUEUP_OT_bake_slerp)
