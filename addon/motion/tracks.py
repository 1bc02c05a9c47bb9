"""One rotation over time: as keyed curves in a `Track`, which has nothing to do with NLA tracks, and as samples."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..unity.batch.arrays import Flags, Floats
from .curves import CONSTANT, SAME_FRAME, Curve, CurveSet
from .rotations import Poses, poses_of


class Joint(NamedTuple):
    """What is known of a bone beyond one action's curves."""

    has_parent: bool
    other_poses: Callable[[], Floats]
    """A function that reads the bone's (N, 4) keyed rotations in the rig's other actions."""


@dataclass(frozen=True)
class Track:
    """The rotation channels of an object or a bone in one action. Times are frames of the action, not of the scene."""

    mode: str
    curves: tuple[Curve | None, ...]
    held: Floats
    """The value of each channel that has no curve."""
    span: tuple[float, float]
    """The first and the last time that are played."""
    offset: float = 0.0
    stretch: float = 1.0
    """An NLA strip plays a time at the scene frame offset + stretch × time."""
    joint: Joint | None = None
    """Only for a bone, whose channels are measured from its rest pose."""

    @cached_property
    def times(self) -> Floats:
        """The times at which any channel has a key."""
        return distinct(np.concatenate([curve.frames for curve in self.curves if curve]))

    @cached_property
    def values(self) -> Floats:
        """All channels at each of `times`."""
        return self.at(self.times)

    @cached_property
    def key_poses(self) -> Poses:
        return poses_of(self.values, self.mode)

    @cached_property
    def interpolations(self) -> Floats:
        """The interpolation of each channel, in each stretch between `times`."""
        starts = self.times[:-1] + SAME_FRAME
        kinds = np.full((len(starts), len(self.curves)), CONSTANT)
        for channel, curve in enumerate(self.curves):
            if curve and len(curve.keys):
                before = np.maximum(np.searchsorted(curve.frames, starts, side="right") - 1, 0)
                kinds[:, channel] = curve.interpolation[before]
        return kinds

    @property
    def has_blends(self) -> Flags:
        """For each stretch, whether a channel changes in it gradually."""
        return ((self.interpolations != CONSTANT) & (np.diff(self.values, axis=0) != 0)).any(axis=1)

    @property
    def has_steps(self) -> Flags:
        """For each stretch, whether a channel changes in it by a step."""
        return ((self.interpolations == CONSTANT) & (np.diff(self.values, axis=0) != 0)).any(axis=1)

    @property
    def is_still(self) -> bool:
        return all(curve is None or curve.is_flat for curve in self.curves)

    def at(self, times: Floats) -> Floats:
        values = np.empty((len(times), len(self.curves)))
        values[:] = self.held
        values[:, [curve is not None for curve in self.curves]] = self._keyed.at(times)
        return values

    @cached_property
    def _keyed(self) -> CurveSet:
        return CurveSet([curve for curve in self.curves if curve is not None])

    def rotations_at(self, times: Floats) -> Floats:
        return poses_of(self.at(times), self.mode).rotations

    def frames_of(self, first: float, last: float) -> tuple[float, float]:
        ends = sorted((self.offset + self.stretch * first, self.offset + self.stretch * last))
        return ends[0], ends[1]

    def motion(self) -> "Motion":
        """Sample the track at each half frame and at each key."""
        first, last = self.frames_of(*self.span)
        keys = np.sort(self.offset + self.stretch * self.times)
        frames = half_frames(first, last)
        is_off_the_grid = np.abs(2 * keys - np.rint(2 * keys)) > 2 * SAME_FRAME
        between = keys[is_off_the_grid & (keys > first) & (keys < last)]
        if between.size:
            frames = np.union1d(frames, between)
        channels = self.at(np.clip((frames - self.offset) / self.stretch, *self.span))
        steps = [self.offset + self.stretch * curve.steps for curve in self.curves if curve]
        if any(curve and curve.modified for curve in self.curves):
            steps.append(jumps(frames, channels))
        return Motion(frames, self.mode, channels, np.concatenate(steps), keys)


@dataclass(frozen=True)
class Motion:
    """A rotation sampled at N rising scene frames, which include every whole frame and a moment before the next."""

    frames: Floats
    mode: str
    channels: Floats
    steps: Floats
    """The frames at which the rotation jumps instead of moving."""
    keys: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def poses(self) -> Poses:
        return poses_of(self.channels, self.mode)

    @cached_property
    def turns(self) -> Floats:
        """Degrees from each sample's pose to the next."""
        rotations = self.poses.rotations
        closeness = np.abs(np.einsum("ij,ij->i", rotations[:-1], rotations[1:]))
        return np.degrees(2 * np.arccos(np.minimum(closeness, 1.0)))

    def near_a_step(self, reach: float = 0.0) -> Flags:
        """For each of the N − 1 intervals, whether a step lies in it or within `reach` frames of it."""
        if not len(self.steps):
            return np.zeros(len(self.frames) - 1, dtype=np.bool_)
        steps = np.sort(self.steps)
        before = np.searchsorted(steps, self.frames[:-1] - reach - SAME_FRAME)
        return np.searchsorted(steps, self.frames[1:] + reach + SAME_FRAME) > before


def half_frames(first: float, last: float) -> Floats:
    return np.arange(2 * math.floor(first + SAME_FRAME), 2 * math.ceil(last - SAME_FRAME) + 1) / 2


def distinct(times: Floats) -> Floats:
    """The times in rising order, without those that Blender would take for the same frame."""
    ordered = np.sort(times)
    return ordered[ordered - np.concatenate([[-np.inf], ordered[:-1]]) > SAME_FRAME]


def jumps(frames: Floats, channels: Floats) -> Floats:
    """The middles of intervals in which a value changes far more than just before and after."""
    change = np.abs(np.diff(channels, axis=0))
    around = np.pad(change, ((1, 1), (0, 0)))
    sudden = (change > 4 * np.maximum(around[:-2], around[2:]) + 0.02).any(axis=1)
    return (frames[:-1] + frames[1:])[sudden] / 2


def runs(flags: Flags) -> list[tuple[int, int]]:
    """The start and the end, exclusive, of each stretch of true flags."""
    if not flags.any():
        return []
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
