"""Reads materials and the images that they use."""

import os
import struct
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....asset import Image, Material, Texture
from ....asset.materials import TextureUse
from ....settings import Settings
from ...state.shaders import principled_of, texture_nodes
from ..custom_properties import custom_properties

_SUFFIXES = {"JPEG": ".jpg", "TARGA": ".tga", "TARGA_RAW": ".tga", "OPEN_EXR": ".exr", "TIFF": ".tif", "BMP": ".bmp"}
_FIRST_TILE = "1001"


class Materials:
    """Reads each material and each image once, however many files use it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.of = cache(self._material)
        self._image = cache(self._read_image)

    def _material(self, material: bpy.types.Material | None) -> Material:
        """None stands for an empty slot, whose faces would otherwise take another slot's material."""
        if material is None:
            names = (f"No Material{'_' * count}" for count in range(len(bpy.data.materials) + 1))
            return Material(next(name for name in names if name not in bpy.data.materials))
        shader = principled_of(material)
        return Material(
            material.name,
            tuple(shader.base_color)[:3],
            shader.alpha,
            tuple(shader.emission_color)[:3],
            shader.emission_strength,
            shader.specular,
            shader.roughness,
            shader.metallic,
            shader.normalmap_strength,
            tuple(self._texture(use, node) for use, node in texture_nodes(shader).items()),
            custom_properties(material, self._settings),
        )

    def _texture(self, use: TextureUse, node: Any) -> Texture:
        placement = (tuple(vector) for vector in (node.translation, node.rotation, node.scale))
        return Texture(use, self._image(node.image), node.extension == "REPEAT", *placement)

    def _read_image(self, image: Any) -> Image:
        """Its path is absolute, and it has content where no file on disk holds what Blender shows."""
        path, content = image_file(image), None
        if image.is_dirty or image.source == "GENERATED":
            path, content = Path(f"{Path(image.name).stem}.png"), _as_png(image)
        elif image.packed_file:
            content = image.packed_file.data
            if path.is_file() and path.read_bytes() == content:
                content = None
            elif not (image.filepath and path.suffix):
                path = Path(Path(image.name).stem + _SUFFIXES.get(image.file_format, ".png"))
        properties = custom_properties(image, self._settings)
        return Image(image.name, str(path), content, image.alpha_mode != "NONE", image.filepath[:2] == "//", properties)


def image_file(image: Any) -> Path:
    """Where an image's file is, or of several tiles the first one's."""
    typed = image.filepath.replace("\\", "/").replace("<UDIM>", _FIRST_TILE)
    return Path(os.path.normpath(Path(bpy.path.abspath(typed, library=image.library)).absolute()))


def _as_png(image: Any) -> bytes:
    """Blender's own save would mark the image as saved, and it would no longer warn of losing the paint."""
    width, height = image.size
    pixels = np.empty((height, width, image.channels), dtype=np.float32)
    image.pixels.foreach_get(pixels.ravel())
    pixels = np.nan_to_num(pixels).clip(0, 1)
    if image.is_float and not image.colorspace_settings.is_data:
        linear = pixels[..., :3]
        pixels[..., :3] = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    rows = np.pad(np.rint(255 * pixels[::-1]).astype(np.uint8).reshape(height, -1), ((0, 0), (1, 0)))
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[image.channels]
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(rows.tobytes()),
        b"IEND",
    )
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
