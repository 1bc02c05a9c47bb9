import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.images import image_on_disk, textured
from support.judges import read_with_ufbx
from support.scenes import save
from trueup import api


def test_a_packed_image_is_written_beside_the_file(path, tmp_path):
    image = image_on_disk(file := tmp_path / "art" / "rust.png")
    image.pack()
    content = file.read_bytes()
    file.unlink()
    textured("Crate", image)
    assert api.export(path).findings == []
    assert read_with_ufbx(path)["textures"] == ["Textures/rust.png"]
    assert (tmp_path / "Textures" / "rust.png").read_bytes() == content


def test_unsaved_paint_is_written_and_still_counts_as_unsaved(path, tmp_path):
    image, pixels = bpy.data.images.new("Paint", 3, 2, alpha=True), np.arange(24) / 255
    pixels[3::4] = 1
    image.pixels = pixels
    textured("Crate", image)
    api.export(path)
    assert image.is_dirty
    assert_allclose(bpy.data.images.load(str(tmp_path / "Textures" / "Paint.png")).pixels[:], pixels, atol=1e-6)


def test_embedding_needs_no_other_option(path, tmp_path):
    textured("Crate", image_on_disk(file := tmp_path / "art" / "rust.png"))
    api.export(path, embed_textures=True)
    assert file.read_bytes() in path.read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["art", "model.fbx"]


def test_a_split_copies_a_shared_atlas_once_and_keeps_namesakes_apart(path, tmp_path):
    atlas = image_on_disk(tmp_path / "a" / "atlas.png")
    textured("A", atlas)
    textured("B", atlas)
    textured("C", image_on_disk(tmp_path / "c" / "Atlas.png", (0, 1, 0, 1)))
    outputs = api.export(tmp_path / "out" / "kit.fbx", split="object", path_mode="COPY").outputs
    assert [read_with_ufbx(output)["textures"] for output in outputs] == [["kit.fbm/atlas.png"]] * 2 + [
        ["kit.fbm/Atlas_2.png"]
    ]
    assert len(list((tmp_path / "out").rglob("*.png"))) == 2


@pytest.mark.parametrize(
    ("mode", "written"),
    [("AUTO", "Textures/rust.png"), ("MATCH", "../art/rust.png"), ("STRIP", "rust.png"), ("ABSOLUTE", None)],
)
def test_the_path_of_an_image_beside_the_blend(path, tmp_path, mode, written):
    image = image_on_disk(file := tmp_path / "art" / "rust.png")
    textured("Crate", image)
    save(tmp_path / "art" / "crate.blend")
    image.filepath = "//rust.png"
    api.export(output := tmp_path / "Assets" / "crate.fbx", path_mode=mode)
    assert read_with_ufbx(output)["textures"] == [written or file.as_posix()]


@pytest.mark.parametrize("options", [{}, {"path_mode": "COPY"}, {"embed_textures": True}])
def test_a_missing_image_is_a_warning_until_it_is_restored(path, tmp_path, options):
    textured("Crate", image_on_disk(file := tmp_path / "rust.png"))
    file.rename(elsewhere := tmp_path / "moved.png")
    (finding,) = api.export(path, **options).findings
    assert (finding.code, finding.severity, "rust.png" in finding.message) == ("missing-texture", "warning", True)
    elsewhere.rename(file)
    assert api.export(path, **options).findings == []


def test_an_image_behind_other_nodes_is_written(path, tmp_path):
    textured("Crate", image_on_disk(tmp_path / "rust.png"), through="ShaderNodeInvert")
    result = api.export(path)
    assert (result.findings, result.left_out, len(read_with_ufbx(path)["textures"])) == ([], [], 1)
