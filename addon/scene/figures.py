"""The wireframe that stands for an object or a bone in an overlay."""

from typing import Any

import numpy as np

from ..preview.shapes import Figure, box, octahedron
from ..unity import batch
from ..unity.batch.arrays import Floats
from .channels import positions_of
from .stage import Stage

# A mesh with more edges is drawn as its bounding box.
MOST_EDGES = 600


def figure_of(stage: Stage, owner: Any, bone: str | None, forward: Floats) -> Figure:
    """A bone's tip is its tail. An object's lies just outside it along `forward`, in its own space."""
    if bone is not None:
        tail = np.array([0.0, owner.data.bones[bone].length, 0.0])
        return Figure(octahedron(tail), tail)
    evaluated = owner.evaluated_get(stage.view_layer.depsgraph)
    corners = np.array([corner[:] for corner in evaluated.bound_box])
    if not np.ptp(corners, axis=0).any():
        tip = forward * (owner.empty_display_size if owner.type == "EMPTY" else 1.0)
        return Figure(octahedron(tip), tip)
    lines = box(corners.min(axis=0), corners.max(axis=0))
    if owner.type == "MESH" and owner.mode != "EDIT" and 0 < len(evaluated.data.edges) <= MOST_EDGES:
        ends = np.empty(2 * len(evaluated.data.edges), dtype=np.int32)
        evaluated.data.edges.foreach_get("vertices", ends)
        lines = positions_of(evaluated.data)[ends.reshape(-1, 2)]
    return Figure(lines, forward * 1.1 * batch.magnitude(lines).max())
