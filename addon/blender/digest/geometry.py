"""Reads objects and meshes into a digest, their large arrays in bulk."""

from typing import Any

import numpy as np

from ...files.value_digests import value_digest
from ..data.arrays import numbers
from .walk import NotDigestibleError, Walk

# For each type of attribute: the property that holds its values, their type, and how many each element has.
_ATTRIBUTE_VALUES: dict[str, tuple[str, type, int]] = {
    "BOOLEAN": ("value", np.bool_, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int32, 1),
    "INT16_2D": ("value", np.int32, 2),
    "INT32_2D": ("value", np.int32, 2),
    "FLOAT": ("value", np.float32, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT4": ("vector", np.float32, 4),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "QUATERNION": ("value", np.float32, 4),
    "FLOAT4X4": ("value", np.float32, 16),
}
_SELECTIONS = (".select_", ".uv_select_", ".vs.", ".es.")
# Other views of a mesh's attributes, and what is worked out from them.
_NOT_IN_MESH = frozenset(
    {"vertices", "edges", "loops", "polygons", "attributes", "color_attributes", "vertex_colors", "uv_layers"}
    | {"vertex_normals", "polygon_normals", "corner_normals", "normals_domain", "loop_triangles"}
    | {"loop_triangle_polygons", "uv_layer_clone", "uv_layer_stencil", "vertex_paint_masks"}
    | {"total_vert_sel", "total_edge_sel", "total_face_sel", "texspace_location", "texspace_size"}
)
# What only the viewport shows, and what is worked out from other properties.
_NOT_IN_OBJECT = frozenset(
    {"mode", "active_material", "active_material_index", "active_shape_key", "bound_box", "dimensions"}
    | {"matrix_local", "matrix_basis", "animation_visualization", "motion_path", "display", "lineart", "image_user"}
    | {"lock_location", "lock_rotation", "lock_scale"}
)
_NOT_IN_SHAPE_KEY = frozenset({"data", "points"})


def read_object(walk: Walk, obj: Any) -> None:
    if obj.mode != "OBJECT" and (obj.mode == "EDIT" or obj.use_dynamic_topology_sculpting or _has_multires(obj)):
        raise NotDigestibleError("the mode keeps its changes to itself")
    walk.add_properties(obj, _NOT_IN_OBJECT)
    if obj.vertex_groups:
        walk.add(walk.once(("weights", obj.data), lambda: _weights_digest(obj.data)))


def read_mesh(walk: Walk, mesh: Any) -> None:
    if mesh.is_editmode:
        raise NotDigestibleError("Edit Mode keeps its changes to itself")
    walk.add_properties(mesh, _NOT_IN_MESH)
    if not mesh.use_auto_texspace:
        walk.add(mesh.texspace_location[:], mesh.texspace_size[:])
    add_geometry(walk, mesh)


def add_geometry(walk: Walk, mesh: Any) -> None:
    """Add the faces, the normals and the attributes of a mesh, and which of its layers are chosen."""
    for attribute in mesh.attributes:
        if not (name := attribute.name).startswith(_SELECTIONS):
            kind = attribute.data_type
            walk.add(name, kind, attribute.domain)
            if kind in _ATTRIBUTE_VALUES:
                walk.add_array(numbers(attribute.data, *_ATTRIBUTE_VALUES[kind]))
            else:
                walk.add_items(attribute.data)
    walk.add_array(numbers(mesh.polygons, "loop_start", np.int32))
    walk.add_array(numbers(mesh.corner_normals, "vector", np.float32, 3))
    colours = mesh.color_attributes
    walk.add([(layer.name, layer.active, layer.active_render) for layer in mesh.uv_layers])
    walk.add(colours.active_color_name, colours.default_color_name)


def read_shape_key(walk: Walk, key: Any) -> None:
    walk.add_properties(key, _NOT_IN_SHAPE_KEY)
    if key.points:
        walk.add_array(numbers(key.points, "co", np.float32, 3))
    else:
        walk.add_items(key.data)


def _weights_digest(data: Any) -> bytes:
    points = getattr(data, "vertices", None) or getattr(data, "points", ())
    return value_digest([[(member.group, member.weight) for member in point.groups] for point in points])


def _has_multires(obj: Any) -> bool:
    return any(modifier.type == "MULTIRES" for modifier in obj.modifiers)
