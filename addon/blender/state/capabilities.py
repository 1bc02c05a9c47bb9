"""What the running version of Blender does, where advice to the artist depends on that."""

from typing import Any

import bpy


def applying_a_mirror_flips_faces() -> bool:
    """Whether Object > Apply > Scale keeps a mirrored mesh right side out, as only newer versions do."""
    operator: Any = bpy.ops.object.transform_apply
    return "corrective_flip_normals" in operator.get_rna_type().properties
