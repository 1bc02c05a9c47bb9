"""`fast-spin`: more than half a turn within a frame."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..motion.tracks import Motion, runs
from ..unity.batch.arrays import Floats
from .fault import Fault, during, joined


def fast_spins(motion: Motion, spin_angle: float, explained: Sequence[Fault]) -> Iterator[Fault]:
    start = motion.frames[0]
    turns = _turns(motion) * ~motion.near_a_step()
    for fault in explained:
        assert fault.frames is not None
        turns[slice(*np.searchsorted(motion.frames, np.array(fault.frames) - 1e-3))] = 0.0
    by_frame = np.bincount((motion.frames[:-1] - start).astype(np.intp), turns)
    stretches = (
        ((start + first, start + end), by_frame[first:end].max()) for first, end in runs(by_frame > spin_angle + 0.01)
    )
    for frames, fastest in joined(stretches, gap=2):
        predicate = f"turns up to {fastest:,.0f}° within a frame {during(frames)}, so Unity plays it backward or still"
        advice = "Spread the turn over more frames, or spin it by a script in Unity."
        yield Fault("fast-spin", "warning", frames, predicate, advice, degrees=float(fastest))


def _turns(motion: Motion) -> Floats:
    """Degrees between samples. Poses tell up to half a turn, and angles more, unless they only wrapped around."""
    written = np.diff(motion.poses.angles, axis=0)
    if not (np.abs(written) > 180).any():
        return motion.turns.copy()
    around = np.pad(written, ((1, 1), (0, 0)))
    sustained = 3 * np.maximum(around[:-2] * written, around[2:] * written) > written * written
    return np.maximum(motion.turns, np.where(sustained & (np.abs(written) > 180), np.abs(written), 0.0).max(axis=1))
