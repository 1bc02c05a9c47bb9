"""Export Again never writes one asset over another unasked."""

import json
import shutil

import bpy
import pytest

from support.scenes import add_mesh, save, select

pytestmark = pytest.mark.usefixtures("addon")


def export(path, **options):
    bpy.ops.trueup.export_fbx(filepath=str(path), remember=True, **options)
    return path


def assert_refused(path, reason):
    before = path.read_bytes()
    for way in ("EXEC_DEFAULT", "INVOKE_DEFAULT"):
        with pytest.raises(RuntimeError, match=reason):
            bpy.ops.trueup.export_again(way)
    assert path.read_bytes() == before


def assert_written_again(path):
    path.unlink()
    bpy.ops.trueup.export_again()
    assert path.exists()


def test_another_selection_is_refused_until_it_is_confirmed(tmp_path):
    base, pipe = add_mesh("Base"), add_mesh("Pipe")
    select(pipe)
    path = export(tmp_path / "Pipe.fbx", selection=True)
    assert_written_again(path)
    select(base)
    assert_refused(path, r"Pipe\.fbx would lose Pipe and gain Base")
    bpy.ops.trueup.export_again(overwrite=True)
    assert b"Base" in path.read_bytes()
    assert_written_again(path)
    select(pipe)
    assert_refused(path, "lose Base")


@pytest.mark.parametrize("saved_first", [True, False])
@pytest.mark.parametrize("other", ["a/barrel.blend", "b/crate.blend"])
def test_a_file_saved_under_another_name_is_refused(tmp_path, other, saved_first):
    add_mesh("Crate")
    if saved_first:
        save(tmp_path / "a" / "crate.blend")
    path = export(tmp_path / "Assets" / "crate.fbx")
    save(tmp_path / "a" / "crate.blend")
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / other)))
    assert_refused(path, r"exported from crate\.blend")


def test_a_copy_of_the_scene_is_refused(scene, tmp_path):
    add_mesh("Crate")
    path = export(tmp_path / "crate.fbx")
    bpy.context.window.scene = scene.copy()
    assert_refused(path, "from the scene Scene, and this is Scene.001")


def test_new_objects_and_a_colleagues_checkout_are_no_difference(tmp_path):
    add_mesh("Crate")
    save(tmp_path / "mine" / "art" / "crate.blend")
    export(tmp_path / "mine" / "Assets" / "crate.fbx")
    add_mesh("Lid")
    bpy.ops.wm.save_mainfile()
    shutil.copytree(tmp_path / "mine", tmp_path / "theirs")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "theirs" / "art" / "crate.blend"))
    assert_written_again(tmp_path / "theirs" / "Assets" / "crate.fbx")


def test_a_destination_of_the_first_release_works_and_is_guarded_from_then_on(scene, tmp_path):
    add_mesh("Crate")
    save(tmp_path / "crate.blend")
    stored = json.dumps({"version": 1, "export": {"path": "//crate.fbx", "selection": False, "collection": ""}})
    scene["trueup_settings"] = stored
    bpy.ops.trueup.export_again()
    scene["trueup_settings"] = stored
    save(tmp_path / "barrel.blend")
    assert_refused(tmp_path / "crate.fbx", r"from crate\.blend, and this is barrel\.blend")


def test_storing_the_destination_is_an_undo_step(tmp_path):
    add_mesh("Crate")
    bpy.ops.ed.undo_push()
    export(tmp_path / "crate.fbx")
    add_mesh("Lid")
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert bpy.ops.trueup.export_again.poll()
    bpy.ops.ed.undo()
    assert not bpy.ops.trueup.export_again.poll()


def test_a_failed_export_does_not_become_the_destination(tmp_path):
    add_mesh("Crate")
    path = export(tmp_path / "crate.fbx")
    with pytest.raises(RuntimeError, match="nothing to export"):
        export(tmp_path / "none.fbx", selection=True)
    assert_written_again(path)
