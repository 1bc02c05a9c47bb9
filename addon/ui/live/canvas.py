"""Flat shapes and text, in the pixels of the region that is being drawn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...preview.drawing import Colour
from ...unity.batch.arrays import Floats
from ..common.widgets import ui_scale

WHITE: Colour = (0.95, 0.95, 0.95)
DARK: Colour = (0.07, 0.07, 0.07)


class Canvas:
    def __init__(self, scale: float) -> None:
        self.scale = scale

    def rectangle(self, left: float, bottom: float, right: float, top: float, colour: Colour, opacity: float) -> None:
        self.strip(np.array([(left, bottom), (left, top), (right, bottom), (right, top)]), [(*colour, opacity)] * 4)

    def strip(self, points: Floats, colours: Floats | Sequence[Sequence[float]]) -> None:
        """A triangle strip with an RGBA colour at each point."""
        positions = np.zeros((len(points), 3), np.float32)
        positions[:, :2] = points
        content: Any = {"pos": positions, "color": np.ascontiguousarray(colours, np.float32)}
        shader = gpu.shader.from_builtin("SMOOTH_COLOR")
        # Drawing text turns blending off.
        gpu.state.blend_set("ALPHA")
        batch_for_shader(shader, "TRI_STRIP", content).draw(shader)

    def text_width(self, text: str, size: float) -> float:
        blf.size(0, size * self.scale)
        return blf.dimensions(0, text)[0]

    def text(self, text: str, x: float, y: float, size: float, colour: Colour = WHITE) -> None:
        blf.size(0, size * self.scale)
        blf.color(0, *colour, 1.0)
        blf.position(0, round(x), round(y), 0)
        blf.draw(0, text)


@contextmanager
def canvas_of(context: Any) -> Iterator[Canvas]:
    blend: Any = gpu.state.blend_get()
    try:
        yield Canvas(ui_scale(context))
    finally:
        gpu.state.blend_set(blend)
