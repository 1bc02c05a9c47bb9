"""Reads shape keys, through any modifiers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ....asset import Shape
from ....unity.batch.arrays import Floats
from ....unity.batch.blocks import any_in_row, row_blocks
from ...data.arrays import numbers, positions
from ...data.context import SceneContext
from ...state.restore import pose_restored, set_temporarily
from .geometry import set_positions
from .skins import vertex_weights

# A vertex is left out of a shape if it moves less (in Blender's units) and its unit normal changes less than this.
_LEAST_OFFSET, _LEAST_NORMAL_OFFSET = 1e-7, 1e-4
# Modifiers that make as many vertices whatever the shape.
_FIXED_COUNT = frozenset(
    {"ARMATURE", "CORRECTIVE_SMOOTH", "LATTICE", "MASK", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL"}
)


def shape_keys_of(obj: Any) -> list[Any]:
    """A mesh object's keys after the basis."""
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    return keys.key_blocks[1:] if keys else []


def shape_weights(keys: Any) -> list[float]:
    """How much of each key after the basis is shown now. Absolute keys are taken to blend in straight lines."""
    shape_keys = keys.key_blocks
    if keys.use_relative:
        return [0.0 if key.mute else key.value for key in shape_keys[1:]]
    times = [key.frame for key in shape_keys]
    return [float(np.interp(keys.eval_time, times, row)) for row in np.eye(len(shape_keys))[1:]]


def basis_positions(obj: Any) -> Floats:
    return numbers(obj.data.shape_keys.key_blocks[0].points, "co", np.float32, 3)


def plain_offsets(obj: Any) -> Iterator[tuple[str, Floats]]:
    """By its name, what each key adds to the vertices of a mesh that no modifier changes."""
    keys, shape_keys = obj.data.shape_keys, shape_keys_of(obj)
    masked = keys.use_relative and any(key.vertex_group in obj.vertex_groups for key in shape_keys)
    weights = vertex_weights(obj.data) if masked else None
    for key in shape_keys:
        relative = key.relative_key if keys.use_relative else keys.key_blocks[0]
        points, start = (numbers(each.points, "co", np.float32, 3) for each in (key, relative))
        offset = np.subtract(points, start, dtype=np.float64)
        if weights and (group := obj.vertex_groups.get(key.vertex_group)):
            offset *= weights.of_group(group.index, len(points))[:, None]
        yield key.name, offset


def modified_offsets(scene_context: SceneContext, objects: Sequence[Any]) -> dict[Any, dict[str, Floats | None]]:
    """What each key adds to the vertices that the modifiers make. None for a key that changes how many they make.

    All objects show their n-th key at once, so that the scene is evaluated once for each n.
    """
    bases = _positions_of_keys(scene_context, dict.fromkeys(objects, (0, "")))
    offsets: dict[Any, dict[str, Floats | None]] = {obj: {} for obj in objects}
    for index in range(1, 1 + max((len(shape_keys_of(obj)) for obj in objects), default=0)):
        key_of = {obj: obj.data.shape_keys.key_blocks[index] for obj in objects if index <= len(shape_keys_of(obj))}
        shown = _positions_of_keys(scene_context, {obj: (index, key.vertex_group) for obj, key in key_of.items()})
        relatives = {
            obj: (relative, key.vertex_group)
            for obj, key in key_of.items()
            if key.id_data.use_relative and (relative := key.id_data.key_blocks.find(key.relative_key.name))
        }
        starts = bases | _positions_of_keys(scene_context, relatives)
        for obj, key in key_of.items():
            fits = len(shown[obj]) == len(starts[obj]) == len(bases[obj])
            offsets[obj][key.name] = shown[obj].astype(np.float64) - starts[obj] if fits else None
    return offsets


def lost_shape_keys(scene_context: SceneContext, objects: Sequence[Any]) -> dict[Any, list[str]]:
    """The keys that change how many vertices an object's modifiers make, for each object that has any."""
    doubtful = [obj for obj in objects if any(m.show_viewport and m.type not in _FIXED_COUNT for m in obj.modifiers)]
    if not doubtful:
        return {}
    with pose_restored(scene_context):
        offsets = modified_offsets(scene_context, doubtful)
    lost = {obj: [name for name, offset in by_key.items() if offset is None] for obj, by_key in offsets.items()}
    return {obj: names for obj, names in lost.items() if names}


@contextmanager
def keys_pinned(scene_context: SceneContext, pins: Mapping[Any, tuple[int, str]]) -> Iterator[None]:
    """Show one key of each object alone, by its index, limited to a vertex group."""
    with ExitStack() as undo:
        for obj, (index, group) in pins.items():
            key = obj.data.shape_keys.key_blocks[index]
            set_temporarily(undo, obj, "show_only_shape_key", True)
            set_temporarily(undo, obj, "active_shape_key_index", index)
            set_temporarily(undo, key, "mute", False)
            set_temporarily(undo, key, "vertex_group", group)
        scene_context.view_layer.update()
        yield


def _positions_of_keys(scene_context: SceneContext, pins: Mapping[Any, tuple[int, str]]) -> dict[Any, Floats]:
    if not pins:
        return {}
    with keys_pinned(scene_context, pins):
        return {obj: positions(obj.evaluated_get(scene_context.view_layer.depsgraph).data) for obj in pins}


def shapes_from(scratch_mesh: Any, offsets: Iterable[tuple[str, Floats]], keys: Any) -> tuple[Shape, ...]:
    """Shapes with their normals, which Blender computes on `scratch_mesh`, a copy that this deforms."""

    def normals_at(points: Floats) -> Floats:
        set_positions(scratch_mesh, points)
        return numbers(scratch_mesh.vertex_normals, "vector", np.float32, 3)

    if not len(basis := positions(scratch_mesh)):
        return ()
    weights = dict(zip(keys.key_blocks.keys()[1:], shape_weights(keys), strict=True))
    basis_normals, shapes = normals_at(basis), []
    for name, offset in offsets:
        normals = normals_at(basis + offset)
        changes = np.empty(len(basis), np.bool_)
        for block in row_blocks(len(basis)):
            turned = normals[block].astype(np.float64) - basis_normals[block]
            changes[block] = any_in_row(
                (np.abs(offset[block]) > _LEAST_OFFSET) | (np.abs(turned) > _LEAST_NORMAL_OFFSET)
            )
        vertices = np.flatnonzero(changes)
        turned = normals.take(vertices, axis=0).astype(np.float64) - basis_normals.take(vertices, axis=0)
        shapes.append(Shape(name, vertices, offset.take(vertices, axis=0), turned, weights[name]))
    set_positions(scratch_mesh, basis)
    return tuple(shapes)
