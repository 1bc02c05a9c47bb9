"""Has Cycles compute the inputs of materials at points on their meshes.

Each point becomes a few tiny faces, one for each reading of a probe, with the point's position, normal and UVs.
These faces form a sheet that is baked into an image, one pixel for each face. Materials that read only UVs share a
sheet. The others get one for each object, which stands where that object does.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ....asset.materials import UnreadableImageError
from ....unity.batch.arrays import Floats
from ....unity.batch.blocks import extent
from ....verify.proof.materials.samples import ShownInputs, SurfacePoints
from ...data.context import SceneContext
from ...state.console import console_silenced
from ...state.unsaved_paint import unsaved_paint_kept
from .node_trees import output_of, source_of
from .probes import READING_ATTRIBUTE, READINGS, Probes, inputs_from

_NAME = ".True Up proof"
# A tiny face's size as a share of its mesh's. A Bump node measures slopes over it, so it is about a baked pixel.
_FACE_SIZE = 1 / 1024
# A face's corners in the image, in pixels from the centre of its own pixel.
_AROUND_PIXEL = np.array([(-0.4, -0.3), (0.4, -0.3), (0.0, 0.6)])
# Blender bakes each pixel a little beside its centre.
_BAKED_POINT = np.array([0.501, 0.502])
_MOST_UV_MAPS = 8


class Measurement(NamedTuple):
    """A material that is to be measured at some points."""

    material: Any
    points: SurfacePoints
    depends_on_object: bool
    obj: Any
    """The object that the points lie on. None for an instance."""


def measure(scene_context: SceneContext, measurements: Sequence[Measurement]) -> list[ShownInputs | None]:
    """The inputs at each measurement's points, or None where Cycles cannot tell them. It leaves nothing behind."""
    sheets: dict[object, list[int]] = {}
    for index, (material, points, depends_on_object, _) in enumerate(measurements):
        use = points.use
        uv_maps = tuple(layer.name for layer in use.expected.mesh.uvs), use.expected.rendered_uv_map
        if output_of(material):
            sheets.setdefault(use.node.id if depends_on_object else uv_maps, []).append(index)
    results: list[ShownInputs | None] = [None] * len(measurements)
    # Cycles is an add-on, which can be turned off.
    if not hasattr(bpy.types.Scene, "cycles"):
        return results
    made: list[Any] = []
    try:
        scene, probes = _new_scene(scene_context, made), Probes(made)
        for indices in sheets.values():
            on_sheet = [measurements[index] for index in indices]
            for index, shown in zip(indices, _measure_sheet(scene, probes, on_sheet, made), strict=True):
                results[index] = shown
    finally:
        bpy.data.batch_remove(made)
    return results


def _new_scene(scene_context: SceneContext, made: list[Any]) -> Any:
    scene: Any = bpy.data.scenes.new(_NAME)
    made.append(scene)
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.use_adaptive_sampling = 1, False, False
    # Coordinates may come from another object, which this scene then evaluates for itself.
    scene.frame_current = scene_context.scene.frame_current
    return scene


def _measure_sheet(
    scene: Any, probes: Probes, measurements: Sequence[Measurement], made: list[Any]
) -> list[ShownInputs | None]:
    counts = [READINGS * len(measurement.points.corners) for measurement in measurements]
    side = math.isqrt(sum(counts)) + 1
    mesh: Any = bpy.data.meshes.new(_NAME)
    made.append(mesh)
    image: Any = bpy.data.images.new(_NAME, side, side, float_buffer=True, is_data=True)
    made.append(image)
    _add_faces(mesh, [measurement.points for measurement in measurements], side)
    materials = list(dict.fromkeys(measurement.material for measurement in measurements))
    for material in materials:
        mesh.materials.append(copy := probes.copy_of(material))
        target = copy.node_tree.nodes.new("ShaderNodeTexImage")
        target.image, copy.node_tree.nodes.active = image, target
    slots = [materials.index(measurement.material) for measurement in measurements]
    mesh.polygons.foreach_set("material_index", np.repeat(slots, counts).astype(np.int32))

    sheet: Any = bpy.data.objects.new(_NAME, mesh)
    made.append(sheet)
    world = np.eye(4)
    if measurements[0].depends_on_object:
        world = _stand_in_for(sheet, measurements[0], made)
    if not _bake(scene, sheet):
        return [None] * len(measurements)
    pixels: Floats = np.empty((side * side, 4), dtype=np.float32)
    image.pixels.foreach_get(pixels.ravel())
    parts = np.split(pixels[: sum(counts), :3], np.cumsum(counts)[:-1])
    return [_shown(measurement, part, world) for measurement, part in zip(measurements, parts, strict=True)]


def _shown(measurement: Measurement, pixels: Floats, world: Floats) -> ShownInputs | None:
    if (shown := inputs_from(pixels.reshape(READINGS, -1, 3))) is None:
        return None
    shown["normal"] = measurement.points.in_tangent_space(shown["normal"], world[:3, :3])
    # No normal map can hold a normal that points into the surface.
    shown["normal"][shown["normal"][:, 2] < 0] = np.nan
    if source_of(output_of(measurement.material).inputs["Displacement"]):
        # Displacement tilts the normal too, by rules that depend on the render engine.
        del shown["normal"]
    return shown


def _add_faces(mesh: Any, all_points: Sequence[SurfacePoints], side: int) -> None:
    """Fill the mesh with a face for each reading at each point. `side` is the width and height of the image."""
    expected = all_points[0].use.expected
    # One UV map is needed for the image. Where there is no room, the last that is not rendered gives way.
    names = sorted((layer.name for layer in expected.mesh.uvs), key=lambda name: name != expected.rendered_uv_map)
    names = names[: _MOST_UV_MAPS - 1]
    rows = np.concatenate([_corner_rows(points, names) for points in all_points]).astype(np.float32)
    count = len(rows) // 3
    mesh.vertices.add(3 * count)
    mesh.loops.add(3 * count)
    mesh.polygons.add(count)
    mesh.vertices.foreach_set("co", rows[:, :3].ravel())
    mesh.loops.foreach_set("vertex_index", np.arange(3 * count, dtype=np.int32))
    mesh.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    mesh.attributes.new(READING_ATTRIBUTE, "FLOAT", "POINT").data.foreach_set("value", rows[:, 6].copy())

    # The first UV map is the rendered one. A mesh without any reads (0, 0) everywhere.
    layers: dict[str, Any] = {name: rows[:, 7 + 2 * index : 9 + 2 * index] for index, name in enumerate(names)}
    layers = layers or {"UVMap": np.zeros((3 * count, 2))}
    pixels = np.column_stack(np.divmod(np.arange(count), side)[::-1])
    layers[_NAME.lstrip(".")] = (pixels[:, None] + _BAKED_POINT + _AROUND_PIXEL) / side
    for name, uvs in layers.items():
        mesh.uv_layers.new(name=name, do_init=False).uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    mesh.uv_layers[0].active_render = True
    mesh.uv_layers.active_index = len(layers) - 1
    mesh.shade_smooth()
    mesh.normals_split_custom_set(rows[:, 3:6].tolist())


def _corner_rows(points: SurfacePoints, uv_maps: Sequence[str]) -> Floats:
    """A row for each corner of each tiny face: its position, normal, reading, and UV in each of these maps."""
    triangles = points.triangles
    sizes = np.linalg.norm(np.ptp(triangles, axis=1), axis=1)
    wanted_size = _FACE_SIZE * np.linalg.norm(extent(points.use.expected.mesh.positions))
    shrink = np.minimum(wanted_size / np.maximum(sizes, 1e-30), 1)[:, None, None]
    # For each corner of a tiny face, the share that each corner of the whole triangle has in it.
    weights = points.weights[:, None] + shrink * (np.eye(3) - 1 / 3)
    written_uvs = dict(points.use.mesh.uvs)
    columns = [weights @ triangles, np.repeat(points.normals[:, None], 3, axis=1), np.zeros((len(weights), 3, 1))]
    columns += (weights @ written_uvs[name][points.corners] for name in uv_maps)
    corners = np.concatenate(columns, axis=2).reshape(3 * len(weights), -1)
    rows = np.tile(corners, (READINGS, 1))
    rows[:, 6] = np.repeat(np.arange(READINGS), len(corners))
    return rows


def _stand_in_for(sheet: Any, measurement: Measurement, made: list[Any]) -> Floats:
    """Give the sheet what shader nodes can read of the measured object. Returns its world matrix."""
    use = measurement.points.use
    sheet.data.use_auto_texspace = False
    sheet.data.texspace_location, sheet.data.texspace_size = use.expected.texture_space
    # A world matrix may be skewed, and an object's own transform cannot be.
    sheet.parent = bpy.data.objects.new(_NAME, None)
    made.append(sheet.parent)
    sheet.matrix_parent_inverse = Matrix(use.world.tolist())
    if measurement.obj:
        sheet.color, sheet.pass_index = measurement.obj.color, measurement.obj.pass_index
    return use.world


def _bake(scene: Any, sheet: Any) -> bool:
    """Bake the sheet's emission into the image of its materials. Returns whether that worked."""
    scene.collection.objects.link(sheet)
    selection = {"active_object": sheet, "object": sheet, "selected_objects": [sheet]}
    context: Any = bpy.context
    try:
        with (
            unsaved_paint_kept(),
            console_silenced(),
            context.temp_override(scene=scene, view_layer=scene.view_layers[0], **selection),
        ):
            return "FINISHED" in bpy.ops.object.bake(type="EMIT", margin=0, target="IMAGE_TEXTURES")
    except (RuntimeError, UnreadableImageError):
        return False
    finally:
        scene.collection.objects.unlink(sheet)
