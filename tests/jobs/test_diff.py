import shutil

import bpy
import pytest

from support.assets import meta_text, model
from support.commands import report, trueup
from support.scenes import add_mesh, save
from support.unity_projects import write_prefab
from trueup import api
from trueup.fbx.read.asset import read_fbx
from trueup.jobs.diff import replacement_findings
from trueup.jobs.plan.existing import ExistingFiles
from trueup.settings import Settings
from trueup.unity_project.file_ids import PREFAB_ID, hashed_id
from trueup.unity_project.model_meta import ModelMeta
from trueup.unity_project.references import Projects


@pytest.fixture
def tree(scene, tmp_path):
    """A stock export in a project, where prefabs use its trunk's mesh, its crown, the whole, and a part long gone."""
    assets = tmp_path / "Assets"
    for name, file_id in {
        "Trunk": hashed_id("Mesh", "Trunk"),
        "Crown": hashed_id("GameObject", "//RootNode/root/Crown"),
        "Whole": PREFAB_ID,
        "Dead": hashed_id("Mesh", "Stump"),
    }.items():
        write_prefab(assets / f"{name}.prefab", file_id)
    add_mesh("Trunk")
    add_mesh("Crown", location=(0, 0, 3))
    bpy.ops.export_scene.fbx(filepath=str(assets / "Tree.fbx"))
    (assets / "Tree.fbx.meta").write_text(meta_text())
    return assets / "Tree.fbx"


def stock_export(path):
    bpy.ops.export_scene.fbx(filepath=str(path))
    return path


def with_renamed_trunk(tmp_path):
    bpy.data.objects["Trunk"].name = "Stem"
    return stock_export(tmp_path / "new.fbx")


def test_a_renamed_part_names_exactly_its_users(tree, tmp_path):
    assert not api.diff(tree, tree).findings
    (finding,) = api.diff(tree, with_renamed_trunk(tmp_path)).findings
    assert (finding.code, finding.severity, finding.object) == ("breaks-references", "warning", "Trunk")
    assert finding.message.endswith("It is used by Assets/Trunk.prefab.")
    assert not api.diff(tree, tmp_path / "new.fbx", ignore="breaks-references").findings


def test_the_new_file_may_be_the_one_in_the_project(tree, tmp_path):
    before = shutil.copy(tree, tmp_path / "before.fbx")
    shutil.copy(with_renamed_trunk(tmp_path), tree)
    assert "Assets/Trunk.prefab" in api.diff(before, tree).findings[0].message


def test_mangled_files_are_named_and_skipped(tree, tmp_path):
    new = with_renamed_trunk(tmp_path)
    (tree.parent / "Crown.prefab").write_bytes(b"\0\0")
    warning, note = api.diff(tree, new).findings
    assert ("Trunk.prefab" in warning.message, "Crown.prefab" in note.message, note.severity) == (True, True, "note")
    tree.with_suffix(".fbx.meta").write_text("<<<<<<< HEAD\n")
    warning, note = api.diff(tree, new).findings
    assert ("Trunk" in warning.message, "Tree.fbx.meta" in note.message) == (True, True)


def test_an_export_is_compared_with_the_file_that_it_replaces(tree, tmp_path):
    def findings(path, asset, meta=None):
        existing = ExistingFiles()
        return replacement_findings(existing.fbx(path), existing.meta(path).parsed, asset, meta, Settings(), Projects())

    same = read_fbx(tree)
    assert not findings(tree, same)
    assert not findings(tmp_path / "none.fbx", same)
    assert any("Assets/Crown.prefab" in finding.message for finding in findings(tree, model("Trunk", "Rock")))
    assert "100 times" in findings(tree, same, ModelMeta(meta_text().replace("Scale: 1", "Scale: 100")))[0].message
    tree.write_text("version https://git-lfs")
    assert [finding.severity for finding in findings(tree, same)] == ["warning"]
    for prefab in tree.parent.glob("*.prefab"):
        prefab.unlink()
    assert [finding.severity for finding in findings(tree, same)] == ["note"]


def test_a_blend_in_assets_is_read_as_unity_reads_it_and_the_open_file_stays(tree, tmp_path):
    blend = save(tree.with_suffix(".blend"))
    tree.with_suffix(".fbx.meta").rename(tree.with_suffix(".blend.meta"))
    bpy.ops.export_scene.fbx(filepath=str(tree), apply_scale_options="FBX_SCALE_ALL")
    bpy.data.objects["Crown"].name = "Unsaved"
    assert not api.diff(blend, tree).findings
    assert "Unsaved" in bpy.data.objects


@pytest.mark.parametrize(
    "takes",
    [
        "  animations:\n    clipAnimations:\n    - name: Stroll\n      takeName: Walk\n",
        "  fileIDToRecycleName:\n    7400000: Walk\n",
    ],
)
def test_a_blend_has_the_takes_that_its_meta_lists(tree, tmp_path, takes):
    blend = save(tree.with_suffix(".blend"))
    tree.with_suffix(".blend.meta").write_text(meta_text() + takes)
    bpy.ops.export_scene.fbx(filepath=str(new := tmp_path / "new.fbx"), apply_scale_options="FBX_SCALE_ALL")
    assert [(finding.severity, finding.clip) for finding in api.diff(blend, new).findings] == [("warning", "Walk")]


def test_materials_that_change_places_are_a_break(tree, tmp_path):
    mesh = bpy.data.objects["Trunk"].data
    for name in ("Bark", "Moss", "Sap"):
        mesh.materials.append(bpy.data.materials.new(name))
    mesh.polygons[1].material_index = 1
    stock_export(tree)
    mesh.polygons[3].material_index = 2
    assert not api.diff(tree, stock_export(tmp_path / "added.fbx")).findings
    mesh.polygons[0].material_index = 1
    (finding,) = api.diff(tree, stock_export(tmp_path / "painted.fbx")).findings
    assert "from Bark and Moss to Moss, Bark and Sap" in finding.message
    assert "Assets/Trunk.prefab" in finding.message


def test_the_command(tree, tmp_path):
    assert trueup("diff", tree, save(tmp_path / "tree.blend")).returncode == 0
    status, files = report("diff", tree, tmp_path / "tree.blend", "--no-match")
    (finding,) = files["tree.blend"]["findings"]
    assert status == 1
    assert "turned by 90°" in finding["message"]
    assert "Assets/Trunk.prefab" in finding["message"]
    quiet = trueup("diff", tree, tree)
    assert (quiet.returncode, "nothing breaks" in quiet.stdout) == (0, True)
    assert trueup("diff", tree).returncode == 2


def test_a_file_that_cannot_be_compared_is_named(tree, tmp_path):
    for name in ("none.fbx", "notes.txt"):
        with pytest.raises(api.FileError, match=name):
            api.diff(tmp_path / name, tree)
