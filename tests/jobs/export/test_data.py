"""What a file holds beside transforms, as ufbx and Blender's own exporter have it."""

import math
import os
import subprocess
import sys

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.exports import Y_UP, problems
from support.fbx_edits import parsed
from support.judges import read_with_ufbx
from support.scenes import (
    add,
    add_camera,
    add_light,
    add_mesh,
    add_rig,
    add_skin,
    instance_on_a_line,
    key,
    save,
    select,
)
from trueup import api


def node(path, name, **options):
    assert not problems(api.export(path, **options))
    return read_with_ufbx(path)["poses"][0][name]


def painted_cylinder():
    """It has n-gons, two UV sets and two colour sets, of which the second ones are active."""
    bpy.ops.mesh.primitive_cylinder_add(vertices=48)
    mesh, random = bpy.context.object.data, np.random.default_rng(0)
    mesh.uv_layers.active = lightmap = mesh.uv_layers.new(name="Lightmap")
    lightmap.uv.foreach_set("vector", random.random(2 * len(mesh.loops)))
    for name, kind, domain in (("Dirt", "BYTE_COLOR", "CORNER"), ("Wind", "FLOAT_COLOR", "POINT")):
        colours = mesh.color_attributes.new(name, kind, domain)
        colours.data.foreach_set("color", random.random(4 * len(colours.data)))
    mesh.color_attributes.active_color = mesh.color_attributes["Wind"]
    return mesh


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("triangles", [False, True])
def test_uvs_and_colours_are_as_blenders_exporter_writes_them(path, linear, triangles):
    painted_cylinder()
    ours = node(path, "Cylinder", linear_colors=linear, use_triangles=triangles)
    bpy.ops.export_scene.fbx(filepath=str(path), colors_type="LINEAR" if linear else "SRGB", use_triangles=triangles)
    stock = read_with_ufbx(path)["poses"][0]["Cylinder"]
    for kind in ("uvs", "colours"):
        assert ours[kind].keys() == stock[kind].keys()
        for name, values in stock[kind].items():
            assert_allclose(ours[kind][name], values, atol=1e-6)


def test_the_active_sets_can_come_first(path):
    painted_cylinder()
    read = node(path, "Cylinder", active_first=True)
    assert (list(read["uvs"]), list(read["colours"])) == (["Lightmap", "UVMap"], ["Wind", "Dirt"])


def test_tangents_and_binormals_turn_with_the_mesh(path):
    bpy.ops.mesh.primitive_monkey_add()
    read, mesh = node(path, "Suzanne", use_tspace=True), bpy.context.object.data
    mesh.calc_tangents()
    assert_allclose(read["tangents"], [Y_UP["-Y"] @ corner.tangent for corner in mesh.loops], atol=1e-4)
    assert_allclose(read["binormals"], [Y_UP["-Y"] @ corner.bitangent for corner in mesh.loops], atol=1e-4)


def test_ngons_get_tangents_and_stay_whole(path):
    mesh = painted_cylinder()
    read = node(path, "Cylinder", use_tspace=True)
    assert read["faces"] == len(mesh.polygons) == 50
    assert_allclose(np.linalg.norm(read["tangents"], axis=1), 1, atol=1e-4)
    assert_allclose(np.sum(np.multiply(read["tangents"], read["normals"]), axis=1), 0, atol=1e-3)
    cap = next(face for face in mesh.polygons if face.loop_total > 4 and face.normal.z > 0)
    assert_allclose([read["tangents"][corner] for corner in cap.loop_indices], [(1, 0, 0)] * 48, atol=1e-3)


def test_sharp_edges_reach_the_smoothing_layer(path):
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.data.shade_smooth()
    bpy.context.object.data.edges[3].use_edge_sharp = True
    assert sorted(node(path, "Cube")["smooth_edges"]) == [False] + [True] * 11


def test_shapes_have_real_normals_and_no_normal_is_shared(path):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=9, y_subdivisions=9)
    grid = bpy.context.object
    grid.data.shade_smooth()
    grid.shape_key_add()
    for point in grid.shape_key_add(name="Tilt").data:
        point.co.z = point.co.x
    bpy.data.shape_keys[0].key_blocks["Tilt"].value = 0
    (offsets,) = node(path, "Grid")["shape_normals"]
    assert_allclose(offsets, [(-(0.5**0.5), 0.5**0.5 - 1, 0)] * 100, atol=1e-5)
    (layer,) = parsed(path).all(b"LayerElementNormal")
    assert layer.all(b"MappingInformationType")[0].values == [b"ByPolygonVertex"]
    assert list(layer.all(b"NormalsIndex")[0].values[0]) == list(range(324))


def test_an_empty_slot_does_not_take_another_material(path):
    mesh = add_mesh("Crate").data
    for material in (None, wood := bpy.data.materials.new("Wood"), wood, bpy.data.materials.new("Iron")):
        mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", [0, 1, 2, 3])
    read = node(path, "Crate")
    assert [read["materials"][index] for index in read["face_materials"]] == ["No Material", "Wood", "Wood", "Iron"]


def test_the_bind_pose_is_each_bones_rest_in_the_world(path):
    rig = add_rig("Rig", location=(1, 2, 3), degrees=(0, 0, 40))
    rig.pose.bones["Arm"].rotation_quaternion = (0.7, 0.7, 0, 0)
    add_skin("Body", rig)
    for name, written in node(path, "Body")["binds"].items():
        assert_allclose(
            np.array(written)[:3],
            Y_UP["-Y"] @ np.array(rig.matrix_world @ rig.data.bones[name].matrix_local)[:3],
            atol=1e-5,
        )


@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920)])
def test_a_cameras_lens_range_and_field_of_view(scene, path, fit, size):
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.unit_settings.scale_length = 0.5
    camera = add_camera("Camera").data
    camera.sensor_fit, camera.lens, camera.clip_start, camera.clip_end = fit, 28, 0.2, 300
    read = node(path, "Camera")["camera"]
    corner = camera.view_frame(scene=scene)[0]
    assert_allclose(read["view"], [2 * math.degrees(math.atan(abs(side / corner.z))) for side in corner.xy], atol=1e-3)
    assert_allclose([read["lens"], *read["range"]], [28, 0.1, 150], rtol=1e-6)


@pytest.mark.parametrize("source", ["cube", "object"])
@pytest.mark.parametrize("options", [{}, {"use_triangles": True}])
def test_instances_of_bare_geometry_share_one_mesh(path, source, options):
    instance_on_a_line(add_mesh("Fence", location=(5, 0, 0)), add_mesh("Post") if source == "object" else None)
    assert not problems(api.export(path, **options))
    posts = [found for name, found in read_with_ufbx(path)["poses"][0].items() if name.startswith("Fence_")]
    assert [found["world"][1][3] for found in posts] == [0, 1, 2]
    assert {(found["geometry"], len(found["vertices"])) for found in posts} == {
        (posts[0]["geometry"], 8 if source == "cube" else 4)
    }


def test_a_disabled_instancers_instances_are_hidden(path):
    add_mesh("Post", collection=(kit := bpy.data.collections.new("Kit")))
    add("Fence", instance_type="COLLECTION", instance_collection=kit, hide_viewport=True)
    assert node(path, "Fence|Post|Dupli|")["visible"] is False


def test_simplify_is_named_where_it_lowers_a_mesh(scene, path):
    add_mesh("Rock").modifiers.new("Smooth", "SUBSURF").levels = 2
    scene.render.use_simplify, scene.render.simplify_subdivision = True, 2
    assert api.export(path).findings == []
    scene.render.simplify_subdivision = 1
    assert [(found.code, found.object) for found in api.export(path).findings] == [("simplified-mesh", "Rock")]
    scene.render.use_simplify = False
    assert api.export(path).findings == []


def test_a_buoy_on_a_wave_moves_when_it_is_exported_alone(scene, path):
    scene.frame_end = 20
    sea = add_mesh("Sea")
    sea.modifiers.new("Wave", "WAVE")
    select(buoy := add_mesh("Buoy", parent=sea, parent_type="VERTEX", parent_vertices=(1, 0, 0)))
    assert not problems(api.export(path, selection=True))
    scene.frame_set(6)
    assert buoy.matrix_world.translation.z > 0.1
    height = read_with_ufbx(path, [("Scene", 5 / 24)])["poses"][0]["Buoy"]["translation"][1]
    assert height == pytest.approx(buoy.matrix_world.translation.z, abs=1e-5)


def test_keys_that_no_clip_can_hold_are_named(path):
    key(add_light("Lamp").data, "shadow_soft_size", {1: 0, 10: 1})
    result = api.export(path)
    assert [(found.code, found.object) for found in result.findings] == [("not-exported", "Lamp")]
    assert [item.name for item in result.left_out] == ["Lamp: shadow_soft_size"]


def test_the_same_scene_gives_the_same_bytes_in_another_process_and_folder(scene, path, tmp_path):
    scene.frame_end = 5
    painted_cylinder()
    rig = add_rig("Rig")
    rig["notes"] = {"owner": add_skin("Body", rig), "sizes": [1, 2]}
    key(rig.pose.bones["Arm"], "location", {1: (0, 0, 0), 5: (1, 0, 0)})
    instance_on_a_line(add_mesh("Fence"), None)
    blend, other = save(tmp_path / "a.blend"), tmp_path / "deep" / "er" / "model.fbx"
    api.export(path, use_custom_props=True)
    script = "import bpy, os, sys; from trueup import api; bpy.ops.wm.open_mainfile(filepath=sys.argv[1]); "
    script += "bpy.context.scene.frame_set(3); api.export(sys.argv[2], use_custom_props=True); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, blend, other], check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert other.read_bytes() == path.read_bytes()


def test_only_the_file_of_an_edited_piece_is_touched(path):
    pieces = [add_mesh(name) for name in "ABC"]
    outputs = api.export(path, split="object").outputs
    for output in outputs:
        os.utime(output, (0, 0))
    pieces[1].data.vertices[0].co.x = -1
    add_mesh("0")
    api.export(path, split="object")
    assert [os.path.getmtime(output) > 0 for output in outputs] == [False, True, False]  # noqa: PTH204
