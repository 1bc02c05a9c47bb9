"""Reads images and fonts into a digest. Their content lies in a file, in the `.blend`, or only in memory."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .walk import NotDigestibleError, Walk

# Blender would load the image to tell these, or tells them differently once it has.
_NOT_IN_IMAGE = frozenset(
    {"pixels", "size", "depth", "channels", "resolution", "is_float", "frame_duration", "file_format", "has_data"}
    | {"bindcode", "type", "tiles", "render_slots", "packed_file", "packed_files", "is_stereo_3d", "is_multiview"}
)
_NOT_IN_FONT = frozenset({"packed_file"})


def read_image(walk: Walk, image: Any) -> None:
    is_tiled = image.source == "TILED"
    if image.source not in ("FILE", "GENERATED", "TILED") or (is_tiled and image.is_dirty):
        raise NotDigestibleError("only one of its pictures can be read")
    walk.add_properties(image, _NOT_IN_IMAGE)
    if image.is_dirty:
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        walk.add(image.size[:], image.is_float)
        walk.add_array(pixels)
    for packed in image.packed_files:
        walk.add_array(np.frombuffer(packed.packed_file.data, np.uint8))
    for number in [tile.number for tile in image.tiles] if is_tiled else [1001]:
        row, column = divmod(number - 1001, 10)
        path = image.filepath.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
        _add_file(walk, path, image.library)


def read_font(walk: Walk, font: Any) -> None:
    walk.add_properties(font, _NOT_IN_FONT)
    walk.add(font.packed_file and font.packed_file.data)
    _add_file(walk, font.filepath, font.library)


def _add_file(walk: Walk, typed: str, library: Any) -> None:
    path = Path(bpy.path.abspath(typed.replace("\\", "/"), library=library)).absolute()
    walk.add(str(path), walk.files.of(path))
