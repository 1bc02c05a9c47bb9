"""Materials and their textures."""

from typing import Literal, NamedTuple

from .properties import Properties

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
