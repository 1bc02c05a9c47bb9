"""The nodes of an exported file, before Unity's importer has touched them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..unity.batch.arrays import Flags, Floats, Indices
from .evidence import Remark
from .snapshot import Kind, Source


class Label(NamedTuple):
    """Who a node is."""

    name: str
    file_name: str
    kind: Kind
    source: Source | None = None


@dataclass(frozen=True)
class Model:
    """N nodes with their local values in the file's own right-handed axes. Leading axes are poses."""

    labels: Sequence[Label]
    parents: Indices
    positions: Floats
    rotations: Floats
    scales: Floats
    remarks: dict[Remark, Flags] = field(default_factory=dict)
    axes: Floats = field(default_factory=lambda: np.eye(3))
    """Rows: the file's signed Coord, Up and Front axes."""
    metres_per_unit: float = 1.0
    is_gltf: bool = False
    animated: bool = False
    node_frames: Floats | None = None
    """(N, 3, 3): takes a vector in a node's own space to its Blender object's or bone's."""

    def with_poses_from(self, other: "Model", chosen: Flags) -> "Model":
        """This model with the `chosen` nodes as `other` has them. Nodes that `other` lacks stay."""
        if other.labels == self.labels:
            rows = np.arange(len(self.labels))
        else:
            places = {label: row for row, label in enumerate(other.labels)}
            rows = np.array([places.get(label, -1) for label in self.labels], dtype=np.intp)
        taken = chosen & (rows >= 0)

        def merged(mine: NDArray[Any], theirs: NDArray[Any]) -> NDArray[Any]:
            out = mine.copy()
            out[taken] = theirs[rows[taken]]
            return out

        return replace(
            self,
            positions=merged(self.positions, other.positions),
            rotations=merged(self.rotations, other.rotations),
            scales=merged(self.scales, other.scales),
            remarks={remark: merged(flags, other.remarks[remark]) for remark, flags in self.remarks.items()},
        )
