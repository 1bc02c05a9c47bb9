"""The little that planning needs to know of an old FBX and its `.meta`.

An export remembers it of the files that it writes, so that the next one need not parse those that stay as they are.
"""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...asset import Asset
from ...settings.resolved import OldNode
from ...unity_project.conventions import has_turned_top_nodes
from ...unity_project.model_meta import ModelMeta
from .file_record import FileRecord


class FbxOutline(NamedTuple):
    objects: Mapping[str, OldNode]
    bones: Mapping[str, str | None]
    """The name of each bone's parent."""
    takes: tuple[str, ...]
    frame_rate: float
    record: FileRecord | None
    likeness: object
    """Equal for files that look as if they were made in the same way."""

    @classmethod
    def of(cls, asset: Asset, record: FileRecord | None, is_written_by_true_up: bool) -> "FbxOutline":
        objects: dict[str, OldNode] = {}
        bones: dict[str, str | None] = {}
        for index, node in enumerate(asset.nodes):
            if node.kind != "bone":
                objects.setdefault(node.name, _old_node(asset, index))
            else:
                bones.setdefault(node.name, _old_node(asset, index).parent)
        is_in_hundreds = bool((np.abs(asset.scales[asset.parents < 0]) > 10).any())
        header = is_written_by_true_up, asset.metres_per_unit, asset.axes.tobytes()
        likeness = header, is_in_hundreds, has_turned_top_nodes(asset)
        return cls(objects, bones, tuple(clip.name for clip in asset.clips), asset.frame_rate, record, likeness)


class MetaOutline(NamedTuple):
    digest: bytes | None
    """None if there is no `.meta`."""
    guid: str | None
    values: Mapping[str, Any]
    """The importer's settings, by field name."""
    lists_clips: bool

    @classmethod
    def of(cls, content: bytes | None, parsed: ModelMeta) -> "MetaOutline":
        digest = None if content is None else hashlib.sha256(content).digest()
        return cls(digest, parsed.guid, parsed.values, bool(parsed.clips))

    @property
    def exists(self) -> bool:
        return self.digest is not None


class KnownModel(NamedTuple):
    """A model as an export left it. Its outlines hold for as long as the two files keep their digests."""

    fbx_digest: bytes | None
    fbx: FbxOutline
    meta: MetaOutline


def _old_node(asset: Asset, index: int) -> OldNode:
    node, parent = asset.nodes[index], asset.parents[index]
    parent_name = asset.nodes[parent].name if parent >= 0 else None
    if node.mesh is None:
        light_units = node.light.units if node.light and node.light.kind != "SUN" else None
        return OldNode(parent_name, light_units=light_units)
    mesh = asset.meshes[node.mesh]
    uv_maps, colours = (tuple(layer.name for layer in layers) for layers in (mesh.uvs, mesh.colours))
    return OldNode(parent_name, asset.material_order(index), uv_maps, colours, is_visible=node.visible, has_mesh=True)
