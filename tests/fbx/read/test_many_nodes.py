"""Reading a file with so many nodes that their records are walked together."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import fbx_edits
from support.fbx_edits import Record, choice, numbers
from support.judges import read_with_ufbx
from support.rotations import degrees_apart
from support.scenes import add
from trueup.errors import FileError
from trueup.fbx.read.asset import read_fbx

COUNT = 60


@pytest.fixture
def path(scene, tmp_path):
    random = np.random.default_rng(0)
    for number in range(COUNT):
        add(f"Node{number}", location=random.uniform(-9, 9, 3), degrees=random.uniform(-80, 80, 3))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "many.fbx"), apply_scale_options="FBX_SCALE_ALL")
    return tmp_path / "many.fbx"


def make_uneven(root):
    def put(name, *rows):
        root.named(b"Model", name).put_properties(*rows)

    put("Node1", Record(b"P", "SSSSFIF", [b"Lcl Translation", b"Lcl Translation", b"", b"A", 1.5, 2, 3.5]))
    put("Node2", choice(b"RotationActive", 1), choice(b"RotationOrder", 4), numbers(b"PreRotation", b"", 10, 50, 30))
    put("Node3", *(numbers(b"Spare%d" % number, b"Vector3D", 7, 8, 9) for number in range(100)))
    put("Node3", numbers(b"Lcl Scaling", b"Lcl Scaling", 2, 3, 4))
    put("Node4", numbers(b"Visibility", b"Visibility", 0))
    put("Node5", Record(b"P", "SSSSS", [b"Visibility", b"KString", b"", b"U", b"from afar"]))
    root.named(b"Model", "Node6").children.clear()


@pytest.mark.parametrize("version", [7400, 7500])
def test_nodes_of_uneven_forms_are_read_as_ufbx_reads_them(path, version):
    fbx_edits.edit(path, make_uneven, version)
    asset, judged = read_fbx(path), read_with_ufbx(path)["poses"][0]
    poses = [judged[node.name] for node in asset.nodes]
    assert len(poses) == COUNT
    assert_allclose(asset.positions, [pose["translation"] for pose in poses], atol=1e-5)
    assert_allclose(asset.scales, [pose["scale"] for pose in poses], atol=1e-5)
    assert max(map(degrees_apart, asset.rotations, (pose["rotation"] for pose in poses))) < 1e-3
    assert [node.name for node in asset.nodes if not node.visible] == ["Node4"]


def test_random_damage_among_the_nodes_is_read_or_refused(path):
    data, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    first, last = data.index(b"Node0\0\1Model"), data.index(b"Connections")
    for _ in range(100):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(first, last, 4)] = random.integers(0, 256, 4)
        path.write_bytes(damaged.tobytes())
        try:
            read_fbx(path)
        except FileError:
            refused += 1
    assert 10 < refused < 100
