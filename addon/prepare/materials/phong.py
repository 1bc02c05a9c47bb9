"""Gives a material the Phong values and the textures that an FBX holds."""

from ...asset.materials import Material, Surface, Texture, TextureUse, ValueInput
from .images import WHITE, SlotImage, base_image, emission_image, grey_image, normal_image


def phong_images(surface: Surface, is_remapped: bool) -> dict[TextureUse, SlotImage]:
    """The images of the FBX's own material.

    Unity ignores a colour that has a map, so the tint is multiplied into the image. Where a `.mat` takes the
    material's place (`is_remapped`), the FBX shares that file's images, and none is made for the FBX alone.
    """
    base = base_image(surface, WHITE if is_remapped else surface.base_color.factor)
    images: dict[TextureUse, SlotImage | None] = {
        "base_color": base,
        "alpha": base if base and base.use.alpha == "transparency" else None,
        "emission_color": emission_image(surface, WHITE if is_remapped else _emission(surface)[0]),
        "normalmap": normal_image(surface),
    }
    numbers: dict[TextureUse, ValueInput] = {"roughness": surface.roughness, "metallic": surface.metallic}
    for use, value in numbers.items():
        grey = grey_image(surface, use.title(), value, "luminance")
        images[use] = None if grey and grey.image.packing and is_remapped else grey
    return {use: image for use, image in images.items() if image}


def with_phong(material: Material, surface: Surface, is_remapped: bool) -> Material:
    """The material with the values of `surface`, and with the images that `phong_images` chooses."""
    images = phong_images(surface, is_remapped)
    emission_color, emission_strength = _emission(surface)
    if "emission" in material.keyed:
        # Unity switches emission on only for a strength above 0, and its curves hold the strength themselves.
        emission_strength = emission_strength or 1.0
    is_metal = surface.metallic.factor > 0 and surface.alpha_mode == "opaque"
    tinted = () if is_remapped else images
    return material._replace(
        base_color=WHITE if "base_color" in tinted else surface.base_color.factor,
        alpha=1.0 if surface.alpha_mode == "opaque" else surface.alpha.factor,
        emission_color=WHITE if "emission_color" in tinted else emission_color,
        emission_strength=emission_strength,
        specular=surface.specular,
        roughness=_single_value(surface.roughness.factor, surface.roughness.map is not None, 0.5),
        metallic=_single_value(surface.metallic.factor, surface.metallic.map is not None, 0.0),
        normalmap_strength=surface.normal.factor if "normalmap" in images else 0.0,
        textures=tuple(
            Texture(use, slot.image, slot.use.wrap, surface.tiling, surface.offset) for use, slot in images.items()
        ),
        is_marked_pbr=is_metal and not is_remapped and not material.keyed,
    )


def _emission(surface: Surface) -> tuple[tuple[float, ...], float]:
    """The emission as a colour within 0 to 1, and a strength."""
    if (brightest := max(surface.emission.factor)) <= 0:
        return (0.0, 0.0, 0.0), 0.0
    strength = max(brightest, 1.0)
    return tuple(value / strength for value in surface.emission.factor), strength


def _single_value(factor: float, has_map: bool, usual: float) -> float:
    """What a reader that ignores the input's map should show. The map's factor alone would be its highest value."""
    return min(max(factor * usual if has_map else factor, 0.0), 1.0)
