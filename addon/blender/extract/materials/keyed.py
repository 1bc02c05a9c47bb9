"""Reads the colour, emission and alpha of a keyed material on the frame that the scene shows."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ....asset import Channel
from ....asset.materials import Surface
from ....unity.batch.arrays import Floats
from ...state.restore import values_at
from .graph import WHITE, Color, Node, Value, as_color, as_number, blend_type_of, clamps, equals, multiply, walk
from .images import Images
from .samples import as_sample, peak_of
from .shaders import Shading, shading_of
from .stand_ins import without_view

MATERIAL_CHANNELS: dict[Channel, slice] = {"base_color": slice(0, 3), "emission": slice(3, 6), "alpha": slice(6, 7)}
"""Where each input lies among the numbers that `KeyedMaterial.sample` gives."""


class KeyedMaterial:
    """Samples the numbers by which Unity multiplies a material's maps. Create it in the base pose."""

    def __init__(self, material: Any, paths: Collection[tuple[Any, Collection[str]]], images: Images) -> None:
        """`paths` has the material and its node trees, each with the data paths that keys or drivers change."""
        self._material, self._paths, self._images = material, paths, images
        self._base_shading = self._shading()
        self._base: dict[Channel, Value] = _inputs(self._base_shading)
        """What the factors multiply. An input that is 0 in the base pose gets the first map that it shows."""
        self._at_zero = {channel for channel, value in self._base.items() if equals(value, 0)}
        """The inputs that have been 0 in each sample so far."""
        self._keyed_from_zero: set[Channel] = set()
        self._first_visible: Shading | None = None
        self._samples: dict[object, Floats] = {}

    def sample(self) -> Floats:
        """The seven numbers. They are NaN for an input that differs from the base pose by more than a factor."""
        state = tuple(tuple(values_at(data_block, paths).values()) for data_block, paths in self._paths)
        if state not in self._samples:
            shading = self._shading()
            if self._first_visible is None and not equals(shading.alpha, 0):
                self._first_visible = shading
            color, emission, alpha = (self._factor_of(*item) for item in _inputs(shading).items())
            self._samples[state] = np.array([*np.clip(color, 0, 1), *np.maximum(emission, 0), np.clip(alpha[0], 0, 1)])
        return self._samples[state]

    def shading_with_maps(self) -> Shading:
        """The shading of the base pose, with the maps that the samples so far have keyed up from zero."""
        maps: Any = {channel: self._base[channel] for channel in self._keyed_from_zero}
        if maps.get("emission"):
            maps["emission"] = multiply(maps["emission"], 1 / _brightness(maps["emission"]))
        # A material that starts as a Transparent BSDF alone has no roughness or normal yet.
        shading = (self._first_visible or self._base_shading)._replace(**_inputs(self._base_shading))
        return shading._replace(**maps, keyed_from_zero=frozenset(maps))

    def _shading(self) -> Shading:
        return without_view(shading_of(self._material, self._images))

    def _factor_of(self, channel: Channel, value: Value) -> tuple[float, ...]:
        if channel in self._at_zero and not equals(value, 0):
            self._at_zero.remove(channel)
            if bare := _bare_map(value):
                self._base[channel] = bare
                self._keyed_from_zero.add(channel)
        factor = _factor(value, self._base[channel])
        if channel == "emission" and channel in self._keyed_from_zero:
            return tuple(part * _brightness(self._base[channel]) for part in factor)
        return factor


def _inputs(shading: Shading) -> Any:
    alpha = as_number(shading.alpha) if isinstance(shading.alpha, tuple) else shading.alpha
    return {"base_color": shading.base_color, "emission": shading.emission, "alpha": alpha}


def _bare_map(value: Value) -> Value:
    """A graph with a texture in it, without the constant that it is multiplied by. None for any other."""
    if not any(node.kind.startswith("Tex") for node in walk([value])):
        return None
    if (sample := as_sample(value)) is None:
        return _without_factor(value)[0]
    if sample.channels in ("rgb", "a") and not sample.is_inverted:
        return sample.texture
    return multiply(value, tuple(1 / part for part in sample.factor)) if all(sample.factor) else None


def _brightness(emission: Value) -> float:
    """What an emission map is divided by to fit an image."""
    return 1.0 if as_sample(emission) else peak_of(emission)


def _factor(value: Value, base: Value) -> tuple[float, ...]:
    unknown = (np.nan,) * 3
    if isinstance(value, float | tuple):
        color = as_color(value)
        return color if not isinstance(base, Node) or not any(color) else unknown
    sample, base_sample = as_sample(value), as_sample(base)
    if sample and base_sample:
        is_same_map = sample.texture.settings["image"] is base_sample.texture.settings["image"]
        return sample.factor if is_same_map and sample.is_inverted == base_sample.is_inverted else unknown
    # This input is baked as it is in the base pose.
    (baked, factor), (baked_at_base, _) = _without_factor(value), _without_factor(base)
    return factor if _description(baked) == _description(baked_at_base) else unknown


def _without_factor(value: Value) -> tuple[Value, Color]:
    """A graph without the constants that it is multiplied by at its end, and their product."""
    graph, factor = _without_last_factor(value)
    if graph is value:
        return graph, factor
    inner, inner_factor = _without_factor(graph)
    # A colour's factor is cut off at 1, so a constant that brightens must stay in the bake.
    if max(inner_factor) > 1:
        return graph, factor
    return inner, tuple(a * b for a, b in zip(factor, inner_factor, strict=True))


def _without_last_factor(value: Value) -> tuple[Value, Color]:
    if isinstance(value, Node) and value.kind == "Mix" and blend_type_of(value) == "MULTIPLY" and not clamps(value):
        share, first, second = value.operands
        for graph, constant in ((first, second), (second, first)):
            if equals(share, 1) and isinstance(constant, float | tuple):
                return graph, as_color(constant)
    if isinstance(value, Node) and value.kind == "Math" and value.settings["operation"] == "MULTIPLY":
        for graph, constant in (value.operands[:2], value.operands[1::-1]):
            if isinstance(constant, float) and 0 <= constant <= 1 and not clamps(value):
                return graph, as_color(constant)
    return value, WHITE


def _description(value: Value) -> list[object]:
    return [
        (node.kind, node.output, [operand for operand in node.operands if not isinstance(operand, Node)])
        for node in walk([value])
    ]


def tint_in_image(surface: Surface | None, channel: Channel, base: Floats) -> Floats:
    """The part of an input's factor that the export has multiplied into its image, which a curve must leave out."""
    if surface is None:
        return np.ones(len(base))
    factor, image = getattr(surface, channel)
    if image and not np.any(factor):
        return np.ones(len(base))
    if image and channel == "base_color":
        return base
    if image and channel == "emission":
        # The image holds a colour within 0 to 1, and the material holds the strength.
        return base / max(*factor, 1.0)
    # A bake, or a constant that Cycles has computed, includes all that the base pose multiplies it by.
    return np.where(np.isclose(base, factor, atol=1e-6), 1.0, base / np.maximum(factor, 1e-12))
