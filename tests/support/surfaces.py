"""Reads the materials of the open scene, and compares their surfaces with what Cycles shows on the artist's objects."""

import bpy
import numpy as np
from scipy.ndimage import binary_erosion, map_coordinates

from trueup.blender.data.context import SceneContext
from trueup.blender.extract.materials.assets import InUse
from trueup.blender.extract.scene import extract_assets
from trueup.settings import Settings
from trueup.steps import run_to_end

BAKE_SIZE = 64


def read_asset(objects=None, in_use=None, **options):
    bpy.context.view_layer.update()
    objects = list(bpy.context.scene.objects) if objects is None else objects
    settings = Settings(**{"bake_size": BAKE_SIZE, **options})
    steps = extract_assets(SceneContext.of(), settings, [objects], (), (), [in_use or InUse()], may_bake=True)
    (extracted,) = run_to_end(steps)
    return extracted.asset


def shown(asset, name, slot=0):
    """The mesh of the node with this name, and the surface in one of its slots."""
    node = next(node for node in asset.nodes if node.name == name)
    return asset.meshes[node.mesh], asset.materials[node.materials[slot]].surface


def pixels_of(used):
    return run_to_end(used.pixels.read())


def values_at(surface, name, uvs):
    """(N, 3): the linear value of an input at these UVs, as a GPU reads it."""
    factor, used = getattr(surface, name)
    if used is None:
        return np.broadcast_to(factor, (len(uvs), 3))
    pixels = pixels_of(used)
    places = (uvs * surface.tiling + surface.offset) * pixels.shape[1::-1] - 0.5
    if used.is_srgb:
        rgb = pixels[..., :3]
        rgb[:] = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    mode = {"repeat": "grid-wrap", "clamp": "nearest", "mirror": "reflect"}[used.wrap]
    rgba = np.column_stack([map_coordinates(pixels[..., c], places.T[::-1], order=1, mode=mode) for c in range(4)])
    if used.channels == "luminance":
        values = (rgba[:, :3] @ (0.2126, 0.7152, 0.0722))[:, None]
    else:
        values = rgba[:, ["rgba".index(channel) for channel in used.channels]]
    return np.broadcast_to(1 - values if used.is_inverted else values, (len(uvs), 3)) * factor


def cycles_bakes(obj, mesh, kind="DIFFUSE", size=BAKE_SIZE):
    """Bake a pass of the artist's own object and materials onto the first UV set of its exported mesh.

    Returns the (N, 2) UVs of the pixels well inside its islands, and the (N, 3) values there. It spoils the scene.
    """
    scene, layers = bpy.context.scene, obj.data.uv_layers
    name, uvs = mesh.uvs[0]
    if name not in layers:
        layers.new(name=name).uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    layers.active = layers[name]
    image = bpy.data.images.new("Judge", size, size, alpha=True, float_buffer=True, is_data=True)
    image.generated_color = (0, 0, 0, 0)
    for slot in obj.material_slots:
        nodes = slot.material.node_tree.nodes
        nodes.active = nodes.new("ShaderNodeTexImage")
        nodes.active.image = image
    scene.render.engine, scene.cycles.samples = "CYCLES", 1
    with bpy.context.temp_override(active_object=obj, selected_objects=[obj], selected_editable_objects=[obj]):
        bpy.ops.object.bake(type=kind, pass_filter={"COLOR"}, margin=0, use_clear=False, uv_layer=name)
    pixels = np.array(image.pixels).reshape(size, size, 4)
    rows, columns = np.nonzero(binary_erosion(pixels[..., 3] > 0.5))
    return (np.column_stack([columns, rows]) + 0.5) / size, pixels[rows, columns, :3]


def colour_error(obj, asset=None):
    """How far the base colour that is read is from that of Cycles, for all but a fiftieth of the surface."""
    mesh, surface = shown(asset or read_asset([obj]), obj.name)
    uvs, expected = cycles_bakes(obj, mesh)
    return np.quantile(np.abs(values_at(surface, "base_color", uvs) - expected.clip(0, 1)).max(axis=1), 0.98)
