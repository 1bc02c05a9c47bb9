"""Splits an asset into its model and a file for each clip."""

from dataclasses import replace

from ..asset import Asset, AssetNode, Clip, Mesh
from ..asset.model import material_id


def clip_file(asset: Asset, clip: Clip) -> Asset:
    """The same nodes with this one clip, so that its paths are the model's.

    Unity finds the curves of shapes, visibility and materials only through a mesh, so a mesh stays if the clip has any
    of those. Others go.
    """
    weights = (
        (curve.target, curve.values - asset.meshes[curve.target].shapes[curve.component].weight)
        for curve in clip.curves
        if curve.channel == "shape"
    )
    targets = {curve.target for curve in clip.appearance}
    keyed = {index for index, material in enumerate(asset.materials) if material_id(material.name) in targets}
    with_materials = {node.mesh for node in asset.nodes if not keyed.isdisjoint(node.materials)}
    needed = {mesh for mesh, change in weights if change.any()}
    drawn = (node for node in asset.nodes if node.id in targets or node.mesh in with_materials)
    needed |= {node.mesh for node in drawn if node.mesh is not None}
    kept = {mesh: index for index, mesh in enumerate(sorted(needed))}
    used = sorted({material for node in asset.nodes if node.mesh in with_materials for material in node.materials})

    def kept_mesh(index: int) -> Mesh:
        mesh = asset.meshes[index]
        return mesh if index in with_materials else mesh._replace(face_materials=None)

    def bare(node: AssetNode) -> AssetNode:
        if node.mesh in kept:
            materials = tuple(map(used.index, node.materials)) if node.mesh in with_materials else ()
            return node._replace(mesh=kept[node.mesh], materials=materials)
        return node._replace(kind="empty", mesh=None, materials=()) if node.kind == "mesh" else node

    curves = (
        curve._replace(target=kept[curve.target]) if curve.channel == "shape" else curve
        for curve in clip.curves
        if curve.channel != "shape" or curve.target in kept
    )
    return replace(
        asset,
        nodes=tuple(map(bare, asset.nodes)),
        meshes=tuple(map(kept_mesh, kept)),
        materials=tuple(asset.materials[material] for material in used),
        clips=(clip._replace(curves=tuple(curves)),),
    )
