"""The nodes of an exported file, before Unity's importer has touched them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..unity import batch
from ..unity.batch.arrays import Flags, Floats, Indices
from .evidence import Remark
from .snapshot import Kind, Source

# The still root that an export adds above a lone top node that moves. Unity names it after the file.
ROOT_NAME = "Model_Root"


class NodeLabel(NamedTuple):
    """A node's name in Blender and in the file, its kind, and the object or bone that it comes from."""

    name: str
    file_name: str
    kind: Kind
    source: Source | None = None


@dataclass(frozen=True)
class FileNodes:
    """N nodes with their local values in the file's own right-handed axes. Leading axes are poses."""

    labels: Sequence[NodeLabel]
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
    top_bone_folds: bool = False
    """Whether a lone top bone becomes the model's root. One that is written as Blender writes it does not."""

    def differs_from(self, other: "FileNodes") -> Flags:
        """Which nodes have other local values in `other`, which has the same nodes."""
        same = np.isclose(self.positions, other.positions, atol=1e-6) & np.isclose(self.scales, other.scales, atol=1e-6)
        return ~(same.all(axis=-1) & (batch.angle_between(self.rotations, other.rotations) < 1e-3))

    def with_remark(self, remark: Remark, flagged: Flags) -> "FileNodes":
        """This model with `remark` on the `flagged` nodes too."""
        return replace(self, remarks=self.remarks | {remark: flagged | self.remarks.get(remark, False)})

    def with_poses_from(self, other: "FileNodes", chosen: Flags) -> "FileNodes":
        """This model with the `chosen` nodes as `other` has them. Nodes that `other` lacks stay."""
        if other.labels == self.labels:
            rows = np.arange(len(self.labels))
        else:
            row_of = {label: row for row, label in enumerate(other.labels)}
            rows = np.array([row_of.get(label, -1) for label in self.labels], dtype=np.intp)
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
