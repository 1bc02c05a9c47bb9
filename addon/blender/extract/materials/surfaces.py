"""Makes a constant, an image or a bake of each input of a shading."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ....asset.materials import AlphaMode, Channels, ColorInput, Map, Surface, UnreadableImage, ValueInput
from .bakes import Bake, Encoding
from .coordinates import WRAP_OF_EXTENSION, Tile
from .graph import BLACK, WHITE, Node, Value, as_color, as_number, multiply, saturated, walk
from .samples import Sample, as_cutout, as_sample, is_hard_edged, peak_of, without_strength
from .shaders import Shading

_EMPTY_NORMAL = ValueInput(1.0)


class Layout(NamedTuple):
    """How Unity is to read the images of one material."""

    tile: Tile
    reads_as_it_is: Callable[[Node], bool]
    """Whether Unity would read the image of an Image Texture node just where Blender does."""
    bake: Callable[[str, Value, Encoding], Bake]
    """Gives the bake of the input with this name."""
    has_tangents_of: Callable[[str], bool] = lambda _: True
    """Whether Unity's tangents are those of the UV map with this name."""


def surface_of(shading: Shading, layout: Layout, is_blended: bool) -> Surface:
    """`is_blended` is whether the artist chose Blended as the material's render method."""
    inputs = _Inputs(layout)
    alpha, alpha_mode, cutoff = _transparency(shading, is_blended)
    occlusion, strength = without_strength(shading.occlusion)
    occlusion_map = inputs.number("Occlusion", occlusion, may_scale=False).map
    surface = Surface(
        inputs.color("BaseColor", shading.base_color),
        inputs.number("Alpha", alpha),
        inputs.number("Metallic", shading.metallic),
        inputs.number("Roughness", shading.roughness),
        inputs.normal(shading.normal),
        ValueInput(strength, occlusion_map),
        inputs.emission(shading.emission),
        shading.specular,
        alpha_mode,
        cutoff,
        shading.is_two_sided,
        layout.tile.tiling,
        layout.tile.offset,
        approximations=shading.approximations,
        unreadable_images=_unreadable_images(shading),
    )
    at_zero: dict[str, Any] = {name: inputs.at_zero(name, shading.inputs[name]) for name in shading.keyed_from_zero}
    surface = surface._replace(**at_zero)
    if any(isinstance(used.pixels, Bake) and used.pixels.loses_detail for used in surface.maps.values()):
        blurred = "its images repeat at different rates or angles, and the one tile that holds them all is blurred"
        return surface._replace(approximations=(*surface.approximations, blurred))
    return surface


def _transparency(shading: Shading, is_blended: bool) -> tuple[Value, AlphaMode, float]:
    alpha = shading.alpha
    if shading.is_glass:
        return alpha, "glass", 0.5
    if "alpha" in shading.keyed_from_zero:
        return alpha, "blend", 0.5
    if isinstance(alpha, float | tuple):
        return alpha, "opaque" if as_number(alpha) > 0.998 else "blend", 0.5
    if cutout := as_cutout(alpha):
        return cutout[0], "cutout", cutout[1]
    sample = as_sample(alpha)
    if sample is None:
        return alpha, "cutout" if not is_blended and is_hard_edged(alpha) else "blend", 0.5
    coverage = sample.texture.settings["image"].coverage(sample.channels)
    if coverage == "opaque" and not sample.is_inverted:
        return _transparency(shading._replace(alpha=as_number(sample.factor)), is_blended)
    is_cutout = coverage == "cutout" and sample.factor == WHITE and not is_blended
    return alpha, "cutout" if is_cutout else "blend", 0.5


def _unreadable_images(shading: Shading) -> tuple[UnreadableImage, ...]:
    sources = dict.fromkeys(node.settings.get("image") for node in walk(shading.inputs.values()))
    return tuple(
        UnreadableImage(source.image.name, source.image.filepath, source.trouble)
        for source in sources
        if source and source.trouble
    )


class _Inputs:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def color(self, name: str, value: Value) -> ColorInput:
        if isinstance(value, float | tuple):
            return ColorInput(tuple(map(saturated, as_color(value))))
        if (sample := self._sample(value)) and max(sample.factor) <= 1:
            return ColorInput(sample.factor, _map_of(sample))
        return ColorInput(WHITE, self._baked(name, value, "color"))

    def emission(self, value: Value) -> ColorInput:
        if isinstance(value, float | tuple):
            return ColorInput(tuple(max(channel, 0.0) for channel in as_color(value)))
        if sample := self._sample(value):
            return ColorInput(sample.factor, _map_of(sample))
        peak = peak_of(value)
        return ColorInput(as_color(peak), self._baked("Emission", multiply(value, 1 / peak), "color"))

    def number(self, name: str, value: Value, may_scale: bool = True) -> ValueInput:
        if isinstance(value, float | tuple):
            return ValueInput(saturated(as_number(value)))
        sample = self._sample(value)
        if sample and sample.is_grey and (sample.factor[0] == 1 or (may_scale and sample.factor[0] < 1)):
            return ValueInput(sample.factor[0], _map_of(sample))
        return ValueInput(1.0, self._baked(name, value, "value"))

    def at_zero(self, name: str, value: Value) -> ColorInput | ValueInput:
        """An input with the factor 0, whose map alone gives all of `value`, so that a clip's curve is its factor."""
        sample = self._sample(value)
        if sample and all(abs(part - 1) < 1e-6 for part in sample.factor):
            used = _map_of(sample)
        else:
            used = self._baked(name.title().replace("_", ""), value, "value" if name == "alpha" else "color")
        return ValueInput(0.0, used) if name == "alpha" else ColorInput(BLACK, used)

    def normal(self, value: Value) -> ValueInput:
        if not isinstance(value, Node):
            return _EMPTY_NORMAL
        settings, strength = value.settings, value.inputs.get("Strength")
        is_usual = settings.get("space") == "TANGENT" and settings.get("convention", "OPENGL") == "OPENGL"
        sample = self._sample(value.inputs["Color"]) if is_usual else None
        is_plain = sample and sample == Sample(sample.texture, "rgb") and not sample.texture.settings["image"].is_srgb
        fits = is_plain and self._layout.has_tangents_of(settings["uv_map"])
        if sample and fits and isinstance(strength, float) and strength > 0:
            return ValueInput(strength, _map_of(sample))
        return ValueInput(1.0, self._baked("Normal", value, "normal"))

    def _sample(self, value: Value) -> Sample | None:
        sample = as_sample(value)
        return sample if sample and self._layout.reads_as_it_is(sample.texture) else None

    def _baked(self, name: str, value: Value, encoding: Encoding) -> Map:
        bake = self._layout.bake(name, value, encoding)
        channels: Channels = "r" if encoding == "value" else "rgb"
        return Map(bake, channels, encoding == "color", wrap=self._layout.tile.wrap, is_pixelated=bake.is_pixelated)


def _map_of(sample: Sample) -> Map:
    settings: Any = sample.texture.settings
    source, wrap = settings["image"], WRAP_OF_EXTENSION[settings["extension"]]
    is_pixelated = settings["interpolation"] == "Closest"
    return Map(source, sample.channels, source.is_srgb, sample.is_inverted, wrap, is_pixelated)
