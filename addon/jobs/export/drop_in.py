"""Settles the conventions of an export that is to resemble Blender's own exporter, or the file that it replaces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...asset import Asset
from ...blender.animation.take_names import named_takes, stock_take_names
from ...errors import SettingsError
from ...settings import Settings
from ...settings.drop_in import StockStyle
from ...unity_project.conventions import conventions_of
from ...unity_project.model_meta import ModelMeta

if TYPE_CHECKING:
    import bpy


def in_style_of_route(settings: Settings, unit_scale: float) -> Settings:
    """Our own writer serves every route, so the result is on route `clean`, in another's style."""
    if settings.route == "gltf":
        raise SettingsError("export writes FBX, so its route is clean, fbx or blend")
    if settings.route == "clean":
        return settings
    style = StockStyle(settings.route, 0.01 if settings.route == "fbx" else unit_scale)
    return replace(settings, route="clean", stock=style, leaf_bones=True, forward="-Y")


def with_takes_of_route(settings: Settings, objects: "Sequence[bpy.types.Object]") -> Settings:
    """Blender's exporter writes strips and actions, while Unity's own call of it writes the timeline."""
    if settings.stock is None or settings.stock.route != "fbx":
        return settings
    return _with_takes(settings, stock_take_names(objects), objects)


def matching(
    settings: Settings, old: Asset, meta: ModelMeta, clean: Asset, objects: "Sequence[bpy.types.Object]"
) -> Settings:
    """The settings that give the conventions of `old`. `clean` is the same model on route `clean`, facing −Y."""
    found = conventions_of(old, meta, clean)
    style = None
    # Apply Transform gives the axes that route `clean` has.
    if found.route != "clean" and not found.apply_transform:
        has_bone_shapes = any(node.name.startswith("WGT-") for node in old.nodes)
        axes = tuple(found.axes.ravel().tolist())
        style = StockStyle(found.route, found.metres_per_unit, axes, found.scale, has_bone_shapes)
    matched = replace(
        settings, stock=style, forward=found.forward, leaf_bones=found.leaf_bones, armature_node=found.armature_node
    )
    if style is not None:
        old_bones = {node.name for node in old.nodes if node.kind == "bone"}
        matched = replace(matched, rig="as-is", bone_axis="Y", camera_leaves=False)
        matched = replace(matched, deform_only=matched.deform_only and old_bones < {node.name for node in clean.nodes})
    return _with_takes(matched, [clip.name for clip in old.clips], objects)


def _with_takes(settings: Settings, names: Sequence[str], objects: "Sequence[bpy.types.Object]") -> Settings:
    """A clip list, strips alone or no clips at all are the artist's own choice, and stay."""
    if settings.clips not in ("scene", "actions", "all"):
        return settings
    takes = tuple(named_takes(names, objects, strips_first=settings.stock is not None))
    if not takes or (takes[0].kind == "timeline" and settings.clips != "scene"):
        return settings
    plays_timeline = takes[0].kind == "timeline"
    return replace(
        settings, named_takes=takes, clips="all" if settings.clips == "scene" and not plays_timeline else settings.clips
    )
