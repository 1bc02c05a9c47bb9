"""Shades faulty stretches in the Timeline, the Dope Sheet and the Graph Editor, with the distance from lock."""

from typing import Any

import bpy
import numpy as np

from ... import rules
from ...findings import Finding
from ...preview.drawing import Colour
from ...preview.gizmos import CAUTION, DANGER, caution_angle, lock_colour
from ...unity.batch.arrays import Floats
from ..checking.rows import scene_findings
from ..checking.stretches import Stretch, selected_stretches, title_of
from ..checking.watcher import recheck_if_stale
from ..common.effective import effective_settings
from ..findings.navigation import draw_jump_buttons
from .canvas import DARK, Canvas, canvas_of

# At a UI scale of 1, in pixels.
_RULER, _SCROLL_BAR, _MARKERS, _EDGE, _LABEL, _TEXT, _PLOT = 23, 13, 42, 3, 16, 11, 44
_SHADE = 0.16
_IN_SCENE_FRAMES = ("TIMELINE", "DOPESHEET", "ACTION", "FCURVES")


def draw_header(header: Any, context: Any) -> None:
    if context.space_data.mode in _IN_SCENE_FRAMES and (stretches := selected_stretches(context)):
        row = header.layout.row(align=True)
        row.label(text=f"{len(stretches):,}", icon="ERROR")
        draw_jump_buttons(row)


def draw() -> None:
    context: Any = bpy.context
    recheck_if_stale(context)
    if context.space_data.mode not in _IN_SCENE_FRAMES or not (stretches := selected_stretches(context)):
        return
    with canvas_of(context) as canvas:
        _Editor(context, canvas).draw(stretches, scene_findings(context).chosen)


class _Editor:
    def __init__(self, context: Any, canvas: Canvas) -> None:
        region, self._canvas, self._scale = context.region, canvas, canvas.scale
        self._width, self._top = region.width, region.height - _RULER * self._scale
        has_markers = context.space_data.show_markers and context.scene.timeline_markers
        self._bottom = (_MARKERS if has_markers else _SCROLL_BAR) * self._scale
        self._first, self._last = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
        self._lock_angle = effective_settings(context.scene).settings.lock_angle

    def draw(self, stretches: list[Stretch], chosen: int) -> None:
        """Shade the warnings of the selection and the chosen one. Other bones of the rig get a line along the top."""
        visible = [each for each in stretches if each.frames[1] >= self._first and each.frames[0] <= self._last]
        shaded = [each for each in visible if each.is_selected or each.row == chosen]
        for colour in (CAUTION, DANGER):
            for left, right in self._joined([each for each in shaded if _colour_of(each) == colour]):
                self._canvas.rectangle(left, 0, right, self._top, colour, _SHADE)
            for left, right in self._joined([each for each in visible if _colour_of(each) == colour]):
                self._canvas.rectangle(left, self._top - _EDGE * self._scale, right, self._top, colour, 0.9)
        labelled: list[tuple[float, float]] = []
        for stretch in sorted(shaded, key=lambda each: each.row != chosen):
            left = max(self._edges(stretch.frames)[0], 0)
            if not any(start <= left < end for start, end in labelled):
                self._label(stretch, left, labelled)

    def _x(self, frames: Any) -> Any:
        return (frames - self._first) * self._width / (self._last - self._first)

    def _edges(self, frames: tuple[float, float]) -> tuple[float, float]:
        """The left and the right edge of a stretch, in pixels. A single frame still gets a width that shows."""
        left, right = map(self._x, frames)
        spare = max(4 * self._scale - (right - left), 0) / 2
        return left - spare, right + spare

    def _joined(self, stretches: list[Stretch]) -> list[tuple[float, float]]:
        """The edges of the stretches, joined where they overlap. Shades on top of each other would hide the keys."""
        spans: list[tuple[float, float]] = []
        for left, right in sorted(self._edges(frames) for stretch in stretches for frames in stretch.times):
            if spans and left <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(right, spans[-1][1])
            else:
                spans.append((left, right))
        return spans

    def _label(self, stretch: Stretch, left: float, labelled: list[tuple[float, float]]) -> None:
        """Draw the title and the plot of a stretch, unless they would cover those of another."""
        frames, distances = _lock_distances(stretch)
        is_near = len(distances) > 0 and distances.min() <= caution_angle(self._lock_angle)
        text = _text_of(stretch.finding, distances.min() if is_near else None)
        padding, height = 4 * self._scale, _LABEL * self._scale
        right = left + self._canvas.text_width(text, _TEXT) + 2 * padding
        if any(start < right and left < end for start, end in labelled):
            return
        labelled.append((left, right + padding))
        if is_near:
            self._plot(frames, distances, self._bottom + height)
        self._canvas.rectangle(left, self._bottom, right, self._bottom + height, _colour_of(stretch), 0.95)
        self._canvas.text(text, left + padding, self._bottom + padding, _TEXT, DARK)

    def _plot(self, frames: Floats, distances: Floats, base: float) -> None:
        """Draw a hill that rises, and turns yellow and then red, as the rotation nears its lock."""
        height = min(_PLOT * self._scale, 0.6 * (self._top - base))
        if height <= 0:
            return
        x, y = self._x(frames), base + height * np.clip(1 - distances / (2 * caution_angle(self._lock_angle)), 0, 1)
        colours = np.repeat([(*lock_colour(distance, self._lock_angle), 1.0) for distance in distances], 2, axis=0)
        for lower, opacity in ((np.full_like(y, base), 0.3), (y - 2 * self._scale, 1.0)):
            self._canvas.strip(np.column_stack([x, lower, x, y]).reshape(-1, 2), colours * (1, 1, 1, opacity))


def _text_of(finding: Finding, lock_distance: float | None) -> str:
    if lock_distance is None:
        return title_of(finding)
    if finding.code == rules.GIMBAL_LOCK.code:
        return f"{finding.bone or finding.object}: {lock_distance:.0f}° from gimbal lock"
    return f"{title_of(finding)}, {lock_distance:.0f}° from lock"


def _colour_of(stretch: Stretch) -> Colour:
    return DANGER if stretch.finding.severity == "error" or stretch.finding.code == rules.GIMBAL_LOCK.code else CAUTION


def _lock_distances(stretch: Stretch) -> tuple[Floats, Floats]:
    """Frames in and around a stretch, and the degrees from lock at each. Only Euler angles have any."""
    plot = stretch.finding._plot
    if plot is None or "W" in plot.curves or not plot.lock_distance:
        return np.empty(0), np.empty(0)
    return np.array([stretch.frame_of(frame) for frame in plot.frames]), np.array(plot.lock_distance)
