"""Places the ghosts of a comparison."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.matrices import affine
from .comparison import LANE, Comparison
from .drawing import KEY_POSE, Drawing, Ghost
from .paths import PHASES, Path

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
