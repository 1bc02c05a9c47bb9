"""Writes materials as the Phong values that importers read back as a Principled BSDF, and their textures."""

from collections.abc import Sequence

from ...asset import Image, Material, Texture
from ..binary import PROPERTY_OF_TEXTURE
from .encoder import (
    BOOL,
    COLOUR,
    DOUBLE,
    ENUM,
    NUMBER,
    TEXT,
    URL,
    VECTOR_3D,
    Encoder,
    full_name,
    write_custom_properties,
)

_ALPHA_FROM_CHANNEL = 2


def write_materials(out: Encoder, materials: Sequence[Material]) -> list[int]:
    """Returns the number of each."""
    numbers = [_write_material(out, material) for material in materials]
    videos: dict[str, int] = {}
    for material, number in zip(materials, numbers, strict=True):
        for texture in material.textures:
            if texture.image.path not in videos:
                videos[texture.image.path] = _write_video(out, texture.image)
            written = _write_texture(out, texture)
            out.connect(written, number, PROPERTY_OF_TEXTURE[texture.use])
            out.connect(videos[texture.image.path], written)
    return numbers


def _write_material(out: Encoder, material: Material) -> int:
    transparency, shininess = 1 - material.alpha, (10 * (1 - material.roughness)) ** 2
    colours = {
        "DiffuseColor": material.base_color,
        "EmissiveColor": material.emission_color,
        "AmbientColor": (0.0, 0.0, 0.0),
        # Unity finds the opacity of a wholly opaque or clear material from this colour.
        "TransparentColor": material.base_color if 1e-5 < transparency < 1 - 1e-5 else (transparency,) * 3,
        "SpecularColor": material.base_color,
        "ReflectionColor": material.base_color,
    }
    factors = {
        "DiffuseFactor": 1.0,
        "EmissiveFactor": material.emission_strength,
        "AmbientFactor": 0.0,
        "TransparencyFactor": transparency,
        "Opacity": material.alpha,
        "SpecularFactor": material.specular / 2,
        "Shininess": shininess,
        "ShininessExponent": shininess,
        "ReflectionFactor": material.metallic,
    }
    number = out.object("Material", material.name, "Material")
    with out:
        out.constant("Version", "I", 102)
        out.constant("ShadingModel", "S", "Phong")
        out.constant("MultiLayer", "I", 0)
        with out.group("Properties70"):
            out.property("ShadingModel", TEXT, "Phong")
            for name, colour in colours.items():
                out.property(name, COLOUR, *colour, flags="A")
            for name, factor in factors.items():
                out.property(name, NUMBER, factor, flags="A")
            out.property("NormalMap", VECTOR_3D, 0, 0, 0)
            out.property("BumpFactor", DOUBLE, material.normalmap_strength)
            write_custom_properties(out, material.properties)
    return number


def _write_texture(out: Encoder, texture: Texture) -> int:
    name, image = f"{texture.use}_texture", texture.image
    number = out.object("Texture", name, "Texture")
    with out:
        out.constant("Type", "S", "TextureVideoClip")
        out.constant("Version", "I", 202)
        out.record("TextureName", "S", full_name(name, "Texture"))
        out.record("Media", "S", full_name(image.name, "Video"))
        out.record("FileName", "S", image.path)
        out.record("RelativeFilename", "S", image.path)
        with out.group("Properties70"):
            out.property("AlphaSource", ENUM, _ALPHA_FROM_CHANNEL * image.has_alpha)
            out.property("PremultiplyAlpha", BOOL, image.has_alpha)
            out.property("CurrentMappingType", ENUM, 0)
            out.property("WrapModeU", ENUM, not texture.repeats)
            out.property("WrapModeV", ENUM, not texture.repeats)
            out.property("Translation", VECTOR_3D, *texture.translation)
            out.property("Rotation", VECTOR_3D, *(0.0 - angle for angle in texture.rotation))
            out.property("Scaling", VECTOR_3D, *(1 / (factor or 1.0) for factor in texture.scale))
            out.property("UseMaterial", BOOL, True)
            out.property("UseMipMap", BOOL, False)
    return number


def _write_video(out: Encoder, image: Image) -> int:
    number = out.object("Video", image.name, "Video", "Clip")
    with out:
        out.constant("Type", "S", "Clip")
        with out.group("Properties70"):
            out.property("Path", URL, image.path)
            write_custom_properties(out, image.properties)
        out.constant("UseMipMap", "I", 0)
        out.record("Filename", "S", image.path)
        out.record("RelativeFilename", "S", image.path)
        if image.content is not None:
            out.record("Content", "R", image.content)
    return number
