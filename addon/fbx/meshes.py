"""Reads a mesh with its shape keys and skin, and poses it."""

from collections.abc import Mapping

import numpy as np

from ..unity.batch.arrays import Floats
from .curves import TakeCurves
from .document import Document, Element
from .geometry import shape_channels


class Mesh:
    """All in the file's own axes and unit."""

    def __init__(self, document: Document, geometry: Element, row_of: Mapping[int, int]) -> None:
        self.vertices: Floats = geometry.record.array(b"Vertices").reshape(-1, 3)
        self._shapes = [
            (channel, shape.record.array(b"Indexes"), shape.record.array(b"Vertices").reshape(-1, 3))
            for channel in shape_channels(document, geometry)
            for shape in document.below(channel.id, b"Geometry")
        ]
        self._clusters = [
            (
                row_of[bone.id],
                vertices,
                cluster.record.array(b"Weights"),
                cluster.record.array(b"Transform").reshape(4, 4).T,
            )
            for skin in document.below(geometry.id, b"Deformer", b"Skin")
            for cluster in document.below(skin.id, b"Deformer")
            if (vertices := cluster.record.array(b"Indexes")).size
            for bone in document.below(cluster.id, b"Model")
        ]
        self.bones = [row for row, *_ in self._clusters]
        self.is_rigid = not (self._shapes or self._clusters)

    def shaped(self, take: TakeCurves | None, seconds: float) -> Floats:
        points = self.vertices.astype(np.float64)
        for channel, vertices, offsets in self._shapes:
            curve = take and take.curves.get((channel.id, b"DeformPercent", 0))
            percent = curve.at(seconds) if curve else channel.record.child(b"DeformPercent").values[0]
            points[vertices] += offsets * (percent / 100)
        return points

    def placed(self, points: Floats, row: int, worlds: Floats) -> Floats:
        """`worlds` takes each node's own space in the file to where the result should be."""
        if not self._clusters:
            return _moved(worlds[row], points)
        placed = np.zeros_like(points)
        for bone, vertices, weights, into_bone in self._clusters:
            placed[vertices] += weights[:, None] * _moved(worlds[bone] @ into_bone, points[vertices])
        return placed


def _moved(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]
