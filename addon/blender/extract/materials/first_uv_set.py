"""Chooses a mesh's first UV set, through which Unity's Standard and URP Lit shaders read all their images."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ....asset import AssetNode, Layer, Mesh
from ....asset.materials import ADDED_UV_MAP
from ....prepare.old_order import uv_maps_in_old_order
from ....prepare.uv_layout import tangents_for, unwrap
from ....settings import Settings
from ....unity.batch.arrays import Floats
from .mesh_uses import MeshUse

_MOST_UV_MAPS = 8


class SlotUvs(NamedTuple):
    """What the first UV set must hold for the faces of one material slot."""

    use: MeshUse
    uv_map: str | None
    """The UV map that has these UVs. None for new ones."""
    uvs: Floats
    is_fit: bool
    """False if the faces have no place of their own in these UVs, but the mesh may have no others."""


class FirstUvSet:
    """Collects the UVs that each material slot of one mesh needs."""

    def __init__(
        self, mesh: Mesh, nodes: Sequence[AssetNode], settings: Settings, project_allows_new: Callable[[], bool]
    ) -> None:
        """`nodes` show the mesh. `project_allows_new` is asked before a mesh of the old file gets a new first set."""
        old_nodes = settings.old_files.objects if settings.old_files else {}
        self._old_names = next((old_nodes[node.name].uv_maps for node in nodes if node.name in old_nodes), ())
        if not settings.active_first:
            mesh = mesh.with_layers_first(uv_maps_in_old_order([name for name, _ in mesh.uvs], self._old_names), [])
        self._mesh, self._settings, self._project_allows_new = mesh, settings, project_allows_new
        self._names = [layer.name for layer in mesh.uvs]
        self._first = self._names[0] if self._names else ""
        self._parts: list[SlotUvs] = []

    def choose(self, use: MeshUse, wanted: str | None) -> SlotUvs:
        """The UVs for a slot whose material reads the UV map `wanted`, or with None is to be baked on the mesh."""
        name, is_fit = self._uv_map_for(use, wanted)
        if name is None:
            uvs = unwrap(use.faces, margin=max(2 / self._settings.bake_size, 1 / 256))
        else:
            uvs = use.uvs(name)[use.faces.corners]
        self._parts.append(SlotUvs(use, name, uvs, is_fit))
        return self._parts[-1]

    def mesh(self) -> Mesh:
        """The mesh with all the chosen UVs in its first set."""
        if all(part.uv_map == self._first for part in self._parts):
            return self._mesh
        return _with_added_uv_map(self._mesh, self._parts)

    def _uv_map_for(self, use: MeshUse, wanted: str | None) -> tuple[str | None, bool]:
        # An old file without an added set keeps its first UV map wherever a bake on that will do.
        prefers_adding = not self._old_names or self._old_names[0] == ADDED_UV_MAP
        if wanted == self._first or (wanted and prefers_adding and self._may_add()):
            return wanted, True
        if self._first and use.can_bake_on(self._first):
            return self._first, True
        if not self._may_add():
            return self._first, False
        return wanted or next(filter(use.can_bake_on, self._names[1:]), None), True

    def _may_add(self) -> bool:
        if len(self._names) >= _MOST_UV_MAPS or (self._settings.active_first and len(self._names) > 1):
            return False
        has_old_order = self._names and self._old_names and self._old_names[0] != ADDED_UV_MAP
        return not has_old_order or self._project_allows_new()


def _with_added_uv_map(mesh: Mesh, parts: Sequence[SlotUvs]) -> Mesh:
    """The mesh with a new first UV set, which is made of these parts.

    The set that was first goes last, so that the one for lightmaps stays second.
    """
    corners = len(mesh.corner_vertices)
    taken = {layer.name for layer in mesh.uvs}
    name = next(name for name in numbered(ADDED_UV_MAP) if name not in taken)
    uvs: Any = mesh.uvs[0].values.copy() if mesh.uvs else np.zeros((corners, 2), np.float32)
    for use, _, values, _ in parts:
        uvs[use.faces.corners] = values

    def in_front(layers: tuple[Layer, ...], values: Floats) -> tuple[Layer, ...]:
        return Layer(name, values), *layers[1:], *layers[:1]

    mesh = mesh._replace(uvs=in_front(mesh.uvs, uvs))
    if not mesh.tangents:
        return mesh
    tangents, binormals = mesh.tangents[0].values.copy(), mesh.binormals[0].values.copy()
    for use, source, values, _ in parts:
        at = use.faces.corners
        if source is None:
            tangents[at], binormals[at] = tangents_for(use.faces, values, mesh.normals[at])
        else:
            tangents[at], binormals[at] = dict(mesh.tangents)[source][at], dict(mesh.binormals)[source][at]
    return mesh._replace(tangents=in_front(mesh.tangents, tangents), binormals=in_front(mesh.binormals, binormals))


def numbered(name: str) -> Iterator[str]:
    """The name, and then the name with each number from 2 on."""
    yield name
    yield from (f"{name}_{number}" for number in count(2))
