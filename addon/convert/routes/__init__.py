"""What each way into Unity writes for a snapshot."""

from functools import lru_cache

import numpy as np

from ...settings import Settings
from ...unity.batch.arrays import Floats
from ..file_nodes import FileNodes
from ..importer import imported
from ..snapshot import Item, Snapshot
from .clean import clean_model, world_to_file
from .gltf import gltf_model
from .stock_fbx import stock_fbx_model, stock_style_model


@np.errstate(all="ignore")
def exported_model(snapshot: Snapshot, settings: Settings, rest_bones: bool = False) -> FileNodes:
    """The file that `settings.route` would write. `rest_bones` leaves a glTF file's bones unposed."""
    if settings.stock is not None:
        return stock_style_model(snapshot, settings.stock, world_to_file(settings, snapshot.unit_scale))
    if settings.traits.written_by_true_up:
        return clean_model(snapshot, settings)
    if settings.traits.written_by_gltf_exporter:
        return gltf_model(snapshot, rest_bones)
    return stock_fbx_model(snapshot, scale_in_header=settings.traits.has_unit_in_header)


@lru_cache(maxsize=4)
def unity_to_blender(settings: Settings, unit_scale: float) -> Floats:
    """The 3×3 matrix from Unity's world to Blender's. It is found by sending a plain empty along the route."""
    unmoved = np.eye(4)[None]
    probe = Snapshot((Item("", "", "empty", None),), unmoved, unmoved, unmoved, unmoved, np.ones((1, 3)), unit_scale)
    hierarchy = imported(exported_model(probe, settings), settings)
    assert hierarchy.node_frames is not None
    return hierarchy.node_frames[0] @ np.linalg.inv(hierarchy.world[0][0, :3, :3])
