"""Watches the dependency graph over time, for motion that curves alone do not tell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..checks.values import is_finite
from ..unity import batch
from ..unity.batch.arrays import Flags, Floats
from ..unity.batch.matrices import skew
from .channels import matrix_array, rotation_property
from .tracks import Link, target_of

_BATCH_ROWS = 20_000


class Watched(NamedTuple):
    link: Link
    parent: Link | None
    """What it hangs from in the exported file."""
    with_channels: bool


@dataclass
class Observed:
    """F samples of N watched nodes."""

    rotations: Floats
    """(F, N, 4), below the parent."""
    scales: Floats
    """(F, N, 3), below the parent."""
    skews: Floats
    finite: Flags
    """False where it is not finite although its parent is."""
    most_skewed: Floats
    """(N, 2, 4, 4): the local and the parent's matrix at the worst."""
    channels: dict[int, Floats]
    """(F, 3 or 4) rotation channels, by place."""


@np.errstate(all="ignore")
def observe(watched: Sequence[Watched], frames: Floats, show: Callable[[float], None]) -> Observed:
    links = dict.fromkeys(link for node in watched for link in (node.link, node.parent) if link)
    read_worlds, row_of = _world_reader(list(links))
    own = [row_of[node.link] for node in watched]
    above = [row_of[node.parent] if node.parent else -1 for node in watched]
    targets = {place: target_of(*node.link) for place, node in enumerate(watched) if node.with_channels}
    channels: dict[int, list[Any]] = {place: [] for place in targets}
    parts: list[tuple[Any, ...]] = []
    worst, most_skewed = np.full(len(watched), -1.0), np.zeros((len(watched), 2, 4, 4))
    for some in np.array_split(frames, min(len(frames), 1 + len(frames) * len(links) // _BATCH_ROWS)):
        worlds = np.tile(np.eye(4), (len(some), len(links) + 1, 1, 1))
        for world, frame in zip(worlds, some.tolist(), strict=True):
            show(frame)
            world[:-1] = read_worlds()
            for place, target in targets.items():
                channels[place].append(getattr(target, rotation_property(target))[:])
        whole = np.asarray(is_finite(worlds).all(axis=(-1, -2)))
        worlds[~whole] = 0.0
        local = batch.inverse(worlds[:, above]) @ worlds[:, own]
        skews = skew(local)
        parts.append((*batch.decompose(local)[1:], skews, whole[:, own] | ~whole[:, above]))
        for place in np.flatnonzero(skews.max(axis=0) > worst).tolist():
            when = skews[:, place].argmax()
            worst[place], most_skewed[place] = (skews[when, place], (local[when, place], worlds[when, above[place]]))
    rotations, scales, skews, finite = map(np.concatenate, zip(*parts, strict=True))
    return Observed(
        rotations, scales, skews, finite, most_skewed, {place: np.array(rows) for place, rows in channels.items()}
    )


def _world_reader(links: Sequence[Link]) -> tuple[Callable[[], Floats], dict[Link, int]]:
    """Objects come first, then the bones of each rig, which are read all at once."""
    objects = [owner for owner, bone in links if bone is None]
    rigs: dict[Any, list[str]] = {}
    for owner, bone in links:
        if bone is not None:
            rigs.setdefault(owner, []).append(bone)
    rows = {rig: [rig.pose.bones.find(bone) for bone in bones] for rig, bones in rigs.items()}

    def read() -> Floats:
        worlds = [matrix_array(owner.matrix_world for owner in objects)]
        for rig, chosen in rows.items():
            columns = np.empty(16 * len(rig.pose.bones), dtype=np.float32)
            rig.pose.bones.foreach_get("matrix", columns)
            worlds.append(matrix_array([rig.matrix_world]) @ columns.reshape(-1, 4, 4)[chosen].swapaxes(1, 2))
        return np.concatenate(worlds)

    order = [*((owner, None) for owner in objects), *((rig, bone) for rig, bones in rigs.items() for bone in bones)]
    return read, {link: row for row, link in enumerate(order)}
