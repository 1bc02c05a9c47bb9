"""Draws paths: the trail of the tip, its ticks, and ghosts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from .drawing import METHOD_COLOURS, NEUTRAL, WARNING, Caption, Drawing, Pen, placed
from .paths import METHODS, SAMPLES_IN_A_TICK, Method, Path, Paths
from .shapes import Figure, polyline

METHOD_NAMES: dict[Method, str] = {
    "blender": "Blender",
    "slerp": "Slerp",
    "lerp": "Lerp",
    "euler": "Euler Lerp",
    "playback": "Unity Playback",
}
# Several paths share one arc, so each lies this much of the tip's length beyond the one before.
_LANE = 0.09


@dataclass(frozen=True, eq=False)
class Preview:
    figure: Figure
    paths: Paths
    ends: tuple[str, str]
    """The captions of its start and its end."""


def trail(path: Path, tip: Floats) -> Floats:
    return batch.multiply_point_3x4(path.world, tip)


def ticks(path: Path, tip: Floats) -> Floats:
    """Short lines across the trail, at equal steps of time."""
    return placed(path.world[::SAMPLES_IN_A_TICK], np.outer((1 - _LANE / 3, 1 + _LANE / 3), tip)[None])


def trails_drawing(previews: Iterable[Preview], methods: Iterable[Method], ghosts: int, lock_angle: float) -> Drawing:
    drawing, shown = Drawing(), [method for method in METHODS if method in methods]
    marks = {}
    for preview in previews:
        lanes = _lanes(preview, shown)
        for method, path, tip in lanes:
            colour, lines = METHOD_COLOURS[method], polyline(trail(path, tip))
            drawing.legend[METHOD_NAMES[method]] = colour
            drawing.add(Pen(colour, 2.5), np.concatenate([lines, ticks(path, tip)]))
            if ghosts:
                stops = np.array([path.at(phase) for phase in np.linspace(0, 1, ghosts + 2)[1:-1]])
                drawing.add(Pen(colour, 1.0, 0.14), placed(stops, preview.figure.lines))
            if path.lock_distance is not None and (locked := _locked(path.lock_distance, lock_angle)).any():
                drawing.add(Pen(WARNING, 7.0), lines[locked])
                marks["Near gimbal lock"] = WARNING
        for _, path, tip in lanes[-1:]:
            points = trail(path, tip * (1 + _LANE))[[0, -1]]
            drawing.captions += [Caption(point, end, NEUTRAL) for point, end in zip(points, preview.ends, strict=True)]
    drawing.legend |= marks
    return drawing


def phase_drawing(previews: Iterable[tuple[Preview, float]], methods: Iterable[Method]) -> Drawing:
    """Each preview's in-between at its phase, with a pointer to its trail."""
    drawing, shown = Drawing(), [method for method in METHODS if method in methods]
    for preview, phase in previews:
        for method, path, tip in _lanes(preview, shown):
            lines = np.concatenate([preview.figure.lines, np.outer((0.0, 1.0), tip)[None]])
            drawing.add(Pen(METHOD_COLOURS[method], 1.2, 0.8), placed(path.at(phase), lines))
    return drawing


def _lanes(preview: Preview, shown: list[Method]) -> list[tuple[Method, Path, Floats]]:
    present = (method for method in shown if method in preview.paths)
    return [
        (method, preview.paths[method], preview.figure.tip * (1 + _LANE * lane)) for lane, method in enumerate(present)
    ]


def _locked(distance: Floats, lock_angle: float) -> Flags:
    return np.minimum(distance[:-1], distance[1:]) <= lock_angle
