"""A finding's curves as inline SVG, over a strip of its nearness to gimbal lock or of Unity's drift.

Positions across are percentages, so the plot fills any width and its text keeps its size.
"""

import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import count
from typing import NamedTuple

import numpy as np

from ..findings import Finding, Plot
from ..unity.batch.arrays import Floats
from .wording import number, printable, stretches_text, times_text

# In pixels: the top and the bottom of the curves and of the strip, and the height of a line of text.
_CURVES, _STRIP, _LINE = (18, 138), (170, 210), 16
# A line is drawn in this many columns, each with its lowest and its highest point.
_COLUMNS = 500
_MOST_LOCK_LINES = 4
_THINNEST_SHADE = 0.7
_MOST_BANDS_UNFOLDED = 12
# This many digits fit along the axis on a phone, with gaps between the labels.
_MOST_DIGITS = 30
_TICK = 5


class _Band(NamedTuple):
    """A range of values and the pixels that show it."""

    low: float
    high: float
    top: int
    bottom: int

    def y(self, values: Floats | float) -> Floats:
        return np.asarray(np.interp(values, (self.low, self.high), (self.bottom, self.top)))


def plot_figure(finding: Finding) -> str:
    """The plot of a finding with each of its stretches shaded, and a caption that lists them. Empty if it has none."""
    plot, stretches = finding._plot, finding.stretches
    if plot is None or len(plot.frames) < 2 or not plot.curves:
        return ""
    ends = [plot.frames[0], plot.frames[-1], *(finding.frames or ())]
    first, last = math.floor(min(ends)), math.ceil(max(ends))

    def across(frames: Sequence[float]) -> Floats:
        return np.asarray(np.interp(frames, (first, last), (0, 100)))

    has_strip = bool(plot.drift or plot.lock_distance)
    bottom = (_STRIP if has_strip else _CURVES)[1]
    shades = [_shade(across(stretch), bottom) for stretch in stretches]
    xs = across(plot.frames)
    lines, labels = zip(_curves(plot, xs), _strip(plot, xs), strict=True)
    height, ticks = bottom + 2 * _LINE + _TICK, _tick_frames(first, last)
    return (
        f'<figure><svg class="plot" height="{height}" role="img" aria-label="Rotation curves">{"".join(shades)}'
        f'<svg viewBox="0 0 {_COLUMNS} {height}" preserveAspectRatio="none">{"".join(lines)}</svg>'
        f"{''.join(labels)}{''.join(_axis(ticks, across(ticks), bottom))}</svg>"
        f"<figcaption>{_caption(finding, plot)}</figcaption></figure>"
    )


def _caption(finding: Finding, plot: Plot) -> str:
    """Says whose curves these are, and gives the frames of each band. A long list of them is folded."""
    text = f"Rotation of {escape(printable(finding.bone or finding.object or ''))} in Blender"
    text += ", as a quaternion" * ("W" in plot.curves) + "." + " Dashed: as Unity plays it." * bool(plot.playback)
    if not (stretches := finding.stretches):
        return text
    shaded = "Shaded, for all the bones" if finding._other_bones else "Shaded"
    if len(stretches) <= _MOST_BANDS_UNFOLDED:
        return f"{text} {shaded}: {stretches_text(stretches)}."
    summary = f"<summary>{shaded}: {times_text(stretches)}</summary>"
    return f"{text}<details>{summary}<p>{stretches_text(stretches)}</p></details>"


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
    labels = [
        f'<text class="end" x="100%" y="{_CURVES[0] - 4}">{legend}</text>',
        *_scale_labels(band, unit, digits),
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
    band = _Band(0.0, high, *_STRIP)
    lines = [*(_rule("grid", y) for y in _STRIP), _line(style, xs, band.y(values))]
    return "".join(lines), "".join([_text(0, _STRIP[0] - 8, title), *_scale_labels(band, "°", 0)])


def _scale_labels(band: _Band, unit: str, digits: int) -> Iterator[str]:
    """The highest and the lowest value, in the margin to the left."""
    for value, y in ((band.high, band.top + 8), (band.low, band.bottom)):
        yield f'<text class="end" x="-5" y="{y}">{number(value, digits)}{unit}</text>'


def _lock_angles(curve: Floats) -> list[int]:
    """Those of 90°, −90°, 270° and so on that the curve comes nearest to, as far as their labels fit."""
    nearest = 90 + 180 * np.rint((curve - 90) / 180)
    distance = np.abs(curve - nearest)
    angles = np.unique(nearest[distance <= distance.min() + 20])
    return [int(angle) for angle in angles[:: math.ceil(len(angles) / _MOST_LOCK_LINES)]]


def _finite(values: Sequence[float]) -> Floats:
    return np.nan_to_num(np.array(values, dtype=np.float64), posinf=0.0, neginf=0.0)


def _text(percent: float, y: float, text: str, style: str = "") -> str:
    return f'<text class="{style}" x="{percent:.2f}%" y="{y:.0f}">{escape(text)}</text>'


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


def _tick_frames(first: int, last: int) -> range:
    """Whole frames at equal steps of 1, 2, 5, 10, 20 and so on."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    most_steps = _MOST_DIGITS / max(len(str(first)), len(str(last)), 3)
    step = next(step for step in steps if step * most_steps >= last - first)
    return range(math.ceil(first / step) * step, last + 1, step)


def _axis(frames: range, percents: Floats, top: int) -> Iterator[str]:
    for frame, percent in zip(frames, percents.tolist(), strict=True):
        yield f'<line x1="{percent:.2f}%" x2="{percent:.2f}%" y1="{top}" y2="{top + _TICK}"/>'
        yield _text(percent, top + _TICK + _LINE - 3, str(frame), "middle tick")
    yield _text(50, top + _TICK + 2 * _LINE - 4, "Frame", "middle")
