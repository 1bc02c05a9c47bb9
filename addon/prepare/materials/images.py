"""Chooses the image for a slot of a shader: the artist's own file where that is exact, and otherwise a packed one."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...asset.materials import (
    Channels,
    Image,
    ImageUse,
    Map,
    PackedChannel,
    Packing,
    Pixels,
    Surface,
    ValueInput,
)
from .png import is_png_without_alpha

WHITE = (1.0, 1.0, 1.0)
_COLOR_CHANNELS: tuple[Channels, ...] = ("r", "g", "b")
# Unity reads these as linear whatever their settings, and they keep values above 1.
_HIGH_RANGE_SUFFIXES = (".exr", ".hdr")


class SlotImage(NamedTuple):
    image: Image
    use: ImageUse
    sources: tuple[Pixels, ...]


def base_image(surface: Surface, tint: Sequence[float] = WHITE) -> SlotImage | None:
    """The base colour's map times `tint`, with the alpha's map in its alpha channel."""
    color = surface.base_color.map
    alpha = None if surface.alpha_mode == "opaque" else surface.alpha.map
    if (first := color or alpha) is None:
        return None
    use = ImageUse("color", first.wrap, first.is_pixelated, "transparency" if alpha else "unused")
    if color and (file := _color_file(color, tint)):
        if alpha:
            is_exact = alpha.pixels == color.pixels and _reads(alpha, "a") and file.has_alpha
        else:
            is_exact = surface.alpha_mode == "opaque" or _lacks_alpha(file)
        if is_exact:
            return _unchanged(color, file, use)
    channels = _color_channels(color, tint) + [PackedChannel(1.0, alpha)] * (alpha is not None)
    return _packed(surface, "BaseColor", channels, use)


def emission_image(surface: Surface, tint: Sequence[float] = WHITE) -> SlotImage | None:
    if (used := surface.emission.map) is None or not any(surface.emission.factor):
        return None
    use = ImageUse("color", used.wrap, used.is_pixelated)
    if file := _color_file(used, tint):
        return _unchanged(used, file, use)
    return _packed(surface, "Emission", _color_channels(used, tint), use)


def normal_image(surface: Surface) -> SlotImage | None:
    if (used := surface.normal.map) is None:
        return None
    use = ImageUse("normal", used.wrap, used.is_pixelated)
    if used.pixels.file and _reads(used, "rgb"):
        return _unchanged(used, used.pixels.file, use)
    return _packed(surface, "Normal", _color_channels(used, WHITE), use)


def grey_image(surface: Surface, role: str, value: ValueInput, read_from: Channels) -> SlotImage | None:
    """One input with its factor multiplied in, for a reader that takes it from the channel `read_from`."""
    if (used := value.map) is None:
        return None
    use = ImageUse("data", used.wrap, used.is_pixelated)
    if used.pixels.file and value.factor == 1 and _reads(used, read_from):
        return _unchanged(used, used.pixels.file, use)
    return _packed(surface, role, [PackedChannel(value.factor, used)], use)


def mask_image(surface: Surface) -> SlotImage | None:
    """Metallic in red, occlusion in green and smoothness in alpha, which suits all three pipelines.

    The factors of metallic and roughness are multiplied in, since most shaders ignore them once they have this map.
    """
    metallic, roughness = surface.metallic, surface.roughness
    occlusion = surface.occlusion.map
    if (first := roughness.map or metallic.map or occlusion) is None:
        return None
    use = ImageUse("data", first.wrap, first.is_pixelated, "data")
    if (file := first.pixels.file) and metallic.map and roughness.map and metallic.factor == roughness.factor == 1:
        smoothness = roughness.map._replace(is_inverted=not roughness.map.is_inverted)
        wanted: list[tuple[Map | None, Channels]] = [(metallic.map, "r"), (occlusion, "g"), (smoothness, "a")]
        if file.has_alpha and all(used.pixels == first.pixels and _reads(used, at) for used, at in wanted if used):
            return _unchanged(first, file, use)
    channels = [
        PackedChannel(metallic.factor, metallic.map),
        PackedChannel(1.0, occlusion),
        PackedChannel(0.0),
        PackedChannel(roughness.factor, roughness.map, is_complement=True),
    ]
    return _packed(surface, "Mask", channels, use)


def without_maps_of(surface: Surface, sources: Collection[Pixels]) -> Surface:
    """The surface with only the factor left in each input that reads one of these images."""
    changed: dict[str, Any] = {}
    for name, used in surface.maps.items():
        if used.pixels in sources:
            changed[name] = getattr(surface, name)._replace(map=None)
    return surface._replace(**changed)


def _reads(used: Map, channels: Channels) -> bool:
    """Whether the map gives exactly what the file stores in these channels."""
    return used.channels == channels and not used.is_inverted and (channels == "a" or not used.is_srgb)


def _color_file(used: Map, tint: Sequence[float]) -> Image | None:
    """The map's own file, if Unity shows it as Blender does in a Linear and in a Gamma project."""
    file = used.pixels.file
    if file is None or used.channels != "rgb" or used.is_inverted or tuple(tint) != WHITE:
        return None
    return file if used.is_srgb != file.path.lower().endswith(_HIGH_RANGE_SUFFIXES) else None


def _lacks_alpha(file: Image) -> bool:
    """Unity multiplies the alpha of a transparent material by that of its base map, even if Blender does not."""
    if file.path.lower().endswith((".jpg", ".jpeg")):
        return True
    try:
        return is_png_without_alpha(file.content or Path(file.path).read_bytes())
    except OSError:
        return False


def _color_channels(used: Map | None, tint: Sequence[float]) -> list[PackedChannel]:
    if used is None or used.channels != "rgb":
        return [PackedChannel(factor, used) for factor in tint]
    return [PackedChannel(factor, used._replace(channels=at)) for factor, at in zip(tint, _COLOR_CHANNELS, strict=True)]


def _unchanged(used: Map, file: Image, use: ImageUse) -> SlotImage:
    return SlotImage(file._replace(is_readable=bool(used.pixels.digest())), use, (used.pixels,))


def _packed(surface: Surface, role: str, channels: Sequence[PackedChannel], use: ImageUse) -> SlotImage:
    """The file is named after its source, so materials that pack it alike share it. The image is the material's."""
    packing = Packing(tuple(channels), use.kind == "color", surface.fitted_to)
    first = packing.sources[0]
    is_plain_bake = first.file is None and role != "Mask"
    image = Image(
        " ".join(filter(None, (surface.source, surface.baked_for, role))),
        (first.name if is_plain_bake else f"{first.name}_{role}").replace("/", "_").replace("\\", "_") + ".png",
        has_alpha=len(channels) == 4,
        blend_file=surface.blend_file,
        packing=packing,
        is_readable=all(source.digest() for source in packing.sources),
    )
    return SlotImage(image, use, packing.sources)
