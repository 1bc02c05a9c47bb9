"""A finding's curves and its nearness to gimbal lock, as inline SVG."""

from collections.abc import Callable, Sequence
from html import escape

import numpy as np

from ..findings import Plot
from ..unity.batch.arrays import Floats
from .wording import number

_LEFT, _RIGHT = 52, 640
_CURVES, _LOCK = (22, 132), (162, 202)
_AXIS = 218

Scale = Callable[[Floats | float], Floats]


def plot_svg(plot: Plot, faulty: tuple[float, float] | None) -> str:
    frames = np.array(plot.frames, dtype=np.float64)
    if len(frames) < 2 or not plot.curves:
        return ""
    across = _scale(frames[0], frames[-1], _LEFT, _RIGHT)
    values = np.nan_to_num(np.array(list(plot.curves.values())), posinf=0.0, neginf=0.0)
    margin = 1.0 if np.ptp(values) < 1e-6 else 0.0
    unit, digits = ("", 2) if "W" in plot.curves else ("°", 0)
    parts = []
    if faulty is not None:
        start, end = across(np.array(faulty))
        width, height = max(end - start, 3), _LOCK[1] - _CURVES[0]
        parts.append(f'<rect class="faulty" x="{start:.0f}" y="{_CURVES[0]}" width="{width:.0f}" height="{height}"/>')
    low, high = values.min() - margin, values.max() + margin
    parts += _frame(_CURVES, f"{number(low, digits)}{unit}", f"{number(high, digits)}{unit}", "Rotation curves")
    for place, (name, curve) in enumerate(zip(plot.curves, values, strict=True)):
        style = escape(name[:1].lower())
        parts.append(_line(style, across(frames), _scale(low, high, *_CURVES[::-1])(curve)))
        parts.append(_text(_RIGHT - 18 * (len(values) - 1 - place), _CURVES[0] - 7, name, f"end {style}"))
    if plot.lock_distance:
        distance = np.nan_to_num(plot.lock_distance)
        parts += _frame(_LOCK, "0°", "90°", f"Distance from gimbal lock: {number(distance.min(), 1)}° at the nearest")
        parts.append(_line("lock", across(frames), _scale(0, 90, *_LOCK[::-1])(distance)))
    parts += _frame_labels(across, (*(faulty or ()), frames[0], frames[-1]))
    label = "Rotation curves and distance from gimbal lock, with the faulty frames shaded"
    return f'<svg viewBox="0 0 660 224" role="img" aria-label="{label}">{"".join(parts)}</svg>'


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda values: np.asarray(np.interp(values, (low, high), (start, end)))


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text class="{style}" x="{x:.0f}" y="{y:.0f}">{escape(text)}</text>'


def _frame(span: tuple[int, int], low: str, high: str, title: str) -> list[str]:
    top, bottom = span
    return [
        f'<path class="grid" d="M{_LEFT} {top}H{_RIGHT}M{_LEFT} {bottom}H{_RIGHT}"/>',
        _text(_LEFT, top - 7, title),
        _text(_LEFT - 6, top + 4, high, "end"),
        _text(_LEFT - 6, bottom + 4, low, "end"),
    ]


def _line(style: str, xs: Floats, ys: Floats) -> str:
    """A point within a level run adds nothing but size."""
    ys = ys.round(1)
    kept = np.r_[True, (ys[1:-1] != ys[:-2]) | (ys[1:-1] != ys[2:]), True]
    points = " ".join(f"{x:g},{y:g}" for x, y in zip(xs[kept].round().tolist(), ys[kept].tolist(), strict=True))
    return f'<polyline class="{style}" points="{points}"/>'


def _frame_labels(across: Scale, frames: Sequence[float]) -> list[str]:
    """Earlier ones win where two would overlap."""
    placed: dict[float, float] = {}
    for frame in frames:
        x = float(across(frame))
        if all(abs(x - other) > 36 for other in placed):
            placed[x] = frame
    labels = [_text(x, _AXIS, number(frame, 1), "middle") for x, frame in placed.items()]
    return [_text(0, _AXIS, "Frame"), *labels]
