"""Gathers the local values of a file's nodes in one take, and tells which of them need keys."""

from collections.abc import Collection

import numpy as np

from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices

# For each channel, the largest change that is only Blender's 32-bit rounding.
NOISE = {"position": 2e-6, "rotation": 2e-4, "scale": 2e-6, "shape": 1e-6, "focal_length": 1e-5}


class NodeMotion:
    """Ten values for each node on each of `count` samples: a position, a rotation and a scale."""

    def __init__(self, base: Floats, count: int) -> None:
        """`base` has the values of all the file's nodes in the base pose, which they keep until they are added."""
        self._base, self._count = base, count
        self._blocks: list[tuple[Indices, Floats]] = []
        """The nodes that were first added in the same run, with their values. Most takes have only one such block."""
        self._moved: set[int] = set()

    def add(self, part: slice, nodes: Indices, values: Floats) -> None:
        """Add the values of these nodes, which are in rising order, on some of the samples."""
        is_new = np.ones(len(nodes), dtype=np.bool_)
        for of_block, block in self._blocks:
            if np.array_equal(of_block, nodes):
                block[part], is_new[:] = values, False
            elif (is_held := np.isin(nodes, of_block)).any():
                block[part, np.searchsorted(of_block, nodes[is_held])] = values[:, is_held]
                is_new &= ~is_held
        if is_new.any():
            self._blocks.append((nodes[is_new], self._at_base(nodes[is_new])))
            self._blocks[-1][1][part] = values[:, is_new]
        if unmoved := [column for column, node in enumerate(nodes.tolist()) if node not in self._moved]:
            self._moved.update(nodes[unmoved][_differ(values[:, unmoved], self._base[nodes[unmoved]])].tolist())

    def keyed(self, played: Collection[int]) -> tuple[Indices, Floats]:
        """The `played` nodes and those that have left their base pose, with their (count, N, 10) values."""
        nodes = np.array(sorted(self._moved.union(played)), dtype=np.intp)
        if len(self._blocks) == 1 and np.array_equal(self._blocks[0][0], nodes):
            return self._blocks[0]
        values = self._at_base(nodes)
        for of_block, block in self._blocks:
            for column in np.flatnonzero(np.isin(of_block, nodes)).tolist():
                values[:, np.searchsorted(nodes, of_block[column])] = block[:, column]
        return nodes, values

    def _at_base(self, nodes: Indices) -> Floats:
        return np.repeat(self._base[None, nodes], self._count, axis=0)


def _differ(values: Floats, base: Floats) -> Flags:
    """Which nodes leave their base values by more than noise."""
    turned = batch.angle_between(values[..., 3:7], base[:, 3:7]) > NOISE["rotation"] / 4
    shifted = (np.abs(values - base) > NOISE["position"] / 2).any(axis=0)
    return np.asarray(turned.any(axis=0) | np.delete(shifted, np.s_[3:7], axis=1).any(axis=1))
