"""The preset buttons."""

from contextlib import suppress
from typing import Any

import bpy

from ...blender.state.context import find_object
from ...blender.state.storage import store_settings
from ...errors import TrueUpError
from ...findings import Finding, names_text
from ...settings.presets import PRESETS, preset_of
from ..base import Command, registrar
from ..character.humanoid_map import read_skeleton
from ..findings import rows
from ..settings.effective import effective_settings, usable_settings
from ..settings.texts import EXPORT, ROUTE
from ..widgets import wrapped_label

_DESCRIPTIONS = {label: description for _, label, description in EXPORT["preset"]["items"]}
# The buttons of release 1.1 stored these too, and they would spoil another preset.
_ALSO_RESET = ("clips", "meta", "deform_only", "armature_node", "leaf_bones")


class TRUEUP_OT_use_preset(Command):
    """Set the export's options for one kind of asset"""

    bl_idname = "trueup.use_preset"
    bl_label = "Use Export Preset"
    bl_options = {"UNDO", "INTERNAL"}
    needs_own_actions = True
    preset: bpy.props.EnumProperty(items=[(label, label, "") for label in _DESCRIPTIONS])
    check_again: bpy.props.BoolProperty(options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _DESCRIPTIONS[properties.preset]

    def run(self, context: Any) -> str | None:
        values = PRESETS.get(self.preset.lower(), {})
        store_settings(context.scene, {"preset": self.preset}, _ALSO_RESET)
        settings, dictated = usable_settings(context.scene), effective_settings(context.scene).dictated
        if settings.rig == "humanoid":
            # The map's own button tells what is wrong.
            with suppress(TrueUpError):
                read_skeleton(context)
        if self.check_again:
            rows.check(context)
        if overruled := [name for name, value in values.items() if getattr(settings, name) != value]:
            labels = names_text([(ROUTE | EXPORT)[name]["name"] for name in overruled])
            self.report({"WARNING"}, f"{self.preset} is set, but {dictated[overruled[0]]} decides {labels}")
            return None
        return f"{self.preset}: {_DESCRIPTIONS[self.preset]}"


def draw_presets(layout: bpy.types.UILayout, context: Any) -> None:
    """Those for characters show only where there is a rig. Pressing the one in use turns it off."""
    current, row = preset_of(effective_settings(context.scene).given), layout.row(align=True)
    for preset, values in PRESETS.items():
        if "rig" not in values or bpy.data.armatures:
            cell = row.row(align=True)
            cell.ui_units_x = 1 + len(preset) / 4
            button: Any = cell.operator("trueup.use_preset", text=preset.title(), depress=preset == current)
            button.preset = "None" if preset == current else preset.title()


def draw_character_offer(layout: bpy.types.UILayout, context: Any, finding: Finding) -> None:
    """For a rig whose clips are left out, the Character preset is a second fix."""
    if finding.code != "clip-left-out" or effective_settings(context.scene).settings.rig != "as-is":
        return
    if (obj := find_object(rows.object_of_finding(finding))) and obj.pose:
        layout.separator()
        text = "Or export it as a character. That changes its hierarchy in Unity to one tree of deforming bones."
        wrapped_label(layout, context, text)
        button: Any = layout.operator("trueup.use_preset", text="Use the Character Preset", icon="ARMATURE_DATA")
        button.preset, button.check_again = "Character", True


register, unregister = registrar(TRUEUP_OT_use_preset)
