"""The Humanoid Map panel."""

import re
from contextlib import suppress
from typing import Any

import bpy

from ...blender.state.storage import stored_text
from ...errors import SettingsError
from ...prepare.humanoid import HumanoidMap
from ...settings.humanoid import stored_corrections
from ...unity_project.human_bones import FINGERS, PARENTS, REQUIRED, SIDES
from ..common.base import SettingsPanel, registrar
from ..common.effective import effective_settings
from ..common.widgets import wrapped_label
from .humanoid_map import is_out_of_date, property_name, shown_map

_MOST_PROBLEMS = 3
_PAGES = {"Fingers": FINGERS, "Arms": ("Shoulder", "Arm", "Hand"), "Legs": ("Leg", "Foot", "Toes")}
_SHORT_WORDS = {"Left": "L", "Right": "R", "Proximal": "1", "Intermediate": "2", "Distal": "3"}


def _page_of(human: str) -> str:
    return next((page for page, words in _PAGES.items() if any(word in human for word in words)), "Body")


def _label_of(human: str) -> str:
    return " ".join(_SHORT_WORDS.get(word, word) for word in re.findall("[A-Z][a-z]+", human))


class TRUEUP_humanoid_view(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_humanoid_view"
    page: bpy.props.EnumProperty(name="Part", items=[(page, page, "") for page in ("Body", "Arms", "Legs", "Fingers")])
    side: bpy.props.EnumProperty(name="Hand", items=[(side, side, "") for side in SIDES])


class TRUEUP_PT_humanoid(SettingsPanel):
    bl_label = "Humanoid Map"
    bl_order = 5

    @classmethod
    def poll(cls, context: Any) -> bool:
        return effective_settings(context.scene).settings.rig == "humanoid" and bool(bpy.data.armatures)

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        with suppress(SettingsError):
            if (bone_map := shown_map(context)) and bone_map.problems:
                layout.label(icon="ERROR")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        try:
            bone_map = shown_map(context)
        except SettingsError as error:
            wrapped_label(layout, context, f"The map cannot be read: {error}.", "CANCEL", alert=True)
            return
        if bone_map is None:
            layout.operator("trueup.map_humanoid", text="Show the Map", icon="ARMATURE_DATA")
            return
        if is_out_of_date(context):
            layout.operator("trueup.map_humanoid", text="Out of Date: Map Again", icon="FILE_REFRESH")
        else:
            _draw_verdict(layout, context, bone_map)
        _draw_rows(layout, context, bone_map)


def _draw_verdict(layout: Any, context: Any, bone_map: HumanoidMap) -> None:
    if not bone_map.problems:
        wrapped_label(layout, context, f"{len(bone_map.bones)} bones: all that Unity needs.", "CHECKMARK")
    for problem in bone_map.problems[:_MOST_PROBLEMS]:
        wrapped_label(layout, context, f"{problem.message} {problem.fix}", "ERROR")
    if (more := len(bone_map.problems) - _MOST_PROBLEMS) > 0:
        wrapped_label(layout, context, f"Check lists {more} more.", "BLANK1")


def _draw_rows(layout: Any, context: Any, bone_map: HumanoidMap) -> None:
    view, corrections = context.window_manager.trueup_humanoid_view, stored_corrections(stored_text(context.scene))
    faulty_bones = {problem.bone for problem in bone_map.problems if problem.bone}
    faulty = {human for human, bone in bone_map.bones.items() if bone in faulty_bones}
    faulty |= {human for human in (*REQUIRED, *filter(corrections.get, corrections)) if human not in bone_map.bones}
    tabs = layout.row(align=True)
    for page in view.bl_rna.properties["page"].enum_items.keys():  # noqa: SIM118
        tab = tabs.row(align=True)
        tab.alert = any(_page_of(human) == page for human in faulty)
        tab.prop_enum(view, "page", page)
    humans = [human for human in PARENTS if _page_of(human) == view.page]
    if view.page == "Fingers":
        layout.row().prop(view, "side", expand=True)
        humans = [human for human in humans if human.startswith(view.side)]
    column = layout.column(align=True)
    for human in humans:
        row = column.split(factor=0.36, align=True)
        row.alert = human in faulty
        title = row.row()
        title.active = human in REQUIRED or human in bone_map.bones
        title.label(text=_label_of(human), translate=False)
        field = row.row(align=True)
        field.prop(context.scene.trueup_humanoid, property_name(human), text="")
        if human in corrections:
            field.operator("trueup.drop_correction", text="", icon="LOOP_BACK").human = human


register, unregister = registrar(TRUEUP_humanoid_view, TRUEUP_PT_humanoid)
