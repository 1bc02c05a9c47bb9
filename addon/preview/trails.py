"""Draws a comparison of paths: ghosts of the shape along each, and the trail of its furthest part."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.matrices import affine
from .comparison import LANE, Comparison
from .drawing import KEY_POSE, NEUTRAL, WARNING, Caption, Colour, Drawing, Ghost, Marker, Pen, polyline
from .meshes import cone, spheres
from .paths import PHASES, SAMPLES_IN_A_TICK, Method, Path

_KEY_OPACITY, _IN_BETWEEN_OPACITY, _PRESENT_OPACITY = 0.17, 0.32, 0.85
# Degrees. Ghosts that are nearer to each other than this only blur.
_LEAST_GAP = 14.0
# A miniature's radius, as a share of the tip's reach.
_MINIATURE = 0.34


def ghosts_along(comparison: Comparison, count: int) -> Iterator[Ghost]:
    """Ghosts at the two ends, and up to `count` more along each trail. One that would lie on another is left out.

    What turns on the spot gets miniatures beside its trails instead, since ghosts at full size would bury it.
    """
    stops = [(0, comparison.trails[-1].path.at(end), KEY_POSE, _KEY_OPACITY) for end in (0, 1)]
    # The second trail is the slerp or the fix, so its ghosts win where two would overlap.
    for ring, (_, colour, path, _) in enumerate(comparison.trails[1::-1] + comparison.trails[2:]):
        stops += [(ring, path.at(phase), colour, _IN_BETWEEN_OPACITY) for phase in _even_phases(path, count)]
    shown: list[Floats] = []
    centres: list[Floats] = []
    for ring, matrix, colour, opacity in stops:
        if _overlaps(matrix, shown, comparison.reach):
            continue
        shown.append(matrix)
        if not comparison.turns_on_the_spot:
            yield Ghost(comparison.shape, matrix, colour, opacity)
        elif (small := _miniature(comparison, matrix, ring, centres)) is not None:
            yield Ghost(comparison.shape, small, colour, 2.1 * opacity)


def phase_drawing(comparisons: Iterable[tuple[Comparison, float]]) -> Drawing:
    """A strong ghost on each trail, at a phase from 0 to 1."""
    drawing = Drawing()
    for comparison, phase in comparisons:
        opacity = _IN_BETWEEN_OPACITY if comparison.turns_on_the_spot else _PRESENT_OPACITY
        for trail in comparison.trails:
            if 0 < phase < 1 and not trail.is_played:
                drawing.ghosts.append(Ghost(comparison.shape, trail.path.at(phase), trail.colour, opacity))
    return drawing


def _even_phases(path: Path, count: int) -> Floats:
    """Phases that divide the turn evenly. Easing would crowd ghosts at equal times into the ends."""
    steps = np.linalg.norm(np.diff(path.world[:, :3, :3], axis=0), axis=(1, 2)) + 1e-9
    travelled = np.append(0.0, np.cumsum(steps))
    return np.interp(np.linspace(0, travelled[-1], count + 2)[1:-1], travelled, PHASES)


def _overlaps(matrix: Floats, others: Sequence[Floats], reach: float) -> bool:
    if not others:
        return False
    columns = np.swapaxes(others, 1, 2)[..., :3]
    is_aligned = batch.vector_angle(columns[:, :3], matrix[:3, :3].T).max(axis=1) < _LEAST_GAP
    return bool((is_aligned & (batch.magnitude(columns[:, 3] - matrix[:3, 3]) < np.radians(_LEAST_GAP) * reach)).any())


def _miniature(comparison: Comparison, matrix: Floats, outermost: int, centres: list[Floats]) -> Floats | None:
    """`matrix` shrunk and moved out past the tip, into the first ring that has room. Adds its centre to `centres`."""
    shape = comparison.shape
    scale = _MINIATURE * float(batch.magnitude(comparison.tip.outward)) / (shape.radius or 1.0)
    for ring in range(outermost + 1):
        beside = comparison.in_lane(len(comparison.trails) + _MINIATURE * (1.3 + 1.8 * ring) / LANE)
        centre = batch.multiply_point_3x4(matrix, beside)
        if all(batch.magnitude(centre - other) > 1.45 * _MINIATURE * comparison.reach for other in centres):
            centres.append(centre)
            return matrix @ affine(scale * np.eye(3), beside - scale * shape.centre)
    return None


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
