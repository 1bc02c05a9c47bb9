"""Puts the drawings on the screen. Its handlers exist only while an overlay is on."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import blf
import bpy
import gpu
import numpy as np
from bpy.app.handlers import persistent
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ..preview.drawing import Colour, Drawing, Pen
from ..unity.batch.arrays import Floats
from . import drawings
from .overlay_state import SWITCHES, overlays, watchers
from .widgets import ui_scale

_SHADER = "POLYLINE_UNIFORM_COLOR"
# At a UI scale of 1, in pixels.
_TEXT_SIZE, _LINE_HEIGHT, _MARGIN = 12, 17, 16
_OUTLINE = 6
_LEGEND_TEXT = (0.88, 0.88, 0.88)
_handlers: list[Any] = []
_batches: WeakKeyDictionary[Drawing, list[tuple[Pen, Any]]] = WeakKeyDictionary()


def _visible(context: Any) -> Iterator[Drawing]:
    return drawings.drawings(context) if context.space_data.overlay.show_overlays else iter(())


def _draw_lines() -> None:
    context, shader = bpy.context, gpu.shader.from_builtin(_SHADER)
    blend: Any = gpu.state.blend_get()
    scale = ui_scale(context)
    gpu.state.blend_set("ALPHA")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for drawing in _visible(context):
        if drawing not in _batches:
            _batches[drawing] = [(pen, _batch_of(shader, lines)) for pen, lines in drawing.strokes()]
        for pen, batch in _batches[drawing]:
            shader.uniform_float("lineWidth", pen.width * scale)
            shader.uniform_float("color", (*pen.colour, pen.opacity))
            batch.draw(shader)
    gpu.state.blend_set(blend)


def _batch_of(shader: Any, lines: Floats) -> Any:
    points: Any = np.ascontiguousarray(lines, np.float32).reshape(-1, 3)
    return batch_for_shader(shader, "LINES", {"pos": points})


def _draw_text() -> None:
    context: Any = bpy.context
    scale = ui_scale(context)
    legend: dict[str, Colour] = {}
    blf.size(0, _TEXT_SIZE * scale)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, _OUTLINE, 0.0, 0.0, 0.0, 0.8)
    blf.shadow_offset(0, 0, 0)
    for drawing in _visible(context):
        legend |= drawing.legend
        for point, text, colour in drawing.captions:
            if spot := location_3d_to_region_2d(context.region, context.region_data, point.tolist()):
                red, green, blue = (0.6 * part + 0.4 for part in colour)
                _write(text, spot.x - blf.dimensions(0, text)[0] / 2, spot.y + 7 * scale, (red, green, blue))
    toolbar = next(region.width for region in context.area.regions if region.type == "TOOLS")
    for line, (name, colour) in enumerate(reversed(legend.items())):
        x, y = toolbar + _MARGIN * scale, (3 * _MARGIN + line * _LINE_HEIGHT) * scale
        _write("●", x, y, colour)
        _write(name, x + _LINE_HEIGHT * scale, y, _LEGEND_TEXT)
    blf.disable(0, blf.SHADOW)


def _write(text: str, x: float, y: float, colour: Colour) -> None:
    blf.color(0, *colour, 1.0)
    blf.position(0, round(x), round(y), 0)
    blf.draw(0, text)


def remove_handlers() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    drawings.forget()


@persistent
def _follow_switches(*_: object) -> None:
    if not any(getattr(overlays(bpy.context), name) for name in SWITCHES):
        remove_handlers()
    elif not _handlers:
        for draw, moment in ((_draw_lines, "POST_VIEW"), (_draw_text, "POST_PIXEL")):
            _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", moment))


def register() -> None:
    watchers.append(_follow_switches)
    bpy.app.handlers.load_post.append(_follow_switches)


def unregister() -> None:
    for name in SWITCHES:
        overlays(bpy.context).property_unset(name)
    bpy.app.handlers.load_post.remove(_follow_switches)
    watchers.remove(_follow_switches)
    remove_handlers()
