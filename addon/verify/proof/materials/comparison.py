"""Measures how far a written input is from Blender's, in steps of an 8-bit image, and tells what is wrong with it."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ....unity.batch.arrays import Floats
from .samples import InputName, ShownInputs, unit_rows
from .shading import ShaderInput, Texels, UnityMaterial, shaded, to_srgb


class Tolerance(NamedTuple):
    """When an input counts as the same. Differences are in steps of 255, and colours are compared as sRGB."""

    steps: float
    share_of_points: float
    """How many of the points may be further off than `steps`."""
    is_resampled: bool
    """Whether the image was made at other pixels than Blender reads, so that all 4×4 around a point count."""


EXACT = Tolerance(2.0, 0.0, is_resampled=False)
RESAMPLED = Tolerance(2.0, 0.25, is_resampled=True)
# A bake loses what is finer than its pixels, and what lies on faces that are smaller than one.
BAKED = Tolerance(6.0, 0.25, is_resampled=True)

# Rounding moves a point by a little, even where it lies on a pixel's centre: by this much of a pixel, and in UV.
_PIXEL_ROUNDING, _UV_ROUNDING = 0.005, 3e-7
# Detail explains a difference of up to so many times what Blender's own value changes from one pixel to the next.
_DETAIL_FACTOR = 3
_HIGH_CONTRAST = 48
_RARE_SHARE = 0.04
_COLOURS = ("base colour", "emission")
# Between these values of Blender's alpha, a point lies on the edge of a cut-out.
_CLEAR, _SOLID = 0.02, 0.98


class Difference(NamedTuple):
    worst: float
    typical: float
    """Three in four points are no further off than this."""
    is_tolerated: bool
    is_rare: bool
    """Whether so few points are off that rounding at a sharp edge may be the cause."""


class Comparison:
    """One written material beside what Blender shows, at the same points."""

    def __init__(self, material: UnityMaterial, texels: Mapping[InputName, Texels], shown: ShownInputs) -> None:
        """`texels` has an entry for each input that has a texture."""
        self._material, self._texels, self._shown = material, texels, shown

    def difference(self, name: InputName, tolerance: Tolerance) -> Difference:
        written = self._material.inputs[name]
        if name in self._texels or len(self._shown[name]) > 1 or len(self._shown["alpha"]) > 1:
            return self._difference(name, written, tolerance)
        shown, alpha = tuple(self._shown[name][0].tolist()), self._shown["alpha"].item()
        return _constant_difference(name, written, self._material.cutoff, shown, alpha, tolerance)

    def is_finer_than_its_image(self, name: InputName, a_pixel_away: ShownInputs) -> bool:
        """Whether Blender's input changes so fast from pixel to pixel that its baked image cannot follow it."""
        if name not in self._texels:
            return False
        changes = 255 * np.abs(_as_stored(name, self._shown[name]) - _as_stored(name, a_pixel_away[name])).max(axis=1)
        change, loose = _typical(changes[~np.isnan(changes)]), self.difference(name, BAKED)
        if not loose.is_tolerated:
            return loose.typical <= _DETAIL_FACTOR * change
        # Among 4×4 pixels of such contrast, any value would be found.
        return change > _HIGH_CONTRAST and not self.difference(name, BAKED._replace(is_resampled=False)).is_tolerated

    def cause(self, name: InputName, tolerance: Tolerance) -> str:
        """What is wrong with an input that differs: the first of the usual mistakes whose mending makes it agree."""
        written = self._material.inputs[name]

        def agrees(mended: ShaderInput) -> bool:
            return self._difference(name, mended, tolerance).is_tolerated

        if written.texture is None:
            varies = (np.nanmax(self._shown[name], axis=0) - np.nanmin(self._shown[name], axis=0)).max() > 0.01
            return "it has no image" if varies else "its value is wrong"
        if agrees(written._replace(texture=written.texture._replace(is_srgb=not written.texture.is_srgb))):
            return "its image has the wrong colour space"
        orders = ("".join(order) for order in permutations("rgba", len(written.channels)))
        if any(agrees(written._replace(channels=order)) for order in orders):
            return "it is in the wrong channel of its image"
        if name != "normal" and agrees(self._with_best_factor(name)):
            return "its tint is wrong" if len(written.factor) == 3 else "the factor of its image is wrong"
        return "its tiling is wrong, or its image is another"

    def _with_best_factor(self, name: InputName) -> ShaderInput:
        written, texels = self._material.inputs[name], self._texels[name]
        plain = shaded(name, written._replace(factor=(1.0,), base=0.0), texels)
        filtered = (plain * texels.weights[..., None]).sum(axis=1)
        wanted = self._shown[name] - written.base
        factor = np.nansum(filtered * wanted, axis=0) / np.maximum(np.sum(filtered**2 * (wanted == wanted), 0), 1e-12)
        return written._replace(factor=tuple(factor))

    def _difference(self, name: InputName, written: ShaderInput, tolerance: Tolerance) -> Difference:
        texels = self._texels.get(name)
        values, shown = shaded(name, written, texels), self._shown[name]
        if name == "emission":
            # Bright light is compared as if the exposure were lowered until it fits.
            peak = max(1.0, *written.factor, np.nan_to_num(shown).max())
            values, shown = values / peak, shown / peak
        least, most = _filtered_range(name, _as_stored(name, values), texels, tolerance.is_resampled)
        shown = _as_stored(name, shown)
        if name == "normal" and texels is not None:
            # Blending shortens normals, and the shader makes up for that.
            blended = _as_stored(name, unit_rows((values * texels.weights[..., None]).sum(axis=1)))
            least, most = np.minimum(least, blended), np.maximum(most, blended)
        if name == "alpha" and (cutoff := self._material.cutoff) is not None:
            least, most = (least >= cutoff + 1 / 255).astype(float), (most >= cutoff - 1 / 255).astype(float)
            on_edge = (shown > _CLEAR) & (shown < _SOLID)
            # A soft edge becomes a hard one. A surface that is all edge was no cut-out.
            shown = shown if on_edge.mean() > 0.9 else np.where(on_edge, np.nan, shown.round())
        steps = 255 * np.maximum(np.maximum(least - shown, shown - most), 0).max(axis=1)
        if name != "alpha":
            # What is nearly clear can hardly be seen, and Cycles keeps few bits of its colour.
            steps = steps * self._shown["alpha"][:, 0].clip(0, 1)
        steps = steps[~np.isnan(steps)]
        share = int(np.count_nonzero(steps > tolerance.steps)) / max(len(steps), 1)
        return Difference(
            float(steps.max(initial=0.0)), _typical(steps), share <= tolerance.share_of_points, share <= _RARE_SHARE
        )


@lru_cache(maxsize=256)
def _constant_difference(
    name: InputName,
    written: ShaderInput,
    cutoff: float | None,
    shown: tuple[float, ...],
    shown_alpha: float,
    tolerance: Tolerance,
) -> Difference:
    """The difference of an input that is the same all over. Most of those are alike in many materials."""
    inputs: ShownInputs = {"alpha": np.array([[shown_alpha]]), name: np.array([shown])}
    return Comparison(UnityMaterial({}, cutoff), {}, inputs)._difference(name, written, tolerance)


def _typical(steps: Floats) -> float:
    return float(np.sort(steps)[3 * len(steps) // 4]) if len(steps) else 0.0


def _as_stored(name: InputName, values: Floats) -> Floats:
    """Linear values as an image would hold them, from 0 to 1."""
    if name == "normal":
        return 0.5 + values / 2
    return to_srgb(values.clip(0, 1)) if name in _COLOURS else values.clip(0, 1)


def _filtered_range(
    name: InputName, values: Floats, texels: Texels | None, is_resampled: bool
) -> tuple[Floats, Floats]:
    """The least and the most that filtering can make of the texels around each point.

    Cycles blends pixels before it decodes them and a graphics card does so after, and either may take the nearest.
    All agree on a pixel's centre and where the image is even, so the range is narrow there.
    """
    if texels is None or values.shape[1] == 1:
        return values[:, 0], values[:, 0]
    if is_resampled:
        return values.min(axis=1), values.max(axis=1)
    middle = [5, 6, 9, 10]
    values, weights = values[:, middle], texels.weights[:, middle, None]
    blended = (values * weights).sum(axis=1)
    rounding = _PIXEL_ROUNDING + _UV_ROUNDING / texels.pixel_size
    spread = 2 * (np.abs(values - blended[:, None]) * (weights + rounding)).sum(axis=1)
    if name in _COLOURS:
        # Cycles also weighs the pixels of a colour by their alpha.
        spread[np.ptp(texels.values[:, middle, 3], axis=1) > 0.1] = 1
    return np.maximum(blended - spread, values.min(axis=1)), np.minimum(blended + spread, values.max(axis=1))
