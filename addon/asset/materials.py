"""Materials and their textures, and the custom properties that they share with nodes and meshes."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

Properties = tuple[tuple[str, str | int | float | tuple[float, ...]], ...]
TextureUse = Literal[
    "base_color", "alpha", "emission_strength", "emission_color", "normalmap", "specular", "roughness", "metallic"
]


class Image(NamedTuple):
    name: str
    path: str
    """As the file refers to it."""
    content: bytes | None = None
    """The image file itself, where it is embedded."""
    has_alpha: bool = True
    follows_source: bool = False
    """Whether the `.blend` finds it by a relative path."""
    properties: Properties = ()
    blend_file: str = ""
    """The `.blend` that holds it, if that is saved. It is never written."""


class Texture(NamedTuple):
    use: TextureUse
    image: Image
    repeats: bool = True
    translation: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = (0.0, 0.0, 0.0)
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)


class Material(NamedTuple):
    """The inputs of a Principled BSDF that FBX can carry."""

    name: str
    base_color: tuple[float, ...] = (0.8, 0.8, 0.8)
    alpha: float = 1.0
    emission_color: tuple[float, ...] = (0.0, 0.0, 0.0)
    emission_strength: float = 0.0
    specular: float = 0.5
    roughness: float = 0.5
    metallic: float = 0.0
    normalmap_strength: float = 0.0
    textures: tuple[Texture, ...] = ()
    properties: Properties = ()


def with_images(materials: Iterable[Material], new_images: Mapping[Image, Image]) -> tuple[Material, ...]:
    """The materials with each image replaced by the one that `new_images` gives for it."""
    return tuple(
        material._replace(textures=tuple(own._replace(image=new_images[own.image]) for own in material.textures))
        for material in materials
    )
