"""Joins the meshes of a model that never move against each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from ..asset import Asset, AssetNode, Layer, Material, Mesh
from ..asset.materials import Surface
from ..asset.model import JoinedMesh, skew_node_id
from ..asset.posing import moved_points, with_ancestors, with_descendants, world_matrices
from ..settings.resolved import OldNode
from ..unity.batch.arrays import Floats, ratio
from .hierarchy import keyed_nodes, with_only_nodes
from .levels import levels_in

# A node whose shortest axis is a smaller share of its longest is flattened, and its normals cannot be carried over.
_FLAT = 1e-6


def with_meshes_joined(asset: Asset, old_nodes: Mapping[str, OldNode]) -> Asset:
    """Put each group of meshes into the node of one of them. The others stay as empties if they have children."""
    worlds = world_matrices(asset, None, np.zeros(1), np.arange(len(asset.nodes)))[0]
    axes = np.linalg.svd(np.nan_to_num(worlds[:, :3, :3]), compute_uv=False)
    groups = [group for group in _groups(asset, (axes[:, 2] <= _FLAT * axes[:, 0]).tolist()) if len(group) > 1]
    if not groups:
        return asset
    asset, blank = _with_blank_material(asset, groups)
    nodes, meshes, parents, emptied = list(asset.nodes), list(asset.meshes), asset.parents.tolist(), set()

    def unfitness(index: int) -> tuple[bool, int, bool, str]:
        """The holder is the one that it was in the old file, or else the topmost, and rather one that is unscaled."""
        old = old_nodes.get(nodes[index].name)
        is_scaled = not np.allclose(asset.scales[index], 1, atol=1e-4)
        return not (old and old.has_mesh), len(with_ancestors(parents, [index])), is_scaled, nodes[index].name

    for group in groups:
        holder = min(group, key=unfitness)
        members = [holder, *sorted(set(group) - {holder}, key=lambda index: (nodes[index].name, nodes[index].id))]
        mesh, materials = _joined(asset, members, np.linalg.inv(worlds[holder]) @ worlds[members], blank)
        sources = tuple(_source(asset, nodes[index]) for index in members)
        nodes[holder] = nodes[holder]._replace(mesh=len(meshes), materials=materials, joined=sources)
        meshes.append(mesh)
        for index in members[1:]:
            nodes[index] = nodes[index]._replace(kind="empty", mesh=None, materials=())
            emptied.add(index)
    skew_ids = {skew_node_id(nodes[index].id) for index in emptied}
    needed = (index for index, node in enumerate(nodes) if index not in emptied and node.id not in skew_ids)
    kept = with_ancestors(parents, [*needed, *keyed_nodes(asset)]).tolist()
    return with_only_nodes(replace(asset, nodes=tuple(nodes), meshes=tuple(meshes)), kept)


def _groups(asset: Asset, is_flat: Sequence[bool]) -> list[list[int]]:
    """The mesh nodes that may be joined, grouped by what carries them and by their level of detail."""
    moving, switched, levels = _moving_nodes(asset), asset.appearance_targets("visibility"), levels_in(asset)
    bones = {cluster.node for mesh in asset.meshes for cluster in mesh.skin}
    children = asset.children()
    below_levels = with_descendants(children, [child for level in levels for child in children.get(level, ())])
    carriers: dict[int, int] = {-1: -1}
    groups: dict[object, list[int]] = {}
    for index, (node, parent) in enumerate(zip(asset.nodes, asset.parents.tolist(), strict=True)):
        carriers[index] = index if index in moving or node.kind == "bone" else carriers[parent]
        if node.mesh is None or node.collider or node.properties or not node.visible or node.id in switched:
            continue
        mesh = asset.meshes[node.mesh]
        if mesh.skin or mesh.shapes or not len(mesh.face_ends) or is_flat[index] or index in bones:
            continue
        if index in levels or index not in below_levels:
            groups.setdefault((carriers[index], levels[index].number if index in levels else None), []).append(index)
    return list(groups.values())


def _moving_nodes(asset: Asset) -> set[int]:
    """A clip that moves nothing has curves that hold a node's scale, and those do not count."""
    return {
        curve.target
        for clip in asset.clips
        for curve in clip.curves
        if curve.channel in ("position", "rotation")
        or (curve.channel == "scale" and not np.allclose(curve.values, asset.scales[curve.target, curve.component]))
    }


def _with_blank_material(asset: Asset, groups: Sequence[Sequence[int]]) -> tuple[Asset, int]:
    """The asset with a material for the faces that have none and would otherwise take another's, and its index."""
    if all(len({bool(asset.nodes[index].materials) for index in group}) == 1 for group in groups):
        return asset, -1
    taken = {material.name for material in asset.materials}
    name = next(name for length in count() if (name := f"No Material{'_' * length}") not in taken)
    return replace(asset, materials=(*asset.materials, Material(name, surface=Surface()))), len(asset.materials)


def _source(asset: Asset, node: AssetNode) -> JoinedMesh:
    mesh = asset.meshes[node.mesh or 0]
    uv_maps, colours = (tuple(layer.name for layer in layers) for layers in (mesh.uvs, mesh.colours))
    materials = tuple(asset.materials[material].name for material in node.materials)
    return JoinedMesh(node.id, uv_maps, colours, node.name, materials)


def _joined(asset: Asset, members: Sequence[int], matrices: Floats, blank: int) -> tuple[Mesh, tuple[int, ...]]:
    """One mesh of those of these nodes, each moved by its matrix, and the materials that it uses."""
    nodes = [asset.nodes[index] for index in members]
    parts = [_moved(asset.meshes[node.mesh or 0], matrix) for node, matrix in zip(nodes, matrices, strict=True)]
    first_vertices = np.cumsum([0, *(len(part.positions) for part in parts[:-1])])
    first_corners = np.cumsum([0, *(len(part.corner_vertices) for part in parts[:-1])])
    sizes = [len(part.corner_vertices) for part in parts]
    mesh = Mesh(
        parts[0].name,
        np.concatenate([part.positions for part in parts]),
        np.concatenate([part.corner_vertices + first for part, first in zip(parts, first_vertices, strict=True)]),
        np.concatenate([part.face_ends + first for part, first in zip(parts, first_corners, strict=True)]),
        np.concatenate([part.normals for part in parts]),
        uvs=_joined_layers([part.uvs for part in parts], sizes, (0, 0)),
        colours=_joined_layers([part.colours for part in parts], sizes, (1, 1, 1, 1)),
        tangents=_joined_layers([part.tangents for part in parts], sizes, (1, 0, 0)),
        binormals=_joined_layers([part.binormals for part in parts], sizes, (0, 1, 0)),
        properties=parts[0].properties,
    )
    pairs = zip(parts, first_corners, strict=True)
    edges = [part.edge_corners + first for part, first in pairs if part.edge_corners is not None]
    smooth = [part.smooth_edges for part in parts if part.smooth_edges is not None]
    if len(edges) == len(smooth) == len(parts):
        mesh = mesh._replace(edge_corners=np.concatenate(edges), smooth_edges=np.concatenate(smooth))
    if not any(node.materials for node in nodes):
        return mesh, ()
    slot_of: dict[int, int] = {}
    face_slots = []
    for node, part in zip(nodes, parts, strict=True):
        slots = [slot_of.setdefault(material, len(slot_of)) for material in node.materials or (blank,)]
        faces = np.zeros(len(part.face_ends), np.intp) if part.face_materials is None else part.face_materials
        face_slots.append(np.take(slots, faces, mode="clip"))
    return mesh._replace(face_materials=np.concatenate(face_slots)), tuple(slot_of)


def _joined_layers(
    by_part: Sequence[Sequence[Layer]], corner_counts: Sequence[int], filling: Sequence[float]
) -> tuple[Layer, ...]:
    """Join the first layers of all parts, then the second, and so on. Unity reads them by place, not by name."""
    joined: dict[str, Floats] = {}
    for place in range(max(map(len, by_part))):
        name = next(layers[place].name for layers in by_part if place < len(layers))
        while name in joined:
            name += "_"
        joined[name] = np.concatenate(
            [
                layers[place].values if place < len(layers) else np.tile(filling, (corners, 1))
                for layers, corners in zip(by_part, corner_counts, strict=True)
            ]
        )
    return tuple(Layer(name, values) for name, values in joined.items())


def _moved(mesh: Mesh, matrix: Floats) -> Mesh:
    """The mesh in another node's space. A mirror would turn its faces inside out, so their corners are reversed."""
    linear, corners = matrix[:3, :3], np.arange(len(mesh.corner_vertices))
    edge_corners = mesh.edge_corners
    if np.linalg.det(linear) < 0:
        sizes = np.diff(mesh.face_ends, prepend=0)
        starts, lengths = (mesh.face_ends - sizes).repeat(sizes), sizes.repeat(sizes)
        if edge_corners is not None:
            edge_corners = (starts + (starts - corners - 1) % lengths)[edge_corners]
        corners = starts + (starts - corners) % lengths

    def turned(directions: Floats, by: Floats) -> Floats:
        moved = directions[corners] @ by
        return ratio(moved, np.linalg.norm(moved, axis=1, keepdims=True))

    return mesh._replace(
        positions=moved_points(matrix, mesh.positions),
        corner_vertices=mesh.corner_vertices[corners],
        normals=turned(mesh.normals, np.linalg.inv(linear)),
        edge_corners=edge_corners,
        uvs=tuple(Layer(name, values[corners]) for name, values in mesh.uvs),
        colours=tuple(Layer(name, values[corners]) for name, values in mesh.colours),
        tangents=tuple(Layer(name, turned(values, linear.T)) for name, values in mesh.tangents),
        binormals=tuple(Layer(name, turned(values, linear.T)) for name, values in mesh.binormals),
    )
