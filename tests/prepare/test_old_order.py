"""Which material, UV map and colours come first, in a new file and over an old one."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.exports import problems
from support.kits import nodes_in
from support.scenes import add, add_mesh
from trueup import api


def exported(path, **options):
    assert not problems(api.export(path, match=True, **options))
    return nodes_in(path)["Prop"]


def unity_order(node):
    return list(dict.fromkeys(node["materials"][index] for index in node["face_materials"]))


@pytest.fixture
def prop(path):
    """A cone, so that its faces differ in size, with three materials in turn."""
    bpy.ops.mesh.primitive_cone_add(vertices=7)
    obj = bpy.context.object
    obj.name = "Prop"
    for name in "ABC":
        obj.data.materials.append(bpy.data.materials.new(name))
    for face in obj.data.polygons:
        face.material_index, face.use_smooth = face.index % 3, face.index > 2
    colours = obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "CORNER").data
    colours.foreach_set("color", np.random.default_rng(0).random(4 * len(colours)))
    return obj


def corners_of(node):
    """All that each corner holds, in an order that does not depend on that of the faces."""
    rows = np.hstack([node["normals"], node["uvs"]["UVMap"], node["colours"]["Paint"]])
    return rows[np.lexsort(rows.round(4).T)]


@pytest.mark.parametrize("options", [{}, {"use_triangles": True}, {"use_tspace": True}])
@pytest.mark.parametrize("by_blender", [False, True])
def test_repainting_the_first_face_keeps_the_order_of_materials(prop, path, by_blender, options):
    bpy.ops.export_scene.fbx(filepath=str(path)) if by_blender else api.export(path)
    before = exported(path, **options)
    prop.data.polygons[0].material_index = 2
    after = exported(path, **options)
    assert unity_order(after) == unity_order(before) == ["A", "B", "C"]
    assert unity_order(exported(path.with_stem("new"), **options)) == ["C", "B", "A"]
    assert_allclose(corners_of(after), corners_of(before))
    assert after["smooth_edges"] == before["smooth_edges"]
    content = path.read_bytes()
    exported(path, **options)
    assert path.read_bytes() == content


def test_blenders_importer_finds_each_material_on_its_own_faces(prop, path):
    def painted(obj):
        return {frozenset(face.vertices): obj.data.materials[face.material_index].name for face in obj.data.polygons}

    api.export(path)
    prop.data.polygons[0].material_index = 1
    wanted = painted(prop)
    exported(path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path))
    assert painted(bpy.data.objects["Prop"]) == wanted


def test_a_new_material_takes_the_place_of_one_that_is_gone_or_comes_last(prop, path):
    api.export(path)
    prop.data.materials[1] = bpy.data.materials.new("Swapped")
    prop.data.polygons[0].material_index = 1
    assert unity_order(exported(path)) == ["A", "Swapped", "C"]
    prop.data.materials.append(bpy.data.materials.new("Added"))
    prop.data.polygons[0].material_index = 3
    assert unity_order(exported(path)) == ["A", "Swapped", "C", "Added"]


@pytest.fixture
def layered(path):
    mesh = add_mesh("Prop").data
    for name in ("First", "Second", "Third"):
        mesh.uv_layers.new(name=name)
        mesh.color_attributes.new(f"{name} Paint", "BYTE_COLOR", "CORNER")
    mesh.uv_layers["Second"].active_render = True
    mesh.uv_layers.active_index, mesh.color_attributes.active_color_index = 2, 2
    mesh.color_attributes.render_color_index = 1
    return mesh


def first_layers(node):
    return next(iter(node["uvs"])), next(iter(node["colours"]))


@pytest.mark.parametrize("modified", [False, True])
def test_the_layers_that_blender_renders_with_come_first(layered, path, modified):
    if modified:
        bpy.data.objects["Prop"].modifiers.new("Mirror", "MIRROR")
    assert first_layers(exported(path)) == ("Second", "Second Paint")
    assert first_layers(exported(path, active_first=True)) == ("Third", "Third Paint")


def test_the_layers_that_a_material_names_come_first(layered, path):
    material = bpy.data.materials.new("Painted")
    if material.node_tree is None:
        material.use_nodes = True
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    uv, mapping, image, rough, paint = (
        nodes.new(f"ShaderNode{kind}") for kind in ("UVMap", "Mapping", "TexImage", "TexImage", "VertexColor")
    )
    uv.uv_map, paint.layer_name, image.image = "Third", "First Paint", bpy.data.images.new("Wood", 1, 1)
    link(uv.outputs[0], mapping.inputs[0]), link(mapping.outputs[0], image.inputs[0])
    for node, socket in ((image, "Base Color"), (rough, "Roughness"), (paint, "Metallic")):
        link(node.outputs[0], nodes["Principled BSDF"].inputs[socket])
    add("Bare", layered)
    layered.materials.append(None)
    slot = bpy.data.objects["Prop"].material_slots[0]
    slot.link = "OBJECT"
    slot.material = material
    assert first_layers(exported(path)) == ("Third", "First Paint")
    assert first_layers(nodes_in(path)["Bare"]) == ("Second", "Second Paint")


def test_an_old_file_keeps_its_order_of_layers(layered, path):
    bpy.ops.export_scene.fbx(filepath=str(path))
    before = nodes_in(path)["Prop"]
    after = exported(path)
    assert list(after["uvs"]) == list(before["uvs"]) == ["First", "Second", "Third"]
    assert list(after["colours"]) == list(before["colours"])
