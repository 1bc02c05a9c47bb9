"""What each way into Unity writes for a snapshot."""

import numpy as np

from ...settings import Settings
from ..file_nodes import FileNodes
from ..snapshot import Snapshot
from .clean import clean_model, world_to_file
from .gltf import gltf_model
from .stock_fbx import stock_fbx_model, stock_style_model


@np.errstate(all="ignore")
def exported_model(snapshot: Snapshot, settings: Settings, rest_bones: bool = False) -> FileNodes:
    """The file that `settings.route` would write. `rest_bones` leaves a glTF file's bones unposed."""
    if settings.stock is not None:
        return stock_style_model(snapshot, settings.stock, world_to_file(settings, snapshot.unit_scale))
    if settings.route == "clean":
        return clean_model(snapshot, settings)
    if settings.route == "gltf":
        return gltf_model(snapshot, rest_bones)
    return stock_fbx_model(snapshot, scale_in_header=settings.route == "blend")
