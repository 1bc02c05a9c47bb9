"""Routes `fbx`, `blend` and `gltf` against the files that Blender's own exporters write."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.judges import assert_same_nodes, read_with_ufbx
from support.rotations import degrees_apart
from support.scenes import add, add_camera, add_light, add_mesh, add_rig, drive, key, push_down, random_scene, state
from support.stock_exports import FBX_OPTIONS, inspected, mismatches, stock_fbx, written_fbx, written_gltf
from support.tangled_scenes import STRAIGHT, tangled_scene
from trueup import api
from trueup.jobs.inspect_fbx import inspect_fbx

MIRROR_X = np.array([-1, 1, 1])


def add_instance():
    kit = bpy.data.collections.new("Kit")
    kit.instance_offset = (0.5, 0, 0)
    add_mesh("Lid", collection=kit, parent=add_mesh("Box", collection=kit, degrees=(0, 20, 0)), location=(0, 0, 1))
    add("Placed", instance_type="COLLECTION", instance_collection=kit, location=(1, 2, 3), degrees=(0, 0, 40))


@pytest.mark.parametrize("route", FBX_OPTIONS)
@pytest.mark.parametrize("seed", range(8))
def test_fbx_as_ufbx_reads_it(scene, tmp_path, route, seed):
    scene.unit_settings.scale_length = (1, 0.01, 2.5)[seed % 3]
    random_scene(seed)
    add_instance()
    nodes = api.inspect(route=route, import_cameras=False, import_lights=False).nodes
    path = stock_fbx(tmp_path, route)
    read = read_with_ufbx(path)
    assert len(nodes) == len(read["nodes"])
    for node in nodes:
        theirs = read["nodes"][node.path]
        assert_allclose(node.local_position, MIRROR_X * theirs["translation"] * read["metres"], 3e-4, 3e-4)
        assert_allclose(node.local_scale, theirs["scale"], 3e-4)
        assert degrees_apart(node.local_rotation, np.multiply(theirs["rotation"], (1, -1, -1, 1))) < 0.02, node.path
    importer = {"bake_axis_conversion": seed % 2, "scale_factor": 3, "convert_units": seed < 6}
    assert_same_nodes(api.inspect(route=route, **importer).nodes, inspect_fbx(path, importer).nodes, 5e-4)


@pytest.mark.parametrize("route", FBX_OPTIONS)
@pytest.mark.parametrize("in_strip", [False, True])
def test_an_animated_model_rests_at_the_first_key_of_the_first_take(scene, tmp_path, route, in_strip):
    scene.frame_start, scene.frame_end = 3, 20
    key(door := add_mesh("Door"), "location", {1: (1, 0, 0), 20: (5, 2, 0)})
    key(add_rig("Rig").pose.bones["Arm"], "rotation_quaternion", {5: (1, 1, 0, 0), 20: (1, 0, 1, 0)})
    if in_strip:
        push_down(door, "Slide", start=6)
    scene.frame_set(12)
    before, nodes = state(), api.inspect(route=route).nodes
    assert state() == before
    assert_same_nodes(nodes, inspect_fbx(stock_fbx(tmp_path, route), {}).nodes)


@pytest.mark.parametrize("seed", range(8))
def test_gltf(scene, tmp_path, seed):
    random_scene(seed)
    add_instance()
    add_light("Badge", parent=scene.objects["Skin 2"], location=(1, 0, 0))
    assert_gltf_is_right(tmp_path)


def assert_gltf_is_right(folder):
    """With cameras and lights every node is right; with the exporter's defaults, every certain one."""
    nodes, written = inspected("gltf"), written_gltf(folder, export_cameras=True, export_lights=True)
    assert (sorted(nodes), mismatches(nodes, written)) == (sorted(written), {})
    # The exporter fails on the clips of what hangs from a camera on a bone.
    written = written_gltf(folder, export_animations=False)
    for some in (nodes, inspected("gltf", import_cameras=False, import_lights=False)):
        assert not [path for path in mismatches(some, written) if some[path].certain]


@pytest.mark.parametrize("seed", [2, 6, 7, 11, 21])
def test_tangled_scenes(scene, tmp_path, seed):
    tangled_scene(seed)
    assert_gltf_is_right(tmp_path)
    for route in ("blend", "fbx"):
        before, nodes = state(), inspected(route)
        assert state() == before
        wrong = mismatches(nodes, written_fbx(tmp_path, route))
        assert not [path for path in wrong if "rest-pose" not in [note.code for note in nodes[path].notes]]


def test_gltf_children_of_instances_and_instances_on_bones(scene, tmp_path):
    add_instance()
    add_mesh("Sign", parent=scene.objects["Placed"], location=(1, 0, 0))
    rig, kit = add_rig("Rig"), bpy.data.collections["Kit"]
    rig.pose.bones["Arm"].rotation_quaternion = (1, 1, 0, 0)
    add("Held", parent=rig, parent_type="BONE", parent_bone="Hand", instance_type="COLLECTION", instance_collection=kit)
    assert_gltf_is_right(tmp_path)


def test_gltf_without_cameras_hangs_their_children_from_the_next_object_up(scene, tmp_path):
    eye = add_camera("Eye", parent=add("Head", location=(0, 0, 2)), location=(1, 0, 0), degrees=(60, 0, 20))
    add_mesh("Gun", parent=eye, location=(0, 0, -1))
    nodes = inspected("gltf", import_cameras=False)
    assert (list(nodes), mismatches(nodes, written_gltf(tmp_path))) == (["Head", "Head/Gun"], {})
    assert nodes["Head/Gun"].certain
    assert not inspected("gltf")["Head/Eye/Gun"].certain


def test_gltf_takes_all_below_a_top_object_and_marks_what_is_instanced_on_vertices(scene, tmp_path):
    outside = bpy.data.collections.new("Outside")
    add("Stray", parent=add("Lost", collection=outside))
    add("Guest", parent=add("Host"), collection=outside)
    add_mesh("Leaf", parent=add_mesh("Twig", instance_type="VERTS"), location=(0, 0, 1))
    nodes = inspected("gltf")
    assert sorted(nodes) == sorted(written_gltf(tmp_path))
    assert not nodes["Twig/Leaf"].certain


@pytest.mark.parametrize("case", ["driver", "ik"])
def test_fbx_restores_bones_from_their_matrices(scene, tmp_path, case):
    rig = add_rig("Rig", STRAIGHT)
    arm = rig.pose.bones["Arm"]
    arm.rotation_mode = "XYZ"
    if case == "driver":
        arm.rotation_euler.z = np.pi / 2
        drive(arm, "rotation_euler", 1, "pi")
    else:
        arm.scale = (-1, 1, -1)
        rig.pose.bones["Hand"].constraints.new("IK").target = add("Goal", location=(0.5, 0.3, 1.5))
        rig.animation_data_create()
    before, nodes = state(), inspected("fbx")
    assert state() == before
    assert mismatches(nodes, written_fbx(tmp_path, "fbx")) == {}


def test_fbx_passes_over_an_action_for_a_light(scene):
    key(add_light("Lamp").data, "color", {1: (1, 0, 0), 5: (0, 1, 0)})
    key(add("Door"), "location", {1: (1, 0, 0), 5: (2, 0, 0)})
    bpy.data.actions[-1].name, scene.objects["Door"].animation_data.action.name = "A", "Z"
    scene.frame_set(5)
    assert inspected("fbx")["Door"].local_position[0] == pytest.approx(-1)


def test_blend_marks_a_change_too_small_for_the_exporter_to_keep(scene):
    key(add("Door"), "location", {1: (10, 0, 0), 5: (10.01, 0, 0)})
    scene.frame_set(5)
    assert not inspected("blend")["Door"].certain


@pytest.mark.parametrize(
    ("options", "position", "x", "scale"),
    [
        ({}, (-1, 3, -2), 0, 1),
        ({"forward": "+Y"}, (1, 3, 2), 0, 1),
        ({"route": "fbx"}, (-1, 3, -2), -90, 100),
        ({"route": "fbx", "bake_axis_conversion": True}, (1, 3, 2), 90, 100),
        ({"route": "blend"}, (-1, 3, -2), -90, 1),
        ({"route": "gltf"}, (-1, 3, -2), 0, 1),
    ],
)
def test_an_unrotated_object(scene, options, position, x, scale):
    add_mesh("Door", location=(1, 2, 3))
    (node,) = api.inspect(**options).nodes
    assert_allclose(
        [node.local_position, node.local_euler, node.local_scale], [position, (x, 0, 0), [scale] * 3], atol=1e-4
    )
    assert (node.path, node.certain) == ("", True)
    assert api.inspect(**options, preserve_hierarchy=True).nodes[0].path == (
        "" if options.get("route") == "gltf" else "Door"
    )


@pytest.mark.parametrize("route", ["clean", "fbx", "blend"])
@pytest.mark.parametrize("make", [add_camera, add_light])
def test_cameras_and_lights_aim_where_they_do_in_blender(scene, route, make):
    x, y, z = -np.array(make("Eye", degrees=(60, 10, 40)).matrix_world)[:3, 2]
    (node,) = api.inspect(route=route).nodes
    assert_allclose(Rotation.from_quat(node.rotation).apply((0, 0, 1)), (-x, z, -y), atol=1e-5)
    assert ("camera-turn" in [note.code for note in node.notes]) == (make is add_camera)
