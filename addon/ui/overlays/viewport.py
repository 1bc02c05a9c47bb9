"""Puts the drawings on the screen. Its handlers exist only while an overlay is on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ...preview.drawing import Colour, Drawing, Ghost, Pen
from ..as_in_unity.reading import reading
from ..common.events import DISABLED, OVERLAY_SWITCHED, on
from ..common.overlay_options import SWITCHES, overlays
from ..common.running import current_task
from ..common.state import unsaved
from ..common.widgets import ui_scale
from . import drawings
from .solids import draw_ghosts, draw_markers, draw_skins

_SHADER = "POLYLINE_UNIFORM_COLOR"
# At a UI scale of 1, in pixels.
_TEXT_SIZE, _LINE_HEIGHT, _MARGIN = 12, 17, 16
_OUTLINE = 6
_LIGHT_TEXT, _DARK_TEXT = (0.88, 0.88, 0.88), (0.1, 0.1, 0.1)


class Box(NamedTuple):
    """A rectangle on the screen, in pixels from the bottom left."""

    left: float
    bottom: float
    width: float
    height: float

    @property
    def top(self) -> float:
        return self.bottom + self.height

    def overlaps(self, other: "Box") -> bool:
        is_beside = self.left >= other.left + other.width or other.left >= self.left + self.width
        return not is_beside and self.bottom < other.top and other.bottom < self.top


def raised_clear_of(box: Box, others: Sequence[Box]) -> Box:
    """The box, moved up until it overlaps none of the others."""
    for other in sorted(others, key=lambda other: other.bottom):
        if box.overlaps(other):
            box = box._replace(bottom=other.top)
    return box


def moved_apart(boxes: Sequence[Box]) -> list[Box]:
    """The boxes in the same order. One that would overlap an earlier one is moved up."""
    placed: list[Box] = []
    for box in boxes:
        placed.append(raised_clear_of(box, placed))
    return placed


@dataclass
class OnScreen:
    handlers: list[Any] = field(default_factory=list)
    batches: WeakKeyDictionary[Drawing, list[tuple[Pen, Any]]] = field(default_factory=WeakKeyDictionary)


def _visible(context: Any) -> Iterator[Drawing]:
    is_shown = context.space_data.overlay.show_overlays and current_task() is None
    return drawings.drawings(context) if is_shown else iter(())


def _draw_geometry() -> None:
    context: Any = bpy.context
    visible = list(_visible(context))
    blend: Any = gpu.state.blend_get()
    depth_test: Any = gpu.state.depth_test_get()
    gpu.state.blend_set("ALPHA")
    ghosts = [ghost for drawing in visible for ghost in drawing.ghosts]
    draw_ghosts(map(_deepened, ghosts) if _is_light(context) else ghosts, context.region_data.view_matrix)
    if visible and overlays(context).show_unity:
        draw_skins(reading(context).skins, context.region_data)
    gpu.state.depth_test_set("NONE")
    for drawing in visible:
        _draw_lines(drawing, ui_scale(context))
        draw_markers(drawing.markers)
    gpu.state.depth_test_set(depth_test)
    gpu.state.blend_set(blend)


def _is_light(context: Any) -> bool:
    """Whether the viewport's background is so pale that light colours would be lost on it."""
    shading, theme = context.space_data.shading, context.preferences.themes[0].view_3d.space
    colour = shading.background_color if shading.background_type == "VIEWPORT" else theme.gradients.high_gradient
    return sum(colour[:3]) > 3 * 0.55


def _deepened(ghost: Ghost) -> Ghost:
    red, green, blue = (0.62 * part for part in ghost.colour)
    return ghost._replace(colour=(red, green, blue), opacity=1 - (1 - ghost.opacity) ** 2)


def _draw_lines(drawing: Drawing, scale: float) -> None:
    shader, batches = gpu.shader.from_builtin(_SHADER), unsaved[OnScreen].batches
    if drawing not in batches:
        strokes: Any = ((pen, lines.astype(np.float32).reshape(-1, 3)) for pen, lines in drawing.strokes())
        batches[drawing] = [(pen, batch_for_shader(shader, "LINES", {"pos": points})) for pen, points in strokes]
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for pen, batch in batches[drawing]:
        shader.uniform_float("lineWidth", pen.width * scale)
        shader.uniform_float("color", (*pen.colour, pen.opacity))
        batch.draw(shader)


def _draw_text() -> None:
    context: Any = bpy.context
    scale = ui_scale(context)
    legend: dict[str, Colour] = {}
    blf.size(0, _TEXT_SIZE * scale)
    blf.enable(0, blf.SHADOW)
    is_light = _is_light(context)
    outline = 1.0 if is_light else 0.0
    blf.shadow(0, _OUTLINE, outline, outline, outline, 0.8)
    blf.shadow_offset(0, 0, 0)
    captions, line_height = [], _LINE_HEIGHT * scale
    for drawing in _visible(context):
        legend |= drawing.legend
        for point, text, colour in drawing.captions:
            if spot := location_3d_to_region_2d(context.region, context.region_data, point.tolist()):
                width = blf.dimensions(0, text)[0]
                captions.append((Box(spot.x - width / 2, spot.y + 7 * scale, width, line_height), text, colour))
    for box, (_, text, colour) in zip(moved_apart([box for box, *_ in captions]), captions, strict=True):
        red, green, blue = (0.4 * part if is_light else 0.6 * part + 0.4 for part in colour)
        _write(text, box.left, box.bottom, (red, green, blue))
    width = line_height + max((blf.dimensions(0, name)[0] for name in legend), default=0.0)
    box = _legend_box(context, width, len(legend) * line_height)
    for line, (name, colour) in enumerate(reversed(legend.items())):
        _write("●", box.left, box.bottom + line * line_height, colour)
        _write(name, box.left + line_height, box.bottom + line * line_height, _DARK_TEXT if is_light else _LIGHT_TEXT)
    blf.disable(0, blf.SHADOW)


def _legend_box(context: Any, width: float, height: float) -> Box:
    """Where the legend goes: at the bottom right, away from the redo panel, and above whatever would cover it."""
    view, margin = context.region, _MARGIN * ui_scale(context)
    others = {
        region.type: Box(region.x - view.x, region.y - view.y, region.width, region.height + margin)
        for region in context.area.regions
        if region.type in ("UI", "HUD", "ASSET_SHELF", "ASSET_SHELF_HEADER") and min(region.width, region.height) > 1
    }
    sidebar = others.pop("UI", None)
    right = sidebar.left if sidebar and sidebar.left > 0 else view.width
    return raised_clear_of(Box(max(right - margin - width, margin), 2 * margin, width, height), list(others.values()))


def _write(text: str, x: float, y: float, colour: Colour) -> None:
    blf.color(0, *colour, 1.0)
    blf.position(0, round(x), round(y), 0)
    blf.draw(0, text)


@on("load_post", OVERLAY_SWITCHED)
def _follow_switches(*_: object) -> None:
    handlers = unsaved[OnScreen].handlers
    if not any(getattr(overlays(bpy.context), name) for name in SWITCHES):
        while handlers:
            bpy.types.SpaceView3D.draw_handler_remove(handlers.pop(), "WINDOW")
        drawings.forget()
    elif not handlers:
        for draw, moment in ((_draw_geometry, "POST_VIEW"), (_draw_text, "POST_PIXEL")):
            handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", moment))


@on(DISABLED)
def _switch_off() -> None:
    for name in SWITCHES:
        overlays(bpy.context).property_unset(name)
    _follow_switches()
