import pytest

from support.unity_materials import edited, setting
from trueup.asset.materials import ImageUse
from trueup.unity_project.materials.asset_meta import AssetMeta
from trueup.unity_project.materials.texture_meta import new_texture_meta, suits, update_texture_meta

GUID = "ab" * 16
COLOR, CUTOUT = ImageUse("color"), ImageUse("color", alpha="transparency")
MASK, NORMAL = ImageUse("data", alpha="data"), ImageUse("normal")


def text_for(use, editor=None):
    return bytes(new_texture_meta(GUID, use, editor)).decode()


@pytest.mark.parametrize(("editor", "version"), [((2018, 4, 0), 9), ((6000, 0, 0), 11)])
def test_a_new_meta_has_a_form_that_its_editor_knows(editor, version):
    text = text_for(ImageUse("normal", "mirror"), editor)
    assert [setting(text, key) for key in ("serializedVersion", "textureType", "wrapV")] == [version, 1, 2]
    assert ("internalIDToNameTable" in text) == (version == 11)


@pytest.mark.parametrize(
    ("use", "change", "is_suitable"),
    [
        (COLOR, {"wrapU": -1, "wrapV": -1, "filterMode": 0, "textureType": 8, "alphaUsage": 0}, True),
        (COLOR, {"sRGBTexture": 0}, False),
        (COLOR, {"textureShape": 2}, False),
        (COLOR, {"wrapV": 1}, False),
        (COLOR._replace(is_pixelated=True), {"filterMode": 1}, False),
        (CUTOUT, {"alphaUsage": 2}, False),
        (MASK, {"alphaIsTransparency": 1}, False),
        (NORMAL, {"convertToNormalMap": 1}, False),
        (NORMAL, {"guid": "\0"}, False),
    ],
)
def test_settings_suit_only_if_the_material_gets_the_values_that_blender_reads(use, change, is_suitable):
    assert suits(AssetMeta(text_for(use).encode()), use)
    assert suits(AssetMeta(edited(text_for(use), **change).encode()), use) == is_suitable


def test_an_atlas_that_is_cut_out_in_one_material_does_not_change_back_for_an_opaque_one():
    meta = new_texture_meta(GUID, COLOR, None)
    for use in (CUTOUT, COLOR):
        update_texture_meta(meta, use)
        assert bytes(meta).decode() == text_for(CUTOUT)
