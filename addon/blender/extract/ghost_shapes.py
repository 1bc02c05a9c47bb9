"""Reads the shape that a ghost shows: an object with its children, or the limb that a bone moves."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...preview.meshes import Mesh, Singles, bone_solid, box_solid, faded_at_the_pivot, joined
from ...unity import batch
from ...unity.batch.arrays import Floats
from ..animation.dependencies.followers import Followers
from ..animation.keys.tracks import NodeRef
from ..data.arrays import numbers, positions
from ..data.context import SceneContext
from ..data.objects import pose_bones
from ..data.transforms import matrix_array
from ..scope.export_filter import armature_modifiers
from .mesh.skins import VertexWeights, vertex_weights

# Once a shape has this many triangles, its further parts are drawn as their boxes.
MOST_TRIANGLES = 1_000_000
_WITH_SURFACE = ("MESH", "CURVE", "SURFACE", "FONT")
# What follows the first share of a turn is drawn in full, and what follows less than the second is not drawn.
_FULL_SHARE, _LEAST_SHARE = 0.6, 0.1

Part = tuple[Mesh, Floats]


class _Surface(NamedTuple):
    """What was last read of one mesh."""

    vertices: Singles
    opacities: Singles
    """The opacity of each vertex."""
    mesh: Mesh


@dataclass
class _Reading:
    """The parts of one shape, and what they were made from."""

    surfaces: dict[Hashable, _Surface] = field(default_factory=dict)
    weights: dict[Hashable, VertexWeights] = field(default_factory=dict)
    solids: dict[Hashable, Mesh] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    triangles: int = 0


class GhostShape:
    """The shape of one object or bone, in its own space.

    Reading it again gives the very same mesh unless the shape has changed. It evaluates nothing and keeps no
    Blender data, so it may be used while drawing.
    """

    def __init__(self) -> None:
        self._last, self._now, self._mesh = _Reading(), _Reading(), joined(())

    def read(self, scene_context: SceneContext, node_ref: NodeRef, forward: Floats, with_limb: bool = True) -> Mesh:
        """Read the shape. What has no surface is drawn as bones, or else as a pointer along `forward`."""
        self._last, self._now = self._now, _Reading()
        obj, bone = node_ref
        world = obj.matrix_world if bone is None else obj.matrix_world @ obj.pose.bones[bone].matrix
        to_local, followers = batch.inverse(matrix_array([world])[0]), Followers(node_ref)
        parts = list(self._surface_parts(scene_context, followers)) if with_limb or bone is None else []
        parts = parts or list(self._bone_parts(obj, followers, None if with_limb else bone))
        self._now.parts = [(mesh, to_local @ matrix) for mesh, matrix in parts]
        if not parts:
            size = obj.empty_display_size if obj.type == "EMPTY" else 1.0
            self._now.parts = [(self._solid(bone_solid, forward * size), np.eye(4))]
        if not _are_the_same(self._now.parts, self._last.parts):
            self._mesh = faded_at_the_pivot(joined(self._now.parts))
        self._last = _Reading()
        return self._mesh

    def _surface_parts(self, scene_context: SceneContext, followers: Followers) -> Iterator[Part]:
        layer, instancers = scene_context.view_layer, set()
        for obj in layer.objects:
            if obj is None or not obj.visible_get(view_layer=layer):
                continue
            evaluated, is_carried = obj.evaluated_get(layer.depsgraph), followers.share((obj, None)) >= _FULL_SHARE
            if is_carried and evaluated.is_instancer:
                instancers.add(obj)
            if obj.type not in _WITH_SURFACE or (obj.display_type in ("WIRE", "BOUNDS") and obj.hide_render):
                continue
            group_shares = None if is_carried else _group_shares(obj, followers)
            if is_carried or group_shares is not None:
                yield from self._part(obj.session_uid, evaluated, evaluated.matrix_world, group_shares)
        for instance in layer.depsgraph.object_instances if instancers else ():
            if instance.is_instance and instance.parent.original in instancers and instance.object.type == "MESH":
                key = "instance", instance.object.data.as_pointer()
                yield from self._part(key, instance.object, instance.matrix_world, None)

    def _part(self, key: Hashable, evaluated: Any, world: Any, group_shares: Floats | None) -> Iterator[Part]:
        if self._now.triangles > MOST_TRIANGLES and group_shares is None:
            corners = np.array([corner[:] for corner in evaluated.bound_box])
            mesh = self._solid(box_solid, corners.min(0), corners.max(0))
        else:
            if key not in self._now.surfaces:
                self._now.surfaces[key] = self._surface(key, evaluated, group_shares)
            mesh = self._now.surfaces[key].mesh
        self._now.triangles += len(mesh.triangles)
        if len(mesh.triangles):
            yield mesh, matrix_array([world])[0]

    def _surface(self, key: Hashable, evaluated: Any, group_shares: Floats | None) -> _Surface:
        is_converted = evaluated.type != "MESH" or evaluated.mode == "EDIT"
        data = evaluated.to_mesh() if is_converted else evaluated.data
        try:
            if data is None or not data.polygons:
                return _Surface(np.empty(0, np.float32), np.empty(0, np.float32), joined(()))
            vertices = np.nan_to_num(positions(data).astype(np.float32, copy=False), posinf=0, neginf=0)
            opacities = np.ones(len(vertices), np.float32)
            if group_shares is not None:
                shares = _vertex_shares(self._weights(key, evaluated, data), group_shares, len(vertices))
                opacities[:] = np.interp(shares, (_LEAST_SHARE, _FULL_SHARE), (0.0, 1.0))
            last = self._last.surfaces.get(key)
            if last and np.array_equal(last.vertices, vertices) and np.array_equal(last.opacities, opacities):
                return last
            return _Surface(vertices, opacities, _mesh_of(data, vertices, opacities))
        finally:
            if is_converted:
                evaluated.to_mesh_clear()

    def _weights(self, key: Hashable, evaluated: Any, data: Any) -> VertexWeights:
        """The vertex weights. Python must visit every vertex to read them, so they are kept while the artist poses."""
        key = key, len(data.vertices), tuple(evaluated.vertex_groups.keys())
        if key not in self._last.weights:
            self._last.weights[key] = vertex_weights(data)
        return self._now.weights.setdefault(key, self._last.weights[key])

    def _solid(self, make: Callable[..., Mesh], *points: Floats) -> Mesh:
        """A bone or a box. It is the very same mesh as at the last reading, unless its points have moved."""
        key = make, np.round(points, 6).tobytes()
        if key not in self._now.solids:
            self._now.solids[key] = self._last.solids.get(key) or make(*points)
        return self._now.solids[key]

    def _bone_parts(self, rig: Any, followers: Followers, only: str | None) -> Iterator[Part]:
        bones = [rig.pose.bones[only]] if only else pose_bones(rig)
        for bone in bones:
            if followers.share((rig, bone.name)) >= _FULL_SHARE:
                solid = self._solid(bone_solid, np.array([0.0, bone.bone.length, 0.0]))
                yield solid, matrix_array([rig.matrix_world @ bone.matrix])[0]


def reach_of(scene_context: SceneContext, obj: Any, bone: str | None, world: Floats) -> float:
    """How far the object's own box, or the bone, reaches from its origin in the world."""
    if bone is not None:
        points = np.array([[0.0, obj.data.bones[bone].length, 0.0]])
    else:
        points = np.array([corner[:] for corner in obj.evaluated_get(scene_context.view_layer.depsgraph).bound_box])
        if not np.ptp(points, axis=0).any():
            points = np.eye(3) * (obj.empty_display_size if obj.type == "EMPTY" else 1.0)
    return float(batch.magnitude(batch.multiply_vector(world, points)).max()) or 1.0


def _group_shares(obj: Any, followers: Followers) -> Floats | None:
    """For each vertex group, the share of the turn that its bone follows, or NaN if it deforms nothing.

    None if no bone follows the turn.
    """
    shares = np.full(len(obj.vertex_groups), np.nan)
    for modifier in armature_modifiers(obj):
        if modifier.show_viewport and (rig := modifier.object) and rig.pose:
            for group in obj.vertex_groups:
                if (bone := rig.data.bones.get(group.name)) and bone.use_deform:
                    shares[group.index] = followers.share((rig, bone.name))
    return shares if (shares > _LEAST_SHARE).any() else None


def _vertex_shares(weights: VertexWeights, group_shares: Floats, count: int) -> Floats:
    shares = np.append(group_shares, np.nan)[np.minimum(weights.groups, len(group_shares))]
    values = weights.weights * np.isfinite(shares)
    total = np.bincount(weights.vertices, values, count)
    return np.bincount(weights.vertices, values * np.nan_to_num(shares), count) / np.maximum(total, 1e-9)


def _mesh_of(data: Any, vertices: Singles, opacities: Singles) -> Mesh:
    """The triangles that show at all, with a point for each face corner, so that sharp edges stay sharp."""
    corner_vertices = numbers(data.attributes[".corner_vert"].data, "value", np.int32)
    triangles = numbers(data.loop_triangles, "loops", np.int32, 3)
    triangles = triangles[opacities[corner_vertices][triangles].any(axis=1)]
    is_used = np.zeros(len(corner_vertices), np.bool_)
    is_used[triangles] = True
    used_vertices = corner_vertices[is_used]
    normals = numbers(data.corner_normals, "vector", np.float32, 3)[is_used]
    return Mesh.of(vertices[used_vertices], normals, (np.cumsum(is_used) - 1)[triangles], opacities[used_vertices])


def _are_the_same(parts: list[Part], others: list[Part]) -> bool:
    if [mesh for mesh, _ in parts] != [mesh for mesh, _ in others]:
        return False
    return np.allclose([matrix for _, matrix in parts], [matrix for _, matrix in others], rtol=1e-4, atol=1e-4)
