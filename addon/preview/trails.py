"""Draws a comparison of paths: ghosts of a shape along each path, and the trail of the part that sweeps furthest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.matrices import affine
from .drawing import KEY_POSE, NEUTRAL, WARNING, Caption, Colour, Drawing, Ghost, Marker, Pen, polyline
from .meshes import Mesh, Singles, cone, spheres
from .paths import PHASES, SAMPLES_IN_A_TICK, Method, Path

# Points that sweep this share of the furthest one's distance belong to the same edge or tip.
_TIED = 0.985
# Of two opposite tips that sweep nearly alike, the one that passes the front is taken: artists look from there.
_NEARLY, _FRONT = 0.85, np.array([0.3, -1.0, 0.5])
# Points with less than this share of the full opacity cannot be the tip: the eye does not follow a limb's faded end.
_SOLID = 0.3
# Paths often share one arc, so each has a lane this share of the tip's reach beyond the last.
LANE = 0.06
# A shape with more `Tip.roundness` than this surrounds its axis.
_ROUND = 0.33
_KEY_OPACITY, _IN_BETWEEN_OPACITY, _PRESENT_OPACITY = 0.17, 0.32, 0.85
# Degrees. Ghosts that are nearer to each other than this only blur.
_LEAST_GAP = 14.0
# A miniature's radius, as a share of the tip's reach.
_MINIATURE = 0.34


class Tip(NamedTuple):
    """The part of a shape that sweeps furthest, in the shape's own space."""

    point: Floats
    outward: Floats
    """The vector to `point` from the axis that the shape mainly turns about."""
    roundness: float
    """From 0 for a shape that lies to one side of that axis, as a door does, to 1 for one that fills a circle."""


def furthest_sweeping(shape: Mesh, motions: Sequence[Floats]) -> Tip:
    """Find the part of a shape that sweeps furthest as it turns. Each motion is (N, 4, 4) world matrices.

    Where a whole edge sweeps equally far, as a door's does, it is the middle of that edge.
    """
    steps = np.nan_to_num(np.concatenate([np.diff(world[:, :3, :3], axis=0) for world in motions]))
    # For a turn about one axis, this comes to the projection onto the plane of the turn.
    form = np.einsum("nij,nik->jk", steps, steps)
    form = 2 * form / np.trace(form) if np.trace(form) > 1e-12 else np.eye(3)
    points = shape.positions[shape.opacities >= _SOLID * shape.opacities.max()]
    squared_sweeps = np.nan_to_num(np.einsum("ij,ij->i", points @ form.astype(np.float32), points))
    best = squared_sweeps.argmax()
    opposite_sweeps = squared_sweeps * (points @ (form @ points[best]).astype(np.float32) < 0)
    if opposite_sweeps.max() > _NEARLY**2 * squared_sweeps[best]:
        frontward = _FRONT @ motions[-1][:, :3, :3].mean(axis=0)
        best = max(best, opposite_sweeps.argmax(), key=lambda index: points[index] @ frontward)
    furthest, least = points[best].astype(np.float64), _TIED**2 * squared_sweeps[best]
    tied = points[squared_sweeps >= least].astype(np.float64)
    # A propeller has two tips, and a wheel a whole rim: keep to the side of the furthest point.
    same_side = tied[tied @ form @ furthest >= 0.95 * least]
    point = (same_side.min(axis=0) + same_side.max(axis=0)) / 2 if len(same_side) else furthest
    return Tip(point, form @ point, _roundness(points, form))


def _roundness(points: Singles, form: Floats) -> float:
    """How far the points reach in their shortest direction in the plane of the turn, as a share of their longest."""
    plane = np.linalg.eigh(form)[1][:, 1:].T
    radians = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    directions = np.column_stack([np.cos(radians), np.sin(radians)]) @ plane
    reaches = (directions.astype(np.float32) @ points.T).max(axis=1)
    return max(float(reaches.min() / (reaches.max() or 1.0)), 0.0)


class Trail(NamedTuple):
    name: str
    colour: Colour
    path: Path
    is_played: bool = False
    """Whether the real object is on it at the playhead, and so needs no ghost there."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several ways for one shape to turn."""

    shape: Mesh
    trails: tuple[Trail, ...]
    ends: tuple[str, str]
    """The captions of the start and the end."""
    names_trails: bool = False
    """Whether each trail has its name written beside it."""

    @cached_property
    def tip(self) -> Tip:
        """The part of the shape that the trails follow."""
        return furthest_sweeping(self.shape, [trail.path.world for trail in self.trails])

    def in_lane(self, lane: float) -> Floats:
        """A point in the shape's space, some lanes beyond the tip. Each trail has a lane, so none hides another."""
        return self.tip.point + LANE * lane * self.tip.outward

    def points(self, lane: int) -> Floats:
        """Where the trail with this index runs in the world."""
        return batch.multiply_point_3x4(self.trails[lane].path.world, self.in_lane(lane))

    @cached_property
    def reach(self) -> float:
        """The tip's distance from the axis that it turns about, in the world."""
        return float(batch.magnitude(batch.multiply_vector(self.trails[0].path.world, self.tip.outward)).max())

    @cached_property
    def turns_on_the_spot(self) -> bool:
        """Whether the shape surrounds its axis and goes nowhere, so that its ghosts would all lie inside each other."""
        travel = batch.magnitude(np.ptp(self.trails[0].path.world[:, :3, 3], axis=0))
        turn = max(trail.path.turn for trail in self.trails)
        return self.tip.roundness > _ROUND and turn > 1 and bool(travel < 3 * self.reach)


def _ghosts_along(comparison: Comparison, count: int) -> Iterator[Ghost]:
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
    """Shrink `matrix` and move it out past the tip, into the first ring that has room. Adds its centre to `centres`."""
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
        drawing.ghosts += _ghosts_along(comparison, ghosts)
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
