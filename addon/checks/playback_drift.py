"""`playback-drift`: Unity's resampled clip leaves Blender's motion."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..motion.playback import unity_playback
from ..motion.tracks import Motion, runs
from ..settings.checking import Thresholds
from ..unity import batch
from .fault import Fault, during, joined, whole_frames

# Unity's slopes carry a fault into the frames on either side.
REACH = 1.25
# Degrees. Less than this, and only between frames, is lost in a fast move such as a run.
_PLAIN_TO_SEE = 30.0


def playback_drifts(motion: Motion, drift_angle: float, explained: Sequence[Fault]) -> Iterator[Fault]:
    frames, rotations = motion.frames, motion.poses.rotations
    on_the_grid = len(frames) == 2 * (frames[-1] - frames[0]) + 1
    if on_the_grid and 2 * motion.turns.max(initial=0.0) < drift_angle:
        return
    played = unity_playback(rotations[frames == np.floor(frames)], frames - frames[0])
    off = batch.angle_between(played, rotations)[:-1] * ~motion.near_a_step(REACH)
    stretches = (
        (whole_frames(frames[start], frames[end - 1]), off[start:end].max()) for start, end in runs(off > drift_angle)
    )
    unexplained = (found for found in stretches if not any(fault.overlaps(found[0], REACH) for fault in explained))
    for span, size in joined(unexplained, gap=4):
        predicate = f"plays about {size:.0f}° off in Unity {during(span)}, as Unity keeps only one pose for each frame"
        advice = "Spread the move over more frames, with its keys on whole frames."
        # A limit that a team has set is one that it wants kept.
        is_plain = size >= _PLAIN_TO_SEE or drift_angle != Thresholds.drift_angle
        yield Fault("playback-drift", "warning" if is_plain else "note", span, predicate, advice, degrees=float(size))
