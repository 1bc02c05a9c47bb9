"""Films the viewport as an animated GIF."""

import os

import bpy
from PIL import Image, ImageGrab

# Pixels of the viewport that are left out: its empty left side, its headers and its foot.
_LEFT, _TOP, _BOTTOM = 250, 55, 110
_WIDTH = 960


def film(window, name, frames):
    """Step through `frames`, pausing on the first and the last."""
    area, shots = window.area, []
    foot = window.window.height - area.y
    box = (area.x + _LEFT, foot - area.height + _TOP, area.x + area.width, foot - _BOTTOM)
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        yield from window.settle()
        shot = ImageGrab.grab(box, xdisplay=os.environ["DISPLAY"]).convert("RGB")
        shots.append(shot.resize((_WIDTH, _WIDTH * shot.height // shot.width), Image.Resampling.LANCZOS))
    # One palette and no dithering, so that each frame stores only what has moved.
    palette = shots[len(shots) // 2].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (shot.quantize(palette=palette, dither=Image.Dither.NONE) for shot in shots)
    path = window.pictures / f"{name}.gif"
    first.save(path, save_all=True, append_images=rest, duration=[600, *[70] * (len(rest) - 1), 900], loop=0)
    assert path.stat().st_size < 900_000, f"{path.name} has {path.stat().st_size:,} bytes"
