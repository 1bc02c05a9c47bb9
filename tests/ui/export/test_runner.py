import gc

import bpy
import pytest

import trueup
from support.new_projects import new_project
from support.panels import said
from support.scenes import add_camera, add_mesh, add_rig, add_skin, key, save, state
from support.unity_projects import write_prefab
from trueup.errors import FileError
from trueup.jobs.export.targets import export_steps
from trueup.settings.targets import Target
from trueup.ui.common import running
from trueup.ui.export.operators import suggested_target
from trueup.ui.export.runner import Export, export_task
from trueup.unity_project.file_ids import hashed_id
from trueup.unity_project.model_meta import ModelMeta

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def hero(scene):
    """A skinned rig with a shape key, an action, and a pose that is not keyed."""
    body = add_skin("Body", rig := add_rig("Rig"))
    body.shape_key_add(name="Basis")
    body.shape_key_add(name="Smile").data[0].co.z += 0.1
    key(rig.pose.bones["Arm"], "location", {1: (0, 0, 0), 9: (0, 0, 1)})
    rig.animation_data.action.name = "Wave"
    scene.frame_set(4)
    rig.pose.bones["Arm"].location.x = 0.5
    bpy.context.view_layer.update()
    return rig


def begin(path, asks=False, **options):
    export = Export(lambda scene_context, options: export_steps(scene_context, Target(str(path)), options), options)
    running.begin(export_task(bpy.context, export, asks))


def advance_to(doing):
    while doing not in running.current_task().doing:
        running.advance(bpy.context, 0, print)


@pytest.mark.parametrize("doing", ["Recording", "Writing", "Reading back"])
def test_cancelling_leaves_the_scene_and_the_old_file(hero, tmp_path, doing):
    (path := tmp_path / "hero.fbx").write_bytes(b"old")
    before = state()
    begin(path, clips="all")
    advance_to(doing)
    assert doing in said("export")
    running.stop()
    assert (state(), list(tmp_path.iterdir()), path.read_bytes(), gc.isenabled()) == (before, [path], b"old", True)


@pytest.mark.parametrize("interruption", ["save", "load", "unregister"])
def test_the_temporary_scene_outlives_no_interruption(hero, tmp_path, interruption):
    save(blend := tmp_path / "hero.blend")
    begin(tmp_path / "hero.fbx", clips="all", rig="game")
    advance_to("Reading meshes")
    assert hero.animation_data.action is None
    if interruption == "unregister":
        trueup.unregister()
        trueup.register()
    else:
        if interruption == "save":
            save(blend)
        bpy.ops.wm.open_mainfile(filepath=str(blend))
    rig = bpy.data.objects["Rig"]
    assert (running.current_task(), rig.animation_data.action.name, rig.data.pose_position) == (None, "Wave", "POSE")
    assert not list(tmp_path.glob("*.fbx")) + list(tmp_path.glob("*~"))


def test_an_error_ends_the_task(hero, tmp_path):
    (tmp_path / "hero.fbx").mkdir()
    before = state()
    begin(tmp_path / "hero.fbx", clips="all")
    with pytest.raises(FileError):
        running.advance(bpy.context, 60, print)
    assert (running.current_task(), state()) == (None, before)


def test_the_summary_counts_what_was_written_and_names_what_was_not(hero, tmp_path):
    add_camera("Camera")
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "hero.fbx"), clips="all", skip="cameras")
    text = said("export")
    assert f"{len(hero.data.bones)} bones and 1 shape. 1 clip: Wave. Left out: 1 object" in text


def test_the_summary_leads_with_its_warnings(tmp_path):
    add_mesh("Door", scale=(0, 1, 1))
    bpy.ops.trueup.export_fbx(filepath=str(tmp_path / "door.fbx"))
    assert "Exported with 1 warning. See Findings. 1 file" in said("export")


def test_a_script_overwrites_unless_it_keeps_safe(tmp_path):
    door, path = add_mesh("Door"), tmp_path / "door.fbx"
    add_mesh("Frame")
    bpy.ops.trueup.export_fbx(filepath=str(path))
    door.name, old = "Gate", path.read_bytes()
    bpy.ops.trueup.export_fbx(filepath=str(path), keep_safe=True, remember=True)
    assert path.read_bytes() == old
    assert "Nothing was written" in said("export")
    assert not bpy.ops.trueup.export_again.poll()
    bpy.ops.trueup.export_fbx(filepath=str(path))
    assert b"Gate" in path.read_bytes()


def test_the_file_dialog_returns_to_a_file_that_was_held_back(tmp_path):
    assets, door = new_project(tmp_path), add_mesh("Door")
    path, other = str(assets / "door.fbx"), str(assets / "gate.fbx")
    add_mesh("Frame")
    bpy.ops.trueup.export_fbx(filepath=path)
    write_prefab(assets / "Door.prefab", hashed_id("Mesh", "Door"), guid=ModelMeta.beside(assets / "door.fbx").guid)
    door.name = "Gate"
    bpy.ops.trueup.export_fbx(filepath=path, remember=True, from_dialog=True)
    assert ("Nothing was written" in said("export"), suggested_target(bpy.context).path) == (True, path)
    bpy.ops.trueup.export_fbx(filepath=other, remember=True)
    assert suggested_target(bpy.context).path == other
