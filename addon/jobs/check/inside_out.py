"""Finds the meshes that are inside out by mistake. Skies, rooms, outlines and cavities face inward on purpose."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from ...blender.data.arrays import numbers, positions
from ...blender.data.context import source_of
from ...blender.extract.mesh.geometry import attribute
from ...blender.extract.mesh.meshes import is_modified
from ...checks.inside_out import Shells, Surface, holds, inside_out, is_nested, shells_if_inverted
from ...findings import Finding
from ...unity import batch
from ...unity.batch.arrays import Floats
from .context import CheckContext, Focus

_SEEN_FROM_WITHIN = re.compile(
    r"(?<![a-z])(sky(box|dome|sphere)?|room|interior|outline|invert(ed)?|backdrop|background)(?![a-z])"
)
_CORNERS_IN_BATCH = 1 << 16

_BoundingBoxes = tuple[list[Any], Floats]


def find(context: CheckContext, focus: Focus) -> Iterator[Finding]:
    """One finding for each mesh, on the first object that shows it."""
    users: dict[Any, list[Any]] = {}
    for obj in dict.fromkeys(context.reader.targets[index][0] for index in context.snapshot_indices):
        if obj.type == "MESH":
            users.setdefault(obj if _needs_evaluating(obj) else obj.data, []).append(obj)
    bounding_boxes = cache(lambda: _bounding_boxes(context))
    for meshes in _in_batches(context, users.values()):
        if shells := shells_if_inverted([surface for _, surface in meshes]):
            yield from _findings(context, [objects for objects, _ in meshes], shells, bounding_boxes)


def _in_batches(context: CheckContext, users: Iterable[list[Any]]) -> Iterator[list[tuple[list[Any], Surface]]]:
    """The objects of each mesh that has faces, with its surface. Small meshes are quicker to check together."""
    meshes, corners = [], 0
    for objects in users:
        if surface := _surface_of(context, objects[0]):
            meshes.append((objects, surface))
            corners += len(surface.corner_vertices)
        if corners >= _CORNERS_IN_BATCH:
            yield meshes
            meshes, corners = [], 0
    if meshes:
        yield meshes


def _findings(
    context: CheckContext, users: list[list[Any]], shells: Shells, bounding_boxes: Callable[[], _BoundingBoxes]
) -> Iterator[Finding]:
    """`users` has the objects that show each surface of the shells."""
    for index in np.unique(shells.surfaces[shells.is_inverted]).tolist():
        objects, in_mesh = users[index], shells.surfaces == index
        outward = shells.boxes[in_mesh & ~shells.is_inverted]
        if any(_is_named_for_it(named.name) for obj in objects for named in (obj, obj.data)):
            continue
        mistakes = sum(
            not is_nested(shells.boxes[shell], outward)
            and not _shows_culling(context, objects[0], shells.first_faces[shell])
            and not _surrounds_something(objects[0], shells.boxes[shell], bounding_boxes())
            for shell in np.flatnonzero(in_mesh & shells.is_inverted)
        )
        if mistakes:
            yield inside_out(mistakes, is_whole=mistakes == in_mesh.sum()).finding(source_of(objects[0]))


def _needs_evaluating(obj: Any) -> bool:
    """Whether to judge the evaluated mesh. A pose or a shape key may fold a part over, so those do not count."""
    return obj.mode == "EDIT" or is_modified(obj, is_skinned=True)


@contextmanager
def _mesh_of(context: CheckContext, obj: Any) -> Iterator[Any]:
    if not _needs_evaluating(obj):
        yield obj.data
        return
    evaluated = obj.evaluated_get(context.scene_context.view_layer.depsgraph)
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def _surface_of(context: CheckContext, obj: Any) -> Surface | None:
    """The faces of an object's mesh, or None if it has none."""
    with _mesh_of(context, obj) as mesh:
        vertices, edges = attribute(mesh, ".corner_vert", np.int32), attribute(mesh, ".corner_edge", np.int32)
        if vertices is None or edges is None or not len(vertices):
            return None
        starts = numbers(mesh.polygons, "loop_start", np.int32)
        return Surface(positions(mesh), vertices, edges, starts, len(mesh.edges))


def _is_named_for_it(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return _SEEN_FROM_WITHIN.search(words) is not None


def _shows_culling(context: CheckContext, obj: Any, face: int) -> bool:
    """Whether Blender hides the back of this face too, so that the artist already sees what Unity will draw."""
    slots = obj.material_slots
    if not any(slot.material and slot.material.use_backface_culling for slot in slots):
        return False
    with _mesh_of(context, obj) as mesh:
        material = slots[min(mesh.polygons[face].material_index, len(slots) - 1)].material
    return bool(material and material.use_backface_culling)


def _bounding_boxes(context: CheckContext) -> _BoundingBoxes:
    """The scene's meshes and cameras, and the (N, 8, 3) corners of their bounding boxes in the world."""
    objects = [obj for obj in context.scene_context.scene.objects if obj.type in ("MESH", "CAMERA")]
    corners = np.array([obj.bound_box for obj in objects], dtype=np.float64).reshape(-1, 8, 3)
    worlds = np.array([obj.matrix_world for obj in objects], dtype=np.float64).reshape(-1, 1, 4, 4)
    return objects, batch.multiply_point_3x4(worlds, corners)


def _surrounds_something(obj: Any, box: Floats, bounding_boxes: _BoundingBoxes) -> bool:
    """Whether a box in an object's local space has the whole of another mesh, or a camera, in it."""
    objects, corners = bounding_boxes
    to_local = batch.inverse(np.array(obj.matrix_world, dtype=np.float64))
    local = batch.multiply_point_3x4(to_local, corners)
    is_held = holds(box, np.stack([local.min(axis=1), local.max(axis=1)], axis=1))
    return any(objects[index] != obj for index in np.flatnonzero(is_held))
