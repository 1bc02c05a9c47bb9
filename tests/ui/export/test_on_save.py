"""Without a window a save starts no export, so these tests call what the handlers call in one."""

import os
import shutil
import time

import bpy
import pytest

import trueup
from support.new_projects import new_project, stamps
from support.panels import said
from support.scenes import add_mesh, save
from support.unity_projects import write_prefab
from trueup.blender.state.scripts import runs_scripts
from trueup.blender.state.storage import store_text, stored_text
from trueup.fbx.read.asset import read_fbx
from trueup.settings.targets import Target, with_saved_targets
from trueup.ui.checking.rows import last_check
from trueup.ui.export import on_save, out_of_date
from trueup.ui.export.on_save_panel import look_at_files_again
from trueup.unity_project.model_meta import ModelMeta

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def assets(tmp_path):
    return new_project(tmp_path / "Game")


@pytest.fixture
def blend(scene, tmp_path, assets):
    """A saved scene with two assets, which are exported. The box is ticked."""
    add_mesh("Handle", parent=add_mesh("Door"))
    add_mesh("Rock")
    path = save(tmp_path / "art" / "kit.blend")
    store_assets("//../Game/Assets/", "Door", "Rock")
    bpy.ops.trueup.export_all()
    scene.trueup_export.on_save = True
    return save(path)


def store_assets(folder, *names):
    targets = [Target(f"{folder}{name}.fbx", objects=(name,), children=True) for name in names]
    store_text(bpy.context.scene, with_saved_targets(stored_text(bpy.context.scene), targets))


def save_as_artist(path=None):
    """Returns the outcome of the active scene."""
    out_of_date.note_before_saving()
    bpy.ops.wm.save_as_mainfile(filepath=str(path or bpy.data.filepath))
    on_save.export_after_saving(bpy.context)
    out_of_date.note_after_saving()
    return on_save.outcome_of(bpy.context.scene)


def panel():
    """What the panel says once all exports have ended."""
    deadline = time.monotonic() + 200
    while on_save.collect_results():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    look_at_files_again()
    return said("export")


def reshape(name, height):
    mesh = bpy.data.objects[name].data
    mesh.vertices[0].co.z = height
    mesh.update()
    bpy.context.view_layer.update()


def reopen(path, **options):
    bpy.ops.wm.open_mainfile(filepath=str(path), **options)
    bpy.context.view_layer.update()
    out_of_date.note_as_on_disk()


def changed(folder, before):
    return sorted(path.name for path, stamp in stamps(folder).items() if before.get(path) != stamp)


def test_the_later_of_two_saves_writes_the_one_changed_file_while_another_is_opened(blend, assets):
    before = stamps(assets)
    reshape("Door", 0.1)
    first = save_as_artist()
    bpy.ops.wm.revert_mainfile()
    reshape("Door", 0.2)
    save_as_artist()
    assert not first.export.is_running()
    assert "Exporting in the background" in said("export")
    reshape("Rock", 0.3)
    bpy.ops.wm.read_homefile(use_empty=True)
    assert "Wrote" not in panel()
    reopen(blend)
    assert "Wrote Door.fbx. 1 file unchanged." in panel()
    assert changed(assets, before) == ["Door.fbx"]
    before = stamps(assets)
    bpy.ops.trueup.export_all()
    assert changed(assets, before) == []


def test_an_export_outlives_the_add_on_and_holds_back_what_would_break(blend, assets):
    write_prefab(assets / "House.prefab", 919132149155446097, guid=ModelMeta.beside(assets / "Door.fbx").guid)
    (assets / "Swing.anim").write_text("%YAML 1.1\n--- !u!74 &7400000\nAnimationClip:\n    path: Handle\n")
    before = stamps(assets)
    bpy.context.scene.trueup.keep_safe = False
    bpy.data.objects["Handle"].name = "Knob"
    reshape("Rock", 0.3)
    process = save_as_artist().export.process
    trueup.unregister()
    process.wait()
    trueup.register()
    reopen(blend)
    text = panel()
    assert "Wrote Rock.fbx. Held back: Door.fbx. Door.fbx: Handle seems to be renamed to Knob" in text
    assert changed(assets, before) == ["Rock.fbx"]
    bpy.ops.trueup.show_save_findings()
    assert "breaks-references" in {finding.code for finding in last_check(bpy.context).findings}


def test_a_killed_export_is_reported_and_an_export_by_hand_ends_a_running_one(blend, assets):
    before = stamps(assets)
    reshape("Door", 0.1)
    save_as_artist().export.process.kill()
    assert "stopped before it was done" in panel()
    assert stamps(assets) == before
    running = save_as_artist().export
    bpy.ops.trueup.export_all()
    assert not running.is_running()
    assert "Save again" not in panel()


@pytest.mark.parametrize("change", ["copied", "saved as", "other folder", "other file", "other scene"])
def test_nothing_is_written_where_the_user_has_not_agreed(blend, assets, change):
    if change == "copied":
        reopen(shutil.copy(blend, blend.with_name("theirs.blend")))
    elif change == "saved as":
        save(blend.with_name("kit2.blend"))
    elif change == "other folder":
        store_assets("//../Elsewhere/", "Door")
    elif change == "other file":
        (assets / "Handle.fbx").write_bytes(b"theirs")
        store_assets("//../Game/Assets/", "Handle")
    else:
        bpy.context.scene.name = "Second"
    assert save_as_artist() is None
    assert "Saving exports nothing until you allow it" in panel()
    bpy.ops.trueup.allow_destination()
    assert "allow" not in panel()


def test_a_driver_in_a_file_cannot_agree(blend, scene):
    scene.animation_data_create().drivers.new("trueup_export.on_save").driver.expression = "frame % 2"
    reopen(save(blend.with_name("theirs.blend")))
    for frame in (2, 3):
        bpy.context.scene.frame_set(frame)
    assert on_save.agreed(bpy.context.scene) == []


def test_a_save_without_a_window_starts_nothing(blend):
    assert on_save.outcome_of(bpy.context.scene) is None


def test_the_first_save_exports_the_last_export_and_the_exporters_of_another_scene(scene, tmp_path, assets):
    scene.trueup_export.on_save = True
    assert "Export once, to choose where" in panel()
    add_mesh("Door")
    bpy.ops.trueup.export_fbx(filepath=str(assets / "Door.fbx"), remember=True)
    add_mesh("Frame")
    bpy.context.window.scene = other = bpy.data.scenes.new("Props")
    other.collection.children.link(crates := bpy.data.collections.new("Crates"))
    add_mesh("Crate", collection=crates)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[0]
    bpy.ops.collection.exporter_add(name="TRUEUP_FH_fbx")
    crates.exporters[0].export_properties.filepath = str(assets / "Crates.fbx")
    other.trueup_export.on_save = True
    save_as_artist(tmp_path / "new.blend")
    assert "Wrote Crates.fbx." in panel()
    assert [node.name for node in read_fbx(assets / "Crates.fbx").nodes] == ["Crate"]
    assert "Frame" in [node.name for node in read_fbx(assets / "Door.fbx").nodes]


@pytest.mark.parametrize("trusted", [False, True])
def test_scripts_run_in_the_background_only_where_they_run_for_the_artist(blend, tmp_path, trusted):
    """The script comes after the file is opened, as by Append, so Blender has had no cause to block anything."""
    reopen(blend, use_scripts=trusted)
    assert not runs_scripts()
    text = bpy.data.texts.new("setup.py")
    text.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    text.use_module = True
    save_as_artist()
    assert "2 files unchanged" in panel()
    assert (tmp_path / "ran").exists() == trusted
    assert bpy.data.texts.keys() == ["setup.py"]


def test_a_driver_that_needs_an_add_on_stops_the_export(blend, assets):
    reopen(blend, use_scripts=True)
    bpy.app.driver_namespace["swing"] = lambda: 1.0
    bpy.data.objects["Handle"].driver_add("location", 0).driver.expression = "swing()"
    before = stamps(assets)
    save_as_artist()
    assert "Drivers use swing, which only the open Blender has" in panel()
    assert stamps(assets) == before


def test_with_the_box_off_the_panel_says_when_the_files_are_older(blend, assets):
    def is_older():
        return "The files are older than your work" in panel()

    bpy.context.scene.trueup_export.on_save = False
    for path in assets.glob("*.fbx"):
        os.utime(path, (1e9, 1e9))
    bpy.data.objects["Rock"].select_set(True)
    assert not is_older()
    reshape("Rock", bpy.data.objects["Rock"].data.vertices[0].co.z)
    assert is_older()
    save_as_artist()
    reopen(blend)
    assert is_older()

    before = stamps(assets)
    bpy.ops.trueup.export_all()
    assert stamps(assets) == before
    assert not is_older()
    reopen(blend)
    assert not is_older()
    save_as_artist()
    reopen(blend)
    assert not is_older()
    bpy.data.objects["Handle"].name = "Knob"
    assert is_older()
