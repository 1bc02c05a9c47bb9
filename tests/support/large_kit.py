"""A kit with many pieces. It needs only what a real Blender has."""

from itertools import product

import bpy
import numpy as np

from .scenes import add


def add_kit(pieces):
    """Rows of boxes with two levels of detail. Every tenth has a cutter for a child. Returns the finest levels."""
    finest = []
    for index in range(pieces):
        place = 2.0 * (index % 20), 2.0 * (index // 20), 0.0
        for level in (1, 0):
            piece = add(f"Piece{index:03}_LOD{level}", _box(0.5, 0.5, 0.3 + index % 7 / 10), location=place)
        finest.append(piece)
        if index % 10 == 0:
            cutter = add(f"Cutter{index:03}", _box(0.2, 0.7, 0.2), parent=piece, display_type="WIRE")
            piece.modifiers.new("Hole", "BOOLEAN").object = cutter
    return finest


def _box(*half_size):
    mesh = bpy.data.meshes.new("Box")
    corners = np.array(list(product((-1, 1), repeat=3))) * half_size
    mesh.from_pydata(corners, [], [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    return mesh
