"""Bakes fit their meshes, change nothing in Blender, and are known by a digest of what they depend on."""

import bpy
import numpy as np
import pytest

from support.material_setups import AMBER, NAVY, RED, Images, add_setups
from support.scenes import add
from support.shader_nodes import add_box, new_material, saved_image, waves
from support.surfaces import colour_error, pixels_of, read_asset, shown
from trueup.asset.materials import ADDED_UV_MAP, UnreadableImageError
from trueup.blender.extract.materials import bakes


def noise(coordinates="Object", name="Noise"):
    def build(tree):
        vector = (
            tree.node("NewGeometry").outputs["Position"] if coordinates == "World" else tree.coordinates(coordinates)
        )
        return tree.node("BsdfDiffuse", {0: tree.node("TexNoise", {"Vector": vector, "Detail": 0}).outputs["Color"]})

    return new_material(name, build)


def on_uv_map(image, name):
    return new_material(name, lambda t: t.node("BsdfDiffuse", {0: t.texture(image, t.node("UVMap", uv_map=name))}))


def moving_nodes():
    group = bpy.data.node_groups.new("Move", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    start, move, end = map(group.nodes.new, ("NodeGroupInput", "GeometryNodeTransform", "NodeGroupOutput"))
    move.inputs["Translation"].default_value = (0.3, 0, 0.2)
    group.links.new(start.outputs[0], move.inputs[0])
    group.links.new(move.outputs[0], end.inputs[0])
    return group


def uv_names(mesh):
    return [layer.name for layer in mesh.uvs]


def digest_of(name):
    return shown(read_asset(), name)[1].base_color.map.pixels.digest()


@pytest.mark.parametrize("coordinates", ["Generated", "Object", "World", "Normal"])
@pytest.mark.parametrize("uv_layout", ["unwrapped", "overlapping", "missing"])
def test_a_bake_on_the_mesh_is_what_cycles_shows(scene, coordinates, uv_layout):
    box = add_box("Box", noise(coordinates), uv_layout, location=(1, 2, 3))
    box.rotation_euler, box.scale = (0.3, 0.5, 1), (1, -2, 0.5)
    asset = read_asset()
    assert (uv_names(shown(asset, "Box")[0])[0] == ADDED_UV_MAP) == (uv_layout != "unwrapped")
    assert colour_error(box, asset) < 0.01


@pytest.mark.parametrize(
    "modifiers", [["SUBSURF"], ["DISPLACE"], ["SUBSURF", "DISPLACE"], ["SIMPLE_DEFORM", "SUBSURF"], ["NODES"]], ids=str
)
def test_generated_coordinates_stay_where_they_are_under_modifiers(scene, modifiers):
    box = add_box("Box", noise("Generated"))
    for kind in modifiers:
        modifier = box.modifiers.new(kind, kind)
        if kind == "SUBSURF":
            modifier.levels = modifier.render_levels = 2
        if kind == "NODES":
            modifier.node_group = moving_nodes()
    assert colour_error(box) < 0.02


def test_coordinates_of_another_object_are_followed(scene):
    box, anchor = add_box("Box", noise(), location=(1, 0, 0)), add("Anchor", location=(0.3, 2, 1))
    anchor.rotation_euler, anchor.scale = (1, 0, 0.4), (2, 1, 1)
    box.active_material.node_tree.nodes["Texture Coordinate"].object = anchor
    assert colour_error(box) < 0.01


@pytest.mark.parametrize(("kind", "domain"), [("FLOAT", "POINT"), ("FLOAT_VECTOR", "FACE"), ("BYTE_COLOR", "CORNER")])
def test_attributes_are_baked(scene, kind, domain):
    material = new_material("Paint", lambda t: t.node("BsdfDiffuse", {0: t.node("Attribute", attribute_name="Wear")}))
    box = add_box("Box", material)
    data = box.data.attributes.new("Wear", kind, domain).data
    key, width = {"FLOAT": ("value", 1), "FLOAT_VECTOR": ("vector", 3), "BYTE_COLOR": ("color", 4)}[kind]
    data.foreach_set(key, np.random.default_rng(1).random(len(data) * width))
    assert colour_error(box) < 0.01


@pytest.mark.parametrize(("uv_layout", "is_baked"), [("unwrapped", True), ("overlapping", False)])
def test_vertex_colours_over_an_image_are_baked_only_on_the_uvs_that_are_there(scene, tmp_path, uv_layout, is_baked):
    def build(tree):
        image = tree.texture(Images(tmp_path).colour)
        return tree.principled(base_color=tree.mix_colours("MULTIPLY", 1, image, tree.node("VertexColor")))

    add_box("Box", new_material("Paint", build), uv_layout).data.color_attributes.new("Dirt", "BYTE_COLOR", "POINT")
    mesh, surface = shown(read_asset(), "Box")
    assert (uv_names(mesh), surface.base_color.map.pixels.file is None) == (["UVMap"], is_baked)
    assert "vertex colours" in surface.approximations[0]


def test_faces_of_other_materials_keep_their_uvs_and_a_lightmap_stays_second(scene, tmp_path):
    box = add_box("Box", noise(), "overlapping")
    box.data.uv_layers.new(name="Lightmap")
    box.data.materials.append(on_uv_map(Images(tmp_path).colour, "UVMap"))
    box.data.polygons[5].material_index = 1
    asset = read_asset()
    mesh, surface = shown(asset, "Box", slot=1)
    assert uv_names(mesh) == [ADDED_UV_MAP, "Lightmap", "UVMap"]
    assert surface.fidelity == "exact"
    assert np.array_equal(mesh.uvs[0].values[20:], mesh.uvs[2].values[20:])


def test_two_materials_on_different_uv_maps_are_both_exact(scene, tmp_path):
    image = Images(tmp_path).colour
    box = add_box("Box", on_uv_map(image, "UVMap"), "two maps")
    box.data.materials.append(on_uv_map(image, "Detail"))
    box.data.polygons[5].material_index = 1
    asset = read_asset()
    layers = dict(asset.meshes[0].uvs)
    assert [material.surface.fidelity for material in asset.materials] == ["exact", "exact"]
    assert np.array_equal(asset.meshes[0].uvs[0].values, np.vstack([layers["UVMap"][:20], layers["Detail"][20:]]))


def test_one_material_on_two_uv_maps_is_baked_on_the_mesh(scene, tmp_path):
    images = Images(tmp_path)

    def build(tree):
        detail = tree.texture(images.glow, tree.node("UVMap", uv_map="Detail"))
        return tree.node("BsdfDiffuse", {0: tree.mix_colours("MULTIPLY", 1, tree.texture(images.colour), detail)})

    assert colour_error(add_box("Box", new_material("Paint", build), "two maps")) < 0.01


def test_an_added_uv_set_has_tangents_where_the_others_do(scene):
    add_box("Box", noise(), "overlapping")
    mesh = shown(read_asset(use_tspace=True), "Box")[0]
    data = bpy.data.objects["Box"].data
    data.uv_layers.new(name="Judge").uv.foreach_set("vector", mesh.uvs[0].values.ravel())
    data.calc_tangents(uvmap="Judge")
    assert mesh.tangents[0].values == pytest.approx(np.array([loop.tangent for loop in data.loops]), abs=1e-4)
    assert mesh.binormals[0].values == pytest.approx(np.array([loop.bitangent for loop in data.loops]), abs=1e-4)


@pytest.mark.parametrize(("coordinates", "names"), [("Object", ["Noise"]), ("World", ["Noise", "Noise_Copy"])])
def test_copies_of_a_mesh_share_a_bake_unless_their_place_matters(scene, coordinates, names):
    copy = add("Copy", add_box("Box", noise(coordinates), "missing").data, location=(3, 0, 0))
    asset = read_asset()
    assert ([material.name for material in asset.materials], len(asset.meshes)) == (names, 1)
    assert colour_error(copy, asset) < 0.01


def test_duplicates_with_equal_meshes_share_a_bake(scene):
    box = add_box("Box", noise(), "missing")
    add("Duplicate", box.data.copy(), location=(3, 0, 0))
    add("Edited", box.data.copy()).data.vertices[0].co.x = -1
    assert [material.name for material in read_asset().materials] == ["Noise", "Noise_Edited"]


def test_very_many_copies_share_one_bake_and_say_so(scene):
    box = add_box("Box", noise("World"))
    for index in range(20):
        add(f"Copy{index}", box.data, location=(index + 1, 0, 0))
    (material,) = read_asset().materials
    assert "21 copies" in material.surface.approximations[0]


def test_the_colour_of_each_object_needs_no_bake(scene):
    material = new_material("Paint", lambda t: t.principled(base_color=t.node("ObjectInfo").outputs["Color"]))
    add_box("Box", material).color, add_box("Other", material).color = RED, NAVY
    asset = read_asset()
    assert shown(asset, "Box")[1].base_color == (pytest.approx(RED[:3]), None)
    assert shown(asset, "Other")[1].base_color == (pytest.approx(NAVY[:3]), None)


def test_a_pattern_on_uvs_is_shared_and_covers_all_of_them(scene):
    material = noise("UV")
    box, wide = add_box("Box", material), add_box("Wide", material)
    for corner in wide.data.uv_layers[0].uv:
        corner.vector.x -= 1
    asset = read_asset(bake_size=128)
    (surface,) = (material.surface for material in asset.materials)
    assert (surface.tiling, surface.offset) == ((0.5, 1), (0.5, 0))
    assert colour_error(box, asset) < 0.02


def test_a_bake_in_strips_is_the_same_and_has_margins(scene, monkeypatch):
    add_box("Box", noise(), "missing")
    used = shown(read_asset(), "Box")[1].base_color.map
    whole = pixels_of(used)
    monkeypatch.setattr(bakes, "_PIXELS_AT_ONCE", 64 * 24)
    assert np.abs(pixels_of(used) - whole).max() < 1e-3
    assert whole.min() > 0.1


def test_the_same_scene_gives_the_same_digest_and_pixels(scene, tmp_path):
    names = ["ramp_over_image", "noise_without_uvs"]
    add_setups(tmp_path, names)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "art.blend"))

    def baked():
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "art.blend"))
        maps = [material.surface.base_color.map for material in read_asset().materials]
        return [(used.pixels.digest(), pixels_of(used).tobytes()) for used in maps]

    assert baked() == baked()


def test_the_digest_follows_all_that_the_pixels_depend_on_and_nothing_else(scene, tmp_path):
    ramped, noisy = add_setups(tmp_path, ["ramp_over_image", "noise"]).values()
    nodes = ramped.active_material.node_tree.nodes
    before = digest_of(ramped.name), digest_of(noisy.name)
    nodes["Color Ramp"].location.x, noisy.location.x = 500, 9
    nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.1
    assert (digest_of(ramped.name), digest_of(noisy.name)) == before

    digests = {*before}
    nodes["Color Ramp"].color_ramp.elements[0].color = AMBER
    digests.add(digest_of(ramped.name))
    saved_image(tmp_path / "grey.png", waves(20))
    digests.add(digest_of(ramped.name))
    nodes["Image Texture"].image.colorspace_settings.name = "sRGB"
    digests.add(digest_of(ramped.name))
    noisy.data.vertices[0].co.x -= 0.1
    noisy.data.update()
    digests.add(digest_of(noisy.name))
    assert len(digests) == 6


@pytest.mark.parametrize("change", ["painted", "saved elsewhere"])
def test_a_bake_reads_an_image_as_it_is_now(scene, tmp_path, change):
    image = Images(tmp_path).grey
    add_box("Box", new_material("Paint", lambda t: t.principled(roughness=t.math("POWER", t.texture(image), 2))))
    pixels = np.full((*image.size, 4), 0.6, np.float32)
    if change == "painted":
        image.pixels.foreach_set(pixels.ravel())
    else:
        saved_image(tmp_path / "grey.png", pixels)
    assert pixels_of(shown(read_asset(), "Box")[1].roughness.map)[..., 0] == pytest.approx(0.36, abs=0.005)
    assert image.is_dirty == (change == "painted")


def test_a_bake_keeps_the_unsaved_paint_of_an_image_that_it_does_not_use(scene, tmp_path):
    image = Images(tmp_path).grey
    image.scale(4, 4)
    image.pixels[:] = [1.0] * 64
    add_box("Box", noise())
    used = shown(read_asset(), "Box")[1].base_color.map
    pixels_of(used)
    assert (image.is_dirty, image.pixels[:]) == (True, (1.0,) * 64)

    (tmp_path / "grey.png").unlink()
    with pytest.raises(UnreadableImageError, match="Save or pack"):
        pixels_of(used)
    assert image.is_dirty


def state_of_blender():
    collections = (getattr(bpy.data, name) for name in ("scenes", "objects", "meshes", "materials", "images"))
    context = bpy.context
    return (
        [[(data_block.name, data_block.users) for data_block in collection] for collection in collections],
        [(image.has_data, image.is_dirty) for image in bpy.data.images],
        [(tuple(obj.location), obj.select_get(), obj.data.uv_layers.keys()) for obj in context.scene.objects],
        (context.scene.name, context.scene.render.engine, context.view_layer.objects.active, bpy.data.is_dirty),
    )


@pytest.mark.parametrize("steps", [1, 2, 99])
def test_baking_leaves_nothing_behind_even_when_cancelled(scene, tmp_path, steps):
    box = add_setups(tmp_path, ["box_projection"])["box_projection"]
    box.keyframe_insert("location", frame=1)
    bpy.context.view_layer.update()
    box.location.z = 5
    before = state_of_blender()
    baking = shown(read_asset(), box.name)[1].base_color.map.pixels.read()
    for _ in zip(range(steps), baking, strict=False):
        pass
    baking.close()
    bpy.context.view_layer.update()
    assert state_of_blender() == before


def test_without_cycles_a_bake_says_what_to_do(scene):
    add_box("Box", noise())
    bpy.ops.preferences.addon_disable(module="cycles")
    try:
        used, before = shown(read_asset(), "Box")[1].base_color.map, state_of_blender()
        with pytest.raises(UnreadableImageError, match="Cycles"):
            pixels_of(used)
        assert state_of_blender() == before
    finally:
        bpy.ops.preferences.addon_enable(module="cycles")
