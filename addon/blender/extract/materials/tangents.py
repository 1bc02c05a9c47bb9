"""Finds the Normal Map nodes that bend normals along another UV map than the one that their images are read through.

Unity has the first UV set for both, so such a normal map has to be baked on the mesh.
"""

from collections.abc import Sequence

import numpy as np

from .bakes import LARGEST_SIZE
from .coordinates import texture_matrix, uv_maps_read
from .graph import Node, Value, normal_map, walk
from .mesh_uses import MeshUse
from .stand_ins import Fact

BAKED_TANGENTS = "tangents", "baked"
IGNORED_TANGENTS = "tangents", "ignored"
OTHER_TANGENTS = (
    "its Normal Map node is set to another UV map than its images, so its bumps may point another way "
    "(choose the same UV map for both)"
)


def tangent_facts(values: Sequence[Value], use: MeshUse) -> tuple[Fact, ...]:
    """What becomes of other tangents, in graphs that read one UV map at most. Empty if they have none on this mesh."""
    read, nodes = next(iter(uv_maps_read(values)), ""), list(walk(values))
    if all(use.has_same_tangents(read, node.settings["uv_map"]) for node in nodes if _follows_tangents(node)):
        return ()
    # Images that repeat would be blurred by a bake, which shows more than the direction of their bumps does.
    return (BAKED_TANGENTS if use.can_bake_on(read) and not any(map(_outgrows_a_bake, nodes)) else IGNORED_TANGENTS,)


def _follows_tangents(node: Node) -> bool:
    is_tangent_space = node.kind == "NormalMap" and node.settings["space"] == "TANGENT"
    return is_tangent_space and node.inputs["Color"] != normal_map().inputs["Color"]


def _outgrows_a_bake(node: Node) -> bool:
    if (matrix := texture_matrix(node)) is None:
        return False
    repeats = np.abs(matrix[:, :2]).max()
    return bool(repeats > 1.001 and repeats * max(node.settings["image"].size) > LARGEST_SIZE)
