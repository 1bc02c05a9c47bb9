"""Samples Blender's evaluated poses over time, for motion that the curves alone do not tell."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...blender.animation.keys.tracks import NodeRef
from ...blender.animation.sampler import ObjectMotion, ObjectSample, sample_object
from ...checks.shear import lost_by_skew
from ...checks.values import is_finite
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats
from ...unity.batch.matrices import SKEW_TOLERANCE, skew

_BATCH_ROWS = 20_000


class Playback(NamedTuple):
    """A way to look at the frames of one take."""

    show: Callable[[float], None]
    evaluated: Callable[[Any], Any]
    """Gives the evaluated copy of an object, in the frame that was last shown."""


class SampledNode(NamedTuple):
    """An object or a bone to sample."""

    node_ref: NodeRef
    parent: NodeRef | None
    """What it hangs from in the exported file."""
    with_channels: bool
    """Whether to sample its rotation channels too, because drivers or NLA blending set them."""


@dataclass
class Samples:
    """The poses of N nodes on F frames."""

    frames: Floats
    """In rising order."""
    rotations: Floats
    """(F, N, 4), below the parent."""
    scales: Floats
    """(F, N, 3), below the parent."""
    finite: Flags
    """(F, N). False where a node holds a NaN or an infinity although its parent does not."""
    skewed: Flags
    lost: dict[int, Floats]
    """For each node that is ever skewed, its `lost_by_skew` in each of the samples in which it is."""
    channels: dict[int, Floats]
    """(F, 3 or 4) rotation channels, by the node's index."""


class NodeSampler:
    """Collects the poses of some nodes, frame by frame and in any order. It works them out in batches."""

    def __init__(self, sampled: Sequence[SampledNode], playback: Playback, with_skew: bool = True) -> None:
        self._sampled, self._playback, self._with_skew = sampled, playback, with_skew
        node_refs = dict.fromkeys(ref for node in sampled for ref in (node.node_ref, node.parent) if ref)
        self._row_of = {node_ref: row for row, node_ref in enumerate(node_refs)}
        self._rows = [self._row_of[node.node_ref] for node in sampled]
        self._parent_rows = [self._row_of[node.parent] if node.parent else -1 for node in sampled]
        self._bones: dict[Any, dict[int, int]] = {obj: {} for obj, _ in node_refs}
        """For each object, the index among its pose bones of each row that is one of them."""
        for (obj, bone), row in self._row_of.items():
            if bone is not None:
                self._bones[obj][row] = obj.pose.bones.find(bone)
        self._batch_frames = max(_BATCH_ROWS // len(node_refs), 1)
        self._frames: list[float] = []
        self._waiting: list[dict[Any, ObjectSample]] = []
        self._batches: list[tuple[Any, ...]] = []
        self._channels: dict[int, list[Floats]] = {
            index: [] for index, node in enumerate(sampled) if node.with_channels
        }
        self._lost: dict[int, list[Floats]] = defaultdict(list)

    def add(self, frame: float) -> None:
        self._playback.show(frame)
        self._frames.append(frame)
        self._waiting.append({obj: sample_object(self._playback.evaluated(obj)) for obj in self._bones})
        if len(self._waiting) >= self._batch_frames:
            self.work_out_batch()

    def samples(self) -> Samples:
        """The samples of all the frames that were added so far."""
        self.work_out_batch()
        order = np.argsort(self._frames)
        rotations, scales, finite, skewed = (np.concatenate(each)[order] for each in zip(*self._batches, strict=True))
        return Samples(
            np.array(self._frames)[order],
            rotations,
            scales,
            finite,
            skewed,
            {index: np.concatenate(matrices) for index, matrices in self._lost.items()},
            {index: np.concatenate(values)[order] for index, values in self._channels.items()},
        )

    @np.errstate(all="ignore")
    def work_out_batch(self) -> None:
        """Compute the local poses of the frames added since the last batch, even if they do not fill one."""
        if not self._waiting:
            return
        waiting, self._waiting = self._waiting, []
        rows, parent_rows = self._rows, self._parent_rows
        motions = {obj: ObjectMotion(obj, [samples[obj] for samples in waiting]) for obj in self._bones}
        worlds = np.tile(np.eye(4), (len(waiting), len(self._row_of) + 1, 1, 1))
        for obj, bones in self._bones.items():
            if (obj, None) in self._row_of:
                worlds[:, self._row_of[obj, None]] = motions[obj].world
            if bones:
                worlds[:, list(bones)] = motions[obj].bone_worlds(list(bones.values()))
        for index, values in self._channels.items():
            obj, bone = self._sampled[index].node_ref
            values.append(motions[obj].rotation_channels(bone))
        finite = np.asarray(is_finite(worlds).all(axis=(-1, -2)))
        worlds[~finite] = 0.0
        local = batch.inverse(worlds[:, parent_rows]) @ worlds[:, rows]
        skewed = skew(local) > SKEW_TOLERANCE if self._with_skew else np.zeros(local.shape[:2], dtype=np.bool_)
        self._batches.append((*batch.decompose(local)[1:], finite[:, rows] | ~finite[:, parent_rows], skewed))
        for index in np.flatnonzero(skewed.any(axis=0)).tolist():
            when = skewed[:, index]
            self._lost[index].append(lost_by_skew(local[when, index], worlds[when, parent_rows[index]]))
