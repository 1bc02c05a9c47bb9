"""Reads materials and the images that they use."""

import os
import re
import struct
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....asset import Image, Material
from ....settings import Settings
from ...data.custom_properties import custom_properties

_SUFFIXES = {
    "JPEG": ".jpg",
    "TARGA": ".tga",
    "TARGA_RAW": ".tga",
    "OPEN_EXR": ".exr",
    "TIFF": ".tif",
    "BMP": ".bmp",
    "HDR": ".hdr",
    "WEBP": ".webp",
}
# Blender reads these formats and Unity does not.
_NOT_FOR_UNITY = (".webp", ".avif", ".jp2", ".j2c", ".dpx", ".cin", ".rgb", ".rgba", ".sgi", ".bw")
_IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|tga|exr|tiff?|bmp|hdr|psd|webp)(?=(\.\d+)?$)", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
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
        return Material(material.name, properties=custom_properties(material, self._settings))

    def _read_image(self, image: Any) -> Image:
        """Its path is absolute, and it has content where no file on disk holds what Blender shows."""
        path, content = image_file(image), None
        has_file_name = bool(image.filepath and path.suffix) and image.source != "GENERATED"
        if image.packed_file and not has_file_name:
            # Blender knows the format only once it has loaded the image, which asking for its size does.
            suffix = _SUFFIXES.get(image.file_format, ".png") if image.size[0] else ".png"
            path = Path(_file_stem(image) + suffix)
        needs_png = path.suffix.lower() in _NOT_FOR_UNITY and self._settings.path_mode == "AUTO"
        if (image.is_dirty or image.source == "GENERATED" or needs_png) and image.size[0]:
            path = path.with_suffix(".png") if has_file_name else Path(f"{_file_stem(image)}.png")
            content = _as_png(image)
        elif image.packed_file and not (
            has_file_name and path.is_file() and path.read_bytes() == image.packed_file.data
        ):
            content = image.packed_file.data
        holder = bpy.path.abspath(image.library.filepath) if image.library else bpy.data.filepath
        properties = custom_properties(image, self._settings)
        has_alpha, follows_source = image.alpha_mode != "NONE", image.filepath[:2] == "//"
        return Image(_plain_name(image), str(path), content, has_alpha, follows_source, properties, holder)


def _plain_name(image: Any) -> str:
    """Importers name some images by their whole path."""
    return re.split(r"[/\\]", image.name)[-1] if _ABSOLUTE.match(image.name) else image.name


def _file_stem(image: Any) -> str:
    """Such as `rust.001` for the image `rust.png.001`."""
    return re.sub(r"[/\\]", "_", _IMAGE_SUFFIX.sub("", _plain_name(image))) or "Image"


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
