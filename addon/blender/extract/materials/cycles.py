"""Has Cycles compute a graph on a mesh. It works on data-blocks of its own, which are gone when it returns."""

import io
from collections.abc import Callable, Mapping
from contextlib import ExitStack, redirect_stdout
from functools import cache
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....asset import EMPTY_MESH, Layer, Mesh
from ....asset.materials import UnreadableImageError
from ....unity.batch.arrays import Floats
from ...animation.scratch_scene import ScratchScene
from ...data.context import SceneContext
from ...state.console import console_silenced
from ...state.unsaved_paint import unsaved_paint_kept
from .graph import Color, Node, Value, as_color, as_number, vector_math, walk
from .node_settings import apply_settings

TARGET_UV = "trueup_target"
_NAME = ".True Up Bake"
# The nodes that trace rays are noisy with one sample.
_TRACED_SAMPLES = 16
# Added to a constant while it is computed, since Cycles emits no negative light.
_CONSTANT_BIAS = 16.0
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float64)


class Canvas(NamedTuple):
    """What a graph is baked on."""

    mesh: Mesh
    """With the UV maps that the graph reads. Its colours are the attributes that the graph reads, as linear RGBA."""
    target: Floats
    """For each corner, its place in the image. Faces that are not to be baked have no area there."""
    matrix: Floats
    """4×4: the object's place in the world."""

    @classmethod
    def square(cls, uvs: Callable[[Floats], Floats] = lambda corners: corners, metres_per_uv: float = 1.0) -> "Canvas":
        """A flat face that fills the image. `uvs` gives the UVs for places in the image."""
        corner_uvs = uvs(_SQUARE)
        positions = np.pad(np.ptp(corner_uvs, axis=0) * metres_per_uv * _SQUARE, ((0, 0), (0, 1)))
        mesh = EMPTY_MESH._replace(
            positions=positions, corner_vertices=np.arange(4), face_ends=np.array([4]), uvs=(Layer("UV", corner_uvs),)
        )
        return cls(mesh, _SQUARE, np.eye(4))


def computed_constant(scene_context: SceneContext, node: Node) -> Color:
    """The value of a graph that is the same everywhere."""
    biased = vector_math("ADD", node, as_color(_CONSTANT_BIAS))
    pixel = render(scene_context, biased, Canvas.square(), 1, 1)[0, 0, :3]
    return tuple(round(value - _CONSTANT_BIAS, 5) + 0.0 for value in np.nan_to_num(pixel).tolist())


def render(scene_context: SceneContext, value: Value, canvas: Canvas, width: int, height: int) -> Floats:
    """(height, width, 4) linear pixels. Their alpha is 0 where no face is."""
    if not hasattr(scene_context.scene, "cycles"):
        raise UnreadableImageError("Baking needs Cycles, which is turned off. Enable it in Preferences > Add-ons")
    with ExitStack() as undo:

        def temporary(collection: Any, *arguments: Any, **options: Any) -> Any:
            data_block = collection.new(_NAME, *arguments, **options)
            undo.callback(collection.remove, data_block)
            return data_block

        image = temporary(bpy.data.images, width, height, alpha=True, float_buffer=True, is_data=True)
        image.generated_color = (0, 0, 0, 0)
        material, mesh = temporary(bpy.data.materials), temporary(bpy.data.meshes)
        _fill_material(material, value, image, cache(lambda source: undo.enter_context(source.for_cycles())))
        _fill_mesh(mesh, canvas)
        mesh.materials.append(material)
        # A matrix with a skew cannot be an object's own, but it can be the inverse of its parent's.
        parent, obj = temporary(bpy.data.objects, None), temporary(bpy.data.objects, mesh)
        obj.parent, obj.matrix_parent_inverse = parent, canvas.matrix.T.tolist()
        undo.callback(ScratchScene(scene_context, [parent, obj]).close, scene_context)
        is_traced = any(node.kind in ("AmbientOcclusion", "Bevel") for node in walk([value]))
        _bake(obj, _TRACED_SAMPLES if is_traced else 1)
        pixels: Any = np.empty((height, width, 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    return pixels


def _bake(obj: Any, samples: int) -> None:
    (scene,) = obj.users_scene
    scene.render.engine = "CYCLES"
    scene.cycles.device, scene.cycles.samples = "CPU", samples
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    chosen = {"active_object": obj, "object": obj, "selected_objects": [obj], "selected_editable_objects": [obj]}
    context: Any = bpy.context
    override = context.temp_override(scene=scene, view_layer=scene.view_layers[0], **chosen)
    # The operator also prints a reminder to save its image, through Python.
    with override, unsaved_paint_kept(), console_silenced(), redirect_stdout(io.StringIO()):
        try:
            bpy.ops.object.bake(type="EMIT", margin=0, use_clear=False, uv_layer=TARGET_UV, target="IMAGE_TEXTURES")
        except RuntimeError as error:
            raise UnreadableImageError(f"Cycles could not bake: {str(error).strip()}") from error


def _fill_mesh(data: Any, canvas: Canvas) -> None:
    mesh = canvas.mesh
    data.vertices.add(len(mesh.positions))
    data.loops.add(len(mesh.corner_vertices))
    data.polygons.add(len(mesh.face_ends))
    data.vertices.foreach_set("co", _flat(mesh.positions))
    data.loops.foreach_set("vertex_index", mesh.corner_vertices.astype(np.int32))
    data.polygons.foreach_set("loop_start", np.concatenate([[0], mesh.face_ends[:-1]]).astype(np.int32))
    data.update(calc_edges=True)
    if len(mesh.normals):
        data.shade_smooth()
        data.normals_split_custom_set(mesh.normals.tolist())
    for name, values in (*mesh.uvs, Layer(TARGET_UV, canvas.target)):
        data.attributes.new(name, "FLOAT2", "CORNER").data.foreach_set("vector", _flat(values))
    data.uv_layers.active_index, data.uv_layers[0].active_render = 0, True
    for name, values in mesh.colours:
        data.attributes.new(name, "FLOAT_COLOR", "CORNER").data.foreach_set("color", _flat(values))


def _flat(values: Floats) -> Floats:
    return np.nan_to_num(values.astype(np.float32).ravel())


def _fill_material(material: Any, value: Value, target: Any, image_of: Callable[[Any], Any]) -> None:
    """Make the material emit `value`, with `target` as the image to bake to."""
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    # Otherwise Cycles would build a table of lights from every face.
    material.cycles.emission_sampling = "NONE"
    tree = material.node_tree
    tree.nodes.clear()

    def add(kind: str, settings: Mapping[str, Any], inputs: Mapping[str, Value]) -> Any:
        added = tree.nodes.new(f"ShaderNode{kind}")
        apply_settings(added, settings)
        for socket in added.inputs:
            if (source := inputs.get(socket.identifier)) is not None:
                connect(source, socket)
        return added

    def connect(source: float | Color | Node, socket: Any) -> None:
        if isinstance(source, Node):
            tree.links.new(output_of(source), socket)
        elif socket.type == "VECTOR" and socket.hide_value:
            connect(Node("CombineXYZ", "Vector", dict(zip("XYZ", as_color(source), strict=True))), socket)
        elif socket.type in ("RGBA", "VECTOR"):
            socket.default_value = (*as_color(source), 1.0)[: len(socket.default_value)]
        else:
            socket.default_value = type(socket.default_value)(as_number(source))

    @cache
    def output_of(node: Node) -> Any:
        settings = dict(node.settings)
        is_alpha_used = settings.pop("is_alpha_used", False)
        if "image" in settings:
            settings["image"] = image_of(settings["image"])
        added = add(node.kind, settings, node.inputs)
        if is_alpha_used and node.output == "Color":
            # Cycles multiplies the colour by alpha unless alpha is used, so use too little of it to show.
            keeper = add("VectorMath", {"operation": "MULTIPLY_ADD"}, {"Vector_001": 1e-12})
            tree.links.new(added.outputs["Alpha"], keeper.inputs[0])
            tree.links.new(added.outputs["Color"], keeper.inputs[2])
            return keeper.outputs[0]
        return next(socket for socket in added.outputs if socket.identifier == node.output)

    add("OutputMaterial", {}, {"Surface": Node("Emission", "Emission", {"Color": value, "Strength": 1.0})})
    tree.nodes.active = add("TexImage", {"image": target}, {})
