"""Writes blend shapes, skins and the bind pose."""

import numpy as np

from ...asset import Asset, Mesh
from .encoder import Encoder

# Unity takes a shape whose normals all lie below a millionth for one without normals, and computes its own.
_LEAST_NORMAL_OFFSET = 1.1e-6


def write_shapes(out: Encoder, mesh: Mesh, geometry: int) -> list[int]:
    """Write a mesh's blend shapes, and return the ID of each shape's channel."""
    if not mesh.shapes:
        return []
    deformer = out.object("Deformer", mesh.name, "Deformer", "BlendShape")
    with out:
        out.constant("Version", "I", 100)
    out.connect(deformer, geometry)
    channels = []
    for shape in mesh.shapes:
        vertices, offsets, normal_offsets = shape.vertices, shape.offsets, shape.normal_offsets.copy()
        # Importers drop a shape that has no vertex.
        if not len(vertices):
            vertices, offsets, normal_offsets = np.zeros(1, np.intp), np.zeros((1, 3)), np.zeros((1, 3))
        if np.abs(normal_offsets).max() < _LEAST_NORMAL_OFFSET:
            normal_offsets[0, 0] = _LEAST_NORMAL_OFFSET
        target = out.object("Geometry", shape.name, "Geometry", "Shape")
        with out:
            out.constant("Version", "I", 100)
            out.array("Indexes", "i", vertices)
            out.array("Vertices", "d", offsets)
            out.array("Normals", "d", normal_offsets)
        channels.append(out.object("Deformer", shape.name, "SubDeformer", "BlendShapeChannel"))
        with out:
            out.constant("Version", "I", 100)
            out.record("DeformPercent", "D", 100 * shape.weight)
            out.array("FullWeights", "d", [100.0])
        out.connect(channels[-1], deformer)
        out.connect(target, channels[-1])
    return channels


def write_skin(out: Encoder, asset: Asset, mesh: Mesh, geometry: int) -> None:
    if not mesh.skin:
        return
    skin = out.object("Deformer", mesh.name, "Deformer", "Skin")
    with out:
        out.constant("Version", "I", 101)
        out.constant("Link_DeformAcuracy", "D", 50.0)
    out.connect(skin, geometry)
    for cluster in mesh.skin:
        bone = asset.nodes[cluster.node]
        number = out.object("Deformer", bone.name, "SubDeformer", "Cluster")
        with out:
            out.constant("Version", "I", 100)
            out.constant("UserData", "SS", "", "")
            if len(cluster.vertices):
                out.array("Indexes", "i", cluster.vertices)
                out.array("Weights", "d", cluster.weights)
            out.array("Transform", "d", cluster.mesh_to_bone.T)
            out.array("TransformLink", "d", cluster.bone_to_world.T)
        out.connect(number, skin)
        out.connect(bone.id, number)


def write_bind_pose(out: Encoder, asset: Asset) -> None:
    bound = [(node.id, node.bind_matrix) for node in asset.nodes if node.bind_matrix is not None]
    if not bound:
        return
    out.object("Pose", "Bind", "Pose", "BindPose")
    with out:
        out.record("Type", "S", "BindPose")
        out.record("Version", "I", 100)
        out.record("NbPoseNodes", "I", len(bound))
        for number, matrix in bound:
            with out.group("PoseNode"):
                out.record("Node", "L", number)
                out.array("Matrix", "d", matrix.T)
