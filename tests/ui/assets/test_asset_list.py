"""Adding, editing and writing assets from the panel."""

import json

import bpy
import pytest
from numpy.testing import assert_allclose

from support.commands import contents
from support.kits import add_collection, add_cutter, nodes_in, with_code
from support.panels import said
from support.scenes import add_light, add_mesh, save, select
from trueup import api
from trueup.settings.targets import stored_targets
from trueup.ui.export.panel import last_export


@pytest.fixture
def out(addon, scene, tmp_path):
    """A folder beside the saved scene."""
    scene.frame_end = 2
    save(tmp_path / "kit.blend")
    return tmp_path / "Assets"


def listed():
    return stored_targets(bpy.context.scene.get("trueup_settings"))


def add_assets(out, source, *selected):
    select(*selected)
    bpy.ops.trueup.add_assets(source=source, directory=str(out))


def activate_collection(name):
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children[name]


def test_each_piece_takes_its_lods_and_children_and_helpers_make_none(out):
    rock, door = add_mesh("Rock_LOD0", location=(4, 0, 0)), add_mesh("Door", location=(9, 1, 0))
    add_mesh("Rock_LOD1", location=(4, 0, 0)), add_mesh("door"), add_cutter("Cutter", rock), add_light("Sun")
    add_assets(out, "OBJECTS", *bpy.data.objects)
    assert [asset.path for asset in listed()] == ["//Assets/Door.fbx", "//Assets/Rock.fbx", "//Assets/2_door.fbx"]
    with pytest.raises(RuntimeError, match="in the list already"):
        add_assets(out, "SELECTION", door)
    add_mesh("Knob", parent=door)
    bpy.ops.trueup.use_preset(preset="Kit")
    bpy.ops.trueup.export_all()
    assert set(nodes_in(out / "Door.fbx")) == {"Door", "Knob"}
    assert_allclose([node["translation"] for node in nodes_in(out / "Rock.fbx").values()], [(0, 0, 0)] * 2, atol=1e-6)
    assert "Export All (3)" in said("assets", "asset_options")


def test_a_collection_keeps_the_origin_that_it_was_built_about(out):
    add_mesh("Post", collection=add_collection("Here"), location=(-0.5, -0.1, 2))
    add_mesh("Crate", collection=add_collection("There"), location=(8, 0, 0)), add_collection("Empty")
    add_assets(out, "COLLECTIONS")
    assert [(asset.pivot_point, asset.pivot_object) for asset in listed()] == [((0, 0, 0), ""), (None, "Crate")]


def test_assets_follow_renamed_objects_even_where_they_swap_names(out):
    rock, tree = add_mesh("Rock"), add_mesh("Tree", scale=(2, 2, 2))
    add_assets(out, "OBJECTS", rock, tree)
    add_mesh("Bush", collection=add_collection("Plants"))
    add_assets(out, "COLLECTIONS")
    bpy.ops.wm.open_mainfile(filepath=str(save(out.parent / "kit.blend")))
    rock, tree = bpy.data.objects["Rock"], bpy.data.objects["Tree"]
    rock.name, tree.name, rock.name, bpy.data.collections["Plants"].name = "Other", "Rock", "Tree", "Green"
    save(out.parent / "kit.blend")
    assert [asset.objects or asset.collection for asset in listed()] == [("Tree",), ("Rock",), "Green"]
    tree.name = "Oak"
    bpy.ops.trueup.export_all()
    assert nodes_in(out / "Tree.fbx")["Oak"]["scale"] == [2, 2, 2]


def test_a_deleted_object_stops_its_asset_until_it_is_mended(out):
    left, right = add_mesh("Left"), add_mesh("Right")
    add_assets(out, "SELECTION", left, right)
    bpy.data.objects.remove(right)
    assert "Right is gone" in said("assets")
    bpy.ops.trueup.export_all()
    assert with_code(last_export(bpy.context), "saved-asset")
    assert not out.exists()
    select()
    bpy.ops.trueup.select_asset()
    bpy.ops.trueup.asset_from_selection()
    bpy.ops.trueup.export_all()
    assert set(nodes_in(out / "Right.fbx")) == {"Left"}


def test_fields_edit_the_active_asset_alone(scene, out):
    add_assets(out, "OBJECTS", add_mesh("A"), add_mesh("B", location=(1, 2, 3), degrees=(0, 0, 90)))
    bpy.context.window_manager.trueup_assets.index = 1
    first, asset = listed()[0], scene.trueup_asset
    asset.path, asset.pivot, asset.drop_rotation = "Wall", "POINT", True
    asset.options.skip_lights, asset.options.use_triangles, asset.options.use_triangles = True, True, False
    asset.path = asset.pivot_object = ""
    assert (listed()[0], listed()[1].options) == (first, {"skip": "lights"})
    bpy.ops.trueup.export_fbx(saved=True)
    node = nodes_in(out / "Wall.fbx")["B"]
    assert_allclose([*node["translation"], *node["rotation"]], (0, 0, 0, 0, 0, 0, 1), atol=1e-6)
    bpy.ops.trueup.move_assets(directory=str(out / "Kit"))
    bpy.ops.trueup.remove_asset()
    assert [target.path for target in listed()] == ["//Assets/Kit/A.fbx"]


def test_the_last_export_joins_the_list_and_its_origin_can_be_pinned(scene, out):
    frame = add_collection("Frame")
    add_mesh("Left", collection=frame, location=(4, 0, 0)), add_mesh("Right", collection=frame, location=(6, 0, 0))
    bpy.ops.trueup.export_fbx(filepath=str(out / "Frame.fbx"), collection="Frame", to_origin=True, remember=True)
    before = contents(out)
    add_assets(out.parent, "SELECTION", add_mesh("Rock"))
    assert bpy.ops.trueup.export_again() == {"FINISHED"}
    bpy.context.window_manager.trueup_assets.index = 0
    scene.trueup_asset.pivot = "POINT"
    bpy.ops.trueup.export_all()
    assert contents(out) == before
    add_light("Lamp", collection=frame, location=(30, 0, 0))
    bpy.ops.trueup.export_all()
    assert_allclose(nodes_in(out / "Frame.fbx")["Left"]["translation"], (-1, 0, 0), atol=1e-6)
    with pytest.raises(RuntimeError, match="among the assets"):
        bpy.ops.trueup.export_again()


def test_pieces_share_one_copy_of_a_packed_image(out):
    material, image = bpy.data.materials.new("Atlas"), bpy.data.images.new("atlas", 2, 2)
    if material.node_tree is None:
        material.use_nodes = True
    image.pixels[0] = 1.0
    image.pack()
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = image
    material.node_tree.links.new(texture.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    for name in "AB":
        add_mesh(name).data.materials.append(material)
    add_assets(out, "OBJECTS", *bpy.data.objects)
    bpy.context.scene.trueup_asset.options.use_triangles = True
    bpy.ops.trueup.export_all()
    assert set(contents(out)) == {"A.fbx", "B.fbx", "Textures/atlas.png"}


def test_paths_become_relative_at_the_first_save(addon, tmp_path):
    add_assets(tmp_path / "Assets", "SELECTION", add_mesh("Rock"))
    save(tmp_path / "Art/kit.blend")
    assert listed()[0].path == "//../Assets/Rock.fbx"


def test_the_switch_leaves_out_a_selection_or_a_collection(out):
    add_mesh("Sketch", collection=add_collection("Drafts")), add_mesh("Wall")
    select(add_mesh("Figure"))
    activate_collection("Drafts")
    bpy.ops.trueup.leave_out()
    bpy.ops.trueup.leave_out(collection=True)
    assert "Collection Drafts" in said("assets")
    assert {node.name for node in api.inspect().nodes} == {"Wall"}
    bpy.ops.trueup.leave_out(left_out=False)
    assert {node.name for node in api.inspect().nodes} == {"Wall", "Figure"}


def test_a_selection_that_release_1_did_not_record_is_mended_whole(scene, out):
    stored = {"version": 1, "export": {"path": "//Assets/Door.fbx", "selection": True, "collection": ""}}
    scene["trueup_settings"] = json.dumps(stored)
    door = add_mesh("Door")
    add_mesh("Sketch", parent=door)
    assert "not recorded" in said("assets")
    select(add_mesh("Knob", parent=door), door)
    bpy.ops.trueup.asset_from_selection()
    scene.trueup_asset.pivot = "OBJECT"
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.trueup.export_all()
    assert (bpy.context.mode, set(nodes_in(out / "Door.fbx"))) == ("EDIT_MESH", {"Door", "Knob"})
