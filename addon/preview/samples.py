"""The poses of an object or a bone that were read at some frames, and its motion between them."""

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from ..unity.batch.matrices import handedness
from .paths import PHASES, Timing
from .poses import Trajectory

# The fewest samples from one key to the next, and how many a frame gets if that is more.
_FEWEST, _IN_A_FRAME = 24, 4

Sample = tuple[Floats, Floats, Floats]
"""One row of a Trajectory."""


def frames_to_sample(timing: Timing) -> list[float]:
    first, last = timing.keys
    count = int(np.clip(_IN_A_FRAME * (last - first), _FEWEST, len(PHASES) - 1))
    return np.union1d(np.linspace(first, last, count + 1).round(4), timing.whole_frames).tolist()


def trajectory_from(samples: dict[float, Sample], timing: Timing) -> Trajectory | None:
    """The motion at `timing.frames`, or None while some of the `frames_to_sample` are missing."""
    frames = frames_to_sample(timing)
    if not all(frame in samples for frame in frames):
        return None
    above, local, channels = map(np.array, zip(*(samples[frame] for frame in frames), strict=True))
    places = np.interp(timing.frames, frames, np.arange(len(frames)))
    before = np.minimum(places.astype(np.intp), len(frames) - 2)
    shares = places - before
    return Trajectory(
        _between(above, before, shares),
        _between(local, before, shares),
        channels[before] + shares[:, None] * np.diff(channels, axis=0)[before],
    )


def _between(matrices: Floats, before: Indices, shares: Floats) -> Floats:
    """Matrices part of the way to the next. Their rotation is slerped, so that a flip does not shrink them."""
    signs = np.where(np.arange(3) == 0, handedness(matrices)[:, None], 1.0)
    positions, rotations, _ = batch.decompose(matrices, signs)
    rest = batch.inverse(batch.trs(positions, rotations, np.ones(3))) @ matrices
    turned = batch.trs(
        batch.vector_lerp(positions[before], positions[before + 1], shares),
        batch.even_slerp(rotations[before], rotations[before + 1], shares),
        np.ones(3),
    )
    return turned @ (rest[before] + shares[:, None, None] * np.diff(rest, axis=0)[before])
