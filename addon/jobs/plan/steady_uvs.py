"""Keeps a bevelled model's file from changing at every export.

Blender's Bevel modifier adds UVs up in the order of their addresses in memory, so their last bit varies.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...asset import Asset, Layer
from ...blender.scope.export_filter import with_instanced
from ...blender.scope.split import Part
from ...errors import FileError
from ...fbx.read.asset import read_fbx

# A few steps of a 32-bit float.
_NOISE = 3e-7


def with_steady_uvs(asset: Asset, part: Part, path: Path) -> Asset:
    """The asset with the UV maps of the file at `path`, where they differ only by that noise."""
    if not any(modifier.type == "BEVEL" for obj in with_instanced(part.objects) for modifier in obj.modifiers):
        return asset
    meshes = list(asset.meshes)
    with suppress(FileError):
        old = read_fbx(path)
        old_mesh_of = {node.id: node.mesh for node in old.nodes if node.mesh is not None}
        pairs = {node.mesh: old_mesh_of[node.id] for node in asset.nodes if node.id in old_mesh_of}
        for new, earlier in pairs.items():
            if new is not None and len(meshes[new].uvs) == len(old_uvs := old.meshes[earlier].uvs):
                meshes[new] = meshes[new]._replace(uvs=tuple(map(_steady, meshes[new].uvs, old_uvs)))
    return replace(asset, meshes=tuple(meshes))


def _steady(new: Layer, old: Layer) -> Layer:
    is_same = new.values.shape == old.values.shape and np.allclose(new.values, old.values, _NOISE, _NOISE)
    return new._replace(values=old.values.astype(new.values.dtype)) if is_same else new
