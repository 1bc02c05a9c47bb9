"""Protects the changes to images that are not saved yet from Cycles."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...asset.materials import UnreadableImageError


@contextmanager
def unsaved_paint_kept() -> Iterator[None]:
    """Put back the pixels of changed images. Without a window, Cycles frees those of all images that have a file.

    Raises `UnreadableImageError` beforehand for an image whose pixels could not be put back.
    """
    kept = []
    image: Any
    for image in bpy.data.images if bpy.app.background else ():
        if image.is_dirty and not image.packed_file and image.source != "GENERATED":
            if image.source != "FILE" or not Path(bpy.path.abspath(image.filepath, library=image.library)).is_file():
                raise UnreadableImageError(f"Cycles would discard the changes to {image.name}. Save or pack that image")
            pixels = np.empty(len(image.pixels), np.float32)
            image.pixels.foreach_get(pixels)
            kept.append((image, tuple(image.size), pixels))
    try:
        yield
    finally:
        for image, size, pixels in kept:
            if not image.is_dirty:
                if tuple(image.size) != size:
                    image.scale(*size)
                image.pixels.foreach_set(pixels)
