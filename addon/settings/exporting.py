"""The options of the export."""

from dataclasses import dataclass
from typing import Literal

# Handed to Blender's exporter, under its own names.
PASSED_THROUGH = ("path_mode", "embed_textures", "use_custom_props", "use_tspace", "use_triangles")


@dataclass(frozen=True)
class ExportOptions:
    clips: Literal["scene", "actions"] = "scene"
    split: Literal["none", "object", "collection"] = "none"
    to_origin: bool = False
    deform_only: bool = False
    armature_node: bool = True
    leaf_bones: bool = False
    path_mode: Literal["AUTO", "ABSOLUTE", "RELATIVE", "MATCH", "STRIP", "COPY"] = "AUTO"
    embed_textures: bool = False
    use_custom_props: bool = False
    use_tspace: bool = False
    use_triangles: bool = False
