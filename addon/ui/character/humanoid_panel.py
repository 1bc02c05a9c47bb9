"""The Humanoid Map panel: it shows the bone for each part of Unity's Humanoid, and lets the artist correct it."""

import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import bpy

from ...asset import Asset
from ...blender.data.context import SceneContext
from ...blender.state.storage import store_text, stored_text
from ...errors import EditError, SettingsError
from ...jobs.check.humanoid import corrected_map, map_in_unity, rigged_assets
from ...prepare.humanoid import HumanoidMap
from ...settings.stored import stored_corrections, with_corrections
from ...unity_project.human_bones import FINGERS, PARENTS, REQUIRED, SIDES
from ..common import revision, status
from ..common.base import Command, SettingsPanel
from ..common.effective import effective_settings, usable_settings
from ..common.state import unsaved
from ..common.widgets import wrapped_label

_MOST_PROBLEMS = 3
_PAGES = {"Fingers": FINGERS, "Arms": ("Shoulder", "Arm", "Hand"), "Legs": ("Leg", "Foot", "Toes")}
_SHORT_WORDS = {"Left": "L", "Right": "R", "Proximal": "1", "Intermediate": "2", "Distal": "3"}


@dataclass
class _Skeleton:
    """The exported skeleton as it was last read.

    Reading it evaluates the scene, which only an operator may do. A panel can map it again after a correction.
    """

    asset: Asset | None = None
    in_unity: dict[str, str] = field(default_factory=dict)
    """The map that the `.meta` has."""
    scene: Hashable = None
    stamp: Hashable = None
    bone_map: revision.Latest[HumanoidMap] = field(default_factory=revision.Latest)
    stamp_now: revision.Latest[Hashable] = field(default_factory=revision.Latest)


def read_skeleton(context: Any) -> bool:
    """Read the exported skeleton, and return whether there is one. In a split, the active object's file counts."""
    state, settings = unsaved[_Skeleton], usable_settings(context.scene)
    assets, active = rigged_assets(SceneContext.of(context), settings), context.view_layer.objects.active
    with_active = (asset for asset in assets if active and any(node.name == active.name for node in asset.nodes))
    state.asset, state.scene = next(with_active, next(iter(assets), None)), revision.scene_key(context)
    state.in_unity, state.stamp = map_in_unity(stored_text(context.scene), settings), _stamp(context)
    state.bone_map.clear()
    return state.asset is not None


def shown_map(context: Any) -> HumanoidMap | None:
    """Return the corrected map, or None until this scene's skeleton is read. Raises SettingsError on damaged text."""
    state, stored = unsaved[_Skeleton], stored_text(context.scene)
    if (asset := state.asset) is None or state.scene != revision.scene_key(context):
        return None
    return state.bone_map.get(str(stored), lambda: corrected_map(asset, stored, state.in_unity))


def is_out_of_date(context: Any) -> bool:
    state = unsaved[_Skeleton]
    key = revision.updates(), str(stored_text(context.scene))
    return state.stamp != state.stamp_now.get(key, lambda: _stamp(context))


def _stamp(context: Any) -> Hashable:
    """Return all that the map depends on, to tell when it is out of date. Posing changes none of it."""
    settings, objects = effective_settings(context.scene).settings, context.scene.objects
    bones = (bone for rig in objects if rig.type == "ARMATURE" for bone in rig.data.bones)
    rest = tuple((bone.name, bone.parent and bone.parent.name, bone.use_deform, bone.head_local[:]) for bone in bones)
    return rest, frozenset(objects.keys()), settings.sockets, settings.skip, settings.split


def property_name(human: str) -> str:
    """Return the property for `human`, which is Unity's name for a part of the Humanoid."""
    return human.replace(" ", "")


def _bone_names(_group: Any, _context: Any, _text: str) -> list[str]:
    asset = unsaved[_Skeleton].asset
    return sorted(node.name for node in asset.nodes if node.kind == "bone") if asset else []


def _bone_property(human: str) -> Any:
    def get(group: Any) -> str:
        found = shown_map(bpy.context)
        return stored_corrections(stored_text(group.id_data)).get(human, found.bones.get(human, "") if found else "")

    def put(group: Any, bone: str) -> None:
        stored = stored_text(group.id_data)
        with status.errors_shown():
            store_text(group.id_data, with_corrections(stored, stored_corrections(stored) | {human: bone}))

    return bpy.props.StringProperty(
        name=human,
        description="The bone for this part of Unity's Humanoid",
        options=set(),
        get=get,
        set=put,
        search=_bone_names,
        search_options=set(),
    )


class TRUEUP_humanoid(bpy.types.PropertyGroup):
    home = bpy.types.Scene, "trueup_humanoid"
    __annotations__ = {property_name(human): _bone_property(human) for human in PARENTS}


class TRUEUP_OT_map_humanoid(Command):
    """Find the bone for each part of Unity's Humanoid. Your corrections stay, and the rig does not change"""

    bl_idname = "trueup.map_humanoid"
    bl_label = "Map Bones"
    bl_options = {"INTERNAL"}
    ends_viewing = True

    def run(self, context: Any) -> None:
        if not read_skeleton(context):
            raise EditError("No rig with deforming bones is exported")


class TRUEUP_OT_drop_correction(Command):
    """Take back your correction, and let True Up choose this bone"""

    bl_idname = "trueup.drop_correction"
    bl_label = "Take Back Correction"
    bl_options = {"UNDO", "INTERNAL"}
    human: bpy.props.StringProperty()

    def run(self, context: Any) -> None:
        stored = stored_text(context.scene)
        kept = {human: bone for human, bone in stored_corrections(stored).items() if human != self.human}
        store_text(context.scene, with_corrections(stored, kept))


def _page_of(human: str) -> str:
    return next((page for page, words in _PAGES.items() if any(word in human for word in words)), "Body")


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
        with suppress(SettingsError):
            if (bone_map := shown_map(context)) and bone_map.problems:
                self.layout.label(icon="ERROR")

    def draw(self, context: Any) -> None:
        layout = self.layout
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
        words = (_SHORT_WORDS.get(word, word) for word in re.findall("[A-Z][a-z]+", human))
        title.label(text=" ".join(words), translate=False)
        field = row.row(align=True)
        field.prop(context.scene.trueup_humanoid, property_name(human), text="")
        if human in corrections:
            field.operator("trueup.drop_correction", text="", icon="LOOP_BACK").human = human
