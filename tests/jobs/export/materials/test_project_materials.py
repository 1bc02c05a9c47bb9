"""With no options, a model gets materials in its project, shares them with its kit, and harms nothing that is there."""

import shutil
from contextlib import suppress

import bpy
import numpy as np
import pytest

from support.commands import contents
from support.new_projects import stamps
from support.scenes import save
from support.shader_nodes import add_box, new_material, saved_image, waves
from support.unity_materials import (
    as_unity_saves,
    edit,
    guid_of,
    meta_of,
    move,
    pipeline_project,
    remapped,
    setting,
    texture,
)
from support.unity_projects import write_prefab
from trueup import api
from trueup.blender.data.context import SceneContext
from trueup.blender.extract.materials.images import SourceImage
from trueup.errors import FileError
from trueup.jobs.export.targets import export_steps
from trueup.settings.targets import Target
from trueup.steps import run_to_end
from trueup.unity_project.file_ids import PREFAB_ID, hashed_id

RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)


@pytest.fixture
def models(scene, tmp_path):
    return pipeline_project(tmp_path / "Game") / "Models"


def plain(name="Wood", colour=RED, box="Crate", **inputs):
    return add_box(box, new_material(name, lambda tree: tree.principled(base_color=colour, **inputs)))


def set_input(value, name="Base Color", material="Wood"):
    bpy.data.materials[material].node_tree.nodes["Principled BSDF"].inputs[name].default_value = value


def picture(path, seed=1, colour_space="sRGB"):
    pixels = waves(seed)
    pixels[..., 3] = 1
    return saved_image(path, pixels, colour_space)


def mapped(art, name="Wood", box="Crate"):
    """A box whose material has a colour, a roughness and a normal map."""

    def build(tree):
        normal = tree.node("NormalMap", {"Color": tree.texture(picture(art / "bumps.png", 3, "Non-Color"))})
        roughness = tree.texture(picture(art / "rough.png", 2, "Non-Color"))
        return tree.principled(base_color=tree.texture(picture(art / "wood.png")), roughness=roughness, normal=normal)

    return add_box(box, new_material(name, build))


def colour_of(model, name="Wood"):
    return setting(remapped(model)[name].read_text(), "_BaseColor")


def import_setting(image, key):
    return setting(meta_of(image).read_text(), key)


def as_if_unity_wrote(path):
    edit(meta_of(path), userData="")


def codes(result):
    return [finding.code for finding in result.findings]


def start_again():
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.mark.parametrize(
    ("pipeline", "slots"),
    [
        ("built-in", ("_MainTex", "_MetallicGlossMap", "_BumpMap")),
        ("urp", ("_BaseMap", "_MetallicGlossMap", "_BumpMap")),
        ("hdrp", ("_BaseColorMap", "_MaskMap", "_NormalMap")),
    ],
)
def test_maps_arrive_with_their_settings_and_a_second_export_does_nothing(
    scene, tmp_path, monkeypatch, pipeline, slots
):
    mapped(tmp_path / "art")
    model = pipeline_project(tmp_path / "Game", pipeline) / "crate.fbx"
    assert codes(api.export(model)) == []
    mat = remapped(model)["Wood"]
    colour, mask, normal = images = [texture(mat, slot) for slot in slots]
    assert (mat, mask) == (model.parent / "Materials" / "Wood.mat", model.parent / "Textures" / "rough_Mask.png")
    assert [image.read_bytes() for image in (colour, normal)] == [
        (tmp_path / "art" / name).read_bytes() for name in ("wood.png", "bumps.png")
    ]
    settings = [(import_setting(image, "sRGBTexture"), import_setting(image, "textureType")) for image in images]
    assert settings == [(1, 0), (0, 0), (0, 1)]
    before = stamps(tmp_path)
    monkeypatch.setattr(SourceImage, "read", lambda _: pytest.fail("an unchanged image was packed again"))
    api.export(model)
    assert stamps(tmp_path) == before


@pytest.mark.parametrize("options", [{"materials": "fbx"}, {"meta": False}, {"elsewhere": True}])
def test_no_mat_is_written_unasked_or_without_a_meta(models, tmp_path, options):
    mapped(tmp_path / "art")
    folder = tmp_path / "out" if options.pop("elsewhere", False) else models
    assert codes(api.export(folder / "crate.fbx", **options)) == []
    assert [*tmp_path.rglob("*.mat"), *tmp_path.rglob("*.png.meta")] == []


def test_asking_for_mat_files_outside_a_project_is_answered(scene, tmp_path):
    plain()
    (finding,) = api.export(tmp_path / "crate.fbx", materials="unity").findings
    assert "not in a Unity project" in finding.message


def test_binary_settings_give_a_finding_and_the_fbx_and_later_nothing_is_forgotten(models):
    plain()
    api.export(model := models / "crate.fbx")
    settings = models.parents[1] / "ProjectSettings" / "GraphicsSettings.asset"
    text, before = settings.read_bytes(), contents(models / "Materials")
    settings.write_bytes(b"\0\0\0\x9c")
    set_input(GREEN)
    result = api.export(model)
    assert (codes(result), result.outputs, contents(models / "Materials")) == (
        ["project-settings"],
        [str(model)],
        before,
    )
    assert "GraphicsSettings.asset cannot be read: it is binary" in result.findings[0].message
    settings.write_bytes(text)
    api.export(model)
    assert (colour_of(model), remapped(model)["Wood"].name) == (GREEN, "Wood.mat")


def test_the_pieces_of_a_kit_share_a_material_that_follows_blender(models, tmp_path):
    plain()
    save(tmp_path / "kit.blend")
    for name in "ab":
        api.export(models / f"{name}.fbx")
    guid = guid_of(mat := models / "Materials" / "Wood.mat")
    set_input(GREEN)
    assert codes(api.export(models / "b.fbx")) == []
    assert (colour_of(models / "a.fbx"), list(models.rglob("*.mat")), guid_of(mat)) == (GREEN, [mat], guid)


@pytest.mark.parametrize("is_saved", [False, True])
def test_equal_materials_of_two_scenes_share_a_file_until_they_differ(models, tmp_path, is_saved):
    for name in "ab":
        start_again()
        plain()
        if is_saved:
            save(tmp_path / f"{name}.blend")
        api.export(models / f"{name}.fbx")
    (shared,) = models.rglob("*.mat")
    edit(shared, _Metallic=0.3)
    moved = move(models / "a.fbx", models.parent / "Elsewhere" / "a.fbx")
    set_input(GREEN)
    (finding,) = api.export(models / "b.fbx").findings
    assert "this one uses Wood_2.mat" in finding.message
    assert (colour_of(moved), colour_of(models / "b.fbx")) == (RED, GREEN)
    assert setting(remapped(models / "b.fbx")["Wood"].read_text(), "_Metallic") == 0.3


def test_a_split_follows_after_the_blend_has_a_new_name(models, tmp_path):
    add_box("Barrel", plain().data.materials[0])
    for version, colour in enumerate((RED, GREEN)):
        save(tmp_path / f"kit_{version}.blend")
        set_input(colour)
        outputs = api.export(models / "kit.fbx", split="object").outputs
    assert ([colour_of(models / output) for output in outputs], len(list(models.rglob("*.mat")))) == ([GREEN] * 2, 1)


def test_names_stay_text_and_stay_apart_on_any_disk(models):
    names = ["Wood", "wood", "../up", "a: b #c", "CON.001", ".hidden", "Дуб 'x'", "a?", "a*", "end~"]
    for index, name in enumerate(names):
        plain(name, (index / 10, 0, 0, 1), f"Box{index}")
    api.export(model := models / "crate.fbx")
    mats = remapped(model)
    assert len({path.name.casefold() for path in mats.values()}) == len(names)
    assert {path.parent for path in mats.values()} == {models / "Materials"}
    assert not any(path.name.startswith((".", "CON.")) for path in mats.values())
    assert {"'a: b #c'", "\"\\u0414\\u0443\\u0431 'x'\""} <= mats.keys()
    before = stamps(models)
    api.export(model)
    assert stamps(models) == before


@pytest.mark.parametrize("theirs", ["without a note", "duplicated in Unity", "without a meta", "only a meta"])
def test_someone_elses_mat_is_never_changed(models, theirs):
    plain()
    api.export(models / "Old" / "old.fbx")
    mat = move(models / "Old" / "Materials" / "Wood.mat", models / "materials" / "WOOD.mat")
    if theirs == "duplicated in Unity":
        edit(meta_of(mat), guid="34" * 16)
    else:
        as_if_unity_wrote(mat)
    if theirs in ("without a meta", "only a meta"):
        (mat if theirs == "only a meta" else meta_of(mat)).unlink()
    before = contents(mat.parent)
    for colour in (RED, GREEN):
        set_input(colour)
        api.export(models / "crate.fbx")
        assert (remapped(models / "crate.fbx")["Wood"], colour_of(models / "crate.fbx")) == (
            mat.with_name("Wood_2.mat"),
            colour,
        )
    assert before.items() <= contents(mat.parent).items()


def test_changes_made_in_unity_stay_in_a_mat_that_was_rewritten_and_moved(models):
    plain()
    api.export(model := models / "crate.fbx")
    mat = move(remapped(model)["Wood"], models.parent / "Art" / "Oak.mat")
    edit(mat, _Smoothness=0.9, m_Name="Oak")
    mat.write_bytes(as_unity_saves(mat.read_text()).encode())
    before = stamps(models.parent)
    assert (codes(api.export(model)), stamps(models.parent)) == ([], before)
    set_input(GREEN)
    set_input(0.8, "Roughness")
    (finding,) = api.export(model).findings
    assert "Oak.mat keeps what was set in Unity for _Smoothness" in finding.message
    assert (colour_of(model), setting(mat.read_text(), "_Smoothness")) == (GREEN, 0.9)
    assert list(models.parent.rglob("*.mat")) == [mat]


def test_a_new_piece_of_the_kit_finds_the_moved_material_and_images(models, tmp_path):
    mapped(tmp_path / "art")
    api.export(models / "a.fbx")
    for folder in ("Materials", "Textures"):
        (models / folder).rename(models.parent / folder)
    image = move(models.parent / "Textures" / "wood.png", models.parent / "Textures" / "oak.png")
    edit(meta_of(image), maxTextureSize=512)
    save(tmp_path / "kit.blend")
    picture(tmp_path / "art" / "wood.png", 9)
    api.export(models / "b.fbx")
    assert remapped(models / "a.fbx") == remapped(models / "b.fbx")
    assert texture(remapped(models / "b.fbx")["Wood"], "_BaseMap") == image
    assert (image.read_bytes(), import_setting(image, "maxTextureSize")) == (
        (tmp_path / "art" / "wood.png").read_bytes(),
        512,
    )


@pytest.mark.parametrize("deleted", ["Materials/*", "Materials/*.mat", "Textures/*", "*.fbx", "*.meta"])
def test_guids_survive_when_files_are_deleted(models, tmp_path, deleted):
    mapped(tmp_path / "art")
    api.export(model := models / "crate.fbx")
    set_input(1.0, "Metallic")
    api.export(model)
    before = {name: contents(models / name) for name in ("Materials", "Textures")}
    for path in models.glob(deleted):
        path.unlink()
    api.export(model)
    assert ({name: contents(models / name) for name in before}, list(remapped(model))) == (before, ["Wood"])


def test_a_damaged_mat_is_left_alone_with_a_warning(models):
    plain()
    api.export(model := models / "crate.fbx")
    mat = remapped(model)["Wood"]
    mat.write_text(mat.read_text().replace("    m_Colors:", "<<<<<<< HEAD\n    m_Colors:"))
    before = contents(mat.parent)
    set_input(GREEN)
    result = api.export(model)
    assert ([finding.severity for finding in result.findings], contents(mat.parent)) == (["warning"], before)
    assert (result.outputs, "merge conflict" in result.findings[0].message) == ([str(model)], True)


@pytest.mark.parametrize("second", [f"{{fileID: 2100000, guid: {'56' * 16}, type: 2}}", "{instanceID: 0}"])
def test_a_remap_that_was_changed_or_removed_in_unity_stays_so(models, second):
    plain()
    api.export(model := models / "crate.fbx")
    edit(meta_of(model), second=second)
    before = meta_of(model).read_bytes(), contents(models / "Materials")
    for colour in (GREEN, BLUE):
        set_input(colour)
        assert api.export(model).outputs
        assert (meta_of(model).read_bytes(), contents(models / "Materials")) == before


def test_a_remap_by_hand_to_the_mat_of_another_scene_stays(models):
    plain()
    api.export(models / "a.fbx")
    start_again()
    plain(colour=GREEN)
    api.export(model := models / "b.fbx", materials="fbx")
    shutil.copy(meta_of(models / "a.fbx"), meta_of(model))
    edit(meta_of(model), guid="78" * 16)
    api.export(model)
    assert (colour_of(model), len(list(models.rglob("*.mat")))) == (RED, 1)


@pytest.mark.parametrize(
    ("used", "unasked", "asked"),
    [
        (None, True, True),
        (hashed_id("Mesh", "Crate"), True, True),
        (PREFAB_ID, False, True),
        ("Resources", False, True),
        (hashed_id("Material", "Wood"), False, False),
    ],
)
def test_a_model_whose_embedded_materials_are_in_use_gets_no_remap(models, used, unasked, asked):
    plain(metallic=1.0)
    api.export(model := models / ("Resources" if used == "Resources" else "Props") / "crate.fbx", materials="fbx")
    if isinstance(used, int):
        write_prefab(models / "Crate.prefab", used, guid=guid_of(model))
    result = api.export(model)
    assert (bool(remapped(model)), any(models.rglob("*.mat"))) == (unasked, unasked)
    assert codes(result) == ([] if unasked else ["unity-material"])
    assert api.export(model, materials="unity").outputs
    assert bool(remapped(model)) == asked


@pytest.mark.parametrize("change", [{"materialLocation": 0}, {"materialImportMode": 0}])
def test_a_model_with_legacy_materials_or_none_stays_so(models, change):
    plain()
    api.export(model := models / "crate.fbx", materials="fbx")
    edit(meta_of(model), **change)
    assert (codes(api.export(model)), remapped(model), list(models.rglob("*.mat"))) == ([], {}, [])


def test_a_new_mat_does_not_take_the_place_of_a_legacy_models(models):
    plain()
    api.export(models.parent / "far.fbx")
    api.export(models / "legacy.fbx", materials="fbx")
    edit(meta_of(models / "legacy.fbx"), materialLocation=0)
    for name in "ab":
        api.export(models / f"{name}.fbx")
    assert [path.name for path in (models / "Materials").glob("*.mat")] == ["Wood_2.mat"]


@pytest.mark.parametrize("is_edited", [False, True])
def test_renaming_a_material_is_held_back_only_if_work_in_unity_would_be_lost(models, is_edited):
    plain()
    api.export(model := models / "crate.fbx")
    write_prefab(models / "Crate.prefab", PREFAB_ID, guid=guid_of(model))
    if is_edited:
        edit(remapped(model)["Wood"], _Smoothness=0.9)
    bpy.data.materials["Wood"].name = "Oak"
    assert (bool(api.export(model).kept), "Oak" in remapped(model)) == (is_edited, not is_edited)


def test_a_model_that_is_held_back_writes_nothing(models, tmp_path):
    plain()
    api.export(model := models / "crate.fbx")
    write_prefab(models / "Crate.prefab", hashed_id("Mesh", "Crate"), guid=guid_of(model))
    bpy.data.objects["Crate"].name = "Box"
    set_input(GREEN)
    mapped(tmp_path / "art", "Oak", "Barrel")
    before = stamps(models)
    assert (api.export(model).kept, stamps(models)) == ([str(model)], before)


def test_the_meta_of_an_image_in_the_project_is_never_changed(models):
    mapped(art := models.parent / "Art")
    api.export(models / "First" / "crate.fbx")
    for image in art.glob("*.png"):
        as_if_unity_wrote(image)
    edit(meta_of(art / "bumps.png"), textureType=0, sRGBTexture=1)
    before = contents(art)
    api.export(model := models / "crate.fbx")
    mat = remapped(model)["Wood"]
    assert (texture(mat, "_BaseMap"), texture(mat, "_BumpMap")) == (art / "wood.png", models / "Textures" / "bumps.png")
    assert (contents(art), import_setting(texture(mat, "_BumpMap"), "textureType")) == (before, 1)
    edit(meta_of(art / "wood.png"), wrapU=1)
    assert (api.export(model).outputs, texture(mat, "_BaseMap")) == ([str(model)], art / "wood.png")


def test_the_settings_of_our_image_follow_blender_but_for_those_changed_in_unity(models, tmp_path):
    mapped(tmp_path / "art")
    api.export(model := models / "crate.fbx")
    image = models / "Textures" / "wood.png"
    edit(meta_of(image), nPOTScale=2, aniso=8)
    nodes = bpy.data.materials["Wood"].node_tree.nodes
    node = next(node for node in nodes if node.type == "TEX_IMAGE" and node.image.name == "wood.png")
    node.extension, node.interpolation = "EXTEND", "Closest"
    api.export(model)
    assert texture(remapped(model)["Wood"], "_BaseMap") == image
    assert [import_setting(image, key) for key in ("wrapU", "filterMode", "nPOTScale", "aniso")] == [1, 0, 2, 8]


def test_an_image_that_two_materials_wrap_differently_gets_two_files(models, tmp_path):
    image = picture(tmp_path / "wood.png")
    for name, extension in (("Wood", "REPEAT"), ("Sign", "MIRROR")):
        start = len(bpy.data.objects)
        add_box(
            name,
            new_material(
                name, lambda tree, how=extension: tree.principled(base_color=tree.texture(image, extension=how))
            ),
        )
        api.export(models / f"{start}.fbx")
    before = stamps(models)
    for _ in range(2):
        api.export(models / "1.fbx")
    wraps = {
        name: import_setting(texture(mat, "_BaseMap"), "wrapU") for name, mat in remapped(models / "1.fbx").items()
    }
    assert (wraps, stamps(models)) == ({"Wood": 0, "Sign": 2}, before)


@pytest.mark.parametrize("trouble", ["missing", "damaged"])
def test_a_lost_image_leaves_the_earlier_maps_in_use(models, tmp_path, trouble):
    mapped(art := tmp_path / "art")
    api.export(model := models / "crate.fbx")
    before, mat = contents(models / "Textures"), remapped(model)["Wood"]
    maps = [texture(mat, slot) for slot in ("_BaseMap", "_MetallicGlossMap", "_BumpMap")]
    for path in art.iterdir():
        if trouble == "missing":
            path.unlink()
        else:
            path.write_bytes(path.read_bytes()[:60])
    set_input(RED, "Emission Color")
    set_input(1.0, "Emission Strength")
    result = api.export(model)
    assert (set(codes(result)), result.outputs) == ({"missing-texture"}, [str(model)])
    assert [texture(mat, slot) for slot in ("_BaseMap", "_MetallicGlossMap", "_BumpMap")] == maps
    assert (contents(models / "Textures"), setting(mat.read_text(), "_EmissionColor")) == (before, RED)


def test_an_image_that_was_never_there_leaves_its_slot_empty(models, tmp_path):
    mapped(art := tmp_path / "art")
    (art / "rough.png").unlink()
    model = models / "crate.fbx"
    assert codes(api.export(model)) == ["missing-texture"]
    mat = remapped(model)["Wood"]
    assert (texture(mat, "_BaseMap").name, texture(mat, "_MetallicGlossMap")) == ("wood.png", None)


def test_two_materials_that_pack_one_image_differently_keep_their_own_masks(models, tmp_path):
    rough = picture(tmp_path / "rough.png", 2, "Non-Color")
    for name in ("Wood", "Iron"):
        add_box(name, new_material(name, lambda tree: tree.principled(roughness=tree.texture(rough))))
    save(tmp_path / "kit.blend")
    api.export(models / "kit.fbx", split="object")
    assert len(list(models.rglob("*_Mask*.png"))) == 1
    set_input(1.0, "Metallic", "Iron")
    for obj in bpy.data.objects:
        obj.select_set(obj.name == "Iron")
    api.export(models / "kit.fbx", split="object", selection=True)
    for name, metallic in (("Wood", 0), ("Iron", 1)):
        mask = texture(remapped(models / f"kit_{name}.fbx")[name], "_MetallicGlossMap")
        assert np.unique(bpy.data.images.load(str(mask)).pixels[:][::4]) == [metallic]


@pytest.mark.parametrize("options", [{"embed_textures": True}, {"path_mode": "COPY"}])
def test_a_chosen_path_mode_gets_packed_images_too_and_packs_them_once(scene, tmp_path, monkeypatch, options):
    def tinted(tree):
        wood = tree.texture(picture(tmp_path / "art" / "wood.png"))
        return tree.principled(base_color=tree.mix_colours("MULTIPLY", 1.0, wood, RED))

    add_box("Crate", new_material("Wood", tinted))
    api.export(model := tmp_path / "out" / "crate.fbx", **options)
    assert b"crate.fbm/wood_BaseColor.png" in model.read_bytes()
    assert any(b"tEXtTrue Up" in content for content in contents(model.parent).values())
    before = stamps(model.parent)
    monkeypatch.setattr(SourceImage, "read", lambda _: pytest.fail("an unchanged image was packed again"))
    api.export(model, **options)
    assert stamps(model.parent) == before


def test_a_repainted_image_reaches_the_mask_that_several_blends_share(models, tmp_path):
    mapped(tmp_path / "art")
    for name in "ab":
        save(tmp_path / f"{name}.blend")
        api.export(models / f"{name}.fbx")
    before = contents(models / "Textures")
    picture(tmp_path / "art" / "rough.png", 9)
    assert codes(api.export(models / "b.fbx")) == []
    after = contents(models / "Textures")
    assert {str(name) for name in after if after[name] != before.get(name)} == {"rough.png", "rough_Mask.png"}


@pytest.mark.parametrize("moment", ["Making the material Wood", "Reading back"])
@pytest.mark.parametrize("changed", ["the remap", "the material"])
def test_a_change_in_unity_during_the_export_is_not_overwritten(models, tmp_path, moment, changed):
    mapped(tmp_path / "art")
    api.export(model := models / "crate.fbx")
    mat, theirs = remapped(model)["Wood"], f"{{fileID: 2100000, guid: {'56' * 16}, type: 2}}"
    set_input(1.0, "Metallic")
    steps = export_steps(SceneContext.of(), Target(str(model)), {})
    while next(steps) != moment:
        pass
    path, key, value = (meta_of(model), "second", theirs) if changed == "the remap" else (mat, "_BumpScale", 0.25)
    edit(path, **{key: value})
    with suppress(FileError):
        run_to_end(steps)
    assert setting(path.read_text(), key) == value


def test_all_pieces_of_a_kit_keep_a_damaged_mat(models):
    add_box("Barrel", plain().data.materials[0])
    outputs = api.export(models / "kit.fbx", split="object").outputs
    (mat,) = models.rglob("*.mat")
    mat.write_bytes(b"\0")
    set_input(GREEN)
    api.export(models / "kit.fbx", split="object")
    assert [remapped(models / output)["Wood"] for output in outputs] == [mat, mat]


def test_a_material_that_was_changed_in_unity_joins_no_mat_that_lacks_the_change(models):
    for name, colour in (("a", RED), ("b", RED), ("c", GREEN), ("b", GREEN)):
        start_again()
        plain(colour=colour)
        api.export(models / f"{name}.fbx")
        edit(models / "Materials" / "Wood.mat", _Metallic=0.3)
    assert [setting(remapped(models / f"{name}.fbx")["Wood"].read_text(), "_Metallic") for name in "abc"] == [
        0.3,
        0.3,
        0,
    ]


def test_a_material_that_differs_by_object_is_not_overwritten_by_another_piece(models, tmp_path):
    material = new_material("Wood", lambda tree: tree.principled(base_color=tree.node("ObjectInfo").outputs["Color"]))
    boxes = [add_box(name, material) for name in "ab"]
    boxes[0].color, boxes[1].color = RED, GREEN
    save(tmp_path / "kit.blend")
    for box in boxes:
        for other in boxes:
            other.select_set(other is box)
        api.export(models / f"{box.name}.fbx", selection=True, bake_size=16)
    assert remapped(models / "a.fbx")["Wood"] != remapped(models / "b.fbx")["Wood"]
