"""Samples Blender's evaluated poses over time, for motion that the curves alone do not tell."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...blender.animation.keys.tracks import NodeRef
from ...blender.animation.sampler import ObjectMotion, Rows, bone_indices, sample_object
from ...checks.shear import lost_by_skew
from ...checks.values import is_finite
from ...steps import Steps
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats
from ...unity.batch.matrices import SKEW_TOLERANCE, skew


class Playback(NamedTuple):
    """A way to look at the frames of one take."""

    show: Callable[[float], None]
    evaluated: Callable[[Any], Any]
    """Gives the evaluated copy of an object, in the frame that was last shown."""
    sampled: Callable[[Any, float], Rows | None] = lambda _obj, _frame: None
    """Gives the sample of an object at a frame, if it has been taken already."""

    def samples_of(self, frames: Iterable[float], objects: Collection[Any]) -> Steps[dict[Any, Rows]]:
        """For each object, a row for each frame. Only the frames that have not been sampled yet are shown."""
        samples: dict[Any, list[Any]] = {obj: [] for obj in objects}
        for frame in frames:
            yield "short"
            rows = [self.sampled(obj, frame) for obj in samples]
            if any(row is None for row in rows):
                self.show(frame)
                rows = [sample_object(self.evaluated(obj)) for obj in samples]
            for of_object, row in zip(samples.values(), rows, strict=True):
                of_object.append(row)
        return {obj: np.array(rows) for obj, rows in samples.items()}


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
    """Collects the poses of some nodes, from runs of frames that may come in any order."""

    def __init__(self, sampled: Sequence[SampledNode], skewing: Sequence[int] = ()) -> None:
        """`skewing` has the indices of the nodes whose skew is to be measured."""
        self._sampled, self._skewing = sampled, np.array(skewing, dtype=np.intp)
        node_refs = dict.fromkeys(ref for node in sampled for ref in (node.node_ref, node.parent) if ref)
        self._row_of = {node_ref: row for row, node_ref in enumerate(node_refs)}
        self._rows = [self._row_of[node.node_ref] for node in sampled]
        self._parent_rows = [self._row_of[node.parent] if node.parent else -1 for node in sampled]
        self._bones: dict[Any, dict[int, int]] = {obj: {} for obj, _ in node_refs}
        """For each object, the index among its pose bones of each row that is one of them."""
        indices = {obj: bone_indices(obj) for obj in self._bones}
        for (obj, bone), row in self._row_of.items():
            if bone is not None:
                self._bones[obj][row] = indices[obj][bone]
        self.objects = list(self._bones)
        """The objects whose samples it needs."""
        self._frames: list[float] = []
        self._batches: list[tuple[Any, ...]] = []
        self._channels: dict[int, list[Floats]] = {
            index: [] for index, node in enumerate(sampled) if node.with_channels
        }
        self._lost: dict[int, list[Floats]] = defaultdict(list)

    def samples(self) -> Samples:
        """The samples of all the frames that were added so far."""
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
    def add(self, frames: Sequence[float], samples: Mapping[Any, Rows]) -> None:
        """Work out the local poses on these frames, from a row for each of them of each of `objects`."""
        self._frames += frames
        rows, parent_rows = self._rows, self._parent_rows
        motions = {obj: ObjectMotion(obj, samples[obj]) for obj in self._bones}
        worlds = np.tile(np.eye(4), (len(frames), len(self._row_of) + 1, 1, 1))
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
        carriers, carrier_of = np.unique(parent_rows, return_inverse=True)
        local = batch.inverse(worlds[:, carriers])[:, carrier_of] @ worlds[:, rows]
        skewed = np.zeros(local.shape[:2], dtype=np.bool_)
        skewed[:, self._skewing] = skew(local[:, self._skewing]) > SKEW_TOLERANCE
        self._batches.append((*batch.decompose(local)[1:], finite[:, rows] | ~finite[:, parent_rows], skewed))
        nodes, when = np.nonzero(skewed.T)
        if len(nodes):
            lost = lost_by_skew(local[when, nodes], worlds[when, np.array(parent_rows)[nodes]])
            indices, starts = np.unique(nodes, return_index=True)
            for index, of_node in zip(indices.tolist(), np.split(lost, starts[1:]), strict=True):
                self._lost[index].append(of_node)
