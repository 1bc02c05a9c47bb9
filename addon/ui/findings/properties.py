"""The Blender properties behind the list of findings."""

from typing import Any

import bpy

from ..checking.rows import scene_findings
from ..common.base import registrar
from .navigation import go_to_chosen


def _choose(_: Any, index: int) -> None:
    scene_findings(bpy.context).chosen = index


class TRUEUP_row(bpy.types.PropertyGroup):
    """Blender's lists need an item for each row. It holds nothing: only its index is used."""


class TRUEUP_findings(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_findings"
    rows: bpy.props.CollectionProperty(type=TRUEUP_row)
    index: bpy.props.IntProperty(
        name="Finding",
        description="Click to select its object or bone and go to its frame",
        default=-1,
        get=lambda _: scene_findings(bpy.context).chosen,
        set=_choose,
        update=lambda _, context: go_to_chosen(context),
    )
    scope: bpy.props.EnumProperty(
        name="List",
        description="Whose findings to list and fix",
        items=[
            ("SCENE", "Scene", "The findings of everything in the scene"),
            ("SELECTION", "Selection", "The findings of the selected objects or bones"),
        ],
    )
    show_notes: bpy.props.BoolProperty(name="Notes", description="List notes, beside warnings and errors", default=True)
    show_dismissed: bpy.props.BoolProperty(name="Dismissed", description="List dismissed findings, to take them back")


register, unregister = registrar(TRUEUP_row, TRUEUP_findings)
