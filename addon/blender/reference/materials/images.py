"""Decodes a written image file for the proof."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....unity.batch.arrays import Floats


def read_pixels(path: Path) -> Floats | None:
    """The values as the file stores them, in (height, width, 4) with the bottom row first. None if it is no image."""
    try:
        image: Any = bpy.data.images.load(str(path))
    except RuntimeError:
        return None
    try:
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
        width, height = image.size
        if not width or image.channels != 4:
            return None
        pixels = np.empty((height, width, 4), dtype=np.float32)
        image.pixels.foreach_get(pixels.ravel())
        return pixels
    finally:
        # Nothing uses it, so Blender need not search all data-blocks for users.
        bpy.data.images.remove(image, do_unlink=False)
