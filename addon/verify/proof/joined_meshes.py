"""Takes the joined meshes of a file apart again, so that each part is compared with its object like any other mesh.

The export says only which objects it has joined, in which order. Where a part ends and where its object stands is taken
from Blender. Each part hangs below the node that holds the whole, so an object that moves against that node is caught.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...asset import Asset, AssetNode, Layer, Mesh, node_id
from ...asset.model import JoinedMesh
from ...asset.posing import moved_points
from ...unity import batch
from ...unity.batch.arrays import Floats, ratio
from ...unity.batch.matrices import affine
from .expected import Expected, ExpectedForm


def taken_apart(asset: Asset, expected: Expected, index_of_id: Mapping[int, int], form: ExpectedForm) -> Asset:
    """The asset with a node for each joined object. A mesh that has other vertices than its parts is left whole."""
    if not form.joined:
        return asset
    nodes, meshes, parents = list(asset.nodes), list(asset.meshes), asset.parents.tolist()
    node_of_id = {node.id: index for index, node in enumerate(nodes)}
    added: list[Floats] = []
    for holder, whole in enumerate(asset.nodes):
        sources = form.joined.get(whole.id, ())
        indices = [index_of_id.get(source.id, -1) for source in sources]
        shown = [mesh.mesh for index in indices if index >= 0 and (mesh := expected.nodes[index].mesh)]
        ends = np.cumsum([0, *(len(mesh.positions) for mesh in shown)]).tolist()
        if whole.mesh is None or not sources or len(shown) != len(sources):
            continue
        if ends[-1] != len(asset.meshes[whole.mesh].positions):
            continue
        axes = np.array([form.other_axes.get(source.id, form.local_axes["mesh"]) for source in sources])
        worlds = expected.base.worlds[0, indices] @ affine(axes)
        for number, (source, matrix) in enumerate(zip(sources, batch.inverse(worlds[0]) @ worlds, strict=True)):
            part = _part(asset.meshes[whole.mesh], range(ends[number], ends[number + 1]), matrix, source)
            part, materials = _with_used_materials(part, whole.materials)
            node = whole._replace(mesh=len(meshes), materials=materials)
            meshes.append(part)
            if number == 0:
                nodes[holder] = node
                continue
            if (emptied := node_of_id.get(source.id)) is not None and nodes[emptied].mesh is None:
                nodes[emptied] = nodes[emptied]._replace(id=node_id(source.id, "emptied"))
            # One node cannot hold a skew, but two can.
            left, stretch, right = np.linalg.svd(matrix[:3, :3])
            added += [affine(left * stretch, matrix[:3, 3]), affine(right)]
            parents += [holder, len(nodes)]
            nodes.append(AssetNode(node_id(source.id, "joined"), "", "empty"))
            nodes.append(node._replace(id=source.id, name=expected.nodes[indices[number]].name or ""))
    positions, rotations, scales = batch.decompose(np.reshape(added, (-1, 4, 4)))
    return replace(
        asset,
        nodes=tuple(nodes),
        parents=np.array(parents, dtype=np.intp),
        positions=np.concatenate([asset.positions, positions]),
        rotations=np.concatenate([asset.rotations, rotations]),
        scales=np.concatenate([asset.scales, scales]),
        meshes=tuple(meshes),
    )


def _part(whole: Mesh, vertices: range, to_whole: Floats, source: JoinedMesh) -> Mesh:
    """The faces on these vertices, in the space of the node that `to_whole` places."""
    sizes = np.diff(whole.face_ends, prepend=0)
    starts = whole.face_ends - sizes
    first_vertices = whole.corner_vertices[starts]
    faces = np.flatnonzero((first_vertices >= vertices.start) & (first_vertices < vertices.stop))
    sizes, starts = sizes[faces], starts[faces]
    steps = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    if np.linalg.det(to_whole) < 0:
        steps = -steps % sizes.repeat(sizes)
    corners = starts.repeat(sizes) + steps
    normals = whole.normals[corners] @ to_whole[:3, :3]

    def named(layers: Sequence[Layer], names: Sequence[str]) -> tuple[Layer, ...]:
        return tuple(Layer(name, layer.values[corners]) for name, layer in zip(names, layers, strict=False))

    return Mesh(
        whole.name,
        moved_points(batch.inverse(to_whole), whole.positions[vertices.start : vertices.stop]),
        whole.corner_vertices[corners] - vertices.start,
        sizes.cumsum(),
        ratio(normals, np.linalg.norm(normals, axis=1, keepdims=True)),
        face_materials=None if whole.face_materials is None else whole.face_materials[faces],
        uvs=named(whole.uvs, source.uv_maps),
        colours=named(whole.colours, source.colours),
    )


def _with_used_materials(mesh: Mesh, materials: tuple[int, ...]) -> tuple[Mesh, tuple[int, ...]]:
    if mesh.face_materials is None or not materials:
        return mesh, materials
    slots, face_materials = np.unique(mesh.face_materials, return_inverse=True)
    return mesh._replace(face_materials=face_materials), tuple(np.take(materials, slots, mode="clip").tolist())
