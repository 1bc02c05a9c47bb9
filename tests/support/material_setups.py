"""Materials as artists build them, each with how it should reach Unity: exact, baked or approximate.

`add_setups` puts each on a box of its own. The box and the material both have the set-up's name.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import bpy
import numpy as np

from .shader_nodes import Tree, add_box, new_material, saved_image, waves

RED, TEAL, AMBER, NAVY = (0.8, 0.05, 0.03, 1), (0.05, 0.5, 0.4, 1), (0.9, 0.5, 0.1, 1), (0.02, 0.04, 0.3, 1)


class Images:
    """The image files that the set-ups share. Each is written to the folder when it is first used."""

    def __init__(self, folder):
        self.folder = folder

    def _opaque(self, name, pixels, colour_space):
        pixels[..., 3] = 1
        return saved_image(self.folder / f"{name}.png", pixels, colour_space)

    @cached_property
    def colour(self):
        return self._opaque("colour", waves(1), "sRGB")

    @cached_property
    def glow(self):
        return self._opaque("glow", waves(2), "sRGB")

    @cached_property
    def grey(self):
        return self._opaque("grey", waves(3)[..., [0, 0, 0, 0]], "Non-Color")

    @cached_property
    def other_grey(self):
        return self._opaque("other_grey", waves(4)[..., [0, 0, 0, 0]], "Non-Color")

    @cached_property
    def grey_in_srgb(self):
        return self._opaque("grey_in_srgb", waves(5)[..., [0, 0, 0, 0]], "sRGB")

    @cached_property
    def packed(self):
        """Occlusion in red, roughness in green and metallic in blue, as glTF has them."""
        return self._opaque("packed", waves(6), "Non-Color")

    @cached_property
    def normal(self):
        pixels = waves(7)
        pixels[..., 2] = 0.5 + np.sqrt(0.25 - ((pixels[..., :2] - 0.5) ** 2).sum(axis=-1) / 2)
        pixels[..., :2] = 0.5 + (pixels[..., :2] - 0.5) / np.sqrt(2)
        return self._opaque("normal", pixels, "Non-Color")

    @cached_property
    def veil(self):
        """Its alpha runs through all values."""
        return saved_image(self.folder / "veil.png", waves(8))

    @cached_property
    def leaf(self):
        """Its alpha is 0 or 1."""
        pixels = waves(9)
        pixels[..., 3] = pixels[..., 3] > 0.45
        return saved_image(self.folder / "leaf.png", pixels)

    @cached_property
    def tiles(self):
        self._opaque("tiles.1002", waves(10), "sRGB")
        image = self._opaque("tiles.1001", waves(11), "sRGB")
        image.source = "TILED"
        if len(image.tiles) == 1:
            image.tiles.new(1002)
        return image


class SetUp(NamedTuple):
    outcome: str
    """`exact`, `baked` or `approximate`."""
    build: Callable[[Tree, Images], object]
    """Makes the nodes, and returns the shader for the output."""
    uv_layout: str = "unwrapped"
    finish: Callable[[bpy.types.Object], None] | None = None
    """Changes the box or its material afterwards."""
    surface: str = "opaque"
    """`opaque`, `cutout` or `blend`."""


SETUPS: dict[str, SetUp] = {}


def _setup(outcome, **details):
    def register(build):
        SETUPS[build.__name__] = SetUp(outcome, build, **details)
        return build

    return register


def add_setups(folder, names=None):
    """Add the set-ups of these names, or all, in a row. Their images go to `folder`. Returns the boxes by name."""
    images, boxes = Images(folder), {}
    for index, name in enumerate(SETUPS if names is None else names):
        setup = SETUPS[name]
        material = new_material(name, lambda tree, setup=setup: setup.build(tree, images))
        boxes[name] = add_box(name, material, setup.uv_layout, location=(1.5 * index, 0, 0))
        if setup.finish:
            setup.finish(boxes[name])
    bpy.context.view_layer.update()
    return boxes


def names_of(outcome):
    return [name for name, setup in SETUPS.items() if setup.outcome == outcome]


@_setup("exact")
def plain_values(tree, images):
    return tree.principled(base_color=TEAL, metallic=0.7, roughness=0.3)


def _remove_nodes(box):
    material = box.active_material
    material.diffuse_color, material.metallic, material.roughness = AMBER, 0.25, 0.6
    # From Blender 5 on, every material has nodes.
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = False


@_setup("exact", finish=_remove_nodes)
def without_nodes(tree, images):
    return tree.principled(base_color=AMBER if bpy.app.version >= (5, 0, 0) else NAVY, metallic=0.25, roughness=0.6)


@_setup("exact")
def constant_nodes(tree, images):
    return tree.principled(base_color=tree.constant(RED), roughness=tree.math("MULTIPLY", tree.constant(0.4), 0.5))


@_setup("exact")
def colour_image(tree, images):
    return tree.principled(base_color=tree.texture(images.colour))


@_setup("exact")
def reroutes(tree, images):
    first = tree.node("NodeReroute", {0: tree.texture(images.colour)})
    return tree.node("NodeReroute", {0: tree.principled(base_color=tree.node("NodeReroute", {0: first}))})


@_setup("exact")
def tint(tree, images):
    return tree.principled(base_color=tree.mix_colours("MULTIPLY", 1, tree.texture(images.colour), AMBER))


@_setup("exact")
def muted_node(tree, images):
    return tree.principled(base_color=tree.node("Invert", {"Color": tree.texture(images.colour)}, mute=True))


@_setup("exact")
def shader_in_group(tree, images):
    def tinted(inner, colour, factor):
        return inner.principled(base_color=inner.mix_colours("MULTIPLY", 1, colour, factor), roughness=0.8)

    return tree.group("Shader", tinted, Colour=tree.texture(images.colour), Tint=TEAL)


@_setup("exact")
def image_in_nested_groups(tree, images):
    image = tree.group("Color", lambda outer: outer.group("Color", lambda inner: inner.texture(images.colour)))
    return tree.principled(base_color=image)


@_setup("exact")
def second_output(tree, images):
    """An output that is not the active one shows nothing."""
    tree.node("OutputMaterial", {"Surface": tree.principled(base_color=NAVY)})
    next(node for node in tree.node_tree.nodes if node.type == "OUTPUT_MATERIAL").is_active_output = True
    return tree.principled(base_color=RED)


@_setup("exact")
def mapping_point(tree, images):
    place = tree.mapping(Location=(0.25, 0.1, 0), Scale=(4, 2, 1))
    return tree.principled(base_color=tree.texture(images.colour, place))


@_setup("exact")
def mapping_texture(tree, images):
    place = tree.mapping("TEXTURE", Location=(0.25, 0.1, 0), Scale=(0.5, 0.25, 1))
    return tree.principled(base_color=tree.texture(images.colour, place))


@_setup("exact")
def mapping_vector(tree, images):
    return tree.principled(base_color=tree.texture(images.colour, tree.mapping("VECTOR", Scale=(3, -1, 1))))


@_setup("exact", uv_layout="two maps")
def named_uv_map(tree, images):
    return tree.principled(base_color=tree.texture(images.colour, tree.node("UVMap", uv_map="Detail")))


@_setup("exact")
def clamped_image(tree, images):
    place = tree.mapping(Location=(-0.5, -0.5, 0), Scale=(2, 2, 1))
    return tree.principled(base_color=tree.texture(images.glow, place, extension="EXTEND"))


@_setup("exact", uv_layout="overlapping")
def texture_set(tree, images):
    """What Node Wrangler makes of a downloaded set of maps."""
    place = tree.mapping(Scale=(2, 2, 1))
    return tree.principled(
        base_color=tree.texture(images.colour, place),
        metallic=tree.texture(images.other_grey, place),
        roughness=tree.texture(images.grey, place),
        normal=tree.node("NormalMap", {"Color": tree.texture(images.normal, place)}),
    )


@_setup("exact")
def split_channels(tree, images):
    channels = tree.node("SeparateColor", {0: tree.texture(images.packed)}).outputs
    return tree.principled(base_color=AMBER, roughness=channels["Green"], metallic=channels["Blue"])


@_setup("exact")
def gltf_occlusion(tree, images):
    """Blender has no input for occlusion, so its glTF add-on keeps that in a node group which leads nowhere."""
    channels = tree.node("SeparateColor", {0: tree.texture(images.packed)}).outputs
    settings = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    settings.interface.new_socket("Occlusion", in_out="INPUT", socket_type="NodeSocketFloat")
    tree.node("Group", {"Occlusion": channels["Red"]}, node_tree=settings)
    return tree.principled(base_color=tree.texture(images.colour), roughness=tree.math("MULTIPLY", channels[1], 0.8))


@_setup("exact")
def gloss_map(tree, images):
    return tree.principled(metallic=1, roughness=tree.node("Invert", {"Color": tree.texture(images.grey)}))


@_setup("exact")
def roughness_left_in_srgb(tree, images):
    return tree.principled(roughness=tree.texture(images.grey_in_srgb))


@_setup("exact")
def weak_normal_map(tree, images):
    return tree.principled(normal=tree.node("NormalMap", {"Color": tree.texture(images.normal), "Strength": 0.5}))


@_setup("exact")
def normal_map_through_bump(tree, images):
    normal = tree.node("NormalMap", {"Color": tree.texture(images.normal)})
    return tree.principled(normal=tree.node("Bump", {"Normal": normal}))


@_setup("exact")
def emission_map(tree, images):
    return tree.principled(base_color=NAVY, emission_color=tree.texture(images.glow), emission_strength=3)


@_setup("exact", surface="blend")
def alpha_value(tree, images):
    return tree.principled(base_color=TEAL, alpha=0.4)


@_setup("exact", surface="blend")
def alpha_of_image(tree, images):
    image = tree.texture(images.veil)
    return tree.principled(base_color=image, alpha=image.outputs["Alpha"])


@_setup("exact", surface="blend")
def separate_alpha_map(tree, images):
    return tree.principled(base_color=tree.texture(images.colour), alpha=tree.texture(images.grey))


@_setup("exact", surface="cutout")
def cutout_by_threshold(tree, images):
    image = tree.texture(images.veil)
    return tree.principled(base_color=image, alpha=tree.math("GREATER_THAN", image.outputs["Alpha"], 0.4))


@_setup("exact", surface="cutout")
def leaf_mixed_with_transparent(tree, images):
    image = tree.texture(images.leaf)
    return tree.mix_shaders(image.outputs["Alpha"], tree.node("BsdfTransparent"), tree.principled(base_color=image))


def _cull_back_faces(box):
    box.active_material.use_backface_culling = True


@_setup("exact", finish=_cull_back_faces)
def one_sided(tree, images):
    return tree.principled(base_color=NAVY)


@_setup("exact")
def diffuse(tree, images):
    return tree.node("BsdfDiffuse", {"Color": tree.texture(images.colour)})


@_setup("exact")
def glossy(tree, images):
    return tree.node("BsdfAnisotropic", {"Color": AMBER, "Roughness": 0.2})


@_setup("exact")
def emission(tree, images):
    return tree.node("Emission", {"Color": AMBER, "Strength": 2})


@_setup("exact")
def emission_added(tree, images):
    glow = tree.node("Emission", {"Color": tree.texture(images.glow), "Strength": 0.5})
    return tree.node("AddShader", {0: tree.principled(base_color=TEAL), 1: glow})


@_setup("exact")
def two_shaders_mixed(tree, images):
    first, second = tree.principled(base_color=RED, roughness=0.2), tree.principled(base_color=TEAL, roughness=0.8)
    return tree.mix_shaders(0.25, first, second)


@_setup("baked")
def ramp_over_image(tree, images):
    return tree.principled(base_color=tree.ramp(tree.texture(images.grey, tree.mapping(Scale=(3, 3, 1))), NAVY, AMBER))


@_setup("baked", uv_layout="overlapping")
def hue_shift(tree, images):
    return tree.principled(base_color=tree.node("HueSaturation", {"Hue": 0.3, "Color": tree.texture(images.colour)}))


@_setup("baked")
def turned_mapping(tree, images):
    return tree.principled(base_color=tree.texture(images.colour, tree.mapping(Rotation=(0, 0, 0.5))))


@_setup("baked")
def checker_on_uvs(tree, images):
    inputs = {"Vector": tree.coordinates("UV"), "Color1": RED, "Color2": TEAL, "Scale": 4}
    return tree.principled(base_color=tree.node("TexChecker", inputs))


def _noise(tree, coordinates):
    return tree.node("TexNoise", {"Vector": tree.coordinates(coordinates), "Scale": 2, "Detail": 0})


@_setup("baked")
def noise(tree, images):
    pattern = _noise(tree, "Generated")
    return tree.principled(base_color=tree.ramp(pattern, NAVY, AMBER), roughness=pattern)


@_setup("baked", uv_layout="overlapping")
def noise_on_overlapping_uvs(tree, images):
    return tree.principled(base_color=_noise(tree, "Object").outputs["Color"])


@_setup("baked", uv_layout="missing")
def noise_without_uvs(tree, images):
    return tree.principled(base_color=_noise(tree, "Object").outputs["Color"])


@_setup("baked", uv_layout="missing")
def box_projection(tree, images):
    return tree.principled(base_color=tree.texture(images.colour, tree.coordinates("Object"), projection="BOX"))


@_setup("baked")
def gradient_in_world(tree, images):
    height = tree.node("SeparateXYZ", {0: tree.node("NewGeometry").outputs["Position"]}).outputs["Z"]
    return tree.principled(base_color=tree.ramp(tree.math("ADD", height, 0.5), TEAL, RED))


@_setup("baked")
def shaders_mixed_by_mask(tree, images):
    paint = tree.principled(base_color=RED, roughness=0.6)
    steel = tree.principled(base_color=tree.texture(images.colour), metallic=1, roughness=0.2)
    return tree.mix_shaders(tree.texture(images.grey), paint, steel)


@_setup("baked")
def bump_from_height(tree, images):
    return tree.principled(normal=tree.node("Bump", {"Height": tree.texture(images.grey), "Distance": 0.15}))


@_setup("approximate", surface="blend")
def glass(tree, images):
    return tree.node("BsdfGlass", {"Color": (0.7, 0.9, 1, 1), "Roughness": 0.1})


@_setup("approximate")
def view_dependent(tree, images):
    return tree.principled(base_color=tree.ramp(tree.node("LayerWeight").outputs["Facing"], NAVY, AMBER))


@_setup("approximate")
def udim_tiles(tree, images):
    return tree.principled(base_color=tree.texture(images.tiles, tree.mapping(Scale=(2, 1, 1))))


def _paint_vertices(box):
    colours = box.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    colours.data.foreach_set("color", np.ravel([RED, TEAL, AMBER, NAVY] * 2))


@_setup("approximate", finish=_paint_vertices)
def vertex_colours(tree, images):
    return tree.principled(base_color=tree.node("VertexColor", layer_name="Paint"))
