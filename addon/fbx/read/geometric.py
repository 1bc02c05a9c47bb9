"""Moves a mesh's vertices into the space of the object that Unity makes for its node."""

import numpy as np

from ...asset import Layer, Mesh
from ...unity import batch
from ...unity.batch.arrays import Floats
from .document import Element, properties

_DEFAULTS = {
    b"GeometricTranslation": (0.0, 0.0, 0.0),
    b"GeometricRotation": (0.0, 0.0, 0.0),
    b"GeometricScaling": (1.0, 1.0, 1.0),
}


def mesh_placement(model: Element, origin: Floats) -> tuple[float, ...] | None:
    """A flat 4×4 of the node's geometric transform, less the `origin` that its pivots give. None for no move."""
    stated = properties(model.record, _DEFAULTS)
    if not stated and not origin.any():
        return None
    translation, angles, scale = (
        np.array(stated.get(name, default), dtype=float) for name, default in _DEFAULTS.items()
    )
    matrix = batch.trs(translation - origin, batch.euler_to_quaternion(angles, "XYZ"), scale)
    return None if (matrix == np.eye(4)).all() else tuple(matrix.ravel().tolist())


@np.errstate(all="ignore")
def placed(mesh: Mesh, placement: tuple[float, ...] | None) -> Mesh:
    if placement is None:
        return mesh
    matrix = np.reshape(placement, (4, 4))
    for_vectors = matrix[:3, :3].T
    for_normals = batch.inverse(matrix)[:3, :3]

    def turned(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
        return tuple(Layer(name, batch.normalize(values @ for_vectors)) for name, values in layers)

    return mesh._replace(
        positions=mesh.positions @ for_vectors + matrix[:3, 3],
        normals=batch.normalize(mesh.normals @ for_normals),
        tangents=turned(mesh.tangents),
        binormals=turned(mesh.binormals),
        shapes=tuple(
            shape._replace(offsets=shape.offsets @ for_vectors, normal_offsets=shape.normal_offsets @ for_normals)
            for shape in mesh.shapes
        ),
    )
