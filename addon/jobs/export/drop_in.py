"""Settles the conventions of an export that is to resemble Blender's own exporter, or the file that it replaces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...asset import Asset
from ...errors import SettingsError
from ...settings import Settings
from ...settings.drop_in import OldFiles, OldNode, StockStyle
from ...unity_project.conventions import conventions_of
from ...unity_project.model_meta import ModelMeta
from .old_takes import with_takes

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
    matched = replace(matched, old_files=old_files([old]))
    if style is not None:
        old_bones = {node.name for node in old.nodes if node.kind == "bone"}
        matched = replace(matched, rig="as-is", bone_axis="Y", camera_leaves=False)
        matched = replace(matched, deform_only=matched.deform_only and old_bones < {node.name for node in clean.nodes})
    return with_takes(matched, [clip.name for clip in old.clips], objects)


def old_files(assets: Sequence[Asset]) -> OldFiles:
    """What an export must keep of the files that it replaces."""
    objects: dict[str, OldNode] = {}
    bones: dict[str, OldNode] = {}
    for asset in assets:
        for index, node in enumerate(asset.nodes):
            (bones if node.kind == "bone" else objects).setdefault(node.name, _old_node(asset, index))
    return OldFiles(objects, bones, tuple(dict.fromkeys(clip.name for asset in assets for clip in asset.clips)))


def _old_node(asset: Asset, index: int) -> OldNode:
    node, parent = asset.nodes[index], asset.parents[index]
    parent_name = asset.nodes[parent].name if parent >= 0 else None
    if node.mesh is None:
        return OldNode(node.kind, parent_name)
    mesh = asset.meshes[node.mesh]
    uv_maps, colours = (tuple(layer.name for layer in layers) for layers in (mesh.uvs, mesh.colours))
    return OldNode(node.kind, parent_name, asset.material_order(index), uv_maps, colours)
