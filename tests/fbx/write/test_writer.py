"""Assets that are made without Blender, written as FBX, and read by ufbx."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from support.assets import blob, model
from support.judges import read_with_ufbx
from support.rotations import degrees_apart
from trueup.asset import Asset, AssetNode, Camera, Clip, ClipCurve, Cluster, Layer, Material, Mesh, Shape
from trueup.fbx.write import encode_asset


def numbered(asset):
    """The helper counts its nodes from 0, which in an FBX is the ID of the root."""
    return replace(asset, nodes=tuple(node._replace(id=node.id + 1) for node in asset.nodes))


def with_mesh(mesh):
    return replace(model("Body"), meshes=(mesh,))


@pytest.fixture
def judged(tmp_path):
    def write_and_read(asset, *moments):
        (tmp_path / "model.fbx").write_bytes(encode_asset(numbered(asset), (4, 5)))
        return read_with_ufbx(tmp_path / "model.fbx", moments or [(None, 0)])

    return write_and_read


def test_nodes_keep_their_names_parents_and_transforms(judged):
    paths = ["root", "root/Tür 左", "root/Tür 左/knob", "other"]
    random = np.random.default_rng(0)
    # The last one is at gimbal lock for the Euler angles that the file holds.
    rotations = Rotation.from_euler("xyz", [*random.uniform(-180, 180, (3, 3)), (20, 90, 50)], degrees=True).as_quat()
    positions, scales = random.uniform(-9, 9, (2, 4, 3))
    nodes = judged(replace(model(*paths), positions=positions, rotations=rotations, scales=scales))["nodes"]
    assert nodes.keys() == set(paths)
    for index, path in enumerate(paths):
        assert_allclose([nodes[path]["translation"], nodes[path]["scale"]], [positions[index], scales[index]])
        assert degrees_apart(nodes[path]["rotation"], rotations[index]) < 1e-4


@pytest.mark.parametrize(("frame_rate", "metres"), [(24, 1), (30 / 1.001, 0.01), (37.5, 0.3048)])
def test_the_frame_rate_and_the_unit(judged, frame_rate, metres):
    scene = judged(replace(model("root"), frame_rate=frame_rate, metres_per_unit=metres))
    assert (scene["fps"], scene["metres"]) == pytest.approx((frame_rate, metres), rel=1e-5)


def test_a_hidden_node_does_not_hide_its_children(judged):
    asset = model("Wall", "Wall/Lamp")
    asset = replace(asset, nodes=(asset.nodes[0]._replace(visible=False), asset.nodes[1]))
    wall, lamp = judged(asset)["nodes"].values()
    assert (wall["visible"], lamp["visible"], lamp["inherits_visibility"]) == (False, True, False)


@pytest.mark.parametrize("quads", [2, 200])
def test_every_corner_has_its_values(judged, quads):
    """The large mesh has compressed arrays, and corners that share their values."""
    random = np.random.default_rng(1)
    positions = random.random((2 * quads + 2, 3))
    corners = (2 * np.arange(quads)[:, None] + (0, 1, 3, 2)).ravel()
    normals = Rotation.random(len(positions), 1).apply((0, 0, 1))[corners]
    uvs, colours = random.random((len(positions), 2))[corners], random.random((len(corners), 4))
    uvs[::5] += 1
    mesh = Mesh("Strip", positions, corners, np.arange(4, len(corners) + 1, 4), normals)
    mesh = mesh._replace(
        uvs=(Layer("Main", uvs), Layer("Lightmap", 1 - uvs)),
        colours=(Layer("Paint", colours),),
        face_materials=np.arange(quads) % 2,
    )
    node = AssetNode(0, "Body", "mesh", mesh=0, materials=(1, 0))
    asset = replace(with_mesh(mesh), nodes=(node,), materials=(Material("Wood"), Material("Iron")))
    body = judged(asset)["nodes"]["Body"]
    assert (body["faces"], body["materials"], list(body["uvs"])) == (quads, ["Iron", "Wood"], ["Main", "Lightmap"])
    assert body["face_materials"] == [0, 1] * (quads // 2)
    assert_allclose(body["vertices"], positions)
    assert_allclose(body["normals"], normals)
    assert_allclose(list(body["uvs"].values()), [uvs, 1 - uvs])
    assert_allclose(body["colours"]["Paint"], colours)


def test_nodes_share_one_geometry(judged):
    asset = model("Left", "Right")
    asset = replace(asset, nodes=tuple(node._replace(mesh=0) for node in asset.nodes), meshes=asset.meshes[:1])
    assert [node["geometry"] for node in judged(asset)["nodes"].values()] == [0, 0]


def test_a_skin_follows_its_bones_by_their_weights(judged):
    at_elbow, to_elbow = np.eye(4), np.eye(4)
    at_elbow[0, 3], to_elbow[0, 3] = 1, -1
    skin = (
        Cluster(0, np.array([0, 1]), np.array([1, 0.25]), np.eye(4), np.eye(4)),
        Cluster(1, np.array([1, 2]), np.array([0.75, 1]), to_elbow, at_elbow),
    )
    mesh = blob(3)._replace(positions=np.array([(0.0, 0, 0), (2, 0, 0), (3, 0, 0)]), skin=skin)
    nodes = (AssetNode(0, "Arm", "bone"), AssetNode(1, "Elbow", "bone"), AssetNode(2, "Body", "mesh", mesh=0))
    rotations = Rotation.from_euler("z", [[0], [90], [0]], degrees=True).as_quat()
    positions = np.array([(0.0, 0, 0), (1, 0, 0), (0, 0, 0)])
    body = judged(Asset(nodes, np.array([-1, 0, -1]), positions, rotations, np.ones((3, 3)), (mesh,)))["nodes"]["Body"]
    assert_allclose(body["vertices"], [(0, 0, 0), (1.25, 0.75, 0), (1, 2, 0)], atol=1e-9)
    assert_allclose(body["binds"]["Elbow"], at_elbow)


def test_blend_shapes_have_their_weights_and_an_empty_one_is_kept(judged):
    smile = Shape("Smile", np.array([1]), np.array([(0.0, 4, 0)]), np.zeros((1, 3)), weight=0.25)
    empty = Shape("Empty", np.zeros(0, int), np.zeros((0, 3)), np.zeros((0, 3)))
    mesh = blob(3)._replace(shapes=(smile, empty))
    talk = Clip("Talk", 0, 1, (ClipCurve("shape", 0, 0, np.array([0.0, 1]), np.array([0.0, 1])),))
    poses = judged(replace(with_mesh(mesh), clips=(talk,)), (None, 0), ("Talk", 0.75))["poses"]
    assert poses[0]["Body"]["shapes"] == ["Smile", "Empty"]
    assert [pose["Body"]["vertices"][1][1] - mesh.positions[1, 1] for pose in poses] == pytest.approx([1, 3])


def test_takes_play_linear_and_constant_keys_and_leave_other_axes_at_rest(judged):
    steps = ClipCurve("position", 1, 0, np.arange(1.0, 5), np.array([0.0, 2, 8, 4]), np.array([0, 1, 0, 0], bool))
    spin = ClipCurve("rotation", 0, 1, np.array([0.0, 1]), np.array([0.0, 720]))
    asset = model("root", "root/lift", clips=[Clip("Steps", 1, 4, (steps,)), Clip("Spin", 0, 1, (spin,))])
    scene = judged(asset, ("Steps", 0.5), ("Steps", 1.9), ("Steps", 2.5), ("Spin", 0.625))
    assert scene["takes"] == [["Steps", 1, 4], ["Spin", 0, 1]]
    lifts = [pose["lift"]["translation"] for pose in scene["poses"][:3]]
    assert_allclose(lifts, [(1, 2, 3), (2, 2, 3), (6, 2, 3)])
    assert degrees_apart(scene["poses"][3]["root"]["rotation"], Rotation.from_euler("y", np.pi / 2).as_quat()) < 1e-3


def test_a_camera_has_its_lens_and_range(judged):
    camera = Camera(18, sensor=(36, 24), shift=(0, 0), resolution=(1500, 1000), pixel_aspect=1, near=0.5, far=80)
    read = judged(replace(model("shot"), nodes=(AssetNode(0, "Shot", "camera", camera=camera),)))["nodes"]["Shot"]
    assert_allclose([read["camera"]["lens"], *read["camera"]["range"], read["camera"]["view"][0]], [18, 0.5, 80, 90])


def test_the_bytes_do_not_depend_on_what_was_written_before():
    """The encoder caches records, and moves them to the offset at which each file needs them."""
    door = numbered(model("Door", "Door/Knob"))
    first = encode_asset(door, (4, 5))
    encode_asset(numbered(model("Wall", shapes=["Dent"])), (4, 5), "a comment that moves all records")
    assert encode_asset(door, (4, 5)) == first
