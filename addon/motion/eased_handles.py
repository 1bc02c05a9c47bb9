"""Places the handles that give the keys of a new rotation mode the ease of the old ones."""

from dataclasses import replace

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, ratio
from ..unity.batch.vectors import unit
from .curves import BEZIER, SAME_FRAME
from .ease import STILL, Ease
from .in_betweens import Fit
from .keyframes import ALIGNED, FREE, Keyframes, Points, with_automatic_handles
from .rotations import QUATERNION, channels_near, poses_of, rewriting

# Automatic handles stay unless they change the speed at their key by more than the first share of the speed beside
# it, or double it. In a spin they may only change it by the second.
_SPEED_CHANGE, _UNSEEN_SPEED_CHANGE = 0.35, 0.01


def place_handles(points: Points, ease: Ease, values: Floats, mode: str, fits: dict[int, Fit]) -> None:
    """Give every key the aligned or free handles that keep its ease."""
    offsets = _offsets(ease, values, mode)
    for key, fit in fits.items():
        thirds = np.diff(fit.times)[[0, -1], None] / 3
        offsets[:, key, :, 0], offsets[:, key, :, 1] = thirds, thirds * fit.slopes[[0, -1]]
    # From here on, arrays have the left side of every key and then the right side.
    sides = np.stack([np.concatenate([offsets[0, :1], offsets[1]]), np.concatenate([offsets[0], offsets[1, -1:]])])
    is_bezier = np.pad(points["interpolation"][:-1, 0] == BEZIER, 1)
    is_fitted = np.isin(np.arange(-1, len(points)), list(fits))
    old_slopes, slopes = ease.slopes.copy(), ratio(sides[..., 1], sides[..., 0])
    if any(keys.is_cyclic for keys in ease.keyframes if keys) and _end_as_they_start(values, mode):
        factor = rewriting(values[-1], values[0], mode)[0]
        slopes[0, 0], slopes[1, -1] = slopes[0, -1] * factor, slopes[1, 0] * factor
        old_slopes[0, 0], old_slopes[1, -1] = old_slopes[0, -1], old_slopes[1, 0]
        is_bezier[[0, -1]], is_fitted[[0, -1]] = is_bezier[[-2, 1]], is_fitted[[-2, 1]]

    # A key that the motion ran through without a kink gets one slope. A fitted side, or the only Bézier, decides it.
    kink, speed = batch.magnitude(old_slopes[0] - old_slopes[1]), batch.magnitude(old_slopes).max(axis=0)
    weights = np.stack([is_bezier[:-1] * (1 + 1e6 * is_fitted[:-1]), is_bezier[1:] * (1 + 1e6 * is_fitted[1:])])
    is_smooth = ((kink <= 0.02 * speed + STILL) | ~weights.all(axis=0)) & (sides[..., 0] > 0).all(axis=(0, 2))
    shared = ratio((weights[..., None] * slopes).sum(axis=0), weights.sum(axis=0)[:, None])
    sides[..., 1] = np.where(is_smooth[:, None], sides[..., 0] * shared, sides[..., 1])
    points["handle_left"], points["handle_right"] = points["co"] - sides[0], points["co"] + sides[1]
    was_free = (ease.keys["handle_left_type"] == FREE) | (ease.keys["handle_right_type"] == FREE)
    points["handle_left_type"] = points["handle_right_type"] = np.where(is_smooth & ~was_free, ALIGNED, FREE)[:, None]


def _end_as_they_start(values: Floats, mode: str) -> bool:
    return bool(batch.angle_between(*poses_of(values[[0, -1]], mode).rotations) < 0.01)


def _offsets(ease: Ease, values: Floats, mode: str) -> Floats:
    """(2, S, channels, 2): the handles at the start and the end of each stretch, on the direct way between its keys."""
    offsets = np.empty((2, len(values) - 1, values.shape[1], 2))
    offsets[..., 0] = (ease.shares[..., 0] * np.diff(ease.times))[..., None]
    for side, (own, way) in enumerate(((slice(-1), 1.0), (slice(1, None), -1.0))):
        starts, ends, shares = values[own], values[1:] if side == 0 else values[:-1], ease.shares[side, :, 1:]
        tips = starts + shares * (ends - starts)
        if mode == QUATERNION:
            # Along the arc and not its chord, so that the turn leaves the key at the speed that it had. The arc's
            # tangent does that best, but a long handle on it would fall short of its share of the way.
            arcs = np.arccos(np.clip(batch.dot(starts, ends), -1.0, 1.0))[:, None] * shares
            tangents = unit(ends - batch.dot(starts, ends)[:, None] * starts)
            tips = np.where(shares < 0.6, starts + tangents * arcs, starts * np.cos(arcs) + tangents * np.sin(arcs))
        swollen = poses_of(ease.values[own] + way * ease.swells[side], ease.track.mode).rotations
        swells = (channels_near(swollen, mode, starts) - starts) * ease.swells[side].any(axis=1, keepdims=True)
        offsets[side, ..., 1] = way * (tips - starts + swells)
    return offsets


def stay_automatic(
    points: Points, like: Keyframes, ease: Ease, mode: str, is_spin: Flags, is_flip: Flags, fitted: list[int]
) -> Flags:
    """The keys whose automatic handles keep the ease as well as the handles of `points` do.

    Blender works automatic handles out for each channel by itself, so new channels may run through a key at which the
    old ones stopped. Beside a flip the old speed means nothing, and between baked frames nobody sees it.
    """

    def beside(stretches: Flags | Floats) -> Floats:
        """(2, K): the value of the stretch before each key, and of the one after it."""
        return np.stack([np.append(0.0, stretches), np.append(stretches, 0.0)])

    spans, rotations = np.diff(ease.times), poses_of(points["co"][..., 1], mode).rotations
    usual_speed = beside(batch.angle_between(rotations[:-1], rotations[1:]) / spans).max(axis=0)
    is_seen = beside((points["interpolation"][:-1, 0] == BEZIER) & (spans > 1 + SAME_FRAME)) > 0
    is_seen &= ~beside(is_flip).any(axis=0)
    wanted = _speeds(points, mode)
    leeway = np.minimum(_SPEED_CHANGE * usual_speed, wanted) * ~beside(is_spin).any(axis=0)
    allowed = leeway + _UNSEEN_SPEED_CHANGE * usual_speed + 1e-3
    is_automatic = ease.is_automatic & ~beside(np.isin(np.arange(len(spans)), fitted)).any(axis=0)
    while True:
        tried = points.copy()
        for name in ("handle_left_type", "handle_right_type"):
            tried[name][is_automatic] = ease.keys[name][is_automatic, None]
        tried = np.column_stack([with_automatic_handles(replace(like, points=column)).points for column in tried.T])
        is_off = is_automatic & (is_seen & (np.abs(_speeds(tried, mode) - wanted) > allowed)).any(axis=0)
        if not is_off.any():
            return is_automatic
        is_automatic = is_automatic & ~is_off


def _speeds(points: Points, mode: str) -> Floats:
    """(2, K): the degrees a frame that the left and the right handles of (K, channels) keys give the rotation."""
    moment, values = 1e-3, points["co"][..., 1]
    offsets = (points[name] - points["co"] for name in ("handle_left", "handle_right"))
    later = (poses_of(values + moment * ratio(offset[..., 1], offset[..., 0]), mode) for offset in offsets)
    return (
        np.stack([batch.angle_between(poses.rotations, poses_of(values, mode).rotations) for poses in later]) / moment
    )
