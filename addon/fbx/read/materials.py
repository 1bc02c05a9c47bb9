"""Reads a material with its textures."""

import math

from ...asset import Image, Material, Texture
from ..binary import PROPERTY_OF_TEXTURE
from .document import Document, Element, properties

_USE_OF_PROPERTY = {name.encode(): use for use, name in PROPERTY_OF_TEXTURE.items()}


def read_material(document: Document, element: Element) -> Material:
    """Its Phong values are taken to stand for a Principled BSDF, as Blender's importer takes them."""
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
            Texture(_USE_OF_PROPERTY[name], _image(document, texture))
            for texture, name in document.linked(element.id)
            if texture.record.name == b"Texture" and name in _USE_OF_PROPERTY
        ),
    )


def _image(document: Document, texture: Element) -> Image:
    path = texture.record.text(b"RelativeFilename") or texture.record.text(b"FileName")
    for video in document.below(texture.id, b"Video"):
        content = video.record.find(b"Content")
        return Image(video.name, path, content.label if content and content.values else None)
    return Image(texture.name, path)
