"""Several ways for one shape to turn, and where their trails run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from .drawing import Colour
from .meshes import Mesh, Singles
from .paths import Path

# Points that sweep this share of the furthest one's distance belong to the same edge or tip.
_TIED = 0.985
# Of two opposite tips that sweep nearly alike, the one that passes the front is taken: artists look from there.
_NEARLY, _FRONT = 0.85, np.array([0.3, -1.0, 0.5])
# A limb's faded end is not what the eye follows.
_SOLID = 0.3
# Paths often share one arc, so each has a lane this share of the tip's reach beyond the last.
LANE = 0.06
_ROUND = 0.33


class Tip(NamedTuple):
    """The part of a shape that sweeps furthest, in the shape's own space."""

    point: Floats
    outward: Floats
    """The way there from the axis that it mainly turns about."""
    roundness: float
    """From 0 for a shape that lies to one side of that axis, as a door does, to 1 for one that fills a circle."""


def furthest_sweeping(shape: Mesh, motions: Sequence[Floats]) -> Tip:
    """Find the tip. Each motion is (N, 4, 4) world matrices, whose travel does not count.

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
        """A point in the shape's own space. Lane 0 is the tip itself."""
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
