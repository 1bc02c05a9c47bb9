"""Saved assets: their objects, pivots and options, and what release 1.0 stored."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

import trueup
from support.commands import codes, contents, report
from support.commands import trueup as run
from support.exports import Y_UP, problems, shown
from support.judges import read_with_ufbx
from support.kits import add_collection, add_exporter, nodes_in, save_assets, with_code
from support.scenes import add, add_light, add_mesh, add_rig, add_skin, key, radians, save, select, state
from trueup import api
from trueup.settings.targets import Target, stored_targets, with_saved_targets


@pytest.fixture
def folder(scene, tmp_path):
    """That of the saved, empty scene."""
    scene.frame_end = 5
    save(tmp_path / "kit.blend")
    return tmp_path


def export_all(*path, **options):
    before = state()
    result = api.export(*path, saved=True, **options)
    assert state() == before
    assert not problems(result), problems(result)
    return result


def stored_by_release_1(scene, **export):
    export = {"path": "//Assets/kit.fbx", "selection": False, "collection": ""} | export
    scene["trueup_settings"] = json.dumps({"version": 1, "settings": {"to_origin": True}, "export": export})


def test_each_asset_has_its_objects_and_options(folder):
    door, walls = add_mesh("Door"), add_collection("Walls")
    (
        add_mesh("Knob", parent=door),
        add_mesh("Wall", collection=walls),
        add_light("Lamp", collection=walls),
        add("Figure"),
    )
    save_assets(
        Target("//Props/Door.fbx", objects=("Door",), children=True),
        Target("//..\\" + folder.name + "\\Bare", objects=("Door",)),
        Target("//Walls.fbx", "Walls", options={"skip": "lights"}),
    )
    assert [item.name for item in export_all().left_out] == ["Lamp"]
    for name, nodes in {"Props/Door": {"Door", "Knob"}, "Bare": {"Door"}, "Walls": {"Wall"}}.items():
        assert set(nodes_in(folder / f"{name}.fbx")) == nodes
    export_all(folder / "out", skip="")
    assert set(contents(folder / "out")) == {"Door.fbx", "Bare.fbx", "Walls.fbx"}
    assert "Lamp" in nodes_in(folder / "out/Walls.fbx")


def test_an_asset_among_others_has_the_bytes_that_it_has_alone(folder):
    rig = add_rig("Rig")
    add_skin("Body", rig), key(rig.pose.bones["Arm"], "location", {1: (0, 0, 0), 5: (0, 1, 0)})
    key(add_mesh("Lift"), "location", {1: (0, 0, 0), 5: (0, 0, 1)}), add_mesh("Rock")
    assets = [
        Target(f"//{len(names)}{names[0]}.fbx", objects=names)
        for names in [("Body", "Rig"), ("Body",), ("Lift",), ("Rock",)]
    ]
    for clips in ("scene", "actions"):
        save_assets(*assets)
        api.export(folder / clips / "together", saved=True, clips=clips)
        for asset in assets:
            select(*(bpy.data.objects[name] for name in asset.objects))
            api.export(folder / clips / "alone" / asset.file_name, selection=True, clips=clips)
        assert contents(folder / clips / "together") == contents(folder / clips / "alone")


@pytest.mark.parametrize("harm", ["rename", "delete", "exclude", "pivot", "collection"])
def test_an_asset_that_lost_something_keeps_its_file_and_the_others_are_written(folder, harm):
    doors = add_collection("Doors")
    door, pivot = add_mesh("Door", collection=doors), add("Pivot")
    add_mesh("Frame"), add_mesh("Rock")
    scope = {"collection": "Doors"} if harm == "collection" else {"objects": ("Door", "Frame")}
    save_assets(Target("//Door.fbx", pivot_object="Pivot", **scope), Target("//Rock.fbx", objects=("Rock",)))
    export_all()
    before = (folder / "Door.fbx").read_bytes()
    if harm == "delete":
        bpy.data.objects.remove(door)
    elif harm == "exclude":
        bpy.context.view_layer.layer_collection.children["Doors"].exclude = True
    else:
        {"rename": door, "pivot": pivot, "collection": doors}[harm].name = "Other"
    bpy.context.view_layer.update()
    result = export_all()
    assert [finding.severity for finding in with_code(result, "saved-asset")] == ["error"]
    assert (result.outputs, (folder / "Door.fbx").read_bytes()) == ([str(folder / "Rock.fbx")], before)


def test_two_assets_with_one_file_are_refused(folder):
    add_mesh("Rock")
    save_assets(Target("//a/Rock.fbx"), Target("//b/../a/ROCK"))
    with pytest.raises(api.SettingsError, match="two assets would write"):
        export_all()
    assert not list(folder.rglob("*.fbx"))


@pytest.mark.parametrize("pivot", [{"pivot_object": "Left"}, {"pivot_point": (5.0, 2.0, 0.0)}])
def test_adding_a_lamp_moves_nothing(folder, pivot):
    frame = add_collection("Frame")
    add_mesh("Left", collection=frame, location=(5, 2, 0)), add_mesh("Right", collection=frame, location=(6, 2, 0))
    add_light("Lamp", collection=frame, location=(9, 9, 3))
    save_assets(Target("//Frame.fbx", "Frame", **pivot))
    export_all(to_origin=True)
    nodes = nodes_in(folder / "Frame.fbx")
    assert_allclose([nodes["Left"]["translation"], nodes["Right"]["translation"]], [(0, 0, 0), (1, 0, 0)], atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"rig": "game"}, {"route": "fbx"}, {"forward": "+Y"}])
@pytest.mark.parametrize("is_object", [True, False])
def test_the_layouts_rotation_is_dropped_in_clips_and_bind_poses(scene, folder, options, is_object):
    scene.unit_settings.scale_length = 0.5
    spot = add("Spot", location=(30, -4, 1), degrees=(10, 20, 130))
    rig, lift = add_rig("Rig", parent=spot), add_mesh("Lift", location=(31, -4, 1))
    add_skin("Body", rig), key(rig.pose.bones["Arm"], "location", {1: (0, 0, 0), 5: (0, 1, 0)})
    key(lift, "location", {1: (31, -4, 1), 5: (31, 0, 2)}), key(lift, "rotation_euler", {1: (0, 0, 0), 5: (1, 2, 3)})
    pivot = (
        {"pivot_object": "Spot"}
        if is_object
        else {"pivot_point": (30, -4, 1), "pivot_rotation": radians((10, 20, 130))}
    )
    save_assets(Target("//Hero.fbx", objects=("Body", "Lift", "Rig"), drop_rotation=True, **pivot))
    export_all(**options)
    if "route" in options:
        return
    forward = options.get("forward", "-Y")
    axes = Matrix((0.5 * Y_UP[forward]).tolist()).to_4x4()
    undo = np.array(axes @ spot.matrix_world.inverted() @ axes.inverted())
    poses = read_with_ufbx(folder / "Hero.fbx", [(scene.name, 0), (scene.name, 3 / 24)])["poses"]
    for frame, pose in zip((1, 4), poses, strict=True):
        scene.frame_set(frame)
        for name, (points, _) in shown(forward).items():
            assert_allclose(pose[name]["vertices"], points @ undo[:3, :3].T + undo[:3, 3], atol=1e-4)


def test_the_playhead_does_not_move_a_pivot(scene, folder):
    key(add_mesh("Lift"), "location", {1: (3, 0, 0), 5: (3, 0, 2)})
    save_assets(Target("//Lift.fbx", pivot_object="Lift"))
    scene.frame_set(4)
    export_all()
    assert_allclose(nodes_in(folder / "Lift.fbx")["Lift"]["translation"], 0, atol=1e-6)


def test_the_destination_of_release_1_is_an_asset_with_the_same_file(scene, folder):
    add_mesh("Low", collection=add_collection("Game"), location=(1, 2, 3)), add_mesh("High")
    stored_by_release_1(scene, collection="Game")
    api.export(folder / "plain/kit.fbx", collection="Game")
    export_all()
    assert contents(folder / "Assets") == contents(folder / "plain")
    before = json.loads(scene["trueup_settings"])
    save_assets(*stored_targets(scene["trueup_settings"]))
    assert json.loads(scene["trueup_settings"]) == before | {
        "assets": [{"path": "//Assets/kit.fbx", "collection": "Game"}]
    }


def test_a_selection_of_release_1_is_told_by_its_file(scene, folder):
    low, high = add_mesh("Low"), add_mesh("High")
    stored_by_release_1(scene, selection=True)
    assert not export_all().outputs
    select(low)
    assert [finding.severity for finding in with_code(export_all(), "saved-asset")] == ["warning"]
    select(high)
    before = scene["trueup_settings"]
    assert not with_code(export_all(), "saved-asset")
    assert scene["trueup_settings"] == before
    assert set(nodes_in(folder / "Assets/kit.fbx")) == {"Low"}


@pytest.mark.parametrize("is_listed", [False, True])
def test_opening_a_file_stores_the_selection_of_release_1_for_good(addon, scene, folder, is_listed):
    select(add_mesh("Low"))
    api.export(path := folder / "Assets/kit.fbx", selection=True)
    select(add_mesh("High"))
    stored_by_release_1(scene, selection=True)
    if is_listed:
        save_assets(*stored_targets(scene["trueup_settings"]))
    path.rename(aside := folder / "aside.fbx")
    blend = save(folder / "kit.blend")
    aside.rename(path)
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    assert [target.objects for target in stored_targets(bpy.context.scene["trueup_settings"])] == [("Low",)]
    path.unlink()
    assert not with_code(export_all(), "saved-asset")
    assert set(nodes_in(path)) == {"Low"}
    with pytest.raises(RuntimeError, match="would lose Low and gain High"):
        bpy.ops.trueup.export_again()


@pytest.mark.parametrize("entry", [5, {}, {"path": "a", "pivot_point": [1, 2]}, {"path": "a", "options": {"split": 1}}])
def test_a_damaged_list_is_refused(entry):
    with pytest.raises(api.SettingsError):
        stored_targets(json.dumps({"version": 1, "assets": [entry]}))


def test_the_list_is_read_as_it_was_stored():
    asset = Target("a", "b", ("c",), False, True, "d", (1, 2, 3), (4, 5, 6), True, {"rig": "game"}, True, "e")
    assert stored_targets(with_saved_targets(None, [asset, Target("f")])) == [asset, Target("f")]


def test_collection_exporters_are_run_without_the_add_on(folder):
    rocks, trees = add_collection("Rocks"), add_collection("Trees")
    add_mesh("Big", collection=rocks), add_mesh("Small", collection=rocks), add_mesh("Oak", collection=trees)
    trueup.register()
    try:
        add_exporter(rocks, folder / "rock.fbx", split="object")
        add_exporter(trees, folder / "tree.fbx", "IO_FH_fbx")
        with_add_on = export_all()
    finally:
        trueup.unregister()
    result = export_all()
    assert result.outputs == with_add_on.outputs == [str(folder / "rock_Big.fbx"), str(folder / "rock_Small.fbx")]
    assert ["Trees" in finding.message for finding in with_code(result, "saved-asset")] == [True]


def test_the_command_line_keeps_to_the_saved_scope(scene, folder):
    add_mesh("Low", collection=add_collection("Game")), add_mesh("High")
    stored_by_release_1(scene, collection="Game")
    blend = save(folder / "kit.blend")
    assert "--out-dir" in run("export", blend).stderr
    (folder / "trueup.toml").write_text("[export]\nsaved = true\n")
    status, files = report("export", blend)
    assert (status, codes(files["kit.blend"])) == (0, [])
    (folder / "trueup.toml").unlink()
    status, files = report("export", blend, "--out-dir", folder / "Assets")
    assert status == 2
    assert "--saved" in files["kit.blend"]["error"]
    assert set(nodes_in(folder / "Assets/kit.fbx")) == {"Low"}

    status, files = report("export", blend, save(folder / "twin.blend"), "--saved", "--jobs", 1)
    assert (status, files["kit.blend"]["error"]) == (2, None)
    assert "kit.blend already writes" in files["twin.blend"]["error"]


def test_the_noise_in_a_bevels_uvs_changes_no_file(folder):
    crate = add_mesh("Crate")
    crate.modifiers.new("Bevel", "BEVEL")
    corner = crate.data.uv_layers.new().uv[0]
    save_assets(Target("//Crate.fbx"))
    written = []
    for u in (0.25, 0.25 + 6e-8, 0.2501):
        corner.vector = u, 0.5
        crate.data.update()
        export_all()
        written.append((folder / "Crate.fbx").read_bytes())
    assert written[0] == written[1] != written[2]
