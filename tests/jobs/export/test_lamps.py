"""A lamp's watts become Unity's intensity and range."""

import bpy
import pytest
from io_scene_fbx import parse_fbx

from support.exports import problems
from support.scenes import add, add_mesh
from support.unity_materials import pipeline_project
from trueup import api

pytestmark = pytest.mark.usefixtures("scene")


def add_lamp(name, watts, kind="POINT", **options):
    data = bpy.data.lights.new(name, kind)
    data.energy = watts
    return add(name, data, **options)


def lamps_in(path, **options):
    """Export, and return each light's intensity and range as Blender's parser reads them. No range is 0."""
    assert not problems(api.export(path, **options))
    objects = next(element for element in parse_fbx.parse(str(path))[0].elems if element.id == b"Objects")
    lamps = {}
    for light in (each for each in objects.elems if each.id == b"NodeAttribute" and each.props[2] == b"Light"):
        rows = next(element for element in light.elems if element.id == b"Properties70").elems
        values = {row.props[0]: row.props[-1] for row in rows}
        reach = values[b"FarAttenuationEnd"] if values.get(b"EnableFarAttenuation") else 0
        lamps[light.props[1].split(b"\0")[0].decode()] = pytest.approx((values[b"Intensity"] / 100, reach), rel=1e-2)
    return lamps


def test_a_lamp_gets_an_intensity_and_a_range_and_a_sun_keeps_its_strength(tmp_path):
    add_lamp("Bulb", 1000)
    add_lamp("Sun", 3, "SUN")
    add_lamp("Off", 0)
    spot = add_lamp("Spot", 500, "SPOT").data
    spot.use_custom_distance, spot.cutoff_distance = True, 7
    assert lamps_in(tmp_path / "a.fbx") == {"Bulb": (1, 25.2), "Sun": (3, 0), "Off": (0, 1), "Spot": (0.5, 7)}


@pytest.mark.parametrize("unit", [1, 0.1])
def test_in_urp_a_lamp_lights_a_white_floor_as_cycles_does(tmp_path, unit):
    scene = bpy.context.scene
    scene.unit_settings.scale_length = unit
    add_lamp("Bulb", 100, location=(0, 0, 2)).data.shadow_soft_size = 0
    bpy.ops.mesh.primitive_plane_add()
    white = bpy.data.materials.new("White")
    white.use_nodes = True
    tree = white.node_tree
    diffuse = tree.nodes.new("ShaderNodeBsdfDiffuse")
    diffuse.inputs["Color"].default_value = (1, 1, 1, 1)
    tree.links.new(diffuse.outputs[0], tree.get_output_node("ALL").inputs[0])
    bpy.context.object.data.materials.append(white)
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"), location=(0, 0, 1))
    scene.camera.data.lens, scene.world = 2000, None
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", str(tmp_path / "floor.exr")
    bpy.ops.render.render(write_still=True)
    brightness = bpy.data.images.load(scene.render.filepath).pixels[0]

    lamps = lamps_in(pipeline_project(tmp_path / "Game") / "a.fbx")
    assert lamps == {"Bulb": (brightness * (2 * unit) ** 2, 7.96 * unit)}


def test_the_lamps_of_an_existing_file_keep_their_values(tmp_path):
    add_mesh("Floor")
    add_lamp("Old", 1000)
    assert lamps_in(tmp_path / "a.fbx", route="fbx") == {"Old": (1000, 0)}
    add_lamp("New", 1000)
    # The file of Blender's exporter is in centimetres.
    expected = {"Old": (1000, 0), "New": (1, 2516)}
    assert lamps_in(tmp_path / "a.fbx") == expected
    moved = (tmp_path / "a.fbx").rename(pipeline_project(tmp_path / "Game") / "a.fbx")
    assert lamps_in(moved) == expected
    assert lamps_in(moved, match=False) == {"Old": (25.3, 25.2), "New": (25.3, 25.2)}
