"""Draws a comparison of paths: ghosts of the shape along each, and the trail of its furthest part."""

from collections.abc import Sequence

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from .comparison import LANE, Comparison
from .drawing import NEUTRAL, WARNING, Caption, Colour, Drawing, Marker, Pen
from .ghosts import ghosts_along
from .meshes import cone, spheres
from .paths import SAMPLES_IN_A_TICK, Method
from .shapes import polyline

METHOD_NAMES: dict[Method, str] = {
    "blender": "Blender",
    "slerp": "Slerp",
    "lerp": "Lerp",
    "euler": "Euler Lerp",
    "playback": "Unity Playback",
}
# A bead's radius, as a share of the tip's reach.
_BEAD = 0.014
# Dark, so that a trail shows on a light theme and over a light model.
_CASING = Pen((0.05, 0.05, 0.06), 5.5, 0.55)


def trails_drawing(comparisons: Sequence[Comparison], ghosts: int, lock_angle: float) -> Drawing:
    """The trails, with ghosts at the two ends and up to `ghosts` more along each. The first has captions."""
    drawing, near_lock = Drawing(), False
    if comparisons:
        _add_captions(drawing, comparisons[0])
    for comparison in comparisons:
        drawing.ghosts += ghosts_along(comparison, ghosts)
        for lane, (name, colour, path, _) in enumerate(comparison.trails):
            points = comparison.points(lane)
            drawing.legend[name] = colour
            _add_trail(drawing, points, colour, _BEAD * comparison.reach)
            if path.lock_distance is not None:
                locked = np.minimum(path.lock_distance[:-1], path.lock_distance[1:]) <= lock_angle
                drawing.add(Pen(WARNING, 9.0), polyline(points)[locked])
                near_lock |= bool(locked.any())
    if near_lock:
        drawing.legend["Near gimbal lock"] = WARNING
    return drawing


def beads(points: Floats) -> Floats:
    """The points of a trail at equal steps of time."""
    return points[::SAMPLES_IN_A_TICK]


def _add_trail(drawing: Drawing, points: Floats, colour: Colour, bead_radius: float) -> None:
    for pen in (_CASING, Pen(colour, 3.0)):
        drawing.add(pen, polyline(points))
    drawing.markers.append(Marker(spheres(beads(points)[:-1], bead_radius), colour))
    behind = np.flatnonzero(batch.magnitude(points - points[-1]) > 5 * bead_radius)
    if behind.size:
        base = points[-1] + 6 * bead_radius * batch.normalize(points[behind[-1]] - points[-1])
        drawing.markers.append(Marker(cone(base, points[-1], 2.2 * bead_radius), colour))


def _add_captions(drawing: Drawing, comparison: Comparison) -> None:
    beyond = comparison.in_lane(len(comparison.trails) + 0.7)
    start, end = batch.multiply_point_3x4(comparison.trails[-1].path.world[[0, -1]], beyond)
    if batch.magnitude(end - start) < LANE * comparison.reach:
        drawing.captions.append(Caption(start, " and ".join(comparison.ends), NEUTRAL))
    else:
        drawing.captions += [Caption(start, comparison.ends[0], NEUTRAL), Caption(end, comparison.ends[1], NEUTRAL)]
    for name, colour, path, _ in comparison.trails if comparison.names_trails else ():
        point = batch.multiply_point_3x4(path.at(0.5), comparison.in_lane(len(comparison.trails) + 3))
        drawing.captions.append(Caption(point, name, colour))
