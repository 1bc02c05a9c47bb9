"""Reads the ease of a rotation's keys apart from their values, so that other channels can be given the same ease."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..unity.batch.arrays import Flags, Floats, ratio
from .curves import BEZIER, CONSTANT, SAME_FRAME, slopes_beside
from .keyframes import GENERATED, KEY, Keyframes, Points, generated_keys, has_automatic_handles
from .tracks import Track, distinct

# A channel that changes by less than this stands still. In radians or in a unit quaternion, it is under 0.01°.
STILL = 5e-5


def progress(channels: Floats, start: Floats, end: Floats) -> Floats:
    """How far channel values have come, from 0 at the values of one key to 1 at the next. An overshoot passes 1."""
    return ratio(((channels - start) * (end - start)).sum(axis=-1), ((end - start) ** 2).sum(axis=-1))


def played(planned: Keyframes, track: Track, times: Floats) -> Floats:
    """The values that planned keys will play at `times`. An easing such as Bounce keeps its shape from `track`."""
    values, rows, kinds = planned.curve.at(times), planned.rows_at(times), planned.points["interpolation"]
    for row in np.intersect1d(rows, np.flatnonzero(kinds[:-1] > BEZIER)).tolist():
        frames, (first, last) = planned.points["co"][row : row + 2].T
        start, end = track.at(frames)
        has_it = track.interpolations[np.searchsorted(track.times, frames[0] + SAME_FRAME) - 1] == kinds[row]
        leader, within = [np.abs((end - start) * has_it).argmax()], (rows == row) & (times > frames[0])
        shares = progress(track.at(times[within])[:, leader], start[leader], end[leader])
        values[within] = first + (last - first) * shares
    return values


@dataclass(frozen=True, eq=False)
class Ease:
    """The ease of a track. In the shapes of arrays, K counts keys, S the K − 1 stretches between them, and C channels.

    Where the channels differ in their ease, each counts by how far it moves.
    """

    track: Track
    keyframes: Sequence[Keyframes | None]

    @cached_property
    def times(self) -> Floats:
        """The track's keys, and the last frame before a step that one channel takes while another blends."""
        track = self.track
        changes, steps = np.abs(np.diff(track.values, axis=0)) > STILL, track.interpolations == CONSTANT
        is_mixed = (changes & steps).any(axis=1) & (changes & ~steps).any(axis=1)
        holds = np.ceil(track.times[1:] - SAME_FRAME) - 1
        return distinct(np.append(track.times, holds[is_mixed & (holds > track.times[:-1])]))

    @cached_property
    def values(self) -> Floats:
        return self.track.at(self.times)

    @cached_property
    def changes(self) -> Floats:
        """(S, C): how much each channel changes in each stretch. It is exactly zero for a channel that stands still."""
        changes = np.diff(self.values, axis=0)
        return np.where(np.abs(changes) > STILL, changes, 0.0)

    @cached_property
    def keys(self) -> Points:
        """For each time, the key of the channel that moves most, with the interpolation that stands for all."""
        times = self.times
        moves = np.abs(np.pad(self.changes, ((1, 1), (0, 0))))
        leader = np.where(self._is_keyed, moves[1:] + 1e-3 * moves[:-1], -1.0).argmax(axis=1)
        leading = self._points[np.arange(len(times)), leader]
        keys = np.where(self._is_keyed.any(axis=1), leading, generated_keys(times, times))
        # An artist marks a breakdown or an extreme on any one channel.
        types = self._points["type"]
        is_marked = self._is_keyed & (types != 0) & (types != GENERATED)
        keys["type"] = np.where(is_marked.any(axis=1), (types * is_marked).max(axis=1), keys["type"])
        moving, kinds = self.changes != 0, self._points["interpolation"][:-1]
        blend = np.where(self.has_mixed_easings, BEZIER, (kinds * moving).max(axis=1))
        blend[(moving & (kinds == CONSTANT)).any(axis=1)] = CONSTANT
        keys["interpolation"][:-1] = np.where(moving.any(axis=1), blend, keys["interpolation"][:-1])
        keys["co"][:, 0] = times
        return keys

    @cached_property
    def has_mixed_easings(self) -> Flags:
        """The stretches in which an easing such as Bounce moves only some channels, or spans another channel's key."""
        moving, points = self.changes != 0, self._points[:-1]
        leader = np.abs(self.changes).argmax(axis=1)
        is_alike = self._is_keyed[:-1] & self._is_keyed[1:]
        for name in ("interpolation", "easing"):
            is_alike &= points[name] == points[name][np.arange(len(leader)), leader, None]
        return (moving & (points["interpolation"] > BEZIER)).any(axis=1) & (moving & ~is_alike).any(axis=1)

    @cached_property
    def is_automatic(self) -> Flags:
        """For each key, whether every channel that moves beside it has a key there with the same automatic handles."""
        is_alike = self._is_keyed & has_automatic_handles(self._points)
        for name in ("handle_left_type", "handle_right_type"):
            is_alike &= self._points[name] == self.keys[name][:, None]
        moving = np.pad((self.changes != 0) | self.swells.any(axis=0), ((1, 1), (0, 0)))
        return has_automatic_handles(self.keys) & (is_alike | ~(moving[:-1] | moving[1:])).all(axis=1)

    @cached_property
    def slopes(self) -> Floats:
        """(2, K, C): how fast each channel changes just before each key, and just after it."""
        slopes = np.stack(slopes_beside(self.track.at, self.times))
        # Where a channel has Bézier handles, they give the slope exactly.
        for side, rows in ((0, slice(-1)), (1, slice(1, None))):
            exact = ratio(self._handles[side, ..., 1], self._handles[side, ..., 0])
            slopes[1 - side, rows] = np.where(self._has_handles, exact, slopes[1 - side, rows])
        return slopes

    @cached_property
    def shares(self) -> Floats:
        """(2, S, 2): the handle at the start and at the end of each stretch, as shares of its time and of its way."""
        weights = ratio(self.changes**2, (self.changes**2).sum(axis=1, keepdims=True), 1 / self.changes.shape[1])
        times = (weights * self._offsets[..., 0]).sum(axis=2) / np.diff(self.times)
        return np.stack([times, (weights * ratio(self._offsets[..., 1], self.changes)).sum(axis=2)], axis=-1)

    @cached_property
    def swells(self) -> Floats:
        """(2, S, C): the rise of the handles of a channel that leaves its value and comes back within a stretch."""
        rises = self._offsets[..., 1]
        return np.where((self.changes == 0) & (np.abs(rises) > STILL), rises, 0.0)

    @cached_property
    def _offsets(self) -> Floats:
        """As `_handles`, for every channel. A channel that has no handle there gets one that gives its speed."""
        thirds = np.broadcast_to(np.diff(self.times)[:, None] / 3, (2, *self.changes.shape))
        rises = thirds * np.stack([self.slopes[1, :-1], self.slopes[0, 1:]])
        rises[:, self._points["interpolation"][:-1] == CONSTANT] = 0.0
        return np.where(self._has_handles[..., None], self._handles, np.stack([thirds, rises], axis=-1))

    @cached_property
    def _handles(self) -> Floats:
        """(2, S, C, 2): the handles at the start and the end of each stretch, as offsets that point forward in time."""
        starts, ends = self._points[:-1], self._points[1:]
        offsets = np.stack([starts["handle_right"] - starts["co"], ends["co"] - ends["handle_left"]])
        # Blender shortens a handle that reaches past the neighbouring key.
        spans = np.diff(self.times)[:, None, None]
        return offsets * spans / np.maximum(np.abs(offsets[..., :1]), spans)

    @cached_property
    def _has_handles(self) -> Flags:
        """(S, C): whether the channel has a Bézier of its own over just this stretch."""
        return self._is_keyed[:-1] & self._is_keyed[1:] & (self._points["interpolation"][:-1] == BEZIER)

    @cached_property
    def _is_keyed(self) -> Flags:
        """(K, C): whether each channel has a key at each time."""
        nowhere = np.zeros(len(self.times), np.bool_)
        return np.column_stack([curve.has_keys_at(self.times) if curve else nowhere for curve in self.track.curves])

    @cached_property
    def _points(self) -> Points:
        """(K, C): each channel's key at or before each time."""
        blank = np.zeros(len(self.times), KEY)
        return np.column_stack([keys.points[keys.rows_at(self.times)] if keys else blank for keys in self.keyframes])
