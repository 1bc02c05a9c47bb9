"""Reads a material with its textures."""

import math

from ...asset import Image, Material, Texture
from ...asset.materials import TextureUse
from ..binary import PROPERTY_OF_TEXTURE
from .document import Document, Element, properties

_USE_OF_PROPERTY = {name.encode(): use for use, name in PROPERTY_OF_TEXTURE.items()}


def read_material(document: Document, element: Element) -> Material:
    """Read a Phong material as the inputs of a Principled BSDF, the way Blender's importer does."""
    values = properties(element.record)

    def number(name: bytes, default: float) -> float:
        return float(values.get(name, [default])[0])

    return Material(
        element.name,
        base_color=tuple(values.get(b"DiffuseColor", (0.8, 0.8, 0.8))),
        alpha=number(b"Opacity", 1.0),
        emission_color=tuple(values.get(b"EmissiveColor", (0.0, 0.0, 0.0))),
        emission_strength=number(b"EmissiveFactor", 0.0),
        specular=2 * number(b"SpecularFactor", 0.25),
        roughness=1 - math.sqrt(abs(number(b"Shininess", 25.0))) / 10,
        metallic=number(b"ReflectionFactor", 0.0),
        normalmap_strength=number(b"BumpFactor", 0.0),
        textures=tuple(
            _texture(document, texture, _USE_OF_PROPERTY[name])
            for texture, name in document.linked(element.id)
            if texture.record.name == b"Texture" and name in _USE_OF_PROPERTY
        ),
        is_marked_pbr=b"ClassIDa" in values,
    )


def _texture(document: Document, texture: Element, use: TextureUse) -> Texture:
    values = properties(texture.record)
    return Texture(
        use,
        _image(document, texture),
        "clamp" if values.get(b"WrapModeU", [0])[0] else "repeat",
        tuple(values.get(b"Scaling", (1.0, 1.0))[:2]),
        tuple(values.get(b"Translation", (0.0, 0.0))[:2]),
    )


def _image(document: Document, texture: Element) -> Image:
    path = texture.record.text(b"RelativeFilename") or texture.record.text(b"FileName")
    for video in document.below(texture.id, b"Video"):
        content = video.record.find(b"Content")
        return Image(video.name, path, content.label if content and content.values else None)
    return Image(texture.name, path)
