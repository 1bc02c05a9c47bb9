"""Splits an asset into its model and a file for each clip."""

from dataclasses import replace

from ..asset import Asset, AssetNode, Clip


def clip_file(asset: Asset, clip: Clip) -> Asset:
    """The same nodes with this one clip, so that its paths are the model's.

    Unity finds a shape's curves only through its mesh, so a mesh stays if the clip moves its shapes. Others go.
    """
    weights = (
        (curve.target, curve.values - asset.meshes[curve.target].shapes[curve.component].weight)
        for curve in clip.curves
        if curve.channel == "shape"
    )
    kept = {mesh: index for index, mesh in enumerate(sorted({mesh for mesh, change in weights if change.any()}))}

    def bare(node: AssetNode) -> AssetNode:
        if node.mesh in kept:
            return node._replace(mesh=kept[node.mesh], materials=())
        return node._replace(kind="empty", mesh=None, materials=()) if node.kind == "mesh" else node

    curves = (
        curve._replace(target=kept[curve.target]) if curve.channel == "shape" else curve
        for curve in clip.curves
        if curve.channel != "shape" or curve.target in kept
    )
    return replace(
        asset,
        nodes=tuple(map(bare, asset.nodes)),
        meshes=tuple(asset.meshes[mesh]._replace(face_materials=None) for mesh in kept),
        materials=(),
        clips=(clip._replace(curves=tuple(curves)),),
    )
