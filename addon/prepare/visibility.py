"""Keeps a hidden parent from hiding its children, which it does in Unity but not in Blender."""

from dataclasses import replace

from ..asset import Asset
from ..asset.posing import with_ancestors


def with_parents_shown(asset: Asset) -> Asset:
    """An empty or an armature draws nothing itself, so it is written visible if anything below it is."""
    shown = [index for index, node in enumerate(asset.nodes) if node.visible]
    nodes = list(asset.nodes)
    for index in with_ancestors(asset.parents.tolist(), shown).tolist():
        if not nodes[index].visible and nodes[index].kind in ("empty", "armature"):
            nodes[index] = nodes[index]._replace(visible=True)
    return replace(asset, nodes=tuple(nodes))
