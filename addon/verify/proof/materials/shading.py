"""A material as Unity's shaders see it, and the values that they compute from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ....unity.batch.arrays import Floats, Indices
from .samples import InputName, unit_rows

WrapMode = Literal["repeat", "clamp", "mirror"]
ALWAYS_LINEAR = (".exr", ".hdr")
"""Unity never decodes images of these formats from sRGB."""


class UnityTexture(NamedTuple):
    """An image with its import settings, and the tiling with which a shader reads it."""

    path: Path
    is_srgb: bool
    tiling: tuple[float, ...] = (1.0, 1.0)
    offset: tuple[float, ...] = (0.0, 0.0)
    wrap_modes: tuple[WrapMode, WrapMode] = ("repeat", "repeat")
    has_alpha: bool = True


class ShaderInput(NamedTuple):
    """Its linear value is `base` plus `factor` times the texture's channels. A normal's factor is its strength."""

    factor: tuple[float, ...]
    texture: UnityTexture | None = None
    channels: str = "rgb"
    base: float = 0.0
    limit: str | None = None
    """What Unity cannot read from an FBX, such as "metallic", if this input may differ for that reason."""


class UnityMaterial(NamedTuple):
    inputs: Mapping[InputName, ShaderInput]
    cutoff: float | None = None
    """The alpha below which a cut-out is clear."""


class Texels(NamedTuple):
    """The 4×4 pixels of an image around each of N points."""

    values: Floats
    """(N, 16, 4), as the file stores them."""
    weights: Floats
    """(N, 16): the share of each in Unity's bilinear filter. Only the middle four have any."""
    pixel_size: float
    """How far apart the pixels are in the mesh's UVs."""

    def blurred(self) -> "Texels":
        """The mean around each point, as its only texel."""
        return self._replace(values=self.values.mean(axis=1, keepdims=True), weights=np.ones((len(self.values), 1)))


def texels_at(pixels: Floats, texture: UnityTexture, uvs: Floats) -> Texels:
    """Look an image up at these UVs of the mesh."""
    size = np.array(pixels.shape[1::-1])
    places = np.nan_to_num((uvs * texture.tiling + texture.offset) * size - 0.5).clip(-1e9, 1e9)
    nearby = np.floor(places)[..., None] + np.arange(-1, 3)
    shares = np.maximum(1 - np.abs(nearby - places[..., None]), 0)
    columns, rows = (_wrapped(nearby[:, axis].astype(np.intp), size[axis], texture.wrap_modes[axis]) for axis in (0, 1))
    values = pixels[rows[:, :, None], columns[:, None, :]].reshape(-1, 16, 4)
    if not texture.has_alpha:
        values[..., 3] = 1
    weights = (shares[:, 1, :, None] * shares[:, 0, None, :]).reshape(-1, 16)
    return Texels(values, weights, 1 / max(float(np.abs(size * texture.tiling).max()), 1.0))


def shaded(name: InputName, shader_input: ShaderInput, texels: Texels | None) -> Floats:
    """The input's linear value in each texel, as (N, 16, channels). Without a texture that is (1, 1, channels)."""
    if texels is None or shader_input.texture is None:
        return np.array([[(0.0, 0.0, 1.0) if name == "normal" else np.add(shader_input.base, shader_input.factor)]])
    stored = texels.values[..., ["rgba".index(channel) for channel in shader_input.channels]].astype(np.float64)
    if shader_input.texture.is_srgb and shader_input.channels != "a":
        stored = from_srgb(stored)
    if name != "normal":
        return shader_input.base + stored * shader_input.factor
    # Each pipeline weakens a normal along a slightly different curve. This is Blender's, so that what is compared
    # is the map and the strength.
    strength, tilted = shader_input.factor[0], 2 * stored - 1
    upward = 1 + np.clip(strength, 0, 1) * (tilted[..., 2:] - 1)
    return unit_rows(np.concatenate([strength * tilted[..., :2], upward], axis=-1))


def from_srgb(values: Floats) -> Floats:
    return np.where(values <= 0.04045, values / 12.92, ((np.maximum(values, 0) + 0.055) / 1.055) ** 2.4)


def to_srgb(values: Floats) -> Floats:
    return np.where(values <= 0.0031308, 12.92 * values, 1.055 * np.maximum(values, 0) ** (1 / 2.4) - 0.055)


def _wrapped(indices: Indices, size: int, mode: WrapMode) -> Indices:
    if mode == "clamp":
        return indices.clip(0, size - 1)
    if mode == "repeat":
        return indices % size
    there_and_back = indices % (2 * size)
    return np.minimum(there_and_back, 2 * size - 1 - there_and_back)
