"""Capture, sample and bake."""

from typing import Any

import bpy

from ..report.wording import counted, number
from ..scene.baking import plan_slerp, write_slerp
from ..scene.keep import unkeyed_poses_kept
from ..scene.stage import Stage, find_object
from . import previews
from .base import Command, registrar
from .overlay_state import overlays
from .selection import MOST_SHOWN, NOTHING_SELECTED, selection


class _OnSelection(Command):
    @classmethod
    def hindrance(cls, context: Any) -> str | None:
        return None if selection(context).sources else NOTHING_SELECTED


class TRUEUP_OT_capture(_OnSelection):
    """Remember the present pose of the selection as one end of the preview. Nothing is keyed"""

    bl_idname = "trueup.capture"
    bl_label = "Capture Pose"
    bl_options = {"INTERNAL"}
    slot: bpy.props.EnumProperty(items=[("A", "A", "The start"), ("B", "B", "The end")])

    def run(self, context: Any) -> None:
        previews.capture(context, self.slot)
        overlays(context).between = "POSES"
        overlays(context).show_paths = True


class TRUEUP_OT_sample(_OnSelection):
    """Play the frames between the two keys once, to include constraints, drivers and the NLA. Nothing changes"""

    bl_idname = "trueup.sample"
    bl_label = "Sample"
    bl_options = {"INTERNAL"}

    def run(self, context: Any) -> None:
        previews.sample(context)


class TRUEUP_OT_bake_slerp(_OnSelection):
    """Add keys between the two around the playhead, so that Blender plays the slerp path"""

    bl_idname = "trueup.bake_slerp"
    bl_label = "Bake Slerp"
    bl_options = {"REGISTER", "UNDO"}
    tolerance: bpy.props.FloatProperty(
        name="Tolerance °",
        description="How far Blender may stray from the slerp, in degrees",
        default=0.25,
        min=0.01,
        max=10,
    )

    @classmethod
    def hindrance(cls, context: Any) -> str | None:
        too_many = selection(context).count > MOST_SHOWN
        return (
            f"Select no more than the {MOST_SHOWN} that the preview shows" if too_many else super().hindrance(context)
        )

    def run(self, context: Any) -> str:
        stage = Stage.of(context)
        links = [(find_object(source), source.bone) for source in selection(context).sources]
        plans = (plan_slerp(stage, link, self.tolerance) for link in links)
        once = {keyed.fcurves: (keyed, plan) for keyed, plan in plans}.values()
        with unkeyed_poses_kept(stage):
            for keyed, plan in once:
                write_slerp(keyed, plan)
        added, error = sum(len(plan.keys.times) - 2 for _, plan in once), max(plan.error for _, plan in once)
        return f"Added {counted(added, 'key')}. Blender now plays within {number(error, 2)}° of the slerp"


register, unregister = registrar(TRUEUP_OT_capture, TRUEUP_OT_sample, TRUEUP_OT_bake_slerp)
