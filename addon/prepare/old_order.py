"""Keeps the order of materials, UV maps and colours that the file being replaced has.

Prefabs assign materials by their index in a renderer, and shaders read UV maps by their index in a mesh.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..asset import Asset, Layer, Mesh
from ..asset.materials import ADDED_UV_MAP
from ..settings.resolved import OldFiles
from ..unity.batch.arrays import Indices


def in_old_order(asset: Asset, old_files: OldFiles, with_layers: bool) -> Asset:
    """Each mesh ordered as it is in the old file. A shared mesh follows the first node that was there."""
    meshes, done = list(asset.meshes), set()
    for index, node in enumerate(asset.nodes):
        if node.mesh is None or node.mesh in done or (old := old_files.objects.get(node.name)) is None:
            continue
        done.add(node.mesh)
        mesh, materials = meshes[node.mesh], asset.material_order(index) if len(node.materials) > 1 else ()
        if (wanted := _in_old_places(materials, old.materials)) != list(materials):
            names = [asset.materials[material].name for material in node.materials]
            mesh = _starting_with(mesh, [names.index(name) for name in wanted])
        if with_layers:
            uv_maps = uv_maps_in_old_order([layer.name for layer in mesh.uvs], old.uv_maps)
            colours = _in_old_places([layer.name for layer in mesh.colours], old.colours)
            mesh = mesh.with_layers_first(uv_maps, colours)
        meshes[node.mesh] = mesh
    return replace(asset, meshes=tuple(meshes))


def uv_maps_in_old_order(names: Sequence[str], old_names: Sequence[str]) -> list[str]:
    """A set that is added for a bake stays first. It has moved the UV map that was first to the end."""
    if names and names[0] == ADDED_UV_MAP:
        return list(names)
    if old_names and old_names[0] == ADDED_UV_MAP:
        old_names = [*old_names[1:][-1:], *old_names[1:-1]]
    return _in_old_places(names, old_names)


def _in_old_places(names: Sequence[str], old_names: Sequence[str]) -> list[str]:
    """`names` in the old order. A new one takes the place of one that is gone, or else comes last."""
    new = [name for name in names if name not in old_names]
    ordered = []
    for name in dict.fromkeys(old_names):
        if name in names:
            ordered.append(name)
        elif new:
            ordered.append(new.pop(0))
    return ordered + new


def _starting_with(mesh: Mesh, materials: Sequence[int]) -> Mesh:
    """The mesh with a face of each of these materials moved to the front. Unity lists them by their first faces."""
    assert mesh.face_materials is not None
    firsts = [int(np.argmax(mesh.face_materials == material)) for material in materials]
    faces = np.concatenate([firsts, np.delete(np.arange(len(mesh.face_ends)), firsts)])
    sizes = np.diff(mesh.face_ends, prepend=0)[faces]
    ends = sizes.cumsum()
    corners = np.arange(ends[-1]) + (mesh.face_ends[faces] - ends).repeat(sizes)
    return mesh._replace(
        corner_vertices=mesh.corner_vertices[corners],
        face_ends=ends,
        normals=mesh.normals[corners],
        edge_corners=None if mesh.edge_corners is None else corners.argsort()[mesh.edge_corners],
        face_materials=mesh.face_materials[faces],
        uvs=_at_corners(mesh.uvs, corners),
        colours=_at_corners(mesh.colours, corners),
        tangents=_at_corners(mesh.tangents, corners),
        binormals=_at_corners(mesh.binormals, corners),
    )


def _at_corners(layers: Sequence[Layer], corners: Indices) -> tuple[Layer, ...]:
    return tuple(Layer(name, values[corners]) for name, values in layers)
