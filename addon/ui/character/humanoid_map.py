"""The Humanoid map that the panel shows, and the properties and buttons that correct it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import bpy

from ...asset import Asset
from ...blender.data.context import SceneContext
from ...blender.state.storage import store_text, stored_text
from ...errors import EditError, TrueUpError
from ...jobs.check.humanoid import corrected_map, map_in_unity, rigged_assets
from ...prepare.humanoid import HumanoidMap
from ...settings.humanoid import stored_corrections, with_corrections
from ...unity_project.human_bones import PARENTS
from ..common import revision, status
from ..common.base import Command, registrar
from ..common.effective import effective_settings, usable_settings
from ..common.state import unsaved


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
    bones = tuple(
        (bone.name, bone.parent and bone.parent.name, bone.use_deform, bone.head_local[:])
        for rig in objects
        if rig.type == "ARMATURE"
        for bone in rig.data.bones
    )
    return bones, frozenset(objects.keys()), settings.sockets, settings.skip, settings.split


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
        try:
            store_text(group.id_data, with_corrections(stored, stored_corrections(stored) | {human: bone}))
        except TrueUpError as error:
            status.refuse(str(error))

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
    needs_own_actions = True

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


register, unregister = registrar(TRUEUP_humanoid, TRUEUP_OT_map_humanoid, TRUEUP_OT_drop_correction)
