"""Exporting over a file that a Unity project uses. Blender's own exporter wrote the old one."""

import bpy
import pytest
from numpy.testing import assert_allclose

from support.exports import problems, shown
from support.judges import assert_same_nodes, read_with_ufbx
from support.scenes import add, add_camera, add_mesh, add_rig, add_skin, key, push_down, state
from trueup import api
from trueup.jobs.inspect_fbx import inspect_fbx

META = f"""fileFormatVersion: 2
guid: {"a" * 32}
ModelImporter:
  serializedVersion: 22200
  meshes:
    globalScale: 1
"""
UNITYS_OWN = {
    "apply_scale_options": "FBX_SCALE_ALL",
    "bake_anim_use_nla_strips": False,
    "bake_anim_use_all_actions": False,
}


@pytest.fixture
def character(scene):
    scene.frame_end, scene.unit_settings.scale_length = 13, 0.5
    rig = add_rig("Armature", location=(1, 2, 0))
    add_skin("Body", rig)
    add_mesh("Sword", parent=rig, parent_type="BONE", parent_bone="Hand", scale=(1, -1, 1))
    add_camera("Camera", degrees=(80, 0, 10))
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 13: (0.8, 0.6, 0, 0)})
    push_down(rig, "Wave")
    key(rig.pose.bones["Hip"], "location", {1: (0, 0, 0), 13: (0, 1, 0)})
    rig.animation_data.action.name = "Walk"
    key(add_mesh("Door", parent=add("Frame", location=(0, 3, 0))), "rotation_euler", {1: (0, 0, 0), 13: (0, 0, 70)})
    scene.frame_set(1)
    return rig


def breaks(result):
    return [found.message for found in result.findings if found.code in ("breaks-references", "importer-setting")]


def take_names(path):
    return sorted(name for name, *_ in read_with_ufbx(path)["takes"])


@pytest.mark.parametrize(("route", "options"), [("fbx", {}), ("blend", UNITYS_OWN)])
def test_a_stock_route_gives_that_exporters_nodes_and_takes(character, path, route, options):
    bpy.ops.export_scene.fbx(filepath=str(stock := path.with_stem("stock")), **options)
    result = api.export(path, route=route)
    assert (result.route, problems(result)) == (route, [])
    assert_same_nodes(inspect_fbx(path, {}).nodes, inspect_fbx(stock, {}).nodes)
    assert take_names(path) == take_names(stock)


@pytest.mark.parametrize("bakes", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        UNITYS_OWN,
        {"add_leaf_bones": False, "apply_scale_options": "FBX_SCALE_UNITS"},
        {"axis_forward": "Y", "axis_up": "Z"},
        {"axis_forward": "Z", "global_scale": 10},
    ],
)
def test_match_drops_in_for_a_stock_file(character, path, options, bakes):
    bpy.ops.export_scene.fbx(filepath=str(path), **options)
    path.with_suffix(".fbx.meta").write_text(META + f"    bakeAxisConversion: {int(bakes)}\n")
    old_nodes, old_takes, before = inspect_fbx(path, {}).nodes, take_names(path), state()
    result = api.export(path, match=True, keep_safe=True)
    assert (breaks(result), problems(result), result.outputs) == ([], [], [str(path)])
    assert_same_nodes(inspect_fbx(path, {}).nodes, old_nodes)
    assert (take_names(path), state()) == (old_takes, before)


def test_a_matched_take_plays_its_action(scene, character, path):
    bpy.ops.export_scene.fbx(filepath=str(path), apply_scale_options="FBX_SCALE_ALL")
    api.export(path, match=True)
    character.animation_data.use_nla = False
    scene.frame_set(1)
    scene.frame_set(7)
    written = read_with_ufbx(path, [("Armature|Walk", 0.25)])["poses"][0]["Body"]["vertices"]
    assert_allclose(written, shown()["Body"][0] / 0.5, atol=1e-4)


def test_match_keeps_the_way_that_our_own_file_faces(path):
    add_mesh("Crate")
    api.export(path, forward="+Y")
    before = path.read_bytes()
    assert breaks(api.export(path, match=True)) == []
    assert path.read_bytes() == before


def test_an_export_that_would_lay_a_tree_down_warns_and_keep_safe_holds_it_back(path):
    add_mesh("Trunk")
    bpy.ops.export_scene.fbx(filepath=str(path))
    old = path.read_bytes()
    held = api.export(path, keep_safe=True, meta=True)
    assert (held.outputs, held.proofs, bool(breaks(held))) == ([], [], True)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (old, [path])
    assert breaks(api.export(path)) == breaks(held)
    assert path.read_bytes() != old


def test_keep_safe_holds_back_only_the_part_that_breaks(path):
    knob = add_mesh("Knob", parent=add_mesh("Door"))
    crate = add_mesh("Crate")
    api.export(path, split="object")
    knob.name, crate.data.vertices[0].co.x = "Handle", -0.1
    assert api.export(path, split="object", keep_safe=True).outputs == [str(path.with_stem("model_Crate"))]


def test_meta_turns_off_what_spoils_the_file_and_keeps_the_guid(character, path):
    meta = path.with_suffix(".fbx.meta")
    meta.write_text(META + "    bakeAxisConversion: 1\n  importAnimation: 0\n")
    assert len(breaks(api.export(path))) == 2
    path.unlink()
    result = api.export(path, meta=True)
    assert breaks(result) == []
    assert_same_nodes(result.nodes, inspect_fbx(path, {}).nodes)
    written = meta.read_bytes()
    assert b"a" * 32 in written
    assert breaks(api.export(path, meta=True)) == []
    assert meta.read_bytes() == written
