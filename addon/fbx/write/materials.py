"""Writes materials as the Phong values that importers read back as a Principled BSDF, and their textures."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...asset import Image, Material, Texture
from ...asset.materials import linear_to_srgb
from ..binary import PROPERTY_OF_TEXTURE
from .encoder import (
    BOOL,
    COLOUR,
    DOUBLE,
    ENUM,
    INTEGER,
    NUMBER,
    TEXT,
    URL,
    VECTOR_3D,
    Encoder,
    full_name,
    write_custom_properties,
)

_ALPHA_FROM_CHANNEL = 2
_PBR_CLASS_IDS = {"ClassIDa": -804315648, "ClassIDb": -1099438848}
_PBR_PROPERTY_OF_TEXTURE = {
    "base_color": "base_color_map",
    "emission_color": "emit_color_map",
    "normalmap": "norm_map",
    "metallic": "metalness_map",
    "roughness": "roughness_map",
}


def write_materials(out: Encoder, materials: Sequence[Material]) -> list[int]:
    """Write the materials with their textures, and return each material's object number."""
    numbers = [_write_material(out, material) for material in materials]
    videos: dict[str, int] = {}
    for material, number in zip(materials, numbers, strict=True):
        for texture in material.textures:
            if texture.image.path not in videos:
                videos[texture.image.path] = _write_video(out, texture.image)
            written = _write_texture(out, texture)
            for name in _properties_for(texture, material):
                out.connect(written, number, name)
            out.connect(videos[texture.image.path], written)
    return numbers


def _properties_for(texture: Texture, material: Material) -> Iterator[str]:
    yield PROPERTY_OF_TEXTURE[texture.use]
    if texture.use == "alpha":
        # Unity makes a material transparent only for a texture on this one.
        yield "TransparentColor"
    if material.is_marked_pbr and texture.use in _PBR_PROPERTY_OF_TEXTURE:
        yield _PBR_PROPERTY_OF_TEXTURE[texture.use]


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
            if material.is_marked_pbr:
                _write_pbr_properties(out, material)
            write_custom_properties(out, material.properties)
    return number


def _write_pbr_properties(out: Encoder, material: Material) -> None:
    """Unity reads metallic from no Phong material, but does from one that has the names of 3ds Max's PBR material.

    Other readers look for those names behind the prefix `3dsMax|`, and so still see a Phong material. The built-in
    pipeline reads only these names then, so they repeat the rest of the material too.
    """
    for name, class_id in _PBR_CLASS_IDS.items():
        out.property(name, INTEGER, class_id)
    # Unity takes this colour as it is, and so it has to be encoded already.
    out.property("basecolor", COLOUR, *linear_to_srgb(np.array(material.base_color)).tolist(), flags="A")
    emission = (value * material.emission_strength for value in material.emission_color)
    out.property("emit_color", COLOUR, *emission, flags="A")
    numbers = {
        "metalness": material.metallic,
        "roughness": material.roughness,
        "bump_map_amt": material.normalmap_strength,
    }
    for name, number in numbers.items():
        out.property(name, NUMBER, number, flags="A")
    # Unity drops a texture whose property is not declared.
    for texture in material.textures:
        if texture.use in _PBR_PROPERTY_OF_TEXTURE:
            out.property(_PBR_PROPERTY_OF_TEXTURE[texture.use], COLOUR, 0.0, 0.0, 0.0, flags="A")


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
            out.property("WrapModeU", ENUM, texture.wrap == "clamp")
            out.property("WrapModeV", ENUM, texture.wrap == "clamp")
            out.property("Translation", VECTOR_3D, *texture.offset, 0.0)
            out.property("Rotation", VECTOR_3D, 0.0, 0.0, 0.0)
            out.property("Scaling", VECTOR_3D, *texture.tiling, 1.0)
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
