"""Settles the conventions of an export that is to resemble Blender's own exporter, or the file that it replaces."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...asset import Asset
from ...errors import SettingsError
from ...settings import Settings
from ...settings.drop_in import OldFiles, OldNode, StockStyle
from .file_record import CONVENTIONS, FileRecord, read_record
from .old_nodes import old_nodes_at

# A file in the style of Blender's exporter cannot have these options.
_NOT_IN_STOCK_STYLE = {"forward": "-Y", "rig": "as-is", "bone_axis": "Y", "camera_leaves": False}
_DECIDED_BY_EXPLICIT_MATCH = ("route", "forward", "leaf_bones", "armature_node")


def in_style_of_route(settings: Settings, unit_scale: float) -> Settings:
    """Our own writer serves every route, so the result is on route `clean`, in another's style."""
    if settings.traits.written_by_gltf_exporter:
        raise SettingsError("export writes FBX, so its route is clean, fbx or blend")
    if settings.traits.written_by_true_up:
        return settings
    style = StockStyle(settings.route, unit_scale if settings.traits.has_unit_in_header else 0.01)
    leaf_bones = settings.leaf_bones or "leaf_bones" not in settings.chosen
    return replace(settings, route="clean", stock=style, leaf_bones=leaf_bones, forward="-Y")


def in_conventions_of(record: FileRecord, settings: Settings, has_rig: bool) -> Settings:
    """The settings that write a file like the recorded one. An option that the artist gave wins.

    Where the artist gave `match` itself, the file's axes, skeleton and takes win over those options too.
    """
    is_explicit = "match" in settings.chosen
    chosen = settings.chosen.difference(_DECIDED_BY_EXPLICIT_MATCH if is_explicit else ())
    values: dict[str, Any] = {
        name: record.options.get(name, getattr(Settings, name)) for name in CONVENTIONS if name not in chosen
    }
    if is_explicit and settings.clips == "scene":
        values["clips"] = "auto"
    asks_for_other_bones = has_rig and not is_explicit and (settings.rig, settings.bone_axis) != ("as-is", "Y")
    if "route" in chosen:
        values |= {"forward": "-Y"} if settings.stock else {}
    elif record.style is None:
        values["stock"] = None
    elif asks_for_other_bones or ("forward" in chosen and settings.forward != "-Y"):
        values["leaf_bones"] = settings.leaf_bones
    else:
        values |= {"stock": record.style, **_NOT_IN_STOCK_STYLE}
    return replace(settings, **values)


def as_recorded_at(path: Path, settings: Settings, has_rig: bool) -> Settings:
    """The nodes that an export over `path` will keep, and its conventions as far as the file there records them."""
    if not settings.match:
        return settings
    settings, record = replace(settings, old_files=old_nodes_at(path)), read_record(path)
    return in_conventions_of(record, settings, has_rig) if record else settings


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
