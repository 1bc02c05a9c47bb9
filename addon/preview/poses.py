"""One object or bone at one moment, and over a stretch of time. All in Blender's axes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..motion.rotations import channels_of, poses_of
from ..unity import batch
from ..unity.batch.arrays import Floats
from ..unity.batch.hierarchy import scale_signs
from ..unity.batch.matrices import handedness


class Trajectory(NamedTuple):
    """An object or a bone at N moments."""

    above: Floats
    """(N, 4, 4): the parent's world matrix."""
    local: Floats
    channels: Floats
    """(N, 3) or (N, 4) rotation channels."""


@dataclass(frozen=True)
class Pose:
    """An object or a bone at one moment: its row of a Snapshot, its parent's world matrix and its rotation channels."""

    above: Floats
    local: Floats
    parent_offset: Floats
    placement: Floats
    scale: Floats
    mode: str
    channels: Floats

    @property
    def world(self) -> Floats:
        return self.above @ self.local

    @cached_property
    def parts(self) -> tuple[Floats, Floats, Floats]:
        return self.split(self.local)

    def split(self, local: Floats) -> tuple[Floats, Floats, Floats]:
        """Split local matrices into position, rotation and scale with the artist's signs. Another mirror goes on X."""
        signs = scale_signs(self.scale)
        added = handedness(local)[..., None] * signs.prod()
        return batch.decompose(local, signs * np.where(np.arange(3) == 0, added, 1.0))

    @property
    def channel_rotation(self) -> Floats:
        return poses_of(self.channels[None], self.mode).rotations[0]

    @cached_property
    def delta(self) -> Floats:
        """The delta rotation, which is applied after that of the channels."""
        placed = batch.matrix_to_quaternion(self.placement[:3, :3])
        return batch.multiply(placed, batch.conjugate(self.channel_rotation))

    @property
    def is_plain(self) -> bool:
        """Whether its channels alone put the object or bone where it is, with no constraint."""
        authored = self.parent_offset @ self.placement * np.append(self.scale, 1.0)
        return bool(np.allclose(authored, self.local, rtol=0, atol=1e-4 * np.abs(self.local).max()))

    def turned(self, rotation: Floats) -> "Pose":
        """This pose with another local rotation."""
        local = batch.trs(self.parts[0], rotation, self.parts[2])
        position, placed, _ = batch.decompose(batch.inverse(self.parent_offset) @ local, scale_signs(self.scale))
        channels = channels_of(batch.multiply(batch.conjugate(self.delta), placed)[None], self.mode, self.channels)
        return replace(self, local=local, placement=batch.trs(position, placed, np.ones(3)), channels=channels[0])


def linear_trajectory(a: Pose, b: Pose, phases: Floats) -> Trajectory | None:
    """What Blender would play between linear keys on two poses. None if more than their channels places them."""
    if a.mode != b.mode or not (a.is_plain and b.is_plain and np.allclose(a.parent_offset, b.parent_offset, atol=1e-6)):
        return None
    channels = batch.vector_lerp(a.channels, b.channels, phases)
    delta = batch.even_slerp(a.delta, b.delta, phases)
    positions = batch.vector_lerp(a.placement[:3, 3], b.placement[:3, 3], phases)
    rotations = batch.multiply(delta, poses_of(channels, a.mode).rotations)
    basis = batch.trs(positions, rotations, batch.vector_lerp(a.scale, b.scale, phases))
    return Trajectory(np.broadcast_to(a.above, basis.shape), a.parent_offset @ basis, channels)
