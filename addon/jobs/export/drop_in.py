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

# Files in the style of Blender's exporter have these at their defaults.
_NOT_IN_STOCK_STYLE = ("forward", "rig", "bone_axis", "camera_leaves")
_DECIDED_BY_EXPLICIT_MATCH = frozenset({"route", "forward", "leaf_bones", "armature_node"})


def in_style_of_route(settings: Settings, unit_scale: float) -> Settings:
    """Our own writer serves every route, so the result is on route `clean`, in another's style."""
    if settings.route == "gltf":
        raise SettingsError("export writes FBX, so its route is clean, fbx or blend")
    if settings.route == "clean":
        return settings
    style = StockStyle(settings.route, 0.01 if settings.route == "fbx" else unit_scale)
    leaf_bones = settings.leaf_bones or "leaf_bones" not in settings.chosen
    return replace(settings, route="clean", stock=style, leaf_bones=leaf_bones, forward="-Y")


def in_conventions_of(record: FileRecord, settings: Settings) -> Settings:
    """The settings that write a file like the recorded one. An option that the artist gave wins.

    Where the artist gave `match` itself, the file's axes and skeleton win over those options too.
    """
    chosen = settings.chosen
    if "match" in chosen:
        chosen = chosen.difference(_DECIDED_BY_EXPLICIT_MATCH, _NOT_IN_STOCK_STYLE if record.style else ())
    values: dict[str, Any] = {
        name: record.options.get(name, getattr(Settings, name)) for name in CONVENTIONS if name not in chosen
    }
    if "route" in chosen:
        return replace(settings, **values | ({"forward": "-Y"} if settings.stock else {}))
    if any(getattr(settings, name) != getattr(Settings, name) for name in chosen.intersection(_NOT_IN_STOCK_STYLE)):
        return replace(settings, **values | ({"leaf_bones": settings.leaf_bones} if record.style else {}))
    return replace(settings, **values, stock=record.style)


def as_recorded_at(path: Path, settings: Settings) -> Settings:
    """The conventions that an export over `path` will have, as far as the file there records them."""
    record = read_record(path) if settings.match else None
    return in_conventions_of(record, settings) if record else settings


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
