"""The points on a mesh at which a material is compared, and what Blender shows there."""

from typing import Literal, NamedTuple

import numpy as np

from ....asset import Mesh
from ....unity.batch.arrays import Floats, Indices
from ..expected import ExpectedMesh, ExpectedNode

InputName = Literal["base colour", "alpha", "metallic", "roughness", "normal", "occlusion", "emission"]


class MaterialUse(NamedTuple):
    """The faces of a written mesh that have one material."""

    node: ExpectedNode
    expected: ExpectedMesh
    mesh: Mesh
    """As it was read back. The proof has already found its vertices, normals and UV maps to be Blender's."""
    slots: tuple[int, ...]
    """The slots of the file's node that hold the material."""
    normals_to_object: Floats
    """3×3, which takes rows from the axes of the file's node to those of Blender's object."""
    world: Floats
    """4×4: the object's world matrix in Blender."""

    @property
    def is_stretched(self) -> bool:
        """Whether the object's scale differs along some directions."""
        scales = np.linalg.svd(np.nan_to_num(self.world[:3, :3]), compute_uv=False)
        return bool(scales[0] > 1.01 * scales[-1])

    @property
    def faces(self) -> Indices:
        if self.mesh.face_materials is None:
            return np.arange(len(self.mesh.face_ends))
        return np.flatnonzero(np.isin(self.mesh.face_materials, self.slots))


class SurfacePoints(NamedTuple):
    """N points, each within a triangle of a mesh."""

    use: MaterialUse
    corners: Indices
    """(N, 3): the corners of each point's triangle."""
    weights: Floats
    """(N, 3): the share that each of those corners has in the point."""

    def at_points(self, corner_values: Floats) -> Floats:
        """Interpolate values that the mesh has for each of its corners."""
        interpolated: Floats = np.einsum("nc,ncv->nv", self.weights, corner_values[self.corners])
        return interpolated

    @property
    def triangles(self) -> Floats:
        """(N, 3, 3): the positions of the corners, in the object's space."""
        return self.use.expected.mesh.positions[self.use.mesh.corner_vertices[self.corners]].astype(np.float64)

    @property
    def normals(self) -> Floats:
        """In the object's space."""
        return unit_rows(self.at_points(self.use.mesh.normals) @ self.use.normals_to_object)

    @property
    def unity_uvs(self) -> Floats:
        """Unity's shaders read the first UV set, and (0, 0) where there is none."""
        uvs = self.use.mesh.uvs
        return self.at_points(uvs[0].values) if uvs else np.zeros((len(self.corners), 2))

    def with_neighbours(self, uv_distance: float) -> "SurfacePoints":
        """These points, and then for each another that is about this far from it in the first UV set."""
        sizes = np.ones((len(self.corners), 1))
        if self.use.mesh.uvs:
            sizes = np.ptp(self.use.mesh.uvs[0].values[self.corners], axis=1).max(axis=1, keepdims=True)
        share = uv_distance / np.maximum(sizes, 2 * uv_distance)
        farthest_corner = np.eye(3)[self.weights.argmin(axis=1)]
        moved = self.weights + share * (farthest_corner - self.weights)
        return self._replace(corners=np.tile(self.corners, (2, 1)), weights=np.vstack([self.weights, moved]))

    def in_tangent_space(self, vectors: Floats, to_world: Floats) -> Floats:
        """Express vectors of the world along the first UV set, as Unity does. `to_world` is the object's 3×3.

        They are NaN where the UVs have no area.
        """
        if not self.use.mesh.uvs:
            return np.full_like(vectors, np.nan)
        uvs, triangles = self.use.mesh.uvs[0].values[self.corners], self.triangles @ to_world.T
        normals, handedness = unit_rows(self.normals @ np.linalg.pinv(to_world)), np.sign(np.linalg.det(to_world))
        (u1, v1), (u2, v2) = ((uvs[:, corner] - uvs[:, 0]).T[..., None] for corner in (1, 2))
        area = u1 * v2 - u2 * v1
        sign = np.where(np.abs(area) > 1e-12, np.sign(area), np.nan)
        along_u = sign * (v2 * (triangles[:, 1] - triangles[:, 0]) - v1 * (triangles[:, 2] - triangles[:, 0]))
        tangents = unit_rows(along_u - normals * (along_u * normals).sum(axis=1, keepdims=True))
        axes = np.stack([tangents, handedness * sign * np.cross(normals, tangents), normals], axis=1)
        expressed: Floats = np.einsum("nav,nv->na", axes, vectors)
        return expressed


ShownInputs = dict[InputName, Floats]
"""What Blender shows: for each input, a row of linear values for each point, or a single row that holds everywhere.

A normal is a unit vector in tangent space. NaN stands where an input has no meaning, as roughness in pure emission.
"""


def unit_rows(vectors: Floats) -> Floats:
    """Scale each vector to a length of 1. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    return scaled
