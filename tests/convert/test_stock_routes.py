"""Routes `fbx`, `blend` and `gltf` against the files that Blender's own exporters write."""

import json

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.judges import assert_same_nodes, read_with_ufbx
from support.rotations import degrees_apart
from support.scenes import add, add_camera, add_light, add_mesh, add_rig, key, push_down, random_scene, state
from trueup import api
from trueup.jobs.inspecting_fbx import inspect_fbx

# How Unity calls Blender's exporter for a .blend in Assets.
EXPORTS = {
    "fbx": {},
    "blend": {
        "apply_scale_options": "FBX_SCALE_ALL",
        "bake_anim_use_nla_strips": False,
        "bake_anim_use_all_actions": False,
    },
}
MIRROR_X = np.array([-1, 1, 1])


def stock_fbx(folder, route):
    bpy.ops.export_scene.fbx(filepath=str(folder / "stock.fbx"), **EXPORTS[route])
    return folder / "stock.fbx"


def add_instance():
    kit = bpy.data.collections.new("Kit")
    kit.instance_offset = (0.5, 0, 0)
    add_mesh("Lid", collection=kit, parent=add_mesh("Box", collection=kit, degrees=(0, 20, 0)), location=(0, 0, 1))
    add("Placed", instance_type="COLLECTION", instance_collection=kit, location=(1, 2, 3), degrees=(0, 0, 40))


@pytest.mark.parametrize("route", EXPORTS)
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


@pytest.mark.parametrize("route", EXPORTS)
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
    nodes = api.inspect(route="gltf").nodes
    path = tmp_path / "stock.gltf"
    bpy.ops.export_scene.gltf(
        filepath=str(path), export_format="GLTF_SEPARATE", export_cameras=True, export_lights=True
    )
    document = json.loads(path.read_text())
    written, pending = {}, [("", place) for place in document["scenes"][0]["nodes"]]
    while pending:
        above, place = pending.pop()
        entry = written[above + document["nodes"][place]["name"]] = document["nodes"][place]
        pending += [(f"{above}{entry['name']}/", child) for child in entry.get("children", ())]
    assert sorted(written) == sorted(node.path for node in nodes)
    for node in nodes:
        theirs = written[node.path]
        assert_allclose(node.local_position, MIRROR_X * theirs.get("translation", 0), 3e-4, 3e-4, err_msg=node.path)
        assert_allclose(node.local_scale, theirs.get("scale", 1), 3e-4, err_msg=node.path)
        rotation = np.multiply(theirs.get("rotation", (0, 0, 0, 1)), (1, -1, -1, 1))
        assert degrees_apart(node.local_rotation, rotation) < 0.02, node.path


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
