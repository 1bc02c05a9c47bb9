"""Takes a route's world in Unity back to Blender's, for drawing there."""

from functools import lru_cache

import numpy as np

from ...settings import Settings
from ...unity.batch.arrays import Floats
from ..importer import imported
from ..snapshot import Item, Snapshot
from . import exported_model


@lru_cache(maxsize=4)
def unity_to_blender(settings: Settings, unit_scale: float) -> Floats:
    """The 3×3 matrix for world points and vectors. It is read off what the route makes of a plain empty."""
    unmoved = np.eye(4)[None]
    probe = Snapshot((Item("", "", "empty", None),), unmoved, unmoved, unmoved, unmoved, np.ones((1, 3)), unit_scale)
    hierarchy = imported(exported_model(probe, settings), settings)
    assert hierarchy.node_frames is not None
    return hierarchy.node_frames[0] @ np.linalg.inv(hierarchy.world[0][0, :3, :3])
