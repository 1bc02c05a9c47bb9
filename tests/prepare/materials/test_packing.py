"""Packed images hold what their maps give, as Blender's own PNG reader finds it."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import zoom

from support.unity_materials import ArrayPixels
from trueup.asset.materials import ColorInput, Map, PackedChannel, Packing, Surface, ValueInput
from trueup.prepare.materials.images import base_image, emission_image, mask_image, normal_image
from trueup.prepare.materials.packing import PackingError, packed_png, recipe_digest
from trueup.prepare.materials.png import encode_png, recipe_of
from trueup.steps import run_to_end

ROWS = np.random.default_rng(1).integers(0, 256, (3, 5, 4)) / 255
# Half of the sRGB range, as a linear value.
MID_GREY = 0.21404


@pytest.fixture
def decoded(tmp_path):
    def decode(packing):
        (path := tmp_path / "packed.png").write_bytes(run_to_end(packed_png(packing)))
        image = bpy.data.images.load(str(path))
        return np.reshape(image.pixels[:], (image.size[1], image.size[0], 4))

    return decode


def test_a_mask_has_its_factors_multiplied_in_and_reads_its_source_once(decoded):
    source = ArrayPixels(ROWS.tolist())
    surface = Surface(
        metallic=ValueInput(0.5, Map(source, "b")),
        roughness=ValueInput(0.8, Map(source, "g", is_inverted=True)),
        occlusion=ValueInput(0.3, Map(source, "r")),
    )
    wanted = np.stack([0.5 * ROWS[..., 2], ROWS[..., 0], 0 * ROWS[..., 0], 1 - 0.8 * (1 - ROWS[..., 1])], axis=-1)
    assert_allclose(decoded(mask_image(surface).image.packing), wanted, atol=0.51 / 255)
    assert source.reads == 1


@pytest.mark.parametrize("channels", ["r", "luminance"])
def test_a_number_is_decoded_from_srgb_and_a_constant_fills_its_channel(decoded, channels):
    grey = Map(ArrayPixels([[(0.5, 0.5, 0.5, 1)]]), channels, is_srgb=True)
    surface = Surface(metallic=ValueInput(0.25), roughness=ValueInput(1.0, grey))
    assert_allclose(decoded(mask_image(surface).image.packing)[0, 0], (0.25, 1, 0, 1 - MID_GREY), atol=1 / 255)


def test_a_tint_is_multiplied_in_linear_light_and_alpha_is_never_encoded(decoded):
    white, veil = Map(ArrayPixels([[(1, 1, 1, 1)]]), is_srgb=True), Map(ArrayPixels([[(0.25, 0, 0, 1)]]), "r")
    surface = Surface(ColorInput((1, 1, 1), white), ValueInput(1.0, veil), alpha_mode="blend")
    packing = base_image(surface, tint=(MID_GREY, 1.0, 0.0)).image.packing
    assert_allclose(decoded(packing)[0, 0], (0.5, 1, 0, 0.25), atol=1 / 255)


def test_an_alpha_map_without_a_colour_map_gets_white(decoded):
    surface = Surface(alpha=ValueInput(1.0, Map(ArrayPixels([[(0, 0, 0, 0.2)]]), "a")), alpha_mode="cutout")
    assert_allclose(decoded(base_image(surface).image.packing)[0, 0], (1, 1, 1, 0.2), atol=1e-6)


@pytest.mark.parametrize(
    ("wrap", "is_pixelated", "mode"),
    [("repeat", False, "grid-wrap"), ("clamp", False, "nearest"), ("clamp", True, "nearest")],
)
def test_a_smaller_source_is_enlarged_as_it_is_sampled(decoded, wrap, is_pixelated, mode):
    small = Map(ArrayPixels(ROWS.tolist()), "r", wrap=wrap, is_pixelated=is_pixelated)
    large = Map(ArrayPixels(np.ones((9, 15, 4)).tolist()), "r")
    packed = decoded(Packing((PackedChannel(1.0, small), PackedChannel(1.0, large), PackedChannel(0.0)), False))
    wanted = zoom(ROWS[..., 0], 3, order=int(not is_pixelated), mode=mode, grid_mode=True)
    assert_allclose(packed[..., 0], wanted, atol=0.51 / 255)


def test_a_file_is_used_as_it_is_only_where_that_is_exact(tmp_path):
    (clear := tmp_path / "clear.png").write_bytes(encode_png(np.zeros((1, 1, 4), np.uint8), "0"))
    (solid := tmp_path / "solid.png").write_bytes(encode_png(np.zeros((1, 1, 3), np.uint8), "0"))
    source, other = ArrayPixels([], clear), ArrayPixels([], solid)
    color, data = ColorInput((1.0, 0.5, 0.5), Map(source, is_srgb=True)), Map(source)
    metal, gloss = ValueInput(1.0, Map(source, "r")), ValueInput(1.0, Map(source, "a", is_inverted=True))

    def faded(path):
        return Surface(ColorInput((1, 1, 1), Map(ArrayPixels([], path), is_srgb=True)), alpha_mode="blend")

    exact = [
        base_image(Surface(color)),
        base_image(Surface(color, ValueInput(0.5, Map(source, "a")), alpha_mode="cutout")),
        base_image(faded(solid)),
        base_image(faded(tmp_path / "photo.JPG")),
        normal_image(Surface(normal=ValueInput(0.5, data))),
        emission_image(Surface(emission=ColorInput((5, 5, 5), Map(ArrayPixels([], tmp_path / "sun.exr"))))),
        mask_image(Surface(metallic=metal, roughness=gloss)),
    ]
    inexact = [
        base_image(Surface(color), tint=color.factor),
        base_image(Surface(color._replace(map=data))),
        base_image(faded(clear)),
        base_image(faded(tmp_path / "gone.png")),
        base_image(Surface(color, ValueInput(1.0, Map(other, "a")), alpha_mode="cutout")),
        normal_image(Surface(normal=ValueInput(1.0, color.map))),
        mask_image(Surface(metallic=metal._replace(factor=0.5), roughness=gloss)),
        mask_image(Surface(metallic=metal, roughness=gloss, occlusion=ValueInput(1.0, Map(other, "g")))),
    ]
    assert [slot.image.packing is None for slot in exact + inexact] == [True] * len(exact) + [False] * len(inexact)


def test_a_png_states_its_recipe_until_it_is_edited():
    packing = Packing((PackedChannel(1.0, Map(ArrayPixels(ROWS.tolist()), "g")),), False)
    content = run_to_end(packed_png(packing))
    assert content == run_to_end(packed_png(packing))
    assert recipe_of(content) == recipe_digest(packing) != recipe_digest(packing._replace(is_srgb=True))
    assert recipe_of(content[:-20] + b"x" + content[-19:]) is None


def test_the_error_names_the_source_that_cannot_be_read():
    good, bad = ArrayPixels(ROWS.tolist()), ArrayPixels(None)
    surface = Surface(metallic=ValueInput(1.0, Map(good, "r")), roughness=ValueInput(1.0, Map(bad, "r")))
    with pytest.raises(PackingError, match="damaged") as raised:
        run_to_end(packed_png(mask_image(surface).image.packing))
    assert raised.value.source is bad
