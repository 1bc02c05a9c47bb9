"""Inspecting a file from another exporter, or with other settings."""

import struct

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import fbx_edits
from support.fbx_edits import choice, numbers
from support.fbx_nodes import write_nodes
from support.judges import read_with_ufbx
from support.rotations import degrees_apart
from support.scenes import add_mesh, add_rig, add_skin, key
from trueup.errors import FileError
from trueup.fbx.read import document, nodes
from trueup.jobs.inspect_fbx import inspect_fbx


@pytest.fixture
def export(scene, tmp_path):
    add_mesh("Knob", parent=add_mesh("Door", location=(1, 2, 3)), location=(1, 0, 0), degrees=(10, 20, 30))

    def write(**options):
        bpy.ops.export_scene.fbx(filepath=str(tmp_path / "door.fbx"), **options)
        return tmp_path / "door.fbx"

    return write


def edit(path, name, *rows):
    fbx_edits.edit(
        path,
        lambda root: (root.named(b"Model", name) if name else root.all(b"GlobalSettings")[0]).put_properties(*rows),
    )


def vector(name, *values):
    return numbers(name, b"Vector3D", *values)


@pytest.mark.parametrize(("up", "forward"), [("Y", "-Z"), ("Z", "Y"), ("X", "Y"), ("-Y", "X")])
@pytest.mark.parametrize("scaling", ["FBX_SCALE_NONE", "FBX_SCALE_ALL"])
def test_any_axes_and_units_keep_it_upright_and_in_metres(export, up, forward, scaling):
    door, knob = inspect_fbx(export(axis_up=up, axis_forward=forward, apply_scale_options=scaling), {}).nodes
    assert_allclose([door.position[1], np.linalg.norm(door.position)], [3, 14**0.5], 1e-5)
    assert np.linalg.norm(np.subtract(knob.position, door.position)) == pytest.approx(1, 1e-5)


@pytest.mark.parametrize(
    "rows",
    [
        [vector(b"ScalingPivot", 1, 2, 3), numbers(b"Lcl Scaling", b"Lcl Scaling", 2, 3, 4)],
        [vector(b"PreRotation", 10, 50, 30), vector(b"PostRotation", 5, 6, 70)],
        *([choice(b"RotationOrder", order)] for order in range(1, 6)),
    ],
)
def test_what_follows_the_fbx_convention_is_read_as_ufbx_reads_it(export, rows):
    edit(path := export(apply_scale_options="FBX_SCALE_ALL"), "Knob", choice(b"RotationActive", 1), *rows)
    knob, judged = inspect_fbx(path, {}).nodes[1], read_with_ufbx(path)["poses"][0]["Knob"]
    assert_allclose(knob.local_position, np.multiply(judged["translation"], (-1, 1, 1)), atol=1e-5)
    assert degrees_apart(knob.local_rotation, np.multiply(judged["rotation"], (1, -1, -1, 1))) < 1e-3
    assert knob.certain


def test_a_node_stands_at_its_pivot_and_its_child_stays_in_place(export):
    path = export(apply_scale_options="FBX_SCALE_ALL")
    edit(path, "Door", vector(b"RotationPivot", 1, 2, 3), vector(b"ScalingPivot", 1, 2, 3))
    door, knob = inspect_fbx(path, {}).nodes
    assert_allclose([door.local_position, knob.local_position], [(-2, 5, 1), (0, -2, -3)], atol=1e-5)


def test_a_skinned_mesh_loses_its_pivot_and_is_marked(export):
    add_skin("Skin", add_rig("Rig"))
    edit(path := export(), "Skin", vector(b"RotationPivot", 1, 2, 3))
    (skin,) = (node for node in inspect_fbx(path, {}).nodes if node.name == "Skin")
    assert (skin.local_position, skin.certain) == ((0, 0, 0), False)


def test_baking_axes_that_nobody_recorded_is_marked(export):
    path = export(axis_up="X", axis_forward="Y")
    assert all(node.certain for node in inspect_fbx(path, {}).nodes)
    assert not any(node.certain for node in inspect_fbx(path, {"bake_axis_conversion": True}).nodes)


def test_nodes_outside_the_scene_are_no_damage_unless_they_form_a_loop(tmp_path):
    nodes = [{"name": name, "kind": "Null"} for name in ("Hips", "Producer Front", "Below")]
    path = write_nodes(tmp_path / "take.fbx", nodes, parents=[-1, None, 1])
    assert [node.name for node in inspect_fbx(path, {}).nodes] == ["Hips"]
    with pytest.raises(FileError, match="loop"):
        inspect_fbx(write_nodes(path, nodes, parents=[-1, 2, 1]), {})


def test_the_first_key_and_a_frame(scene, export):
    key(scene.objects["Door"], "location", {1: (1, 0, 0), 11: (2, 0, 0)}, "LINEAR")
    scene.frame_set(11)
    path = export(bake_anim_simplify_factor=0)
    at_rest, on_a_key, between = (inspect_fbx(path, {}, frame).nodes[0] for frame in (None, 5, 5.5))
    assert_allclose([node.position[0] for node in (at_rest, on_a_key, between)], (-1, -1.5, -1.55), 1e-5)
    assert (on_a_key.certain, between.certain) == (True, False)


def test_the_wide_records_of_newer_files(export):
    path = export()
    wanted = inspect_fbx(path, {}).nodes
    fbx_edits.edit(path, lambda _: None, version=7500)
    assert inspect_fbx(path, {}).nodes == wanted
    assert list(read_with_ufbx(path)["nodes"]) == ["Door", "Door/Knob"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: b"", "empty"),
        (lambda _: b"; FBX 7.4.0 project file\r\n", "ASCII"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (lambda _: b"solid cube", "not an FBX"),
        (lambda data: data[:10], "truncated"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[:-100], "truncated"),
        (lambda data: data[:23] + struct.pack("<I", 6100) + data[27:], "too old"),
        (lambda data: data.replace(b"Connections", b"Connectionz"), "Connections is missing"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(export, spoil, cause):
    path = export()
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(FileError, match=cause):
        inspect_fbx(path, {})


@pytest.mark.parametrize(
    ("module", "limit", "cause"), [(document, "MAX_FILE_BYTES", "too large"), (nodes, "MAX_DEPTH", "nested")]
)
def test_limits(export, monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(FileError, match=cause):
        inspect_fbx(export(), {})


def test_random_damage_is_read_or_refused_and_never_a_traceback(export):
    path, random, refused = export(), np.random.default_rng(0), 0
    intact = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(200):
        damaged = intact.copy()
        damaged[random.integers(27, len(intact), 8)] = random.integers(0, 256, 8)
        path.write_bytes(damaged.tobytes())
        try:
            inspect_fbx(path, {})
        except FileError:
            refused += 1
    assert refused > 50
