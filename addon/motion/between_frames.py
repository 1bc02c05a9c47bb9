"""Finds where Unity, which keeps one pose for each frame of a file, would leave Blender's motion between them."""

from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from .playback import unity_playback
from .tracks import runs

# A probe is a further sample between two keys. It lies at the golden section, so that no whole number of turns looks
# like standing still.
PROBE = 0.382

# A turn of this many degrees that comes back within a frame is a wrapped angle or a changed sign, and was not meant.
_FLIP_DEGREES = 150.0
_LONGEST_FLIP = 2
# In a wider turn from key to key, Unity strays by over 4°, though not where the probe is.
_WIDEST_TURN = 115.0
_STILL_DEGREES, _STILL_DISTANCE = 1e-3, 5e-3
# Nodes are measured in blocks of about this many samples, which bounds the memory that a long clip takes.
_SAMPLES_AT_ONCE = 10_000


class Strays(NamedTuple):
    """How far Unity's playback leaves Blender's motion. Each array is (frames, nodes), from one frame to the next."""

    degrees: Floats
    """The most that Unity's rotation is off. Infinite for a very wide turn, or a hop that lies between two keys."""
    steps: Flags
    """Where the rotation holds still and then jumps."""
    flips: Flags


def strays_of(positions: Floats, rotations: Floats, keys_per_frame: int) -> Strays:
    """Measure samples. Their first axis has a key, its probe, the next key and so on, and their second the nodes."""
    width = max(_SAMPLES_AT_ONCE // len(rotations), 1)
    blocks = (slice(first, first + width) for first in range(0, rotations.shape[1], width))
    measured = [_measured(positions[:, nodes], rotations[:, nodes], keys_per_frame) for nodes in blocks]
    degrees, steps, flips, hidden = (np.concatenate(each, axis=1) for each in zip(*measured, strict=True))
    # A flip also swings the node's children about, which is no move of theirs.
    return Strays(np.where(hidden & ~flips.any(axis=1, keepdims=True), np.inf, degrees), steps, flips)


def _measured(positions: Floats, rotations: Floats, keys_per_frame: int) -> tuple[Floats, Flags, Flags, Flags]:
    """The degrees, the steps, the flips and the hidden moves of some nodes, by frame."""
    keys, probes = np.ascontiguousarray(rotations[::2]), np.ascontiguousarray(rotations[1::2])
    to_probe, to_next = batch.angle_between(keys[:-1], probes), batch.angle_between(keys[:-1], keys[1:])
    degrees, times = np.zeros(to_probe.shape), np.arange(len(probes)) + PROBE
    turning = np.flatnonzero(np.maximum(to_probe, to_next).max(axis=0) > _STILL_DEGREES)
    degrees[:, turning] = batch.angle_between(unity_playback(keys[:, turning], times), probes[:, turning])

    def by_frame(values: np.ndarray) -> np.ndarray:
        return values.reshape(len(values) // keys_per_frame, keys_per_frame, values.shape[1]).max(axis=1)

    return (
        np.where(by_frame(to_next > _WIDEST_TURN), np.inf, np.nan_to_num(by_frame(degrees))),
        by_frame((to_probe <= _STILL_DEGREES) & (to_next > 50 * _STILL_DEGREES)),
        _flips_among(keys, to_next, keys_per_frame),
        by_frame(_hidden_moves(positions)),
    )


def _hidden_moves(positions: Floats) -> Flags:
    """Where a probe lies further from the straight way between two keys than any of the keys around it lie apart."""
    moves = np.diff(positions[::2], axis=0)
    off = batch.magnitude(positions[1::2] - positions[:-1:2] - PROBE * moves)
    lengths = np.pad(batch.magnitude(moves), ((1, 1), (0, 0)))
    return off > np.maximum.reduce([lengths[:-2], lengths[1:-1], lengths[2:]]) + _STILL_DISTANCE


def flips_of(keys: Floats, keys_per_frame: int) -> Flags:
    """For each frame and node, whether the node whirls around and back, though it turns far less before and after."""
    return _flips_among(keys, batch.angle_between(keys[:-1], keys[1:]), keys_per_frame)


def _flips_among(keys: Floats, turns: Floats, keys_per_frame: int) -> Flags:
    travelled = turns.reshape(len(turns) // keys_per_frame, keys_per_frame, keys.shape[1]).sum(axis=1)
    if not (flips := travelled > _FLIP_DEGREES).any():
        return flips
    whole = keys[::keys_per_frame]
    flips &= travelled > 3 * batch.angle_between(whole[:-1], whole[1:])
    padded = np.pad(travelled, ((1, 1), (0, 0)))
    for node in np.flatnonzero(flips.any(axis=0)).tolist():
        for start, end in runs(flips[:, node]):
            around = max(padded[start, node], padded[end + 1, node])
            if end - start > _LONGEST_FLIP or 3 * around > travelled[start:end, node].max():
                flips[start:end, node] = False
    return flips


def without_flips(rotations: Floats, frames: Floats, flips: Flags) -> Floats:
    """The rotations at `frames`, going the short way through each flip, as they do with one key for each frame."""
    mended, whole = rotations.copy(), np.flatnonzero(frames == np.floor(frames))
    for frame, node in np.argwhere(flips).tolist():
        start, end = whole[frame], whole[frame + 1]
        shares = frames[start + 1 : end] - frames[start]
        mended[start + 1 : end, node] = batch.slerp(rotations[start, node], rotations[end, node], shares)
    return mended
