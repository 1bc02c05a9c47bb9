"""Digests of what Blender has evaluated: the meshes that modifiers and curves make, and instances.

The data that these come from does not tell all. After `foreach_set`, Blender shows the old result until it updates.
"""

import hashlib
from collections import defaultdict
from functools import cache, cached_property
from typing import Any

import numpy as np

from ...files.digests import FileDigests
from .geometry import add_geometry
from .walk import Walk

_WITH_MESH = ("MESH", "CURVE", "SURFACE", "FONT", "META")


class EvaluatedDigests:
    """For one state of a dependency graph."""

    def __init__(self, depsgraph: Any) -> None:
        self._depsgraph, self._walk = depsgraph, Walk({"Mesh": _read_evaluated_mesh}, FileDigests())
        self.of = cache(self._of)
        """The digest of all that an object shows besides its own data. It is empty for a plain mesh."""

    def _of(self, obj: Any) -> bytes:
        is_plain = obj.type == "MESH" and not obj.modifiers and obj.parent_type not in ("ARMATURE", "LATTICE")
        digest = b"" if is_plain or obj.type not in _WITH_MESH else self._of_mesh(obj.evaluated_get(self._depsgraph))
        may_instance = obj.is_instancer or any(modifier.type == "NODES" for modifier in obj.modifiers)
        return digest + self._instances[obj].digest() if may_instance else digest

    def _of_mesh(self, evaluated: Any) -> bytes:
        try:
            return b"" if (mesh := evaluated.to_mesh()) is None else self._walk.over(mesh)[0]
        finally:
            evaluated.to_mesh_clear()

    @cached_property
    def _instances(self) -> dict[Any, Any]:
        """For each instancer, the hash of its instances."""
        hashes: dict[Any, Any] = defaultdict(hashlib.sha256)
        meshes: dict[int, bytes] = {}
        for instance in self._depsgraph.object_instances:
            if instance.is_instance:
                found, shown = hashes[instance.parent.original], instance.object
                found.update(f"{instance.instance_object.name_full} {instance.persistent_id[:]}".encode())
                found.update(np.array(instance.matrix_world, np.float32).tobytes())
                if shown.type == "MESH":
                    if (address := shown.data.as_pointer()) not in meshes:
                        meshes[address] = self._walk.over(shown.data)[0]
                    found.update(meshes[address])
        return hashes


def _read_evaluated_mesh(walk: Walk, mesh: Any) -> None:
    walk.add(mesh.name, [material and material.name_full for material in mesh.materials])
    add_geometry(walk, mesh)
