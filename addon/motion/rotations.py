"""Converts between rotations and the channel values of each of Blender's rotation modes."""

from typing import NamedTuple

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.euler import euler_axes, signed_euler, wrap_near
from ..unity.batch.quaternions import IDENTITY
from ..unity.batch.vectors import unit
from .playback import continuous

QUATERNION, AXIS_ANGLE = "QUATERNION", "AXIS_ANGLE"

# As 1 − |sin|: just above the rounding of a 32-bit right angle.
_AT_POLE = 1e-12


class Poses(NamedTuple):
    """N rotations in Blender's axes."""

    rotations: Floats
    """(N, 4) unit quaternions as x, y, z, w."""
    angles: Floats
    """The angles in degrees, whole turns included: (N, 3) for Euler modes, (N, 1) for axis-angle, else (N, 0)."""


def is_euler(mode: str) -> bool:
    return mode not in (QUATERNION, AXIS_ANGLE)


def mode_text(mode: str) -> str:
    return {QUATERNION: "a quaternion", AXIS_ANGLE: "an axis and an angle"}.get(mode, f"{mode} Euler angles")


def nearest_to_lock(angles: Floats, order: str) -> Floats:
    """The degrees from lock in each interval between samples: zero where the lock is crossed."""
    distance = batch.lock_distance(angles, order)
    side = np.floor((angles[:, euler_axes(order)[1]] - 90) / 180)
    return np.where(side[:-1] != side[1:], 0.0, np.minimum(distance[:-1], distance[1:]))


def degrees_off_arc(rotations: Floats, start: Floats, end: Floats) -> Floats:
    """How many degrees each rotation is from the nearest point on the slerp from `start` to `end`."""
    end = end * np.where(batch.dot(start, end) < 0, -1.0, 1.0)[..., None]
    middle, along = unit(start + end), unit(end - start)
    reach = np.radians(batch.angle_between(start, end)) / 4
    side = np.where(batch.dot(rotations, middle) < 0, -1.0, 1.0)
    place = np.clip(np.arctan2(side * batch.dot(rotations, along), side * batch.dot(rotations, middle)), -reach, reach)
    return batch.angle_between(rotations, middle * np.cos(place)[..., None] + along * np.sin(place)[..., None])


def continuous_euler(rotations: Floats, order: str, start: Floats | float = 0.0) -> Floats:
    """(F, ..., 4) rotations as degrees that take the smallest step from each to the next, and from `start`."""
    first, middle, last = euler_axes(order)
    given = signed_euler(rotations, order, _AT_POLE)
    at_pole = batch.lock_distance(given, order) < 2 * np.degrees(np.sqrt(2 * _AT_POLE))
    # At a pole the outer axes turn about the same line, so the last one can stay where it was.
    same_way = np.sign(given[..., middle]) * (1.0 if order in "XYZXY" else -1.0)
    previous = np.broadcast_to(start, given.shape[1:])
    for angles, locked, way in zip(given, at_pole, same_way, strict=True):
        if locked.any():
            kept = np.where(locked, previous[..., last] - angles[..., last], 0.0)
            angles[..., last] += kept
            angles[..., first] += kept * way
        angles[...] = previous = batch.nearest_euler(angles, previous, order)
    return given


def channels_of(rotations: Floats, mode: str, near: Floats | None = None) -> Floats:
    """(F, 4) rotations as channel values that go the short way from each to the next, starting close to `near`."""
    if is_euler(mode):
        return np.radians(continuous_euler(rotations, mode, 0.0 if near is None else np.degrees(near)))
    if mode == QUATERNION:
        start = IDENTITY if near is None else np.roll(near, -1)
        return np.roll(continuous(np.vstack([start, rotations]))[1:], 1, axis=1)
    channels = np.empty_like(rotations)
    previous = np.array([0.0, 0.0, 1.0, 0.0]) if near is None else near
    for row, rotation in enumerate(rotations):
        channels[row] = previous = channels_near(rotation[None], mode, previous[None])[0]
    return channels


def channels_near(rotations: Floats, mode: str, near: Floats) -> Floats:
    """(N, 4) rotations as channel values, each as close as can be to its own row of `near`."""
    if is_euler(mode):
        return np.radians(continuous_euler(rotations[None], mode, np.degrees(near))[0])
    if mode == QUATERNION:
        channels = np.roll(rotations, 1, axis=1)
        return channels * np.where(batch.dot(channels, near) < 0, -1.0, 1.0)[:, None]
    degrees, axes = batch.quaternion_to_angle_axis(rotations)
    axes = np.where(np.abs(wrap_near(degrees))[:, None] < 1e-6, near[:, 1:], axes)
    way = np.where(batch.dot(axes, near[:, 1:]) < 0, -1.0, 1.0)
    return np.column_stack([np.radians(wrap_near(way * degrees, np.degrees(near[:, 0]))), way[:, None] * axes])


def other_way(mode: str) -> tuple[Floats, Floats]:
    """The factor and the offset that write the same pose as −q, or with the second set of angles."""
    if mode in (QUATERNION, AXIS_ANGLE):
        return np.full(4, -1.0), np.zeros(4)
    return np.where(np.arange(3) == euler_axes(mode)[1], -1.0, 1.0), np.full(3, np.pi)


def rewriting(values: Floats, near: Floats, mode: str) -> tuple[Floats, Floats]:
    """The factor and the offset that write the pose of one key's `values` as close as can be to `near`."""
    is_angle = np.arange(len(values)) < poses_of(values[None], mode).angles.shape[1]
    ways = [
        (factor, offset + is_angle * 2 * np.pi * np.rint((near - values * factor - offset) / (2 * np.pi)))
        for factor, offset in ((np.ones_like(values), np.zeros_like(values)), other_way(mode))
    ]
    return min(ways, key=lambda way: float(np.abs(values * way[0] + way[1] - near).sum()))


def poses_of(channels: Floats, mode: str) -> Poses:
    """The poses that (N, 3) or (N, 4) channel values stand for in a rotation mode."""
    if mode == QUATERNION:
        rotations = batch.normalize_quaternion(channels.take([1, 2, 3, 0], axis=-1))
        # Blender reads a quaternion of zeros as half a turn about X.
        rotations[~channels.any(axis=-1)] = 1.0, 0.0, 0.0, 0.0
        return Poses(rotations, channels[:, :0])
    if mode == AXIS_ANGLE:
        angles = np.degrees(channels[:, :1])
        return Poses(batch.angle_axis_to_quaternion(angles[:, 0], channels[:, 1:]), angles)
    angles = np.degrees(channels)
    return Poses(batch.euler_to_quaternion(angles, mode), angles)
