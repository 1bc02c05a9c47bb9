"""Plans the keys for another rotation mode."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from ..unity.batch.euler import EULER_ORDERS, signed_euler
from .curves import BEZIER, CONSTANT, LINEAR
from .flips import Flip, find_flips, short_way
from .rotations import QUATERNION, channels_of, is_euler, poses_of
from .tracks import Motion, Track

# Degrees. A longer turn between two keys gets more keys, each this far from the next.
_LONGEST_TURN, _ADDED_TURN = 150.0, 30.0
_SAMPLED_TURN = 10.0
_MOST_SAMPLES = 100_000


class Keys(NamedTuple):
    times: Floats
    values: Floats
    interpolations: Indices


def ranked_orders(motions: Sequence[Motion]) -> list[tuple[str, float]]:
    """Each Euler order with the nearest that these motions come to its lock, the safest first."""
    shares = np.linspace(0, 1, 5)[:, None]
    paths = [motion.poses.rotations for motion in motions]
    between = [batch.even_slerp(path[:-1], path[1:], shares).reshape(-1, 4) for path in paths]
    rotations = np.concatenate([*paths, *between])
    distances = {
        order: float(batch.lock_distance(signed_euler(rotations, order), order).min()) for order in EULER_ORDERS
    }
    return sorted(distances.items(), key=lambda pair: -round(pair[1], 1))


def certain_flips(track: Track, flip_angle: float) -> list[Flip]:
    """The flips among all of a track's keys that cannot have been meant, if mending them keeps every key's pose."""
    whole = replace(track, span=(track.times[0], track.times[-1]))
    flips = [flip for flip in find_flips(whole, flip_angle) if not flip.doubt]
    poses = (poses_of(values, track.mode).rotations for values in (track.values, _shortened(track, flips).values))
    return flips if batch.angle_between(*poses).max() < 1e-3 else []


def rekeyed(track: Track, mode: str, flips: Sequence[Flip] = ()) -> Keys:
    """The same poses at the same times in another mode. `flips` take the short way, and every other turn stays."""
    track = _shortened(track, flips) if flips else track
    times, last_of = _fine_times(track)
    rotations = poses_of(track.at(times), track.mode).rotations
    values = channels_of(rotations, mode)
    travelled = np.append(0.0, np.cumsum(batch.angle_between(rotations[:-1], rotations[1:])))
    chosen: dict[int, int] = {}
    for key, (start, end) in enumerate(pairwise(last_of)):
        changing = track.interpolations[key][track.values[key] != track.values[key + 1]]
        chosen[start] = int(changing.max() if changing.size else track.interpolations[key].max())
        turn, stretch = travelled[end] - travelled[start], slice(start, end + 1)
        if chosen[start] != CONSTANT and _needs_keys(turn, values[stretch], mode):
            marks = np.linspace(travelled[start], travelled[end], int(max(turn / _ADDED_TURN, 3)) + 2)[:-1]
            chosen |= dict.fromkeys(np.clip(np.searchsorted(travelled, marks), start, end - 1).tolist(), LINEAR)
    chosen[last_of[-1]] = next(reversed(chosen.values()), BEZIER)
    return Keys(times[list(chosen)], values[list(chosen)], np.array(list(chosen.values())))


def _shortened(track: Track, flips: Sequence[Flip]) -> Track:
    factors, offsets = short_way(track, flips)
    curves = (
        curve and curve.with_keys_of(track.times, factors[:, index], offsets[:, index])
        for index, curve in enumerate(track.curves)
    )
    return replace(track, curves=tuple(curves))


def _fine_times(track: Track) -> tuple[Floats, list[int]]:
    """Times close enough to follow every turn, and the index of each key among them."""
    sweep = np.abs(np.diff(poses_of(track.values, track.mode).angles, axis=0)).sum(axis=1)
    counts = np.clip(3 * sweep / _SAMPLED_TURN, 16, _MOST_SAMPLES).astype(np.intp)
    if track.mode == QUATERNION:
        # Keys of opposite sign do most of their turn in a moment, halfway between them.
        counts[batch.dot(track.values[:-1], track.values[1:]) < 0] = 512
    counts[(track.interpolations == CONSTANT).all(axis=1)] = 1
    stretches = zip(track.times, track.times[1:], counts, strict=False)
    times = [np.linspace(start, end, count, endpoint=False) for start, end, count in stretches]
    return np.concatenate([*times, track.times[-1:]]), [0, *np.cumsum(counts).tolist()]


def _needs_keys(turn: float, values: Floats, mode: str) -> bool:
    """Euler angles hold any turn about one axis, but may swing wide where the path passes their lock."""
    if not is_euler(mode):
        return turn > _LONGEST_TURN
    swings = np.degrees(np.ptp(values, axis=0))
    return bool((swings > 0.01).sum() > 1 and max(turn, swings.max()) > _LONGEST_TURN)
