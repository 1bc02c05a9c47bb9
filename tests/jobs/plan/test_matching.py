"""Exporting over a file that a Unity project uses. Blender's own exporter wrote the old one."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from support.exports import problems, shown
from support.judges import assert_same_nodes, read_with_ufbx
from support.scenes import add, add_camera, add_light, add_mesh, add_rig, add_skin, key, push_down, state
from trueup import api
from trueup.fbx.read.asset import read_fbx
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
    result = api.export(path)
    assert (breaks(result), problems(result), result.outputs) == ([], [], [str(path)])
    assert_same_nodes(inspect_fbx(path, {}).nodes, old_nodes)
    assert (take_names(path), state()) == (old_takes, before)


@pytest.mark.parametrize("scaling", ["FBX_SCALE_NONE", "FBX_SCALE_ALL"])
def test_a_file_with_apply_transform_is_matched_rig_and_all(character, path, scaling):
    for name in ("Sword", "Door"):
        # Blender's exporter misplaces them with this option.
        bpy.data.objects.remove(bpy.data.objects[name])
    bpy.ops.export_scene.fbx(filepath=str(path), bake_space_transform=True, apply_scale_options=scaling)
    old_nodes = inspect_fbx(path, {}).nodes
    result = api.export(path)
    assert (breaks(result), problems(result)) == ([], [])
    assert_same_nodes(inspect_fbx(path, {}).nodes, old_nodes)


def test_a_matched_take_plays_its_action(scene, character, path):
    bpy.ops.export_scene.fbx(filepath=str(path), apply_scale_options="FBX_SCALE_ALL")
    api.export(path, match=True)
    character.animation_data.use_nla = False
    scene.frame_set(1)
    scene.frame_set(7)
    written = read_with_ufbx(path, [("Armature|Walk", 0.25)])["poses"][0]["Body"]["vertices"]
    assert_allclose(written, shown()["Body"][0] / 0.5, atol=1e-4)


def as_unrecorded(path):
    """Make a file like those of releases that left no record of their conventions."""
    for file in path.parent.glob("*.fbx"):
        file.write_bytes(file.read_bytes().replace(b'True Up: {"', b'Nothing: {"'))


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"forward": "+Y", "leaf_bones": True},
        {"deform_only": True, "armature_node": False},
        {"rig": "game", "sockets": "Tail", "bone_axis": "-Z"},
        {"clip_files": True},
        {"route": "fbx"},
        {"route": "blend"},
    ],
)
def test_our_own_file_keeps_the_options_that_made_it(character, path, options, is_recorded):
    bpy.context.view_layer.objects.active = character
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("Tail", "Control"):
        bone = character.data.edit_bones.new(name)
        bone.tail, bone.use_deform = (0, 1, 0), False
    bpy.ops.object.mode_set(mode="OBJECT")
    api.export(path, **options)
    before = {file: (inspect_fbx(file, {}).nodes, take_names(file)) for file in path.parent.iterdir()}
    if not is_recorded:
        as_unrecorded(path)
    result = api.export(path)
    assert (breaks(result), problems(result), set(path.parent.iterdir())) == ([], [], before.keys())
    for file, (nodes, takes) in before.items():
        assert_same_nodes(inspect_fbx(file, {}).nodes, nodes)
        assert set(take_names(file)) >= set(takes)


@pytest.mark.parametrize("writer", ["stock", "recorded", "unrecorded"])
@pytest.mark.parametrize("degrees", [(90, 0, 0), (0, 0, 180)])
def test_turning_an_object_is_not_taken_for_a_convention(path, writer, degrees):
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.export_scene.fbx(filepath=str(path)) if writer == "stock" else api.export(path)
    if writer == "unrecorded":
        as_unrecorded(path)
    before = read_fbx(path)
    bpy.context.object.rotation_euler = np.radians(degrees)
    api.export(path)
    after = read_fbx(path)
    assert_allclose(after.meshes[0].positions, before.meshes[0].positions, atol=1e-6)
    written = read_with_ufbx(path)["poses"][0]["Suzanne"]["vertices"]
    assert_allclose(np.multiply(written, after.metres_per_unit), shown()["Suzanne"][0], atol=1e-4)


def test_our_own_file_can_be_imported_and_written_back(path):
    add_mesh("Lid", parent=add_mesh("Crate", location=(1, 2, 3), degrees=(0, 0, 30)), location=(0, 0, 1))
    api.export(path)
    before = inspect_fbx(path, {}).nodes
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path))
    assert breaks(api.export(path)) == []
    assert_same_nodes(inspect_fbx(path, {}).nodes, before)


def test_a_mesh_that_is_turned_around_stays_so_over_a_recorded_file(path):
    bpy.ops.mesh.primitive_monkey_add()
    api.export(path)
    bpy.context.object.data.transform(Matrix.Rotation(np.pi, 4, "Z"))
    bpy.context.object.data.update()
    api.export(path)
    assert_allclose(read_with_ufbx(path)["poses"][0]["Suzanne"]["vertices"], shown()["Suzanne"][0], atol=1e-4)


def test_a_size_that_may_be_the_old_exporters_is_kept_and_named_once(path):
    add_mesh("Crate")
    bpy.ops.export_scene.fbx(filepath=str(path), global_scale=100)
    (note,) = api.export(path).findings
    assert (note.code, "100 times" in note.message) == ("old-convention", True)
    assert api.export(path).findings == []


def test_an_option_that_is_given_wins_over_the_old_file_unless_match_is_given_too(character, path):
    def has_leaf_bones_after(**options):
        bpy.ops.export_scene.fbx(filepath=str(path))
        api.export(path, **options)
        return any(node.name.endswith("_end") for node in read_fbx(path).nodes)

    assert has_leaf_bones_after()
    assert not has_leaf_bones_after(leaf_bones=False)
    assert has_leaf_bones_after(leaf_bones=False, match=True)
    assert not has_leaf_bones_after(preset="character")
    assert not has_leaf_bones_after(match=False)


def test_a_rig_option_leaves_a_prop_in_its_old_axes(path):
    add_mesh("Crate")
    bpy.ops.export_scene.fbx(filepath=str(path))
    assert breaks(api.export(path, rig="game", bone_axis="X")) == []


def test_each_piece_of_a_kit_follows_its_own_old_file(scene, path):
    pieces = {name: add_mesh(name) for name in ("Applied", "Ours", "Stock")}
    api.export(path, split="object", forward="+Y")
    for name in ("Applied", "Stock"):
        for obj in scene.objects:
            obj.select_set(obj == pieces[name])
        target = str(path.with_stem(f"model_{name}"))
        bpy.ops.export_scene.fbx(filepath=target, use_selection=True, bake_space_transform=name == "Applied")
    before = {file: inspect_fbx(file, {}).nodes for file in path.parent.iterdir()}
    add_mesh("New")
    result = api.export(path, split="object")
    assert (breaks(result), problems(result), len(result.outputs)) == ([], [], 4)
    for file, nodes in before.items():
        assert_same_nodes(inspect_fbx(file, {}).nodes, nodes)


def test_lights_that_the_old_file_lacks_do_not_change_its_root(path):
    add_mesh("Crate")
    bpy.ops.export_scene.fbx(filepath=str(path))
    add_light("Key")
    result = api.export(path)
    assert (breaks(result), [item.name for item in result.left_out]) == ([], ["Key"])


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
