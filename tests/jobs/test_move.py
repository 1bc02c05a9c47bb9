"""`trueup move`, whose work is done here in the test's own Blender, and its button."""

import os
from pathlib import Path

import bpy
import pytest

from support.commands import contents, report
from support.new_projects import new_project
from support.panels import said
from support.scenes import add_mesh, key, save
from support.unity_projects import GUID, write_prefab
from trueup import api
from trueup.blender.state.storage import store_settings, store_text, stored_text
from trueup.cli.perform import perform
from trueup.cli.task import Task
from trueup.fbx.read.asset import read_fbx
from trueup.jobs.export.on_save import destinations
from trueup.settings.targets import Target, with_saved_targets
from trueup.ui.export import on_save

META = f"fileFormatVersion: 2\nguid: {GUID}\nModelImporter:\n  meshes:\n    globalScale: 1\n"


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path / "Game").parent


@pytest.fixture
def tree(scene, project):
    """Tree.blend in Assets, which a prefab uses. It has an image, and links a leaf from another file."""
    models = project / "Assets" / "Models"
    add_mesh("Leaf")
    save(models / "Parts" / "Leaf.blend")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    add_mesh("Trunk", location=(1, 2, 3))
    path = save(models / "Tree.blend")
    link(models / "Parts" / "Leaf.blend", "Leaf")
    image = bpy.data.images.new("Bark", 2, 2)
    image.save(filepath=str(models / "bark.png"))
    image.source, image.filepath, image.use_fake_user = "FILE", "//bark.png", True
    (models / "Tree.blend.meta").write_text(META)
    write_prefab(project / "Assets" / "Tree.prefab", 919132149155446097)
    return save(path)


def link(library, name):
    with bpy.data.libraries.load(str(library), link=True, relative=True) as (_, linked):
        linked.objects = [name]
    bpy.context.scene.collection.objects.link(linked.objects[0])


def add_forest(tree, path, **options):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    save(path)
    link(tree, "Trunk")
    return save(path, **options)


def move(path, **options):
    return perform(Task("move", str(path), options))


def test_the_fbx_takes_the_guid_and_every_path_still_resolves(tree, project):
    forest = add_forest(tree, project / "Art" / "Forest.blend", compress=True)
    before = contents(project)
    status, files = report("move", tree)
    assert (status, files["Tree.blend"]["error"]) == (0, None)
    after = contents(project)
    assert set(before.values()) <= set(after.values())
    assert after["Assets/Models/Tree.fbx.meta"] == before["Assets/Models/Tree.blend.meta"]
    assert sorted(after.keys() ^ before.keys()) == [
        *(f"Assets/Models/Tree.{end}" for end in ("blend", "blend.meta", "fbx", "fbx.meta")),
        *(f"Blender/Models/{name}" for name in ("Forest.blend.original", "Tree.blend", "Tree.blend.original")),
    ]

    bpy.ops.wm.open_mainfile(filepath=str(forest))
    assert not bpy.data.objects["Trunk"].is_missing
    bpy.ops.wm.open_mainfile(filepath=str(project / "Blender" / "Models" / "Tree.blend"))
    assert [path[:2] for path in bpy.utils.blend_paths()] == ["//", "//"]
    assert all(map(os.path.isfile, bpy.utils.blend_paths(absolute=True)))
    assert api.export(saved=True).outputs == [str(tree.with_suffix(".fbx"))]
    assert tree.with_suffix(".fbx").read_bytes() == after["Assets/Models/Tree.fbx"]


def test_what_the_scene_exported_before_goes_to_the_same_place_and_does_not_shape_the_fbx(addon, tree, project):
    scene = bpy.context.scene
    store_text(scene, with_saved_targets(stored_text(scene), [Target("//Trunk.fbx", objects=("Trunk",))]))
    store_settings(scene, {"preset": "kit"})
    scene.collection.children.link(bpy.data.collections.new("Props"))
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[0]
    bpy.ops.collection.exporter_add(name="TRUEUP_FH_fbx")
    bpy.data.collections["Props"].exporters[0].export_properties["filepath"] = "//Props.fbx"
    assert move(save(tree)).error is None
    written = tree.with_suffix(".fbx").read_bytes()
    assert len(read_fbx(tree.with_suffix(".fbx")).nodes) == 2
    bpy.ops.wm.open_mainfile(filepath=str(project / "Blender" / "Models" / "Tree.blend"))
    assert destinations(bpy.context.scene) == [tree.with_name(f"{name}.fbx") for name in ("Trunk", "Tree", "Props")]
    api.export(saved=True)
    assert tree.with_suffix(".fbx").read_bytes() == written


def test_markers_become_events_with_the_first_export_after_the_move(tree, project):
    key(bpy.data.objects["Trunk"], "location", {1: (0, 0, 0), 3: (1, 0, 0)})
    bpy.context.scene.frame_end = 3
    bpy.context.scene.timeline_markers.new("Creak", frame=2)
    (note,) = [finding for finding in move(save(tree)).result.findings if "Creak" in finding.message]
    assert "Save the moved .blend" in note.fix
    bpy.ops.wm.open_mainfile(filepath=str(project / "Blender" / "Models" / "Tree.blend"))
    api.export(saved=True)
    assert "functionName: Creak" in tree.with_name("Tree.fbx.meta").read_text()


def test_nothing_moves_if_a_clip_would_be_lost(tree, project):
    clips = "  animations:\n    clipAnimations:\n    - name: Sway\n      takeName: Trunk|Sway\n"
    tree.with_name("Tree.blend.meta").write_text(META + clips)
    before = contents(project)
    result = move(tree).result
    assert (result.kept, [finding.clip for finding in result.findings]) == ([str(tree)], ["Trunk|Sway"])
    assert contents(project) == before
    assert move(tree, keep_safe=False).result.changes


@pytest.mark.parametrize(
    ("taken", "error"),
    [
        ("Assets/Models/tree.FBX", "exists already"),
        ("Blender/Models/Tree.blend", "exists already"),
        ("Art/Level.blend", "may link to it"),
    ],
)
def test_nothing_is_overwritten_or_left_unsearched(tree, project, taken, error):
    (project / taken).parent.mkdir(parents=True, exist_ok=True)
    (project / taken).write_text("version https://git-lfs.github.com/spec/v1")
    before = contents(project)
    assert error in move(tree).error
    assert contents(project) == before


def test_a_failure_in_the_last_step_undoes_all_the_others(tree, project, monkeypatch):
    add_forest(tree, project / "Art" / "Forest.blend")
    before, unlink = contents(project), Path.unlink

    def unlink_unless_locked(path, **options):
        if path == tree:
            raise PermissionError(13, "Permission denied", str(path))
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink_unless_locked)
    assert "Permission denied" in move(tree).error
    assert contents(project) == before
    assert not (project / "Blender").exists()


def test_the_button_keeps_unsaved_work_and_saving_then_exports(addon, tree, project):
    assert "Move Out of Assets" in said("export")
    add_mesh("Branch")
    bpy.ops.trueup.move_out_of_assets()
    assert Path(bpy.data.filepath) == project / "Blender" / "Models" / "Tree.blend"
    assert "Branch" in bpy.data.objects
    assert "Branch" in [node.name for node in read_fbx(tree.with_suffix(".fbx")).nodes]
    assert on_save.is_ticked(bpy.context.scene)
    assert on_save.agreed(bpy.context.scene) == [str(tree.with_suffix(".fbx"))]
    assert "Move Out of Assets" not in said("export")
