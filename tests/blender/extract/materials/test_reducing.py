"""Node trees become the values and images that Cycles computes from them."""

import math

import bpy
import numpy as np
import pytest

from support.material_setups import AMBER, NAVY, RED, SETUPS, TEAL, Images, add_setups
from support.shader_nodes import Tree, add_box, new_material, saved_image, waves
from support.surfaces import colour_error, cycles_bakes, pixels_of, read_asset, shown, values_at


@pytest.fixture
def images(scene, tmp_path):
    return Images(tmp_path)


def surface_of(build):
    add_box("Box", new_material("Paint", build))
    return shown(read_asset(), "Box")[1]


def test_each_setup_is_read_as_it_should_be(scene, tmp_path):
    add_setups(tmp_path)
    asset = read_asset()
    surfaces = {name: shown(asset, name)[1] for name in SETUPS}
    found = {name: (read.fidelity, read.alpha_mode.replace("glass", "blend")) for name, read in surfaces.items()}
    assert found == {name: (setup.outcome, setup.surface) for name, setup in SETUPS.items()}


def _curves(tree, images):
    node = tree.node("RGBCurve", {"Color": tree.texture(images.colour)})
    node.mapping.curves[3].points.new(0.3, 0.6)
    node.mapping.curves[0].points.new(0.6, 0.4).handle_type = "VECTOR"
    node.mapping.update()
    return node


def _ramp_with_stops(tree, images):
    node = tree.ramp(tree.texture(images.grey), NAVY, AMBER)
    node.color_ramp.interpolation = "EASE"
    node.color_ramp.elements[0].position = 0.1
    node.color_ramp.elements.new(0.5).color = TEAL
    return node


def _mapped_in_the_node(tree, images):
    node = tree.texture(images.colour)
    node.texture_mapping.scale = (0.5, 0.7, 1)
    return node


def _through_a_number(tree, images):
    return tree.group(
        "Float", lambda inner, colour: inner.math("MULTIPLY", colour, 0.9), Colour=tree.texture(images.colour)
    )


def _colour_with_used_alpha(tree, images):
    image = tree.texture(images.veil)
    return tree.mix_colours("MIX", image.outputs["Alpha"], RED, image)


def _both_rates(tree, images, first, second):
    textures = [tree.texture(images.colour, tree.mapping(Scale=(rate, rate, 1))) for rate in (first, second)]
    return tree.mix_colours("MIX", 0.5, *textures)


def _placed(vector_type="POINT", extension="REPEAT", **mapping):
    return lambda tree, images: tree.texture(images.colour, tree.mapping(vector_type, **mapping), extension=extension)


COLOURS = {
    "legacy mix": (
        "exact",
        lambda t, i: t.node("MixRGB", {0: 1, 1: t.texture(i.colour), 2: AMBER}, blend_type="MULTIPLY"),
    ),
    "partial tint": ("exact", lambda t, i: t.mix_colours("MULTIPLY", 0.4, t.texture(i.colour), RED)),
    "vector tint": (
        "exact",
        lambda t, i: t.node("VectorMath", {0: t.texture(i.colour), 1: RED[:3]}, operation="MULTIPLY"),
    ),
    "blackbody tint": (
        "exact",
        lambda t, i: t.mix_colours(
            "MULTIPLY", 1, t.texture(i.colour), t.mix_colours("MULTIPLY", 1, t.node("Blackbody"), (0.2, 0.2, 0.2, 1))
        ),
    ),
    "constant ramp": ("exact", lambda t, i: t.ramp(0.3, NAVY, AMBER)),
    "constant hue": ("exact", lambda t, i: t.node("HueSaturation", {"Hue": 0.2, "Color": RED})),
    "inverted": ("exact", lambda t, i: t.node("Invert", {"Color": t.texture(i.packed)})),
    "mask from black": ("exact", lambda t, i: t.mix_colours("MIX", t.texture(i.grey), (0, 0, 0, 1), TEAL)),
    "muted mix": ("exact", lambda t, i: _muted(t.mix_colours("MIX", 0.9, t.texture(i.colour), RED))),
    "through a number": ("exact", _through_a_number),
    "mirrored": ("exact", _placed(extension="MIRROR", Scale=(2, 2, 1))),
    "half turn": ("exact", _placed(Rotation=(0, 0, math.pi))),
    "quarter turn": ("baked", _placed(Rotation=(0, 0, math.pi / 2), Scale=(2, 1, 1), Location=(0.25, 0, 0))),
    "turned as a texture": ("baked", _placed("TEXTURE", Rotation=(0, 0, 0.7), Location=(0.3, 0.1, 0))),
    "mapped as a normal": ("baked", _placed("NORMAL", Scale=(2, 1, 1))),
    "clipped": ("baked", _placed(extension="CLIP", Scale=(2, 2, 1))),
    "two rates": ("baked", lambda t, i: _both_rates(t, i, 2, 1)),
    "mapped in the node": ("baked", _mapped_in_the_node),
    "curves": ("baked", _curves),
    "ramp with stops": ("baked", _ramp_with_stops),
    "overlay": ("baked", lambda t, i: t.mix_colours("OVERLAY", 0.7, t.texture(i.colour), t.texture(i.glow))),
    "alpha left unlinked": ("baked", lambda t, i: t.texture(i.veil)),
    "alpha used elsewhere": ("baked", _colour_with_used_alpha),
    "normal as a colour": ("baked", lambda t, i: t.node("NormalMap", {"Color": t.texture(i.normal)})),
    "voronoi": ("baked", lambda t, i: t.node("TexVoronoi", {"Scale": 2}, feature="SMOOTH_F1").outputs["Distance"]),
}


def _muted(socket):
    socket.node.mute = True
    return socket


@pytest.mark.parametrize("name", COLOURS)
def test_a_colour_is_what_cycles_computes(images, name):
    fidelity, build = COLOURS[name]
    box = add_box("Box", new_material("Paint", lambda tree: tree.node("BsdfDiffuse", {0: build(tree, images)})))
    asset = read_asset()
    assert shown(asset, "Box")[1].fidelity == fidelity
    assert colour_error(box, asset) < 0.015


def _green_down(tree, images):
    red, green, blue = tree.node("SeparateColor", {0: tree.texture(images.normal)}).outputs
    return tree.node(
        "NormalMap", {"Color": tree.node("CombineColor", {0: red, 1: tree.math("SUBTRACT", 1, green), 2: blue})}
    )


NORMALS = {
    "green down": _green_down,
    "bump from an image": lambda t, i: t.node("Bump", {"Height": t.texture(i.grey), "Distance": 0.2}),
    "bump from noise": lambda t, i: t.node(
        "Bump", {"Height": t.node("TexNoise", {"Detail": 0, "Scale": 2}), "Distance": 0.2}
    ),
    "mirrored bump": lambda t, i: t.node(
        "Bump", {"Height": t.texture(i.grey, t.mapping(Scale=(-1, 1, 1))), "Distance": 0.2}
    ),
    "negative strength": lambda t, i: t.node("NormalMap", {"Color": t.texture(i.normal), "Strength": -0.2}),
    "no Normal Map node": lambda t, i: t.texture(i.normal),
    "object space": lambda t, i: t.node("NormalMap", {"Color": t.texture(i.normal)}, space="OBJECT"),
}


@pytest.mark.parametrize("name", NORMALS)
def test_a_baked_normal_is_what_cycles_computes(images, name):
    bpy.ops.mesh.primitive_plane_add(rotation=(0.4, 0.2, 1))
    plane = bpy.context.object
    plane.scale = (1.5,) * 3
    plane.data.materials.append(new_material("Paint", lambda tree: tree.principled(normal=NORMALS[name](tree, images))))
    mesh, surface = shown(read_asset(), plane.name)
    uvs, expected = cycles_bakes(plane, mesh, "NORMAL", size=len(pixels_of(surface.normal.map)))
    assert np.abs(expected[:, :2] - 0.5).max() > 0.05
    assert np.abs(values_at(surface, "normal", uvs) - expected).mean() < 0.007


def test_images_that_repeat_together_share_a_tile_that_keeps_their_pixels(images):
    surface = surface_of(lambda tree: tree.principled(base_color=_both_rates(tree, images, 4, 6)))
    assert (surface.tiling, surface.base_color.map.wrap) == ((2, 2), "repeat")
    assert pixels_of(surface.base_color.map).shape == (96, 96, 4)


@pytest.mark.parametrize(("degrees", "size"), [(90, 32), (20, 64)])
def test_a_bake_gets_more_pixels_where_they_do_not_line_up_with_its_image(images, degrees, size):
    turned = _placed(Rotation=(0, 0, math.radians(degrees)))
    surface = surface_of(lambda tree: tree.principled(base_color=turned(tree, images)))
    assert pixels_of(surface.base_color.map).shape == (size, size, 4)


def test_bright_emission_keeps_its_strength_when_it_is_baked(images):
    def build(tree):
        return tree.node("Emission", {"Color": tree.ramp(tree.texture(images.grey), NAVY, AMBER), "Strength": 8})

    surface = surface_of(build)
    share = waves(3)[0, 0, 0]
    expected = 8 * ((1 - share) * np.array(NAVY[:3]) + share * np.array(AMBER[:3]))
    assert values_at(surface, "emission", np.full((1, 2), 0.5 / 32))[0] == pytest.approx(expected, abs=0.03)


def test_the_alpha_of_a_solid_image_leaves_a_material_opaque(images):
    surface = surface_of(lambda tree: tree.principled(alpha=tree.texture(images.colour).outputs["Alpha"]))
    assert (surface.alpha_mode, surface.alpha.map) == ("opaque", None)


def test_backs_that_are_mixed_with_transparent_make_a_material_one_sided(scene):
    def build(tree):
        is_back = tree.node("NewGeometry").outputs["Backfacing"]
        return tree.mix_shaders(is_back, tree.principled(base_color=RED), tree.node("BsdfTransparent"))

    surface = surface_of(build)
    assert (surface.is_two_sided, surface.alpha_mode, surface.fidelity) == (False, "opaque", "exact")


def test_a_default_material_is_exact(scene):
    material = bpy.data.materials.new("Default")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    add_box("Box", material)
    assert shown(read_asset(), "Box")[1].fidelity == "exact"


@pytest.mark.parametrize("name", ["coat_weight", "sheen_weight", "subsurface_weight", "transmission_weight"])
def test_a_layer_that_unity_lacks_is_named(scene, name):
    (reason,) = surface_of(lambda tree: tree.principled(**{name: 0.5})).approximations
    assert name.split("_")[0].replace("transmission", "refracts") in reason


def test_a_loop_of_nodes_ends(scene):
    def build(tree):
        first = tree.math("ADD", 0.1, 0.1)
        tree.feed(first.inputs[0], tree.math("ADD", first, 0.1))
        return tree.principled(base_color=RED, roughness=first)

    assert surface_of(build).base_color.factor == pytest.approx(RED[:3])


@pytest.mark.parametrize(("length", "fidelity"), [(100, "baked"), (400, "approximate")])
def test_a_long_chain_of_nodes_is_baked_up_to_a_limit(images, length, fidelity):
    def build(tree):
        value = tree.texture(images.grey)
        for _ in range(length):
            value = tree.math("MAXIMUM", value, value)
        return tree.principled(roughness=value)

    surface = surface_of(build)
    assert surface.fidelity == fidelity
    assert all(pixels_of(used).any() for used in surface.maps.values())


def test_groups_that_double_at_each_level_do_not_hang(scene):
    def doubled(inner):
        outer = Tree(bpy.data.node_groups.new("Group", "ShaderNodeTree"))
        outer.node_tree.interface.new_socket("Result", in_out="OUTPUT", socket_type="NodeSocketFloat")
        halves = [outer.node("Group", node_tree=inner) if inner else outer.node("TexNoise") for _ in range(2)]
        outer.node("NodeGroupOutput", {0: outer.math("ADD", *halves)})
        return outer.node_tree

    group = None
    for _ in range(14):
        group = doubled(group)
    (reason,) = surface_of(lambda tree: tree.principled(roughness=tree.node("Group", node_tree=group))).approximations
    assert "too many nodes" in reason


@pytest.mark.parametrize(("content", "trouble"), [(None, "is missing"), (b"version https://git-lfs", "cannot be read")])
def test_an_image_without_pixels_is_named_and_keeps_its_place(scene, tmp_path, content, trouble):
    image = saved_image(tmp_path / "wood.png", waves(1))
    (tmp_path / "wood.png").write_bytes(content) if content else (tmp_path / "wood.png").unlink()
    surface = surface_of(
        lambda t: t.principled(base_color=t.texture(image), roughness=t.ramp(t.texture(image), RED, TEAL))
    )
    assert [(found.name, found.trouble) for found in surface.unreadable_images] == [("wood.png", trouble)]
    assert [used.pixels.digest() for used in surface.maps.values()] == ["", ""]


def test_what_the_gltf_importer_builds_is_exact(images, tmp_path):
    def build(tree):
        image, channels = (
            tree.texture(images.veil),
            tree.node("SeparateColor", {0: tree.texture(images.packed)}).outputs,
        )
        settings = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
        settings.interface.new_socket("Occlusion", in_out="INPUT", socket_type="NodeSocketFloat")
        tree.node("Group", {0: tree.mix_colours("MIX", 0.6, (1, 1, 1, 1), channels[0])}, node_tree=settings)
        return tree.principled(
            base_color=tree.mix_colours("MULTIPLY", 1, image, AMBER),
            alpha=tree.math("SUBTRACT", 1, tree.math("LESS_THAN", image.outputs["Alpha"], 0.3)),
            roughness=tree.math("MULTIPLY", channels[1], 0.5),
            metallic=channels[2],
            normal=tree.node("NormalMap", {"Color": tree.texture(images.normal), "Strength": 0.7}),
        )

    add_box("Box", new_material("Paint", build))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "box.glb"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "box.glb"))
    surface = shown(read_asset(), "Box")[1]
    assert (surface.fidelity, surface.alpha_mode, surface.cutoff) == ("exact", "cutout", pytest.approx(0.3))
    channels = {name: used.channels for name, used in surface.maps.items()}
    assert channels == {
        "base_color": "rgb",
        "alpha": "a",
        "metallic": "b",
        "roughness": "g",
        "normal": "rgb",
        "occlusion": "r",
    }
    factors = (*surface.base_color.factor, surface.roughness.factor, surface.normal.factor, surface.occlusion.factor)
    assert factors == pytest.approx((*AMBER[:3], 0.5, 0.7, 0.6))


def test_what_the_fbx_importer_builds_is_exact(images, tmp_path):
    add_box("Box", new_material("Paint", lambda tree: tree.principled(base_color=tree.texture(images.colour))))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "box.fbx"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "box.fbx"))
    surface = shown(read_asset(), "Box")[1]
    assert (surface.fidelity, surface.alpha_mode, list(surface.maps)) == ("exact", "opaque", ["base_color"])
