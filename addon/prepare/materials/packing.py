"""Makes the image that a `Packing` describes. It holds the pixels of only one source at a time."""

import hashlib
from collections.abc import Callable

import numpy as np

from ...asset.materials import Map, PackedChannel, Packing, Pixels, UnreadableImageError, linear_to_srgb
from ...steps import Steps
from ...unity.batch.arrays import Floats
from .png import encode_png

DIGEST_LETTERS = 20
_ALPHA = 3
_LUMINANCE_WEIGHTS = (0.2126, 0.7152, 0.0722)


class PackingError(Exception):
    """One source of a packed image could not be decoded or baked. The message tells the artist why."""

    def __init__(self, source: Pixels, cause: UnreadableImageError) -> None:
        super().__init__(str(cause))
        self.source = source


def recipe_digest(packing: Packing, identify: Callable[[Pixels], str] = lambda pixels: pixels.digest()) -> str:
    """Changes whenever the packed pixels would, unless `identify` knows a source by less than its content."""
    parts: list[object] = [packing.is_srgb]
    for factor, used, is_complement in packing.channels:
        parts += [f"{factor:.6f}", is_complement]
        if used is not None:
            parts += [
                identify(used.pixels),
                used.channels,
                used.is_srgb,
                used.is_inverted,
                used.wrap,
                used.is_pixelated,
            ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:DIGEST_LETTERS]


def packed_png(packing: Packing) -> Steps[bytes]:
    """The image as a file, at the size of its largest source. Raises `PackingError`."""
    planes: dict[int, Floats] = {}
    for source in packing.sources:
        try:
            pixels = yield from source.read()
        except UnreadableImageError as error:
            raise PackingError(source, error) from error
        for index, channel in enumerate(packing.channels):
            if channel.map is not None and channel.map.pixels == source:
                planes[index] = _converted(pixels, channel, channel.map, to_srgb=packing.is_srgb and index != _ALPHA)
                yield "long"
        del pixels
    height, width = (max(sizes) for sizes in zip(*(plane.shape for plane in planes.values()), strict=True))
    packed = np.empty((height, width, len(packing.channels)), np.uint8)
    for index, (factor, used, is_complement) in enumerate(packing.channels):
        if used is None:
            plane = np.clip([[1 - factor if is_complement else factor]], 0, 1)
            plane = linear_to_srgb(plane) if packing.is_srgb and index != _ALPHA else plane
        else:
            plane = _resized(planes.pop(index), height, width, used)
        packed[..., index] = np.rint(255 * plane)
        yield "long"
    return encode_png(packed, recipe_digest(packing))


def _srgb_to_linear(values: Floats) -> Floats:
    return np.where(values <= 0.04045, values / 12.92, ((np.maximum(values, 0) + 0.055) / 1.055) ** 2.4)


def _converted(pixels: Floats, channel: PackedChannel, used: Map, to_srgb: bool) -> Floats:
    """One channel of a source as the packed file is to hold it, from 0 to 1."""
    if used.channels == "luminance":
        values, from_srgb = _luminance(pixels, used.is_srgb), False
    else:
        values, from_srgb = pixels[..., "rgba".index(used.channels)], used.is_srgb and used.channels != "a"
    values = np.nan_to_num(values, posinf=1, neginf=0)
    if from_srgb == to_srgb and channel.factor == 1 and not (used.is_inverted or channel.is_complement):
        return values.clip(0, 1)
    if from_srgb:
        values = _srgb_to_linear(values)
    if used.is_inverted:
        values = 1 - values
    values = (values * channel.factor).clip(0, 1)
    if channel.is_complement:
        values = 1 - values
    return linear_to_srgb(values) if to_srgb else values


def _luminance(pixels: Floats, is_srgb: bool) -> Floats:
    total = np.zeros(pixels.shape[:2], pixels.dtype)
    for index, weight in enumerate(_LUMINANCE_WEIGHTS):
        total += weight * (_srgb_to_linear(pixels[..., index]) if is_srgb else pixels[..., index])
    return total


def _resized(plane: Floats, height: int, width: int, used: Map) -> Floats:
    """Enlarge a channel by sampling it as the map does, so that it looks the same at the new size."""
    for axis, size in enumerate((height, width)):
        if (old_size := plane.shape[axis]) == size:
            continue
        centres = (np.arange(size) + 0.5) * old_size / size
        if used.is_pixelated:
            plane = plane.take(centres.astype(int), axis)
            continue
        below = np.floor(centres - 0.5).astype(int)
        weights = np.expand_dims(centres - 0.5 - below, 1 - axis).astype(plane.dtype)
        low, high = (
            plane.take(at, axis, mode="wrap" if used.wrap == "repeat" else "clip") for at in (below, below + 1)
        )
        plane = low + weights * (high - low)
    return plane
