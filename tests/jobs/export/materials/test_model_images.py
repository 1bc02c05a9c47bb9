"""With no options, images reach the Unity project and harm nothing that is there."""

import bpy
import pytest

from support.commands import contents
from support.images import image_on_disk, textured
from support.judges import read_with_ufbx
from support.new_projects import new_project, stamps
from support.scenes import save
from support.unity_projects import write_prefab
from trueup import api
from trueup.blender.data.context import SceneContext
from trueup.jobs.export.targets import export_steps
from trueup.settings.targets import Target
from trueup.steps import run_to_end
from trueup.unity_project.file_ids import hashed_id
from trueup.unity_project.model_meta import ModelMeta

RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)


@pytest.fixture
def models(scene, tmp_path):
    return new_project(tmp_path / "Game") / "Models"


def painted(colour, name="Paint"):
    image = bpy.data.images.get(name) or bpy.data.images.new(name, 1, 1)
    image.pixels = colour
    return image


def start_again():
    bpy.ops.wm.read_homefile(use_empty=True)


def shown(model):
    """The path and the colour of each image, as another reader finds them."""
    paths = read_with_ufbx(model)["textures"]
    return [(path, tuple(bpy.data.images.load(str(model.parent / path)).pixels[:4])) for path in paths]


def test_an_image_in_the_project_is_used_where_it_lies_and_any_other_is_copied(models, tmp_path):
    textured("A", image_on_disk(models.parent / "Art" / "wood.png"))
    textured("B", image_on_disk(tmp_path / "art" / "rust.png", GREEN))
    textured("C", image_on_disk(models.parent / "Sources~" / "moss.png", BLUE))
    textured("D", image_on_disk(new_project(tmp_path / "Other") / "sand.png"))
    textured("E", painted(GREEN, f"/{tmp_path.name}/.paint.png"))
    save(tmp_path / "art" / "crate.blend")
    api.export(path := models / "crate.fbx")
    assert dict(shown(path)) == {
        "../Art/wood.png": RED,
        "Textures/rust.png": GREEN,
        "Textures/moss.png": BLUE,
        "Textures/sand.png": RED,
        "Textures/paint.png": GREEN,
    }
    assert tmp_path.name.encode() not in path.read_bytes()
    before = stamps(tmp_path)
    api.export(path)
    assert stamps(tmp_path) == before


def test_a_missing_image_leaves_no_path_behind(models, tmp_path):
    textured("A", image_on_disk(file := tmp_path / "art" / "rust.png"))
    file.unlink()
    api.export(path := models / "crate.fbx")
    assert (read_with_ufbx(path)["textures"], (models / "Textures").exists()) == (["Textures/rust.png"], False)


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_format_that_unity_cannot_read_becomes_a_png(models, tmp_path, is_packed):
    image = painted(RED)
    image.file_format = "WEBP"
    image.save(filepath=str(file := tmp_path / "rust.webp"), quality=100)
    textured("A", image := bpy.data.images.load(str(file)))
    if is_packed:
        image.pack()
        image.filepath_raw = ""
    api.export(models / "crate.fbx")
    assert shown(models / "crate.fbx") == [("Textures/rust.png", RED)]


def test_a_copy_follows_its_image_for_every_model_that_shares_it(models, tmp_path):
    textured("A", image_on_disk(file := tmp_path / "atlas.png"))
    for colour, first, second in ((RED, "a", "b"), (GREEN, "b", "a"), (BLUE, "a", "b"), (RED, "a", "b")):
        image_on_disk(file, colour)
        for name in (first, second):
            api.export(models / f"{name}.fbx")
            assert shown(models / f"{name}.fbx") == [("Textures/atlas.png", colour)]


def test_paint_follows_into_a_split_after_the_blend_has_a_new_name(models, tmp_path):
    for name in "AB":
        textured(name, painted(RED))
    for version, colour in enumerate((RED, GREEN)):
        save(tmp_path / f"kit_{version}.blend")
        painted(colour)
        outputs = api.export(models / "kit.fbx", split="object").outputs
    assert [shown(models / output) for output in outputs] == [[("Textures/Paint.png", GREEN)]] * 2


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("first_colour", [RED, GREEN], ids=["equal at first", "different"])
def test_namesakes_from_two_scenes_stay_apart(models, tmp_path, is_saved, first_colour):
    for name, colour in (("a", RED), ("b", first_colour), ("a", BLUE), ("b", GREEN)):
        start_again()
        textured("Crate", painted(colour))
        if is_saved:
            save(tmp_path / f"{name}.blend")
        api.export(models / f"{name}.fbx")
        if colour is BLUE:
            assert shown(models / "b.fbx")[0][1] == first_colour
    assert [shown(models / f"{name}.fbx")[0][1] for name in "ab"] == [BLUE, GREEN]


@pytest.mark.parametrize("their_colour", [RED, BLUE], ids=["equal at first", "different"])
def test_someone_elses_file_is_never_overwritten(models, tmp_path, their_colour):
    image_on_disk(theirs := models / "textures" / "Rust.png", their_colour)
    content = theirs.read_bytes()
    textured("A", image_on_disk(file := tmp_path / "rust.png"))
    api.export(path := models / "crate.fbx")
    image_on_disk(file, GREEN)
    api.export(path)
    assert (shown(path), theirs.read_bytes()) == ([("textures/rust_2.png", GREEN)], content)


def test_a_copy_that_was_retouched_in_the_project_stays(models):
    textured("A", painted(RED))
    api.export(path := models / "crate.fbx")
    image_on_disk(copy := models / "Textures" / "Paint.png", BLUE)
    content = copy.read_bytes()
    api.export(path)
    assert shown(path) == [("Textures/Paint.png", BLUE)]
    painted(GREEN)
    api.export(path)
    assert (shown(path), copy.read_bytes()) == ([("Textures/Paint_2.png", GREEN)], content)


def test_unsaved_paint_is_not_saved_over_the_images_own_file(models, tmp_path):
    textured("A", image := image_on_disk(tmp_path / "rust.png"))
    api.export(path := models / "crate.fbx")
    image.filepath = str(copy := models / "Textures" / "rust.png")
    content, image.pixels = copy.read_bytes(), GREEN * 4
    api.export(path)
    assert (shown(path), copy.read_bytes()) == ([("Textures/rust_2.png", GREEN)], content)


def test_two_exports_at_once_do_not_take_the_same_name(models):
    textured("A", painted(RED))
    first = export_steps(SceneContext.of(), Target(str(models / "a.fbx")), {})
    while not models.exists():
        next(first)
    painted(GREEN)
    api.export(models / "b.fbx")
    run_to_end(first)
    assert [shown(models / f"{name}.fbx")[0][1] for name in "ab"] == [RED, GREEN]


def test_an_export_that_is_held_back_leaves_nothing_behind(models, tmp_path):
    textured("Crate", None)
    api.export(path := models / "crate.fbx")
    write_prefab(models / "Crate.prefab", hashed_id("Mesh", "Crate"), guid=ModelMeta.beside(path).guid)
    start_again()
    textured("Box", painted(RED))
    before = stamps(tmp_path), contents(tmp_path)
    assert api.export(path).outputs == []
    assert (stamps(tmp_path), contents(tmp_path)) == before
