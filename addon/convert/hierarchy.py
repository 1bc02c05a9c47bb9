"""The Transforms that reach Unity, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices
from .evidence import Evidence, Remark
from .file_nodes import NodeLabel
from .snapshot import Source


@dataclass(frozen=True)
class UnityHierarchy:
    """N Transforms with their local values in Unity's axes. Leading axes are poses."""

    labels: Sequence[NodeLabel]
    parents: Indices
    positions: Floats
    rotations: Floats
    scales: Floats
    remarks: dict[Remark, Flags]
    lone_root: bool
    """Whether the one top-level node is the model's root."""
    evidence: Evidence
    """For a node without remarks."""
    turns: Floats
    """(N, 4): the part of each rotation that the importer added to aim a camera or light."""
    node_frames: Floats | None
    """(N, 3, 3): takes a vector in a node's own space, before its turn, to its Blender object's or bone's."""

    @cached_property
    def world(self) -> tuple[Floats, Floats]:
        """World matrices and rotations."""
        with np.errstate(all="ignore"):
            return batch.local_to_world(self.parents, self.positions, self.rotations, self.scales)

    @cached_property
    def row_of(self) -> dict[Source, int]:
        return {label.source: row for row, label in enumerate(self.labels) if label.source is not None}

    @cached_property
    def order(self) -> list[int]:
        """The rows depth first with siblings by name, as Unity's Hierarchy lists them."""
        children: dict[int, list[int]] = {}
        parents = self.parents.tolist()
        for row in sorted(range(len(parents)), key=lambda row: self.labels[row].file_name.casefold()):
            children.setdefault(parents[row], []).append(row)
        order, pending = [], children.get(-1, [])[::-1]
        while pending:
            order.append(pending.pop())
            pending += children.get(order[-1], [])[::-1]
        return order
