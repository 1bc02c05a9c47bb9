"""Puts meshes into their nodes' axes, and moves an asset in its world."""

from dataclasses import replace

import numpy as np

from ..asset import Asset, Clip, Layer, Mesh
from ..asset.posing import moved_points
from ..motion.rotations import continuous_euler
from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.blocks import row_blocks

# Fewer directions than this take too little memory to be worth keeping at 32 bits.
_FEWEST_KEPT_NARROW = 512


def with_meshes_in_node_axes(asset: Asset, node_frames: Floats) -> Asset:
    """Convert each mesh from its object's axes to its node's. `node_frames` has the 3×3 for the way back."""
    users = {node.mesh: index for index, node in enumerate(asset.nodes) if node.mesh is not None}
    to_nodes = np.linalg.inv(node_frames[[users[index] for index in range(len(asset.meshes))]]).swapaxes(1, 2)
    turns = to_nodes / np.linalg.norm(to_nodes[:, :1], axis=2, keepdims=True)
    return replace(asset, meshes=tuple(map(_transformed, asset.meshes, to_nodes, turns)))


def _transformed(mesh: Mesh, points_by: Floats, directions_by: Floats) -> Mesh:
    """Multiply the mesh's points and directions, as row vectors, by these 3×3 matrices."""
    mesh = mesh._replace(positions=mesh.positions @ points_by, normals=_turned(mesh.normals, directions_by))
    if not (mesh.tangents or mesh.binormals or mesh.shapes):
        return mesh
    return mesh._replace(
        tangents=tuple(Layer(name, _turned(values, directions_by)) for name, values in mesh.tangents),
        binormals=tuple(Layer(name, _turned(values, directions_by)) for name, values in mesh.binormals),
        shapes=tuple(
            shape._replace(offsets=shape.offsets @ points_by, normal_offsets=shape.normal_offsets @ directions_by)
            for shape in mesh.shapes
        ),
    )


def _turned(directions: Floats, turn: Floats) -> Floats:
    """`directions @ turn`. Many of them keep their 32 bits under a turn that only swaps and flips the axes."""
    if len(directions) < _FEWEST_KEPT_NARROW or not np.array_equal(turn, np.sign(turn)):
        return directions @ turn
    turned = np.empty_like(directions)
    for block in row_blocks(len(directions)):
        turned[block] = directions[block] @ turn
    return turned


def moved(asset: Asset, move: Floats) -> Asset:
    """The whole asset shifted and turned by a 4×4 matrix, in its clips and its bind pose too."""
    top = asset.parents < 0
    turn = None if np.allclose(move[:3, :3], np.eye(3), 0, 1e-9) else batch.matrix_to_quaternion(move[:3, :3])
    nodes = (
        node if node.bind_matrix is None else node._replace(bind_matrix=move @ node.bind_matrix) for node in asset.nodes
    )
    meshes = (
        mesh._replace(skin=tuple(cluster._replace(bone_to_world=move @ cluster.bone_to_world) for cluster in mesh.skin))
        for mesh in asset.meshes
    )
    clips = (_moved_clip(asset, clip, move, turn) for clip in asset.clips)
    positions, rotations = asset.positions.copy(), asset.rotations.copy()
    positions[top] = moved_points(move, positions[top])
    if turn is not None:
        rotations[top] = batch.multiply(turn, rotations[top])
    return replace(
        asset, nodes=tuple(nodes), positions=positions, rotations=rotations, meshes=tuple(meshes), clips=tuple(clips)
    )


def _moved_clip(asset: Asset, clip: Clip, move: Floats, turn: Floats | None) -> Clip:
    """Move the curves of top-level nodes. A keyed channel has a curve for each axis, with keys at the same times."""
    changed = ("position",) if turn is None else ("position", "rotation")
    axes: dict[tuple[str, int], dict[int, Floats]] = {}
    for curve in clip.curves:
        if curve.channel in changed and asset.parents[curve.target] < 0:
            axes.setdefault((curve.channel, curve.target), {})[curve.component] = curve.values
    values = {}
    for (channel, node), curves in axes.items():
        keys = np.column_stack([curves[axis] for axis in range(3)])
        if channel == "position" or turn is None:
            values[channel, node] = moved_points(move, keys)
        else:
            values[channel, node] = continuous_euler(
                batch.multiply(turn, batch.euler_to_quaternion(keys, "XYZ")), "XYZ"
            )
    moved_curves = (
        curve._replace(values=values[curve[:2]][:, curve.component]) if curve[:2] in values else curve
        for curve in clip.curves
    )
    return clip._replace(curves=tuple(moved_curves))
