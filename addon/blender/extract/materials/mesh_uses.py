"""One material on the faces of one object, and what baking needs to know of that object."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ....asset import Layer, Mesh
from ....prepare.uv_layout import Faces, can_bake_on, run_the_same_way
from ....unity.batch.arrays import Floats
from ...animation.scratch_scene import ScratchScene
from ...data.arrays import numbers, positions
from ...data.context import SceneContext
from .graph import Color, as_color

GENERATED = "trueup_generated"
"""The attribute that holds the Generated texture coordinates in a bake."""

# The property that holds an attribute's values, and how many numbers each has.
_ATTRIBUTE_TYPES = {
    "FLOAT": ("value", 1),
    "INT": ("value", 1),
    "BOOLEAN": ("value", 1),
    "FLOAT2": ("vector", 2),
    "FLOAT_VECTOR": ("vector", 3),
}
# The modifiers that only move vertices. Generated coordinates stick to the surface under them.
_DEFORMERS = {
    *("ARMATURE", "CAST", "CLOTH", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK", "LAPLACIANDEFORM"),
    *("LAPLACIANSMOOTH", "LATTICE", "MESH_CACHE", "MESH_DEFORM", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH"),
    *("SOFT_BODY", "SURFACE_DEFORM", "WARP", "WAVE"),
}


@dataclass(eq=False)
class MeshUse:
    scene_context: SceneContext
    material: Any
    obj: Any
    is_bare_geometry: bool
    """Whether geometry nodes instance the mesh without an object. `obj` then has those nodes."""
    matrix: Floats
    """4×4: from the mesh to Blender's world."""
    mesh: Mesh
    slot: int
    """The number by which the mesh's faces refer to the material."""

    @cached_property
    def faces(self) -> Faces:
        return Faces.of(self.mesh, np.asarray(self.mesh.face_materials == self.slot))

    @cached_property
    def default_uv_map(self) -> str:
        """The one that is set for rendering. Empty if the mesh has none."""
        names = [layer.name for layer in self.mesh.uvs]
        if len(names) > 1:
            layers = getattr(self._data, "uv_layers", ())
            names = [layer.name for layer in layers if layer.active_render and layer.name in names] or names
        return names[0] if names else ""

    @cached_property
    def default_colors(self) -> str:
        names = [layer.name for layer in self.mesh.colours]
        rendered = getattr(getattr(self._data, "color_attributes", None), "default_color_name", "")
        return rendered if rendered in names or not names else names[0]

    def uv_map_called(self, name: str) -> str | None:
        """The name, which is empty for the default UV map. None if the mesh lacks it."""
        if name == self.default_uv_map:
            return ""
        return name if any(layer.name == name for layer in self.mesh.uvs) else None

    def uvs(self, name: str) -> Floats:
        """For all corners of the mesh. Blender reads zeros from a mesh without UVs."""
        found = (layer.values for layer in self.mesh.uvs if layer.name == (name or self.default_uv_map))
        return np.nan_to_num(next(found, np.zeros((len(self.mesh.corner_vertices), 2), np.float32)), posinf=0, neginf=0)

    def can_bake_on(self, uv_map: str) -> bool:
        return bool(len(self.faces.corners)) and can_bake_on(self.faces, self.uvs(uv_map)[self.faces.corners])

    def has_same_tangents(self, uv_map: str, other: str) -> bool:
        if (uv_map or self.default_uv_map) == (other or self.default_uv_map):
            return True
        return run_the_same_way(self.faces, *(self.uvs(name)[self.faces.corners] for name in (uv_map, other)))

    def custom_property(self, name: str) -> Color | None:
        """What an Attribute node reads from the object or from its mesh."""
        for owner in (self.obj, self.obj.data):
            value: Any = owner.get(name.removeprefix('["').removesuffix('"]')) if owner else None
            if isinstance(value, int | float):
                return as_color(float(value))
            if hasattr(value, "to_list"):
                return (*map(float, value), 0.0, 0.0, 0.0)[:3]
        return tuple(self.obj.color)[:3] if name == "color" else None

    def has_attribute(self, name: str) -> bool:
        return name == GENERATED or self._attribute(name) is not None

    def attributes(self, names: Iterable[str], has_linear_colors: bool) -> tuple[Layer, ...]:
        """The colours and other attributes of these names, as linear RGBA for each corner."""
        colors = dict(self.mesh.colours)
        layers = []
        for name in names:
            values: Any = np.ones((len(self.mesh.corner_vertices), 4), np.float32)
            if name in colors:
                values[:] = colors[name]
                if not has_linear_colors:
                    rgb = values[:, :3]
                    rgb[:] = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb.clip(0) + 0.055) / 1.055) ** 2.4)
            else:
                values[:, :3] = self._generated if name == GENERATED else self._attribute_values(name)
            layers.append(Layer(name, values))
        return tuple(layers)

    @property
    def _data(self) -> Any:
        """The evaluated mesh or curve."""
        return None if self.is_bare_geometry else self.obj.evaluated_get(self.scene_context.view_layer.depsgraph).data

    @cached_property
    def _generated(self) -> Floats:
        """Each corner's place in the texture space, before modifiers have deformed the mesh."""
        points, data = self.mesh.positions, self._data
        if hasattr(data, "texspace_size"):
            centre, half_size = np.array(data.texspace_location), np.array(data.texspace_size)
        else:
            centre, half_size = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0) / 2
        if data and self.obj.type == "MESH" and any(modifier.type in _DEFORMERS for modifier in self.obj.modifiers):
            undeformed = _undeformed_positions(self.scene_context, self.obj)
            points = undeformed if len(undeformed) == len(points) else points
        return ((points - centre) / np.where(half_size, half_size, 1) / 2 + 0.5)[self.mesh.corner_vertices]

    def _attribute(self, name: str) -> Any:
        found = getattr(self._data, "attributes", {}).get(name)
        mesh = self.mesh
        counts = {"POINT": len(mesh.positions), "FACE": len(mesh.face_ends), "CORNER": len(mesh.corner_vertices)}
        is_usable = found and found.data_type in _ATTRIBUTE_TYPES and len(found.data) == counts.get(found.domain)
        return found if is_usable else None

    def _attribute_values(self, name: str) -> Floats:
        found = self._attribute(name)
        key, width = _ATTRIBUTE_TYPES[found.data_type]
        values = numbers(found.data, key, np.float32, width)
        if found.domain == "POINT":
            values = values[self.mesh.corner_vertices]
        elif found.domain == "FACE":
            values = values.repeat(np.diff(self.mesh.face_ends, prepend=0), axis=0)
        return np.pad(values, ((0, 0), (0, 1))) if width == 2 else values


def _undeformed_positions(scene_context: SceneContext, obj: Any) -> Floats:
    """The vertices that an object would have without its shape keys and the modifiers that deform it."""
    with ExitStack() as undo:
        copy = obj.copy()
        undo.callback(bpy.data.objects.remove, copy)
        for modifier in copy.modifiers:
            modifier.show_viewport &= modifier.type not in _DEFORMERS
        copy.hide_viewport, copy.show_only_shape_key, copy.active_shape_key_index = False, True, 0
        scene = ScratchScene(scene_context, [copy])
        undo.callback(scene.close, scene_context)
        scene.show(scene_context.frame)
        return positions(scene.evaluated(copy).data)
