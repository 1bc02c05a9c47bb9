"""Draws a small picture of a written material, on a ball, for the export's summary and its report."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from ..verify.proof.materials.samples import unit_rows
from ..verify.proof.materials.shading import to_srgb
from ..verify.proof.materials.swatch import swatch_inputs

SIZE = 64

_UP, _ACROSS = (np.mgrid[SIZE - 1 : -1 : -1, :SIZE].reshape(2, -1) + 0.5) * 2 / SIZE - 1
_RADII = np.hypot(_ACROSS, _UP)[:, None]
_NORMALS = unit_rows(np.column_stack([_ACROSS, _UP, np.sqrt(np.maximum(1 - _RADII**2, 1e-3))]))
_TANGENTS = unit_rows(np.cross((0, 1, 0), _NORMALS))
_AXES = np.stack([_TANGENTS, np.cross(_NORMALS, _TANGENTS), _NORMALS], axis=1)
_TO_LIGHT = unit_rows(np.array([-0.5, 0.6, 0.7]))
_HALFWAY = unit_rows(_TO_LIGHT + np.array([0, 0, 1]))
_COVERAGE = ((1 - _RADII) * SIZE / 2).clip(0, 1)
_CHECKERS = np.where((np.floor(3 * _ACROSS) + np.floor(3 * _UP)) % 2, 0.12, 0.45)[:, None]
# The side of the ball that the picture shows holds the whole swatch.
_UVS = 0.5 + np.arcsin(_NORMALS[:, :2]) / np.pi


def ball_pixels(swatch: str) -> NDArray[np.uint8]:
    """The picture as (SIZE, SIZE, 4) in sRGB, top row first. Checkers show through where the material is clear."""
    inputs = swatch_inputs(swatch, _UVS)
    colour, metallic, roughness = (inputs[name].clip(0, 1) for name in ("base colour", "metallic", "roughness"))
    normals = (inputs["normal"][..., None] * _AXES).sum(axis=1)
    sky = 0.3 + 0.2 * normals[:, 1:2]
    diffuse = sky * inputs["occlusion"] + 0.75 * np.maximum(normals @ _TO_LIGHT, 0)[:, None]
    smoothness = 1 - roughness
    highlight = (0.3 + 12 * smoothness**2) * np.maximum(normals @ _HALFWAY, 0)[:, None] ** (2 + 150 * smoothness**3)
    reflectance = 0.04 + metallic * (colour - 0.04)
    light = (1 - metallic) * colour * diffuse + reflectance * (sky + highlight) + inputs["emission"]
    shown = _CHECKERS + inputs["alpha"].clip(0, 1) * (np.nan_to_num(light).clip(0, 1) - _CHECKERS)
    return np.rint(255 * np.hstack([to_srgb(shown), _COVERAGE])).astype(np.uint8).reshape(SIZE, SIZE, 4)


def ball_png(swatch: str) -> bytes:
    rows = np.insert(ball_pixels(swatch).reshape(SIZE, -1), 0, 0, axis=1)
    header = struct.pack(">IIBBBBB", SIZE, SIZE, 8, 6, 0, 0, 0)
    content = b"\x89PNG\r\n\x1a\n"
    for kind, body in ((b"IHDR", header), (b"IDAT", zlib.compress(rows.tobytes(), 1)), (b"IEND", b"")):
        content += struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    return content
