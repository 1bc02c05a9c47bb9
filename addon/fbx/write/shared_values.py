"""Lets the corners of a vertex share one value of a layer, which makes the file smaller."""

from functools import cached_property

import numpy as np

from ...asset import Mesh
from ...unity.batch.arrays import Floats
from ...unity.batch.blocks import any_in_row, first_occurrences, row_blocks, rows_at
from .arrays import Packed, packed_array


class SharedValues:
    """A corner reuses the value of its vertex's first corner if the two are equal."""

    def __init__(self, mesh: Mesh) -> None:
        vertices = mesh.corner_vertices
        self._is_first = first_occurrences(vertices, len(mesh.positions))
        self._first_corners = self._is_first.nonzero()[0]
        ranks = np.empty(len(mesh.positions), np.int32)
        ranks[vertices[self._first_corners]] = np.arange(len(self._first_corners))
        self._ranks = rows_at(ranks, vertices)
        """For each corner, the index of its vertex's first corner among all first corners."""

    def of_layer(self, values: Floats) -> tuple[Floats, Packed]:
        """The values to write, and each corner's index into them."""
        at_first_corners, differs = values.take(self._first_corners, axis=0), np.zeros(len(values), np.bool_)
        for block in row_blocks(len(values)):
            if (unequal := values[block] != at_first_corners.take(self._ranks[block], axis=0)).any():
                differs[block] = any_in_row(unequal)
        if not differs.any():
            return at_first_corners, self._packed_ranks
        kept = (differs | self._is_first).nonzero()[0]
        indices_of_first_corners = self._is_first[kept].nonzero()[0].astype(np.int32)
        indices = rows_at(indices_of_first_corners, self._ranks)
        indices[kept] = np.arange(len(kept), dtype=np.int32)
        return values.take(kept, axis=0), packed_array(indices, "i")

    @cached_property
    def _packed_ranks(self) -> Packed:
        """The indices of all layers that have one value for each vertex, as smooth normals and painted colours do."""
        return packed_array(self._ranks, "i")
