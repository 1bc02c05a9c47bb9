"""The preset buttons."""

from contextlib import suppress
from typing import Any

import bpy

from ...blender.state.storage import store_settings
from ...errors import TrueUpError
from ...findings import names_text
from ...settings.options import OPTIONS, PRESET_CHOICES
from ...settings.presets import PRESETS, preset_of
from ..character.humanoid_panel import read_skeleton
from ..common.base import Command
from ..common.effective import effective_settings, usable_settings

_DESCRIPTIONS = {choice.label: choice.help for choice in PRESET_CHOICES.values()}
# The preset buttons of release 1.1 also stored these options. Left in the scene, they would overrule a new preset.
_ALSO_RESET = ("clips", "meta", "deform_only", "armature_node", "leaf_bones")


class TRUEUP_OT_use_preset(Command):
    """Set the export's options for one kind of asset"""

    bl_idname = "trueup.use_preset"
    bl_label = "Use Export Preset"
    bl_options = {"UNDO", "INTERNAL"}
    ends_viewing = True
    preset: bpy.props.EnumProperty(items=[(label, label, "") for label in _DESCRIPTIONS])

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _DESCRIPTIONS[properties.preset]

    def run(self, context: Any) -> str | None:
        values = PRESETS.get(self.preset.lower(), {})
        store_settings(context.scene, {"preset": self.preset}, _ALSO_RESET)
        settings, locked_by = usable_settings(context.scene), effective_settings(context.scene).locked_by
        if settings.rig == "humanoid":
            # If the skeleton cannot be read, the button Show the Map reports why.
            with suppress(TrueUpError):
                read_skeleton(context)
        if overruled := [name for name, value in values.items() if getattr(settings, name) != value]:
            labels = names_text([OPTIONS[name].label for name in overruled])
            self.report({"WARNING"}, f"{self.preset} is set, but {locked_by[overruled[0]]} decides {labels}")
            return None
        return f"{self.preset}: {_DESCRIPTIONS[self.preset]}"


def draw_presets(layout: bpy.types.UILayout, context: Any) -> None:
    """Draw a button for each preset, but those for characters only if there is a rig. The one in use turns off."""
    current, row = preset_of(effective_settings(context.scene).given), layout.row(align=True)
    for preset, values in PRESETS.items():
        if "rig" not in values or bpy.data.armatures:
            cell = row.row(align=True)
            cell.ui_units_x = 1 + len(preset) / 4
            button: Any = cell.operator("trueup.use_preset", text=preset.title(), depress=preset == current)
            button.preset = "None" if preset == current else preset.title()
