"""Watches the dependency graph over time, for motion that curves alone do not tell."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...blender.animation.keys.tracks import NodeRef
from ...blender.animation.sampler import ObjectMotion, sample_frames, sample_object
from ...checks.shear import lost_by_skew
from ...checks.values import is_finite
from ...unity import batch
from ...unity.batch.arrays import Flags, Floats
from ...unity.batch.matrices import SKEW_TOLERANCE, skew

_BATCH_ROWS = 20_000


class SampledNode(NamedTuple):
    node_ref: NodeRef
    parent: NodeRef | None
    """What it hangs from in the exported file."""
    with_channels: bool


@dataclass
class Samples:
    """F samples of N watched nodes."""

    rotations: Floats
    """(F, N, 4), below the parent."""
    scales: Floats
    """(F, N, 3), below the parent."""
    finite: Flags
    """False where it is not finite although its parent is."""
    skewed: Flags
    lost: dict[int, Floats]
    """For each node that is ever skewed, its `lost_by_skew` in each of the samples in which it is."""
    channels: dict[int, Floats]
    """(F, 3 or 4) rotation channels, by the node's index."""


@np.errstate(all="ignore")
def sample_nodes(sampled: Sequence[SampledNode], frames: Floats, show: Callable[[float], None]) -> Samples:
    node_refs = dict.fromkeys(node_ref for node in sampled for node_ref in (node.node_ref, node.parent) if node_ref)
    row_of = {node_ref: row for row, node_ref in enumerate(node_refs)}
    bones_of: dict[Any, list[str]] = {obj: [] for obj, _ in node_refs}
    for obj, bone in node_refs:
        bones_of[obj] += [bone] if bone is not None else []
    readers: dict[Any, Callable[[], Any]] = {obj: partial(sample_object, obj) for obj in bones_of}
    own = [row_of[node.node_ref] for node in sampled]
    above = [row_of[node.parent] if node.parent else -1 for node in sampled]
    channels: dict[int, list[Floats]] = {index: [] for index, node in enumerate(sampled) if node.with_channels}
    lost: dict[int, list[Floats]] = defaultdict(list)
    batches: list[tuple[Any, ...]] = []
    for some in np.array_split(frames, min(len(frames), 1 + len(frames) * len(node_refs) // _BATCH_ROWS)):
        worlds = np.tile(np.eye(4), (len(some), len(node_refs) + 1, 1, 1))
        samples = sample_frames(some.tolist(), show, lambda: readers)
        motions = {obj: ObjectMotion(obj, own_samples) for obj, own_samples in samples.items()}
        for obj, bones in bones_of.items():
            if (obj, None) in row_of:
                worlds[:, row_of[obj, None]] = motions[obj].world
            if bones:
                rows = [row_of[obj, bone] for bone in bones]
                worlds[:, rows] = motions[obj].bone_worlds([obj.pose.bones.find(bone) for bone in bones])
        for index, values in channels.items():
            obj, bone = sampled[index].node_ref
            values.append(motions[obj].rotation_channels(bone))
        finite = np.asarray(is_finite(worlds).all(axis=(-1, -2)))
        worlds[~finite] = 0.0
        local = batch.inverse(worlds[:, above]) @ worlds[:, own]
        skewed = skew(local) > SKEW_TOLERANCE
        batches.append((*batch.decompose(local)[1:], finite[:, own] | ~finite[:, above], skewed))
        for index in np.flatnonzero(skewed.any(axis=0)).tolist():
            when = skewed[:, index]
            lost[index].append(lost_by_skew(local[when, index], worlds[when, above[index]]))
    rotations, scales, finite, skewed = (np.concatenate(arrays) for arrays in zip(*batches, strict=True))
    return Samples(
        rotations,
        scales,
        finite,
        skewed,
        {index: np.concatenate(matrices) for index, matrices in lost.items()},
        {index: np.concatenate(values) for index, values in channels.items()},
    )
