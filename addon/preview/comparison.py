"""Several ways for one shape to turn, and where their trails run."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from .drawing import Colour
from .meshes import Mesh
from .paths import Path
from .sweep import Tip, furthest_sweeping

# Paths often share one arc, so each has a lane this share of the tip's reach beyond the last.
LANE = 0.06
_ROUND = 0.33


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
