"""Materials and their textures, and the custom properties that they share with nodes and meshes."""

from typing import Literal, NamedTuple, Protocol

import numpy as np

from ..steps import Steps
from ..unity.batch.arrays import Floats

Properties = tuple[tuple[str, str | int | float | tuple[float, ...]], ...]
TextureUse = Literal[
    "base_color", "alpha", "emission_strength", "emission_color", "normalmap", "specular", "roughness", "metallic"
]
Wrap = Literal["repeat", "clamp", "mirror"]
ADDED_UV_MAP = "TrueUp"
"""The name of the UV set that an export puts first on a mesh whose materials can use none of its UV maps."""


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
    packing: "Packing | None" = None
    """How to make it, if it is none of the artist's images but is made from them or from bakes."""
    is_readable: bool = True
    """False if it is known to be missing or damaged, or to be made from such an image."""


class Texture(NamedTuple):
    """An image in a slot of an FBX's material. It is read at uv * tiling + offset."""

    use: TextureUse
    image: Image
    wrap: Wrap = "repeat"
    tiling: tuple[float, ...] = (1.0, 1.0)
    offset: tuple[float, ...] = (0.0, 0.0)


class ImageUse(NamedTuple):
    """What a material needs of an image's import settings."""

    kind: Literal["color", "data", "normal"]
    wrap: Wrap = "repeat"
    is_pixelated: bool = False
    alpha: Literal["unused", "transparency", "data"] = "unused"


Channels = Literal["rgb", "r", "g", "b", "a", "luminance"]
"""Luminance is the brightness of the linear colour, which Blender takes where a colour feeds a number."""
AlphaMode = Literal["opaque", "cutout", "blend", "glass"]
"""A blend fades the whole surface. Glass keeps its reflections however clear it is."""
Fidelity = Literal["exact", "baked", "approximate"]


class Pixels(Protocol):
    """An image of Blender's, or a bake that is yet to be made. It holds no pixels, and works until the export ends."""

    @property
    def name(self) -> str:
        """A name for a file that is made of it, without a suffix. It may hold any character."""

    @property
    def file(self) -> Image | None:
        """The image as a file that can be used or copied as it is. None for a bake."""

    def digest(self) -> str:
        """Changes whenever the pixels would, and is the same in any process. Nothing is baked to find it.

        It is empty where an image is known to be missing or unreadable.
        """

    def read(self) -> Steps[Floats]:
        """Decode or bake it, anew at each call. Raises `UnreadableImageError` if that fails.

        The result is (height, width, 4) in 32 bits, bottom row first, with straight alpha, and encoded as its file is.
        """


class UnreadableImageError(Exception):
    """An image could not be decoded or baked. The message tells the artist why."""


class UnreadableImage(NamedTuple):
    name: str
    path: str
    """As Blender has it."""
    trouble: str
    """Such as "is missing"."""


class Map(NamedTuple):
    """How an input reads an image."""

    pixels: Pixels
    channels: Channels = "rgb"
    """Colours and normals read "rgb", or one channel as a grey. The other inputs always read one channel."""
    is_srgb: bool = False
    """Whether red, green and blue must be decoded from sRGB to give the linear value. Alpha never is."""
    is_inverted: bool = False
    """Whether the input takes one minus the linear value."""
    wrap: Wrap = "repeat"
    is_pixelated: bool = False
    """Whether the nearest pixel is taken, which is Unity's Point filter."""


class ColorInput(NamedTuple):
    """A linear colour, times the map if there is one."""

    factor: tuple[float, ...]
    map: Map | None = None


class ValueInput(NamedTuple):
    """A number, times the map if there is one."""

    factor: float
    map: Map | None = None


class Surface(NamedTuple):
    """A material in the terms of Unity's standard shaders. All maps read the mesh's first UV set, as those do."""

    base_color: ColorInput = ColorInput((0.8, 0.8, 0.8))
    alpha: ValueInput = ValueInput(1.0)
    metallic: ValueInput = ValueInput(0.0)
    roughness: ValueInput = ValueInput(0.5)
    normal: ValueInput = ValueInput(1.0)
    """A tangent-space map with green up. The factor is its strength."""
    occlusion: ValueInput = ValueInput(1.0)
    """The factor is the map's strength: the result is 1 + factor * (map - 1)."""
    emission: ColorInput = ColorInput((0.0, 0.0, 0.0))
    """The factor includes the strength, so it may be above 1."""
    specular: float = 0.5
    """Blender's Specular IOR Level. It is 0 for a shader without highlights, such as Diffuse or Emission."""
    alpha_mode: AlphaMode = "opaque"
    cutoff: float = 0.5
    """A cut-out shows where its alpha is at least this."""
    is_two_sided: bool = False
    tiling: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)
    """Maps are read at uv * tiling + offset."""
    source: str = ""
    """The name of the material in Blender. Empty for a slot without one."""
    blend_file: str = ""
    """The `.blend` that holds the material, if that is saved."""
    baked_for: str = ""
    """The object on whose mesh it is baked, if it is. It then fits no other mesh."""
    fitted_to: str = ""
    """Stands for all that it took from the objects that have it, such as their colour or the extent of their UVs.

    Another export of the same material may have other objects, and then does not replace this one's files.
    """
    approximations: tuple[str, ...] = ()
    """What Unity will not show as Blender does, each as a phrase such as "it depends on the view"."""
    unreadable_images: tuple[UnreadableImage, ...] = ()

    @property
    def maps(self) -> dict[str, Map]:
        """The maps by the name of their input."""
        inputs = zip(self._fields, self, strict=True)
        return {name: value.map for name, value in inputs if isinstance(value, ColorInput | ValueInput) and value.map}

    @property
    def fidelity(self) -> Fidelity:
        if self.approximations:
            return "approximate"
        return "baked" if any(used.pixels.file is None for used in self.maps.values()) else "exact"


class PackedChannel(NamedTuple):
    """One channel of a packed image: a linear number, times one channel of a map if there is one."""

    factor: float
    map: Map | None = None
    is_complement: bool = False
    """Whether the channel holds one minus that, as smoothness does for roughness."""


class Packing(NamedTuple):
    """An image that is put together from channels of others. At least one of its channels has a map."""

    channels: tuple[PackedChannel, ...]
    """Grey alone, or red, green and blue, with or without alpha."""
    is_srgb: bool
    fitted_to: str = ""
    """That of the surface which it is made for."""

    @property
    def sources(self) -> tuple[Pixels, ...]:
        return tuple(dict.fromkeys(channel.map.pixels for channel in self.channels if channel.map))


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
    surface: Surface | None = None
    """What Blender shows, from which the values above are made. None in a material that was read from a file."""
    is_marked_pbr: bool = False
    """Whether the FBX also describes it as a PBR material of 3ds Max, from which Unity reads its metallic."""
    keyed: frozenset[str] = frozenset()
    """Those of `base_color`, `emission` and `alpha` that clips have curves for."""
    lost_keys: frozenset[str] = frozenset()
    """Those of the three that change in Blender in a way that no curve can follow."""

    @property
    def dark_keyed_maps(self) -> list[str]:
        """The colour inputs that have a map times zero, and a curve that brings the map in."""
        inputs = {name: getattr(self.surface, name) for name in sorted(self.keyed - {"alpha"}) if self.surface}
        return [name for name, color in inputs.items() if color.map and not any(color.factor)]


def linear_to_srgb(values: Floats) -> Floats:
    return np.where(values <= 0.0031308, 12.92 * values, 1.055 * np.maximum(values, 0) ** (1 / 2.4) - 0.055)
