import json

import bpy
import pytest

from support.judges import read_with_ufbx
from support.kits import add_collection, add_exporter
from support.panels import said
from support.scenes import add_mesh, save, select, state
from trueup.ui.settings.operator_options import inherited_options

pytestmark = pytest.mark.usefixtures("addon")


def names_in(path):
    return sorted(read_with_ufbx(path)["poses"][0])


def test_the_destination_is_remembered_beside_the_file(scene, tmp_path):
    select(add_mesh("Door"))
    add_mesh("Wall")
    save(tmp_path / "art" / "door.blend")
    assert not bpy.ops.trueup.export_again.poll()
    path = tmp_path / "Assets" / "door.fbx"
    bpy.ops.trueup.export_fbx(filepath=str(path), selection=True, forward="+Y", remember=True)
    assert "1 file read back: at worst 0.000 mm" in said("export")
    assert json.loads(scene["trueup_settings"])["export"]["path"] == "//../Assets/door.fbx"
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    path.unlink()
    assert "Selection to door.fbx" in said("export")
    bpy.ops.trueup.export_again()
    assert (names_in(path), bpy.context.scene.trueup.forward) == (["Door"], "+Y")


def test_a_script_exports_without_a_trace_in_the_scene(scene, tmp_path):
    add_mesh("Door")
    before = state()
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "door.fbx"))
    assert (state(), scene.get("trueup_settings")) == (before, None)


def test_a_mismatch_is_an_error(tmp_path):
    add_mesh("Door")
    bpy.ops.object.volume_add()
    with pytest.raises(RuntimeError, match=r"the proof failed\. Volume"):
        bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "door.fbx"))
    assert "does not match Blender" in said("export")


def test_collection_exporters(scene, tmp_path):
    scene.collection.children.link(props := bpy.data.collections.new("Props"))
    add_mesh("Crate", collection=props, location=(1, 0, 0))
    add_mesh("Wall")
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children["Props"]
    bpy.ops.collection.exporter_add(name="TRUEUP_FH_fbx")
    options = props.exporters[0].export_properties
    options.filepath, options.forward = str(tmp_path / "props.fbx"), "+Y"
    bpy.ops.collection.export_all()
    nodes = read_with_ufbx(tmp_path / "props.fbx")["poses"][0]
    assert {name: node["translation"] for name, node in nodes.items()} == {"Crate": [-1, 0, 0]}


def test_a_collection_exporter_names_the_options_that_it_takes_from_the_tab(scene, tmp_path):
    add_exporter(props := add_collection("Props"), tmp_path / "props.fbx", forward="+Y", leaf_bones=False)
    options = props.exporters[0].export_properties
    assert inherited_options(bpy.context, options) == ""
    scene.trueup.clips, scene.trueup.meta, scene.trueup.max_weights, scene.trueup.leaf_bones = "all", False, 1, True
    named = inherited_options(bpy.context, options)
    assert named == "Clips (All Actions), Max Weights (1), Write Import Settings (off)"


def test_any_fbx_can_be_inspected(tmp_path):
    add_mesh("Door", location=(1, 2, 3))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "stock.fbx"))
    bpy.ops.trueup.inspect_fbx(filepath=str(tmp_path / "stock.fbx"))
    assert "Position (-1, 3, -2) Rotation (-90, 0, 0) Scale (100, 100, 100)" in said("fbx")
    (tmp_path / "text.fbx").write_text("; FBX 7.4.0 project file")
    with pytest.raises(RuntimeError, match=r"text\.fbx: .*ASCII"):
        bpy.ops.trueup.inspect_fbx(filepath=str(tmp_path / "text.fbx"))
    assert "Position" not in said("fbx")
