"""A finding's curves as inline SVG, over a strip of its nearness to gimbal lock or of Unity's drift.

Positions across are percentages, so the plot fills any width and its text keeps its size.
"""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from ..findings import Plot
from ..unity.batch.arrays import Floats
from .wording import number

# In pixels: the top and the bottom of the curves and of the strip, and the height of a line of text.
_CURVES, _STRIP, _LINE = (36, 146), (196, 236), 16
# A line is drawn in this many columns, each with its lowest and its highest point.
_COLUMNS = 500
_MOST_LOCK_LINES = 4
_THINNEST_SHADE = 0.7


class _Band(NamedTuple):
    """A range of values and the pixels that show it."""

    low: float
    high: float
    top: int
    bottom: int

    def y(self, values: Floats | float) -> Floats:
        return np.asarray(np.interp(values, (self.low, self.high), (self.bottom, self.top)))


def plot_svg(plot: Plot, faulty: tuple[float, float] | None) -> str:
    frames = np.array(plot.frames, dtype=np.float64)
    if len(frames) < 2 or not plot.curves:
        return ""

    def across(values: Sequence[float] | Floats) -> Floats:
        return np.asarray(np.interp(values, (frames[0], frames[-1]), (0, 100)))

    has_strip = bool(plot.drift or plot.lock_distance)
    bottom = (_STRIP if has_strip else _CURVES)[1]
    shades = [_shade(across(span), bottom) for span in plot.faulty or ([faulty] if faulty else ())]
    lines, labels = zip(_curves(plot, across(frames)), _strip(plot, across(frames)), strict=True)
    height, label_y = bottom + 2 * _LINE + 4, bottom + 2 * _LINE - 2
    return (
        f'<svg class="plot" height="{height}" role="img" aria-label="Rotation curves, with the faulty frames shaded">'
        f'{"".join(shades)}<svg viewBox="0 0 {_COLUMNS} {height}" preserveAspectRatio="none">{"".join(lines)}</svg>'
        f"{''.join(labels)}{''.join(_frame_labels(frames[0], frames[-1], faulty or (), label_y))}</svg>"
    )


def _curves(plot: Plot, xs: Floats) -> tuple[str, str]:
    """The SVG of the rotation curves, and that of their labels."""
    curves = {(name, ""): _finite(curve) for name, curve in plot.curves.items()}
    curves |= {(name, " unity"): _finite(curve) for name, curve in plot.playback.items()}
    locks = _lock_angles(curves[plot.lock_axis, ""]) if plot.lock_axis else []
    values = np.concatenate([*curves.values(), locks])
    margin = 1.0 if np.ptp(values) < 1e-6 else 0.0
    band = _Band(values.min() - margin, values.max() + margin, *_CURVES)
    unit, digits = ("", 2) if "W" in plot.curves else ("°", 0)
    lines = [_rule("grid", y) for y in _CURVES] + [_rule("lock-line", float(band.y(angle))) for angle in locks]
    lines += [_line(escape(name[:1].lower()) + style, xs, band.y(curve)) for (name, style), curve in curves.items()]
    legend = " ".join(f'<tspan class="{escape(name[:1].lower())}">{escape(name)}</tspan>' for name in plot.curves)
    title = "Rotation in Blender"
    labels = [
        _text(0, _CURVES[0] - _LINE - 6, title + ", and Unity's playback dashed" * bool(plot.playback)),
        f'<text class="end" x="100%" y="{_CURVES[0] - 4}">{legend}</text>',
        _text(0, _CURVES[0] - 4, f"{number(band.high, digits)}{unit}"),
        _text(0, _CURVES[1] + _LINE - 3, f"{number(band.low, digits)}{unit}"),
        *(_text(85, float(band.y(angle)) - 4, f"{plot.lock_axis} locks at {angle}°", "end") for angle in locks),
    ]
    return "".join(lines), "".join(labels)


def _strip(plot: Plot, xs: Floats) -> tuple[str, str]:
    """The SVG of the strip that shows the drift or the distance from lock, and that of its labels."""
    if plot.drift:
        style, values = "drift", _finite(plot.drift)
        title, high = f"Unity's playback is off by up to {number(values.max(), 0)}°", max(values.max(), 1.0)
    elif plot.lock_distance:
        style, values = "lock", _finite(plot.lock_distance)
        title, high = f"Distance from gimbal lock: {number(values.min(), 1)}° at the nearest", 90.0
    else:
        return "", ""
    lines = [*(_rule("grid", y) for y in _STRIP), _line(style, xs, _Band(0.0, high, *_STRIP).y(values))]
    labels = [
        _text(0, _STRIP[0] - _LINE - 2, title),
        _text(0, _STRIP[0] - 4, f"{number(high, 0)}°"),
        _text(0, _STRIP[1] + _LINE - 3, "0°"),
    ]
    return "".join(lines), "".join(labels)


def _lock_angles(curve: Floats) -> list[int]:
    """Those of 90°, −90°, 270° and so on that the curve comes nearest to, as far as their labels fit."""
    nearest = 90 + 180 * np.rint((curve - 90) / 180)
    distance = np.abs(curve - nearest)
    angles = np.unique(nearest[distance <= distance.min() + 20])
    return [int(angle) for angle in angles[:: math.ceil(len(angles) / _MOST_LOCK_LINES)]]


def _finite(values: Sequence[float]) -> Floats:
    return np.nan_to_num(np.array(values, dtype=np.float64), posinf=0.0, neginf=0.0)


def _text(percent: float, y: float, text: str, style: str = "") -> str:
    return f'<text class="{style}" x="{percent:.1f}%" y="{y:.0f}">{escape(text)}</text>'


def _shade(percents: Floats, bottom: int) -> str:
    width = max(np.ptp(percents), _THINNEST_SHADE)
    left, top = np.clip(percents.mean() - width / 2, 0, 100 - width), _CURVES[0]
    return f'<rect class="faulty" x="{left:.2f}%" y="{top}" width="{width:.2f}%" height="{bottom - top}"/>'


def _rule(style: str, y: float) -> str:
    return f'<path class="{style}" d="M0 {y:.1f}H{_COLUMNS}"/>'


def _line(style: str, percents: Floats, ys: Floats) -> str:
    """A polyline, without the points that would not show: those within a level run or inside a column's range."""
    xs, ys = (percents * _COLUMNS / 100).round(), ys.round(1)
    order = np.lexsort((ys, xs))
    is_edge = np.diff(xs[order], prepend=-1, append=_COLUMNS + 1) != 0
    extremes = np.sort(order[is_edge[:-1] | is_edge[1:]])
    xs, ys = xs[extremes], ys[extremes]
    kept = np.r_[True, (ys[1:-1] != ys[:-2]) | (ys[1:-1] != ys[2:]), True]
    points = " ".join(f"{x:g},{y:g}" for x, y in zip(xs[kept].tolist(), ys[kept].tolist(), strict=True))
    return f'<polyline class="{style}" points="{points}"/>'


def _frame_labels(first: float, last: float, marked: Sequence[float], y: float) -> Iterator[str]:
    """Label the first and last frame, and the marked frames where they would overlap no other even on a phone."""
    yield _text(0, y, f"Frame {number(first, 1)}")
    yield _text(100, y, number(last, 1), "end")
    free_from = 24.0
    for frame in marked:
        if free_from <= (percent := 100 * (frame - first) / (last - first)) <= 82:
            free_from = percent + 14
            yield _text(percent, y, number(frame, 1), "middle")
