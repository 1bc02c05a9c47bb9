"""An export bakes only what it must, names what Unity cannot show, and keeps the UVs that a project relies on."""

import bpy
import pytest

from support.material_setups import add_setups
from support.new_projects import new_project, stamps
from support.scenes import add, save
from support.shader_nodes import add_box, new_material
from support.unity_materials import remapped
from support.unity_projects import write_prefab
from trueup import api
from trueup.asset.materials import ADDED_UV_MAP
from trueup.blender.extract.materials import bakes, cycles
from trueup.fbx.read.asset import read_fbx
from trueup.unity_project.file_ids import unity_objects
from trueup.unity_project.imported_model import ImportedModel
from trueup.unity_project.model_meta import ModelMeta


@pytest.fixture
def model(scene, tmp_path):
    return new_project(tmp_path / "Game") / "Models" / "Crate.fbx"


def export(path, **options):
    return api.export(path, bake_size=64, **options)


def messages(result, code="approximate-material"):
    return [finding.message for finding in result.findings if finding.code == code]


def uv_names(path):
    return [layer.name for layer in read_fbx(path).meshes[0].uvs]


def link_noise(material):
    tree = material.node_tree
    noise = tree.nodes.new("ShaderNodeTexNoise")
    noise.inputs["Detail"].default_value = 0
    return tree.links.new(noise.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])


def refer_to(model, unity_class):
    """Put a prefab into the project that uses the model's objects of this class."""
    meta = ModelMeta(model.with_name(f"{model.name}.meta").read_text())
    made = unity_objects(ImportedModel(read_fbx(model), meta))
    ids = [file_id for found in made if found.unity_class == unity_class for file_id in found.ids]
    write_prefab(model.parent / "User.prefab", *ids, guid=meta.guid)


def forbid_baking(monkeypatch):
    for module in (bakes, cycles):
        monkeypatch.setattr(module, "render", lambda *_: pytest.fail("it baked"))


def test_each_approximate_material_gets_one_finding_for_a_whole_kit(model, tmp_path):
    boxes = add_setups(tmp_path / "art", ["view_dependent", "vertex_colours", "tint", "hue_shift"])
    add("Copy", boxes["vertex_colours"].data.copy())
    result = export(model, split="object")
    assert sorted(message.split()[2] for message in messages(result)) == ["vertex_colours", "view_dependent"]
    assert not messages(result, "not-exported")


def test_a_second_export_bakes_nothing_and_touches_no_file(model, tmp_path, monkeypatch):
    add_setups(tmp_path / "art", ["noise_on_overlapping_uvs", "ramp_over_image", "bump_from_height"])
    save(tmp_path / "art" / "crate.blend")
    export(model)
    before = stamps(tmp_path / "Game")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "art" / "crate.blend"))
    forbid_baking(monkeypatch)
    export(model)
    assert stamps(tmp_path / "Game") == before


def test_check_and_diff_never_bake(model, tmp_path, monkeypatch):
    box = add_setups(tmp_path / "art", ["noise_without_uvs"])["noise_without_uvs"]
    add("Other", box.data.copy()).data.vertices[0].co.x = -1
    add_box("Lamp", new_material("Lamp", lambda tree: tree.node("Emission", {0: tree.node("Blackbody")})))
    save(tmp_path / "art" / "crate.blend")
    export(model)
    forbid_baking(monkeypatch)
    assert not api.check().findings
    assert not api.diff(model, tmp_path / "art" / "crate.blend").findings


def test_a_mesh_that_only_true_ups_materials_show_gets_new_uvs_and_loses_them_again(model):
    material = new_material("Paint", lambda tree: tree.principled())
    add_box("Box", material, "overlapping").data.uv_layers.new(name="Lightmap", do_init=True)
    export(model)
    refer_to(model, "GameObject")
    link = link_noise(material)
    assert not messages(export(model))
    assert uv_names(model) == [ADDED_UV_MAP, "Lightmap", "UVMap"]
    material.node_tree.links.remove(link)
    export(model)
    assert uv_names(model) == ["UVMap", "Lightmap"]


def test_a_mesh_that_the_project_may_show_with_its_own_material_keeps_its_first_uv_map(model):
    material = new_material("Paint", lambda tree: tree.principled())
    add_box("Box", material, "overlapping")
    export(model)
    refer_to(model, "Mesh")
    link_noise(material)
    (message,) = messages(export(model))
    assert "--no-match" in message
    assert uv_names(model) == ["UVMap"]
    assert not messages(export(model, match=False))
    assert not messages(export(model))
    assert uv_names(model) == [ADDED_UV_MAP, "UVMap"]


def test_a_material_whose_uv_map_the_old_file_has_second_is_baked_onto_the_first(model, tmp_path):
    box = add_setups(tmp_path / "art", ["named_uv_map"])["named_uv_map"]
    node = box.active_material.node_tree.nodes["UV Map"]
    node.uv_map = "UVMap"
    export(model)
    node.uv_map = "Detail"
    result = export(model)
    assert uv_names(model) == ["UVMap", "Detail"]
    assert not result.findings
    assert any("BaseColor" in path.name for path in (model.parent / "Textures").iterdir())


def test_a_material_that_the_project_uses_inside_the_model_is_not_split(model):
    material = new_material("Paint", lambda tree: tree.principled())
    add_box("Box", material)
    add_box("Other", material)
    export(model, materials="fbx")
    refer_to(model, "Material")
    link_noise(material)
    (message,) = messages(export(model))
    assert "one material" in message
    assert [written.name for written in read_fbx(model).materials] == ["Paint"]


def test_an_image_that_is_missing_behind_a_ramp_is_named(model, tmp_path):
    add_setups(tmp_path / "art", ["ramp_over_image"])
    (tmp_path / "art" / "grey.png").unlink()
    (message,) = messages(export(model), "missing-texture")
    assert message.startswith("The image grey.png of the material ramp_over_image is missing")
    assert model.is_file()


def mats_by_node(model):
    asset, mats = read_fbx(model), remapped(model)
    return {node.name: mats[asset.material_order(index)[0]] for index, node in enumerate(asset.nodes) if node.materials}


def add_linked_namesake(folder):
    """Two boxes whose materials are both called Paint: a red one in this file, and a blue one from a library."""
    blue = new_material("Paint", lambda tree: tree.principled(base_color=(0, 0, 1, 1)))
    bpy.data.libraries.write(str(folder / "library.blend"), {blue})
    bpy.data.materials.remove(blue)
    with bpy.data.libraries.load(str(folder / "library.blend"), link=True) as (_, linked):
        linked.materials = ["Paint"]
    add_box("Door", new_material("Paint", lambda tree: tree.principled(base_color=(1, 0, 0, 1))))
    return add_box("Wall", linked.materials[0], location=(2, 0, 0))


@pytest.mark.parametrize("join", [False, True])
def test_materials_of_one_name_from_two_files_stay_apart(model, tmp_path, join):
    add_linked_namesake(tmp_path)
    result = export(model, join=join)
    assert [(one.name, one.difference) for one in result.proofs[0].materials] == [("Paint", 0), ("Paint_Wall", 0)]
    assert len(set(remapped(model).values())) == 2
    before = stamps(tmp_path / "Game")
    export(model)
    assert stamps(tmp_path / "Game") == before


def test_materials_of_one_name_stay_one_where_the_project_uses_them_so(model, tmp_path):
    wall = add_linked_namesake(tmp_path)
    linked, wall.data.materials[0] = wall.data.materials[0], bpy.data.materials["Paint", None]
    export(model, materials="fbx")
    refer_to(model, "Material")
    wall.data.materials[0] = linked
    result = export(model)
    assert not result.kept
    assert {material.name for material in read_fbx(model).materials} == {"Paint"}
    assert "the project uses it as one material" in messages(result)[0]


def test_each_object_keeps_its_baked_mat_as_others_come_and_go(model):
    material = new_material("Stone", lambda tree: tree.principled())
    link_noise(material)
    middle = add_box("Middle", material)
    add_box("Top", material, "missing")
    export(model)
    before = mats_by_node(model)
    add_box("Base", material, "overlapping").data.vertices[0].co.x = -1
    export(model)
    after = mats_by_node(model)
    assert after.pop("Base") not in before.values()
    assert after == before
    for obj in (middle, bpy.data.objects["Base"]):
        bpy.data.objects.remove(obj)
    assert not export(model).kept
    assert list(mats_by_node(model).values()) == [before["Top"]]


def test_a_bump_that_the_proof_finds_off_has_a_finding(model, tmp_path):
    box = add_setups(tmp_path / "art", ["bump_from_height"])["bump_from_height"]
    for corner in box.data.uv_layers[0].uv[:8]:
        corner.vector *= 6
    (message,) = messages(export(model))
    assert "its bump is baked with one depth" in message
